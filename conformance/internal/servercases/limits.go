package servercases

import (
	"strings"
	"time"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

func deadlineCases() []suite.Case {
	open := spans{"open_timeout": 1}
	return []suite.Case{
		timed(open, "deadline/open", "LIF-8 RLY-11 LIF-19", "an opening ends at its deadline, whichever side has come, and a running session does not", func(r *run) {
			h := r.newHost()
			running := h.run(r.owner)
			nobody, noHost := h.opened(r.owner), h.opened(r.owner)
			stream, noDevice := r.owner.stream(noHost), h.opened(r.owner)
			data, asked := h.data(noDevice), time.Now()
			noStart := h.meet(r.owner, h.opened(r.owner))
			r.awaitClosed(noStart.id, "open_failed", "open_timeout")
			r.notBefore("the end", asked, r.span)
			noStart.expectEnd("open_failed")
			for _, id := range []protocol.ID{nobody, noHost, noDevice} {
				r.awaitClosed(id, "open_failed", "open_timeout")
			}
			running.exchange()
			r.rule("RLY-11")
			stream.expectClose(4102, "")
			data.expectClose(4102, "")
			r.rule("LIF-19")
			h.expectSessionClose(noStart.id, "open_failed")
		}),
		timed(open, "deadline/attach", "LIF-8 LIF-9 LIF-11 RLY-11", "an attach has a deadline of its own, after which the session is detached as long as before", func(r *run) {
			h := r.newHost()
			alone, unstarted := h.run(r.owner).detach(), h.run(r.owner).detach()
			since := r.session(unstarted).DetachedAt
			r.sleep(r.span / 2)
			asked := time.Now()
			h.meet(r.owner, h.granted(r.owner.attach(unstarted)))
			stream := r.owner.stream(h.granted(r.owner.attach(alone)))
			stream.expectClose(4102, "")
			r.notBefore("the close", asked, r.span)
			r.expectState(alone, api.SessionDetached)
			r.rule("LIF-9")
			equal(r, "detached_at", shown(since), shown(r.await(unstarted, api.SessionDetached).DetachedAt))
		}),
		timed(open, "deadline/local-confirm", "LIF-8", "the deadline is extended while a host waits for its person", func(r *run) {
			h := r.createHost().activate()
			h.report.RequireLocalConfirm = true
			ends := h.connect().meet(r.owner, h.opened(r.owner))
			r.sleep(r.span * 5 / 4)
			h.started(ends).exchange()
		}),
		timed(open, "deadline/different-nodes", "RLY-18 RLY-11", "ends that land on different nodes get nothing from each other", func(r *run) {
			h := r.newHost()
			id := h.opened(r.owner)
			stream, data := r.owner.stream(id), h.dataOn(far, id)
			stream.sendBytes("message 1")
			data.sendBytes("early")
			stream.expectClose(4102, "")
			data.expectClose(4102, "")
		}).Needs(nodes),
		timed(spans{"host_auth_timeout": 1}, "deadline/identify", "WSC-9 WSC-7", "a client that sends no identify gets 4113, or on a stream 4004", func(r *run) {
			asked := time.Now()
			control, data, stream := r.greeted(message.Control), r.greeted(message.Data), r.greeted(message.Stream)
			control.expectRefusal(4113)
			r.notBefore("the close", asked, r.span)
			data.expectRefusal(4113)
			r.rule("WSC-7")
			stream.expectRefusal(4004)
		}),
	}
}

// feed sends messages of these sizes, and then goes on with the last ten times a span.
func (r *run) feed(s *socket, sizes ...int) (stop func()) {
	for _, size := range sizes {
		s.sendBytes(strings.Repeat("x", size))
	}
	return r.every(func() { s.sendBytes(strings.Repeat("x", sizes[len(sizes)-1])) })
}

func limitCases() []suite.Case {
	idle, lasting := spans{"idle_timeout": .5, "idle_grace": .5}, spans{"pairing_code_ttl": 1, "step_up_max_age": 1, "quick_reattach_window": 1}
	return []suite.Case{
		timed(lasting, "expiry/pairing-code", "LIF-3", "a code that has expired gets the same 401 as an unknown one", func(r *run) {
			h := r.createHost()
			r.createHost().pair()
			r.sleep(r.span)
			r.redeem(h.pairing).is("401").sameProblem(r.redeem(h.withCode(protocol.PairingCode.New())))
		}),
		timed(lasting, "expiry/step-up", "AUZ-5 AUZ-14", "a step-up runs out, and so does the window for a quick attach, which an attempt does not prolong", func(r *run) {
			h, phone := r.newHost(), r.owner.newDevice()
			id := h.run(r.owner).detach()
			phone.stepUp()
			r.sleep(r.span / 2)
			r.owner.attach(id).ok()
			r.sleep(r.span / 2)
			phone.open(h).is(noStepUp)
			r.rule("AUZ-14")
			r.owner.attach(id).is(noStepUp)
		}),
		timed(lasting, "expiry/grant", "AUZ-18 AUZ-19 AUZ-16", "a grant ends at its expires_at, with its session, and then counts for nothing", func(r *run) {
			h, ann, lasting := r.admitted()
			ends, q := h.run(ann), grantTo("user", ann.id, h.id)
			asked := time.Now()
			q.ExpiresAt = asked.Add(r.span)
			r.owner.grant(q).ok()
			r.owner.revoke(lasting).ok()
			ends.expectEnd("access_revoked")
			r.notBefore("the end", asked, r.span)
			ann.stepUp().open(h).is(noGrant)
			h.declare("personal", r.owner).ok()
		}),
		timed(idle, "limit/idle", "LIF-15 LIF-19", "output keeps no session from being idle, attached or not, and input does", func(r *run) {
			h := r.newHost()
			busy := h.run(r.owner)
			r.feed(busy.stream, 40)
			detached, asked := h.run(r.owner).detach(), time.Now()
			quiet := h.run(r.owner)
			r.feed(quiet.data, 40)
			quiet.stream.skip().expectClose(4100, "idle_timeout")
			r.notBefore("the end", asked, r.span)
			r.awaitClosed(detached, "idle_timeout", "")
			r.expectState(busy.id, api.SessionActive)
			h.expectSessionClose(quiet.id, "idle_timeout")
		}),
		timed(idle, "resume/ack-is-no-input", "RES-22", "messages of 29 bytes keep a session from being idle only after a first frame of 21, and those of 30 always", func(r *run) {
			h := r.newHost()
			typing := h.run(r.owner)
			r.feed(typing.stream, 21, 29)
			resuming := h.run(r.owner)
			r.feed(resuming.stream, 50, 30)
			acknowledging := h.run(r.owner)
			r.feed(acknowledging.stream, 50, 29)
			r.awaitClosed(acknowledging.id, "idle_timeout", "")
			r.sleep(r.span / 4)
			r.expectState(typing.id, api.SessionActive)
			r.expectState(resuming.id, api.SessionActive)
		}),
		timed(spans{"detach_grace": 1}, "limit/detached", "LIF-16 LIF-19", "a session ends when it has been detached too long, and one that was attached again does not", func(r *run) {
			h := r.newHost()
			back, left := h.rejoin(r.owner, r.owner.attach(h.run(r.owner).detach())), h.run(r.owner)
			r.sleep(r.span / 4)
			asked := time.Now()
			left.stream.drop()
			r.awaitClosed(left.id, "detach_expired", "")
			r.notBefore("the end", asked, r.span)
			back.exchange()
			h.expectSessionClose(left.id, "detach_expired")
		}),
		timed(spans{"max_session_duration": 1}, "limit/duration", "LIF-17 LIF-19", "a session ends at the longest duration, in use or detached", func(r *run) {
			h := r.newHost()
			detached, asked := h.run(r.owner).detach(), time.Now()
			ends := h.run(r.owner)
			r.feed(ends.stream, 40)
			ends.stream.expectClose(4100, "max_duration")
			r.notBefore("the end", asked, r.span)
			r.awaitClosed(detached, "max_duration", "")
			h.expectSessionClose(ends.id, "max_duration")
		}),
	}
}

// signCases are about signs of life.
func signCases() []suite.Case {
	beats, probe := spans{"host_heartbeat_interval": 1. / 3}, spans{"host_duplicate_probe_timeout": 1}
	return []suite.Case{
		timed(beats, "silence/no-heartbeat", "WSC-17", "a host that sends no heartbeat gets 4009, whatever else it sends, and one that does stays", func(r *run) {
			beating := r.newHost()
			r.every(func() { beating.control.send(message.Heartbeat{}) })
			h := r.newHost()
			asked := time.Now()
			h.control.sync()
			r.every(func() { h.control.send(h.report) })
			h.control.expectClose(4009, "")
			r.notBefore("the close", asked, r.span)
			h.awaitGone()
			equal(r, "the other host is connected", true, beating.view().Connected)
		}),
		timed(beats, "silence/stream", "RLY-17", "a stream that answers no ping counts as gone, and one that only answers pings does not", func(r *run) {
			h := r.newHost()
			r.every(func() { h.control.send(message.Heartbeat{}) })
			quiet, dead := h.run(r.owner), h.run(r.owner)
			dead.stream.silence()
			dead.data.expectClose(1000, "")
			r.await(dead.id, api.SessionDetached)
			quiet.exchange()
		}),
		timed(probe, "silence/attach-probes", "RLY-17 AUZ-14 RLY-19", "an attach finds the old stream silent, and needs no step-up", func(r *run) {
			h := r.newHost()
			ends := h.run(r.owner)
			ends.stream.silence()
			h.rejoin(r.owner, r.owner.via(far).attach(ends.id))
		}),
		timed(probe, "silence/older-connection", "WSC-28 RLY-19", "an older control connection that answers no ping gets 4009, and the newer takes over", func(r *run) {
			h := r.newHost()
			ends, older, asked := h.run(r.owner), h.control, time.Now()
			older.silence()
			h.control = h.login(near, ends.id)
			next[message.Ready](h.control)
			r.notBefore("ready", asked, r.span)
			older.expectClose(4009, "")
			h.sendReport()
			ends.exchange()
			h.opened(r.owner)
		}),
	}
}
