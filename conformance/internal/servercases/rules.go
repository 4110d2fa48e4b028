package servercases

import (
	"slices"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

const (
	hidden    = "404 not_found"
	noGrant   = "403 forbidden capability_missing"
	noStepUp  = "401 step_up_required"
	denied    = "403 terminal_denied "
	noHost    = "409 host_unavailable"
	noProfile = denied + "profile_unknown"
)

// admitted returns a host, and a person who is no owner, may open there and has stepped up.
func (r *run) admitted() (h *host, ann *person, grant protocol.ID) {
	h, ann = r.newHost(), r.newPerson(false).stepUp()
	return h, ann, h.admit(ann)
}

func (h *host) reportServerHost(is bool) {
	h.report.IsServerHost = is
	h.sendReport()
}

// reportWithout has the host report no session user of this name.
func (h *host) reportWithout(name string) {
	h.report.SessionUsers = slices.DeleteFunc(slices.Clone(h.report.SessionUsers), func(u message.SessionUser) bool { return u.OSUser == name })
	h.sendReport()
}

func (p *person) openAgent(h *host, workdir *int) *answer {
	q := opening("agent")
	q.WorkdirIndex = workdir
	return p.call(openRoute, q, h.id)
}

func ruleCases() []suite.Case {
	const twin = "rule/all-met"
	refusal := func(name, requirements, about string, steps func(*run)) suite.Case {
		return live("rule/"+name, requirements, about, steps).TwinOf(twin)
	}
	return []suite.Case{
		live(twin, "AUZ-4 AUZ-7", "the assignee opens with a grant, and an owner without one", func(r *run) {
			h, ann, _ := r.admitted()
			h.run(ann)
			h.run(r.owner)
		}),
		refusal("no-credential", "AUZ-1", "every route refuses a request without a credential", func(r *run) {
			h, ann, grant := r.admitted()
			for _, q := range h.everyRoute(grant, h.opened(ann)) {
				r.send(near, q).is("401")
				r.send(near, q.with("Authorization", "Bearer "+protocol.AgentToken.New())).is("401")
			}
		}),
		refusal("agent-or-app", "AUZ-2 IDN-7", "every route refuses the token of an agent or an app", func(r *run) {
			h, ann, grant := r.admitted()
			ends := h.run(ann)
			for _, kind := range []string{"agent", "app"} {
				bearer := r.bearer(kind)
				for _, q := range append(h.everyRoute(grant, ends.id), to("POST /auth/step-up/challenge", nil)) {
					r.send(near, q.with("Authorization", bearer)).is("403 forbidden subject_kind_not_allowed")
				}
			}
			ends.exchange()
		}),
		refusal("hidden-host", "AUZ-3", "a session user, a grant on another host and a revoked grant do not show a host", func(r *run) {
			h, ann := r.newHost(), r.newPerson(false).stepUp()
			h.addSessionUser(ann, "two").ok()
			r.createHost().grant(ann)
			ann.open(h).is(hidden)
			r.owner.revoke(h.grant(ann)).ok()
			ann.open(h).is(hidden)
		}),
		refusal("no-grant", "AUZ-4", "the assignee without a grant, though others have one", func(r *run) {
			h, ann, bob := r.newHost(), r.newPerson(false).stepUp(), r.newPerson(false)
			h.assign(ann)
			h.grant(bob)
			r.createHost().grant(ann)
			r.owner.grant(grantTo("group", r.newGroup(bob), h.id)).ok()
			ann.open(h).is(noGrant)
			r.owner.grant(grantTo("group", r.newGroup(ann), h.id)).ok()
			ann.open(h).ok()
		}),
		refusal("no-step-up", "AUZ-5", "a step-up on another device does not count", func(r *run) {
			h, phone := r.newHost(), r.owner.newDevice()
			phone.open(h).is(noStepUp)
			phone.stepUp().open(h).ok()
		}),
		refusal("console-step-up", "AUZ-5 AUZ-15", "a console is told passkey_required, before its step-up and after it is spent", func(r *run) {
			h, c := r.newHost(), r.owner.newConsole()
			c.open(h).is(noStepUp + " passkey_required")
			c.stepUp().open(h).ok()
			c.open(h).is(noStepUp + " passkey_required")
		}).Needs(console),
		refusal("step-up-spent", "AUZ-15 AUZ-5", "an open spends the step-up, and two step-ups do not add up", func(r *run) {
			h := r.newHost()
			r.owner.stepUp().open(h).ok()
			r.owner.via(far).open(h).is(noStepUp)
		}),
		refusal("reported-server-host", "AUZ-6", "only an owner opens on a host that reports to be the server's machine", func(r *run) {
			h, ann, _ := r.admitted()
			h.reportServerHost(true)
			ann.open(h).is(denied + "server_host_owner_only")
			r.owner.open(h).ok()
		}),
		refusal("declared-server-host", "AUZ-6", "only an owner opens on a host that is declared so, whatever it reports", func(r *run) {
			h, ann := r.createHost().pair(), r.newPerson(false).stepUp()
			q := h.confirmation()
			q.DeclaredServerHost = true
			h.confirm(q).ok()
			h.connect().admit(ann)
			ann.open(h).is(denied + "server_host_owner_only")
			r.owner.open(h).ok()
		}),
		refusal("not-assignee", "AUZ-7", "a grant and a session user do not serve on another's host, or on nobody's", func(r *run) {
			h, ann, _ := r.admitted()
			for _, q := range []api.UpdateHostRequest{{AssignedUserID: r.addPerson(false)}, {ClearAssignedUser: true}} {
				h.update(q).ok()
				ann.open(h).is(denied + "not_host_assignee")
			}
		}),
		refusal("holder-only", "AUZ-8", "on a personal host the holder opens, and an owner does not", func(r *run) {
			h, ann, _ := r.admitted()
			h.declare("personal", ann).ok()
			r.owner.open(h).is(denied + "i6_holder_only")
			ann.open(h).ok()
		}),
		refusal("no-session-user", "AUZ-9", "an owner without a session user, and one whose account is reported no more", func(r *run) {
			h := r.newHost()
			r.newPerson(true).stepUp().open(h).is(denied + "no_session_user")
			h.reportWithout("one")
			r.owner.open(h).is(denied + "no_session_user")
		}),
		refusal("limit-per-person", "AUZ-10", "sessions count in every state but closed and on every host, and an attach is not counted", func(r *run) {
			h, other := r.newHost(), r.newHost()
			detached, active := h.run(r.owner).detach(), h.run(r.owner)
			for range perPerson - 2 {
				other.opened(r.owner)
			}
			r.owner.newDevice().stepUp().open(h).is(denied + "session_limit")
			r.owner.attach(detached).ok()
			r.owner.close(active.id).ok()
			h.opened(r.owner)
		}),
		refusal("limit-per-host", "AUZ-10", "the sessions of all people count against their host, and against no other", func(r *run) {
			h, ann, _ := r.admitted()
			for i := range perHost {
				h.opened([]*person{ann, r.owner}[i%2])
			}
			ann.stepUp().open(h).is(denied + "session_limit")
			r.newHost().opened(r.owner)
		}),
		refusal("host-unavailable", "AUZ-11", "a host that has not connected, has gone, or is disabled", func(r *run) {
			h := r.createHost().activate()
			r.owner.open(h).is(noHost)
			h.connect().disconnect()
			r.owner.open(h).is(noHost)
			h.connect().setState(api.HostDisabled).ok()
			r.owner.open(h).is(noHost)
			h.setState(api.HostActive).ok()
			r.owner.open(h.connect()).ok()
		}),
		refusal("unconfirmed-host", "AUZ-11 LIF-5", "a host that is paired anew, and reports if it may, is not opened before it is confirmed", func(r *run) {
			h := r.createHost().activate().rekey().pair()
			if h.control = h.login(far); h.control.take("ready or a close", first) != nil {
				h.control.send(h.report)
				h.control.sync()
			}
			r.owner.open(h).is(noHost)
		}),
		refusal("profile", "AUZ-12", "a profile that the latest report lacks", func(r *run) {
			h := r.newHost()
			r.owner.call(openRoute, opening("other"), h.id).is(noProfile)
			h.report.Profiles = h.report.Profiles[1:]
			h.sendReport()
			r.owner.open(h).is(noProfile)
		}),
		refusal("claude-without-login", "AUZ-12", "a profile of kind claude on a host that is declared none", func(r *run) {
			h := r.newHost()
			h.declare("none", nil).ok()
			r.owner.openAgent(h, nil).is(noProfile)
			h.declare("organization", nil).ok()
			r.owner.openAgent(h, nil).ok()
		}),
		refusal("workdir", "AUZ-12", "an index past the working directories of the person's own session user", func(r *run) {
			h, ann, _ := r.admitted()
			ann.openAgent(h, new(1)).is(noProfile)
			r.owner.openAgent(h, new(2)).is(noProfile)
			r.owner.openAgent(h, new(-1)).is(noProfile, "400 validation_failed")
			r.owner.openAgent(h, new(1)).ok()
		}),
		refusal("order", "AUZ-13 AUZ-15", "the rules are met one by one, and one step-up outlasts every refusal", func(r *run) {
			h, full, ann := r.newHost(), r.newHost(), r.newPerson(false)
			full.admit(ann)
			var last protocol.ID
			for range perPerson {
				last = full.opened(ann)
			}
			h.reportServerHost(true)
			h.disconnect()
			try := func(want string) { ann.call(openRoute, opening("other"), h.id).is(want) }
			try(hidden)
			h.update(api.UpdateHostRequest{AssignedUserID: ann.id}).ok()
			try(noGrant)
			h.update(api.UpdateHostRequest{ClearAssignedUser: true}).ok()
			h.grant(ann)
			try(noStepUp)
			ann.stepUp()
			try(denied + "server_host_owner_only")
			h.connect().reportServerHost(false)
			h.disconnect()
			try(denied + "not_host_assignee")
			h.update(api.UpdateHostRequest{AssignedUserID: ann.id}).ok()
			try(denied + "no_session_user")
			h.assign(ann)
			try(denied + "session_limit")
			ann.close(last).ok()
			try(noHost)
			h.connect()
			try(noProfile)
			r.rule("AUZ-15")
			ann.open(h).ok()
		}),
		refusal("order-holder", "AUZ-13", "rule 8 comes after the step-up and before the session user", func(r *run) {
			h, boss := r.newHost(), r.newPerson(true)
			h.declare("personal", r.owner).ok()
			boss.open(h).is(noStepUp)
			boss.stepUp().open(h).is(denied + "i6_holder_only")
		}),
	}
}

func attachCases() []suite.Case {
	const twin = "attach/quick"
	return []suite.Case{
		live(twin, "AUZ-14 LIF-9 LIF-11", "the same device attaches again without a step-up, and the host's second message makes the session active", func(r *run) {
			h := r.newHost()
			id := h.run(r.owner).detach()
			ends := h.meet(r.owner, h.granted(r.owner.attach(id)))
			r.rule("LIF-9")
			r.expectState(id, api.SessionDetached)
			ends.exchange()
			r.await(id, api.SessionActive)
		}),
		live("attach/another-person", "AUZ-3", "an owner's attach to another person's session gets 404, also once it is closed", func(r *run) {
			h, ann, _ := r.admitted()
			ends := h.run(ann)
			r.owner.attach(ends.id).is(hidden)
			ends.exchange()
			ann.close(ends.id).ok()
			r.owner.attach(ends.id).is(hidden)
		}).TwinOf(twin),
		live("attach/another-device", "AUZ-14 AUZ-15", "another device needs a step-up and spends it, and then the first needs one", func(r *run) {
			h, phone := r.newHost(), r.owner.newDevice()
			id := h.run(r.owner).detach()
			phone.attach(id).is(noStepUp)
			h.rejoin(phone, phone.stepUp().attach(id)).detach()
			r.owner.attach(id).is(noStepUp)
			phone.attach(id).ok()
			r.rule("AUZ-15")
			phone.open(h).is(noStepUp)
		}).TwinOf(twin),
		live("attach/not-detached", "AUZ-14", "a session that is opening, or active with a stream that answers, needs a step-up", func(r *run) {
			h := r.newHost()
			r.owner.attach(h.opened(r.owner)).is(noStepUp)
			ends := h.run(r.owner)
			r.owner.via(far).attach(ends.id).is(noStepUp)
			ends.exchange()
		}).TwinOf(twin),
		live("attach/console", "AUZ-14", "a console needs a step-up for every attach", func(r *run) {
			h, c := r.newHost(), r.owner.newConsole()
			id := h.run(c).detach()
			c.attach(id).is(noStepUp)
			c.stepUp().attach(id).ok()
		}).TwinOf(twin).Needs(console),
		live("attach/rules", "AUZ-13 AUZ-11 AUZ-12", "an attach is refused while the host is away, or lacks the profile", func(r *run) {
			h := r.newHost()
			id := h.run(r.owner).detach()
			h.disconnect()
			r.owner.attach(id).is(noHost)
			h.report.Profiles = h.report.Profiles[1:]
			h.connect(id)
			r.owner.attach(id).is(noProfile)
		}).TwinOf(twin),
		live("attach/workdir", "AUZ-12", "an attach is checked against its working directory only while the session is opening", func(r *run) {
			h := r.newHost()
			opening, started := h.granted(r.owner.openAgent(h, new(1))), h.granted(r.owner.stepUp().openAgent(h, new(1)))
			h.start(started)
			h.report.SessionUsers[0].Workdirs = []string{"a"}
			h.sendReport()
			r.owner.stepUp().attach(opening).is(noProfile)
			r.owner.attach(started).ok()
		}).TwinOf(twin),
		live("attach/closed", "LIF-10", "an attach to a closed session gets 409", func(r *run) {
			id := r.newHost().run(r.owner).detach()
			r.owner.close(id).ok()
			r.owner.stepUp().attach(id).is("409 invalid_state_transition")
		}).TwinOf(twin),
	}
}
