package terminaltest

import (
	"fmt"
	"strings"
	"testing"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

// AUD-1
func TestTheLongestNamesReachTheAudit(t *testing.T) {
	w, name := oneNode(t), strings.Repeat("n", protocol.MaxName)
	h, version := w.createHost(), "1.0.0+"+name[6:]
	h.Report.Profiles[0].Name, h.Report.SessionUsers[0].OSUser, h.Pairing.HostVersion = name, name, version
	confirmation, request := h.pair().confirmation(), shell()
	confirmation.SessionUsers[0].OSUser, request.Profile = name, name
	must.Get(h.confirm(confirmation))
	h.connect().wantOpen(w.owner.openWith(h.id, request))

	opened := w.audited("terminal.open", "allowed", h.id)[0].detail
	equal(t, "the opening", [2]any{opened["profile"], opened["os_user"]}, [2]any{name, name})
	equal(t, "the assignment", w.audited("host.manage", "allowed", h.id)[1].detail["os_user"], any(name))
	equal(t, "the login", w.audited("host.connect", "allowed", h.id)[0].detail["host_version"], any(version))
}

// results lists the rows that a query selects, oldest first.
func (w *world) results(query string, about ...any) string {
	var rows []string
	for _, e := range must.Get(call[api.Page[api.AuditEntry]](w.owner, "GET /audit?order=asc&results=true&"+fmt.Sprintf(query, about...), nil)).Items {
		row := e.Action + " " + e.Result
		if e.End != nil {
			row += " " + string(e.End.CloseReason)
		}
		rows = append(rows, strings.TrimPrefix(row, "terminal."))
	}
	return strings.Join(rows, ", ")
}

// AUD-11
func TestTheAuditSaysWhatCameOfAnOpening(t *testing.T) {
	each(t, func(w *world) {
		h := w.newHost()
		refuse := func(id protocol.ID) {
			h.meet(w.owner, id).data.close(4104, "token_invalid")
			h.wantSessionClose(id, "open_failed")
		}
		never := h.wantOpen(w.owner.stepUp().open(h.id))
		equal(w, "while it opens", w.results("session_id=%s", never), "open allowed")
		refuse(never)
		equal(w, "refused by the host", w.results("session_id=%s", never), "open failed open_failed, terminate allowed open_failed")

		ran := h.runDetached(w.owner)
		h.wantOpen(w.owner.stepUp().attach(ran))
		stale := h.meet(w.owner, h.wantOpen(w.owner.stepUp().attach(ran)))
		stale.data.close(4101, "token_expired")
		stale.stream.wantClose(4101, "token_expired")
		testkit.Eventually(w, "the host's refusal", func() bool {
			return w.results("session_id=%s", ran) == "open allowed, attach allowed, attach failed, stream denied"
		})
		refuse(h.wantOpen(w.owner.stepUp().attach(ran)))
		equal(w, "refused attaches", strings.ReplaceAll(w.results("session_id=%s", ran), " open_failed", ""),
			"open allowed, attach allowed, attach failed, stream denied, attach failed, terminate allowed")

		for id, want := range map[protocol.ID]string{h.runDetached(w.owner): "allowed", h.wantOpen(w.owner.stepUp().open(h.id)): "failed"} {
			h.control.send(message.SessionEnded{SessionID: id, CloseReason: protocol.ReasonHostPolicyViolation, CloseDetail: protocol.DetailSharedLocation})
			w.await(id, api.SessionClosed)
			equal(w, "a failed check", w.results("session_id=%s&action=terminal.open", id), "open "+want+" host_policy_violation")
		}

		ann := w.newPerson(false)
		refused(w, errOf(ann.open(h.id)), "404 not_found")
		grant := h.admit(ann)
		h.wantOpen(ann.open(h.id))
		refused(w, errOf(ann.open(h.id)), "401 step_up_required")
		check(w, w.owner.do("POST /grants/{}/revoke", api.ReasonRequest{Reason: "test"}, grant.ID))
		id, laptop := ann.Tokens().UserID, ann.Tokens().DeviceID
		check(w, w.owner.do("POST /devices/{}/revoke", nil, laptop))
		equal(w, "refusals", w.results("action=terminal.open&result=denied,failed"), "open failed open_failed, open failed host_policy_violation, open denied")
		equal(w, "step-ups", w.results("actor_id=%s&result=step_up", id), "open step_up")
		equal(w, "the device", w.results("device_id=%s&result=allowed", laptop),
			"login.create allowed, login.step_up allowed, open allowed access_revoked, device.revoke allowed")
		for _, action := range []string{"user.create", "grant.create", "terminal.open", "grant.revoke", "terminal.terminate", "device.revoke"} {
			equal(w, "rows of "+action+" about the person", strings.Count(w.results("person_id=%s&action=%s&result=allowed", id, action), "allowed"), 1)
		}
		refused(w, w.owner.do("GET /audit?result=denied,", nil), "400 validation_failed /result invalid")
	})
}
