package servercases

import (
	"time"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

func firstCases() []suite.Case {
	return []suite.Case{
		live(personCase, "IDN-12 API-1", "an owner from the adapter steps up, and lists the hosts", func(r *run) {
			r.owner.call("GET /hosts", nil).ok()
		}),
		live(pairCase, "LIF-5 LIF-1 LIF-3 CHN-13", "a host is created, redeems its code, and is confirmed by its fingerprint", func(r *run) {
			h := r.createHost()
			r.rule("LIF-1")
			equal(r, "the state", api.HostPairing, h.view().State)
			r.rule("LIF-3")
			paired := body[api.Paired](r.redeem(h.pairing))
			equal(r, "host_id", h.id, paired.HostID)
			r.rule("CHN-13")
			equal(r, "key_fingerprint", h.fingerprint(), paired.KeyFingerprint)
			r.rule("LIF-1")
			equal(r, "the state", api.HostConfirming, h.view().State)
			r.rule("LIF-5")
			equal(r, "the state", api.HostActive, body[api.Host](h.confirm(h.confirmation())).State)
		}),
		live(loginCase, "WSC-11 WSC-4 WSC-2 WSC-13", "hello, identify, ready and a report, after which the host is connected", func(r *run) {
			h := r.createHost().activate()
			h.control = h.login(far)
			equal(r, "ready", message.Ready{HostID: h.id, State: "active", LLMCredentials: "organization"}, next[message.Ready](h.control))
			r.rule("WSC-13")
			h.sendReport()
		}),
		live(openCase, "LIF-9 WSC-19 WSC-6 RLY-1 RLY-19 API-1", "a session from its session grant to active, with a message each way", func(r *run) {
			h, asked := r.newHost(), time.Now()
			grant, order := h.ordered(r.owner.open(h))
			id := grant.Session.ID
			r.rule("API-1")
			equal(r, "stream_path", api.StreamPath(id), grant.StreamPath)
			r.rule("WSC-19")
			equal(r, "data_path", api.DataPath(id), order.DataPath)
			equal(r, "profile", "shell", order.Profile)
			r.expectTime("expires_at, the opening deadline,", order.ExpiresAt, asked, time.Duration(usual["open_timeout_ms"])*time.Millisecond)
			r.rule("RLY-1")
			ends := h.meet(r.owner, id)
			ends.exchange()
			r.rule("LIF-9")
			r.expectState(id, api.SessionOpening)
			h.started(ends)
			r.rule("WSC-19")
			none[message.SessionOpen](h.control, "one session.open", nil)
		}),
	}
}

// expectTime fails unless got is a span after a moment between asked and now. The clocks may differ by two seconds.
func (r *run) expectTime(what string, got, asked time.Time, span time.Duration) {
	const slack = 2 * time.Second
	earliest, latest := asked.Add(span-slack), time.Now().Add(span+slack)
	r.require(!got.Before(earliest) && !got.After(latest), what+" at about "+asked.Add(span).UTC().Format(time.RFC3339), got.UTC().Format(time.RFC3339))
}
