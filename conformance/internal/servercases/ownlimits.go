package servercases

import (
	"bytes"
	"strings"
	"time"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

const (
	limitsRoute = "PUT /hosts/{}/limits"
	limitsFirst = "limits/set"
)

// following returns a host for which limits is in force, and has read the first limits.
func (r *run) following() *host {
	h := r.createHost().activate()
	h.offer = []string{string(protocol.ExtLimits)}
	h.control = h.login(far)
	next[message.Ready](h.control)
	defer r.rule(r.Rule)
	r.rule("LIM-4")
	equal(r, "the first limits", message.Limits{IdleTimeoutMS: h.hello.IdleTimeoutMS, DetachGraceMS: h.hello.DetachGraceMS}, next[message.Limits](h.control))
	h.sendReport()
	return h
}

func (h *host) limits() api.HostLimits {
	return body[api.HostLimits](h.r.owner.call("GET /hosts/{}/limits", nil, h.id))
}

// choosing gives the three times in milliseconds, with 0 for one that is left out.
func choosing(l api.SessionLimits) api.HostLimitsRequest {
	given := func(ms int64) *int64 {
		if ms == 0 {
			return nil
		}
		return &ms
	}
	return api.HostLimitsRequest{Reason: why, Limits: api.ChosenLimits{IdleTimeoutMS: given(l.IdleTimeoutMS),
		DetachGraceMS: given(l.DetachGraceMS), MaxSessionDurationMS: given(l.MaxSessionDurationMS), OutputCounts: l.OutputCounts}}
}

func (h *host) setLimits(l api.SessionLimits) *answer { return h.manage(limitsRoute, choosing(l)) }

func (r *run) dated(id protocol.ID) api.Session {
	return body[api.Session](r.owner.call("GET /terminal/sessions/{}?with=limits", nil, id))
}

func (r *run) deadline(id protocol.ID) api.Deadline {
	s := r.dated(id)
	r.require(s.Deadline != nil, "a session with a deadline", shown(s))
	return *s.Deadline
}

func ownLimitCases() []suite.Case {
	short := spans{"idle_timeout": .5, "idle_grace": .5, "detach_grace": 1, "max_session_duration": 1, "sweep_interval": .1}
	return []suite.Case{
		live(limitsFirst, "LIM-1 LIM-2 LIM-4", "an owner's limits replace the last ones, are audited, and reach the host", func(r *run) {
			h := r.following()
			r.strict = true
			first := h.limits()
			equal(r, "the limits of a new host", first.Defaults, first.InForce)
			equal(r, "the limits in force", first.Ceilings, body[api.HostLimits](h.setLimits(first.Ceilings)).InForce)
			equal(r, "the message", message.Limits{IdleTimeoutMS: first.Ceilings.IdleTimeoutMS, DetachGraceMS: first.Ceilings.DetachGraceMS, OutputCounts: true},
				find[message.Limits](h.control, nil))
			want := first.Defaults
			want.DetachGraceMS = 1000
			equal(r, "the limits in force", want, body[api.HostLimits](h.setLimits(api.SessionLimits{DetachGraceMS: 1000})).InForce)
			equal(r, "the message", message.Limits{IdleTimeoutMS: want.IdleTimeoutMS, DetachGraceMS: 1000}, find[message.Limits](h.control, nil))
			h.expectRow(row{Action: "host.manage", Outcome: "allowed", ActorID: r.owner.id, Detail: detail{"op": "limits"}})
			equal(r, "the limits of another host", first.Defaults, r.following().limits().InForce)
		}),
		live("limits/refused", "LIM-1", "limits need an owner with a step-up, and lie between a second and the ceilings", func(r *run) {
			h, ann := r.following(), r.newPerson(false)
			h.admit(ann)
			first := h.limits()
			most := first.Ceilings
			ann.stepUp().do(h.change(limitsRoute, choosing(most))).is("403")
			r.owner.newDevice().do(h.change(limitsRoute, choosing(most))).is(noStepUp)
			h.setLimits(api.SessionLimits{IdleTimeoutMS: most.IdleTimeoutMS + 1}).is("400 /limits/idle_timeout_ms above_ceiling")
			h.setLimits(api.SessionLimits{DetachGraceMS: most.DetachGraceMS + 1}).is("400 /limits/detach_grace_ms above_ceiling")
			h.setLimits(api.SessionLimits{MaxSessionDurationMS: most.MaxSessionDurationMS + 1}).is("400 /limits/max_session_duration_ms above_ceiling")
			h.setLimits(api.SessionLimits{IdleTimeoutMS: 999}).is("400 validation_failed")
			equal(r, "the limits as the assignee reads them", first.InForce, body[api.HostLimits](ann.call("GET /hosts/{}/limits", nil, h.id)).InForce)
			r.newPerson(false).call("GET /hosts/{}/limits", nil, h.id).is("404")
		}).TwinOf(limitsFirst),
		live("limits/host-without", "LIM-2 EXT-7", "for a host without the extension, only the longest duration can be raised", func(r *run) {
			h := r.following()
			id, first := h.run(r.owner).id, h.limits()
			h.setLimits(first.Ceilings).ok()
			h.disconnect()
			h.offer = nil
			h.connect(id) // a limits on this connection fails the case as it comes
			want := first.Defaults
			want.MaxSessionDurationMS = first.Ceilings.MaxSessionDurationMS
			equal(r, "host_follows", false, h.limits().HostFollows)
			equal(r, "the limits in force", want, h.limits().InForce)
			equal(r, "the limits of a session", want, r.deadline(id).Limits)
		}).TwinOf(limitsFirst),
		live("limits/deadline", "LIM-8", "a deadline is the first of the ends, and is given only when asked for", deadlineReasons).TwinOf(limitsFirst),
		live("limits/names", "LIM-11", "a person's sessions have names of their own, which only that person changes", sessionNames).TwinOf(limitsFirst),
		live("limits/preview", "LIM-13", "a preview names the sessions that would end, needs no step-up, and changes nothing", previews).TwinOf(limitsFirst),
		timed(short, "limits/running", "LIM-3 LIM-7", "longer and shorter limits apply to running sessions, and output that counts is left to the host", runningLimits).TwinOf(limitsFirst),
	}
}

func runningLimits(r *run) {
	h, other := r.following(), r.following()
	l := h.limits().Ceilings
	l.OutputCounts = false
	raise, attached := h.change(limitsRoute, choosing(l)), h.run(r.owner)
	r.owner.do(raise).ok()
	old, detached := h.run(r.owner), h.run(r.owner).detach()
	r.awaitClosed(other.run(r.owner).id, "max_duration", "")
	r.sleep(time.Second) // the shortest limit, on top of idle_grace
	r.expectState(detached, api.SessionDetached)

	l.IdleTimeoutMS, l.OutputCounts = 1000, true
	h.setLimits(l).ok()
	before := r.deadline(attached.id).At
	other.control.send(message.Activity{Sessions: []message.SessionActivity{{SessionID: attached.id}}})
	other.control.sync()
	h.control.send(message.Activity{Sessions: []message.SessionActivity{{SessionID: detached}}})
	asked := time.Now()
	r.rule("LIM-7")
	poll(r, "a deadline that activity has moved", func() (api.Deadline, bool) { d := r.deadline(detached); return d, d.At.After(asked) })
	r.sleep(r.span / 5)
	equal(r, "the deadline after another host's activity", shown(before), shown(r.deadline(attached.id).At))

	r.rule("LIM-3")
	l.DetachGraceMS = 1000
	h.setLimits(l).ok()
	r.awaitClosed(detached, "detach_expired", "")
	r.feed(old.stream, 40)
	old.data.expectBytes(strings.Repeat("x", 40))
	l.OutputCounts = false
	h.setLimits(l).ok()
	attached.expectEnd("idle_timeout")
	h.setLimits(api.SessionLimits{IdleTimeoutMS: h.limits().Ceilings.IdleTimeoutMS, MaxSessionDurationMS: 1000}).ok()
	r.awaitClosed(old.id, "max_duration", "")
}

func deadlineReasons(r *run) {
	const minute = 60_000
	h, ann := r.following(), r.newPerson(false)
	lasting := h.admit(ann)
	h.setLimits(api.SessionLimits{IdleTimeoutMS: 9 * minute, DetachGraceMS: 8 * minute, MaxSessionDurationMS: 10 * minute}).ok()
	ends := h.run(ann)
	r.strict = true
	expect := func(reason, latest protocol.CloseReason, minutes int64) {
		d := r.deadline(ends.id)
		r.require(d.Reason == reason && d.LatestReason == latest && d.InMS <= minutes*minute && d.InMS > (minutes-1)*minute && d.InMS <= d.LatestInMS,
			shown(minutes)+" minutes until "+string(reason)+", and "+string(latest)+" at the latest", shown(d))
	}
	expect("idle_timeout", "max_duration", 9)
	ends.detach()
	expect("detach_expired", "max_duration", 8)
	for _, minutes := range []time.Duration{6, 7} {
		q := grantTo("user", ann.id, h.id)
		q.ExpiresAt = time.Now().Add(minutes * time.Minute)
		r.owner.grant(q).ok()
	}
	expect("detach_expired", "max_duration", 8)
	r.owner.revoke(lasting).ok()
	expect("access_revoked", "access_revoked", 7)
	listed := list[api.Session](ann, "/terminal/sessions?with=limits")
	r.require(len(listed) == 1 && listed[0].Deadline != nil, "a list with a deadline", shown(listed))
	r.require(r.session(ends.id).Deadline == nil && list[api.Session](ann, "/terminal/sessions")[0].Deadline == nil, "no deadline without with=limits", "one")
	ann.close(ends.id).ok()
	r.require(r.dated(ends.id).Deadline == nil, "no deadline for a closed session", "one")
}

func sessionNames(r *run) {
	const name = "Nightly canary"
	h, ann := r.following(), r.newPerson(false)
	h.admit(ann)
	r.strict = true
	open := func(p *person, name string) *answer {
		q := opening("shell")
		q.Name = &name
		return p.call(openRoute, q, h.id)
	}
	rename := func(p *person, id protocol.ID, name *string) *answer {
		return p.call("PUT /terminal/sessions/{}/name", api.SessionNameRequest{Name: name}, id)
	}
	first := h.granted(open(ann.stepUp(), name))
	equal(r, "the name", name, r.dated(first).Name)
	open(ann.stepUp(), "nightly  CANARY").is("409 name_taken")
	open(ann, strings.Repeat("x", 65)).is("400 /name")
	open(ann, "two\nlines").is("400 /name")
	second := h.granted(open(ann, strings.Repeat("é", 64))) // the step-up is still unspent
	h.granted(open(r.owner.stepUp(), name))
	rename(ann, second, new(name)).is("409 name_taken")
	rename(r.owner, second, new("mine")).is("403", "404")
	equal(r, "the name that was removed", "", body[api.Session](rename(ann.newDevice(), second, nil)).Name)
	for _, a := range []*answer{ann.call("GET /terminal/sessions", nil), ann.stepUp().attach(first), ann.close(first)} {
		r.require(!bytes.Contains(a.ok().text, []byte(name)), "no name without with=limits", string(a.text))
	}
	equal(r, "the name of a closed session, given anew", name, body[api.Session](rename(ann, second, new(name))).Name)
	rename(ann, first, new("late")).is("409")
	h.expectRow(row{Action: "terminal.rename", Outcome: "allowed", ActorID: ann.id, SessionID: second})
	h.expectNoTrace(name)
}

func previews(r *run) {
	h, ann, bob, laptop := r.following(), r.newPerson(false), r.newPerson(false), r.owner.newDevice()
	grant := h.admit(ann)
	hers, own, version := h.run(ann), h.run(r.owner), h.view().Version
	r.strict = true
	preview := func(p *person, q request) *answer {
		outer := to("POST /preview", api.PreviewRequest{Method: q.method, Path: strings.TrimPrefix(q.path, api.Prefix), Body: []byte(shown(q.body))})
		return p.do(outer.with("If-Match", q.header["If-Match"]...))
	}
	expect := func(q request, reason protocol.CloseReason, atOnce bool, ids ...protocol.ID) {
		p := body[api.Preview](preview(laptop, q))
		equal(r, "the count of sessions for "+q.path, len(ids), p.Count)
		for i, id := range ids {
			s := p.Sessions[min(i, len(p.Sessions)-1)]
			r.require((s.ID == id || len(ids) > 1) && s.Deadline != nil && s.Deadline.Reason == reason && atOnce == (s.Deadline.InMS == 0),
				"the session "+id.String()+" with "+string(reason), shown(p))
		}
	}
	assign := h.change("PATCH /hosts/{}", api.UpdateHostRequest{AssignedUserID: bob.id, Reason: why})
	expect(assign, "access_revoked", true, hers.id)
	expect(to("POST /grants/{}/revoke", because, grant), "access_revoked", true, hers.id)
	expect(h.change(declareRoute, declaration("none", nil)), "", true)
	expect(h.change("POST /hosts/{}/state", api.HostStateRequest{State: api.HostDisabled, Reason: why}), "host_disabled", true, hers.id, own.id)
	expect(h.change("POST /hosts/{}/pairing-code", because), "host_rekeyed", true, hers.id, own.id)
	expect(h.change(limitsRoute, choosing(api.SessionLimits{MaxSessionDurationMS: ms(5 * time.Minute)})), "max_duration", false, hers.id, own.id)
	expect(h.change(limitsRoute, choosing(h.limits().Ceilings)), "", false)
	preview(ann.stepUp(), assign).is("403")
	preview(laptop, assign.with("If-Match", `"0"`)).is("412")
	preview(laptop, to("POST /preview", because)).is("400 validation_failed")
	laptop.do(assign).is(noStepUp)
	equal(r, "the host's version", version, h.view().Version)
	hers.exchange()
	own.exchange()
	for _, got := range h.audit() {
		r.require(got.Action != "terminal.terminate", "no audit row of an end", shown(got))
	}
}
