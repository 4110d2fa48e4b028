package servercases

import (
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

const mismatch = "403 terminal_denied exec_mismatch"

func (p *person) openAs(kind protocol.Extensions, h *host, profile string) *answer {
	return p.stepUp().do(to(openRoute, opening(profile), h.id).with(protocol.ExtensionsHeader, "resume,"+string(kind)))
}

func (p *person) attachAs(kind protocol.Extensions, session protocol.ID) *answer {
	return p.stepUp().do(to(attachRoute, attaching(), session).with(protocol.ExtensionsHeader, "resume,"+string(kind)))
}

func (h *host) runAs(kind protocol.Extensions, p *person) pair {
	return h.started(h.meet(p, h.granted(p.openAs(kind, h, "shell"))))
}

func execCases() (cases []suite.Case) {
	const piped, pty = protocol.ExtExec, protocol.ExtExecPTY
	for _, kind := range []protocol.Extensions{piped, pty} {
		first := string(kind) + "/kind"
		cases = append(cases,
			live(first, "EXE-5 EXT-2", "the token, the session and the audit row show that a command runs, and those of a shell do not", func(r *run) {
				h := r.newHost()
				claims := h.claims(r.owner.openAs(kind, h, "shell"))
				equal(r, "the kind in ext", kind, claims.Ext.Answer(kind))
				equal(r, "the session's exec", string(kind), r.session(claims.Sid).Exec)
				h.expectRow(row{Action: "terminal.open", Outcome: api.AuditAllowed, SessionID: claims.Sid, Detail: detail{"exec": true}})
				shell := h.opened(r.owner)
				equal(r, "a shell's exec", "", r.session(shell).Exec)
				equal(r, "exec in a shell's row", "null", shown(h.expectRow(row{Action: "terminal.open", Outcome: api.AuditAllowed, SessionID: shell}).Detail["exec"]))
			}).In(kind),
			live(string(kind)+"/rules", "EXE-5 AUZ-2 AUZ-5 AUZ-18", "a command needs a shell profile, a person and a step-up, and ends with its grant", func(r *run) {
				h, ann, grant := r.admitted()
				h.declare("organization", nil).ok()
				ann.stepUp().openAgent(h, nil).ok()
				ann.openAs(kind, h, "agent").is("403 terminal_denied profile_unknown")
				ends, q := h.runAs(kind, ann), to(openRoute, opening("shell"), h.id).with(protocol.ExtensionsHeader, "resume,"+string(kind))
				r.rule("AUZ-5")
				ann.do(q).is(noStepUp)
				r.rule("AUZ-2")
				for _, subject := range []string{"agent", "app"} {
					r.send(near, q.with("Authorization", r.bearer(subject))).is("403 forbidden subject_kind_not_allowed")
				}
				r.rule("AUZ-18")
				r.owner.revoke(grant).ok()
				ends.expectEnd("access_revoked")
			}).In(kind).TwinOf(first),
			live(string(kind)+"/attach-to-shell", "EXE-6", "an attach that asks for a command does not reach a shell, which goes on", func(r *run) {
				ends := r.newHost().run(r.owner)
				r.owner.attachAs(kind, ends.id).is(mismatch)
				ends.exchange()
			}).In(kind).TwinOf(first))
	}
	return append(cases,
		live("exec/attach", "EXE-6", "only the device that started a command attaches to it, and only with exec", func(r *run) {
			h := r.newHost()
			ends := h.runAs(piped, r.owner)
			r.owner.stepUp().attach(ends.id).is(mismatch)
			r.owner.newDevice().attachAs(piped, ends.id).is(mismatch)
			ends.exchange()
			h.rejoin(r.owner, r.owner.attachAs(piped, ends.id))
		}).TwinOf("exec/kind"),
		live("exec-pty/attach", "EXE-6", "any device attaches to a command on a PTY, once that has started", func(r *run) {
			h, phone := r.newHost(), r.owner.newDevice()
			phone.stepUp().attach(h.granted(r.owner.openAs(pty, h, "shell"))).is(mismatch)
			id := h.runAs(pty, r.owner).detach()
			h.rejoin(r.owner, r.owner.attachAs(pty, id))
			h.rejoin(phone, phone.stepUp().attach(id))
		}).In(pty).TwinOf("exec-pty/kind"),
		timed(spans{"idle_timeout": .5, "idle_grace": .5}, "exec/ack-is-input", "EXE-18", "messages of 29 bytes keep a command from being idle", func(r *run) {
			h := r.newHost()
			command := h.runAs(piped, r.owner)
			r.feed(command.stream, 50, 29)
			r.awaitClosed(h.runAs(piped, r.owner).id, "idle_timeout", "")
			r.sleep(r.span / 4)
			r.expectState(command.id, api.SessionActive)
		}))
}
