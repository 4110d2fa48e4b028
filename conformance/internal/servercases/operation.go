package servercases

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

func (r *run) cutDatabase() {
	r.Finally("restore_database", nil)
	r.server.settings = nil // so that no later case meets what the outage has left
	r.Do("cut_database", nil)
}

// restoreDatabase returns when every node serves many requests at once, and so has replaced its dead connections.
func (r *run) restoreDatabase() {
	r.Do("restore_database", nil)
	poll(r, "that the server serves again", func() ([]string, bool) {
		answers := make([]string, 16)
		r.together(len(answers), func(i int) { answers[i] = strings.Join(r.owner.via(node(i%2)).call("GET /grants", nil).words(), " ") })
		return answers, !slices.ContainsFunc(answers, func(a string) bool { return a != "success" })
	})
}

func restartCases() []suite.Case {
	dying := spans{"sweep_interval": .25, "open_timeout": 1.5, "detach_grace": .5}
	return []suite.Case{
		live("restart/in-order", "RLY-13", "every connection gets 4013, and the session can be attached after the restart", func(r *run) {
			h := r.newHost()
			ends, unknown := h.run(r.owner), r.greeted(message.Control)
			r.Do("stop", nil)
			for _, s := range []*socket{ends.stream, ends.data, h.control, unknown} {
				s.expectClose(4013, "")
			}
			r.start(r.server.settings)
			equal(r, "bytes_out", 3, r.await(ends.id, api.SessionDetached).BytesOut)
			h.awaitGone()
			h.connect(ends.id).rejoin(r.owner, r.owner.attach(ends.id))
		}),
		timed(dying, "restart/after-a-crash", "LIF-18", "the limits end the sessions of nodes that have died", func(r *run) {
			h := r.newHost()
			active, opening := h.run(r.owner).id, h.opened(r.owner)
			r.Do("stop", adapter.Members{"kill": true})
			r.start(r.server.settings)
			r.awaitClosed(opening, "open_failed", "open_timeout")
			r.span += 3 * time.Second // for the other nodes to be sure of a death
			r.awaitClosed(active, "detach_expired", "")
		}),
		live("restart/database-away", "API-16 LIF-3", "without its database the server decides nothing, but knows a bad checksum, and then serves again", func(r *run) {
			h, unpaired := r.newHost(), r.createHost()
			r.cutDatabase()
			r.strict = true
			r.owner.open(h).is("503 unavailable")
			r.redeem(unpaired.pairing).is("503 unavailable")
			r.strict = false
			r.rule("LIF-3")
			r.redeem(unpaired.withCode(wrongChecksum(unpaired.pairing.PairingCode))).is("401")
			r.rule("API-16")
			r.restoreDatabase()
			unpaired.activate().connect().run(r.owner)
		}).Needs(outage),
	}
}

// rateLimit is how many calls a minute a person or an address gets in the cases about limits.
const rateLimit = 30

// exhaust repeats a call until it reports a limit.
func (r *run) exhaust(expected string, limited func() bool) {
	for range 10 * rateLimit {
		if limited() {
			return
		}
	}
	r.Fail(r.Rule, expected, "none in %d calls", 10*rateLimit)
}

// limited reads a refusal, and reports whether it is 4008.
func (s *socket) limited() bool {
	closing := *s.skip().closing
	if closing.Code != 4008 {
		return false
	}
	_, named := protocol.ParseRetryAfter(closing.Reason)
	s.r.require(named, "retry_after=<seconds> as the reason of 4008", closing)
	return true
}

func rateCases() []suite.Case {
	limited := settings{"rate_limit": rateLimit}
	return []suite.Case{
		under(limited, "rate/person", "API-13 WSC-7", "a person over the limit gets 429 and 4008, and another from the same address does not", func(r *run) {
			ann := r.newPerson(false)
			r.exhaust("a 429", func() bool {
				a := ann.call("GET /grants", nil).is("success", "429 rate_limited")
				seconds, err := strconv.Atoi(a.Header.Get("Retry-After"))
				r.require(a.matches("success") || err == nil && seconds > 0, "Retry-After in whole seconds", shown(a.Header["Retry-After"]))
				return !a.matches("success")
			})
			r.owner.call("GET /grants", nil).ok()
			r.rule("WSC-7")
			r.exhaust("a stream that gets 4008", func() bool { return ann.stream(protocol.NewID()).limited() })
			ann.streamWith(near, protocol.NewID(), func(m *identify) { m.DPoP = "" }).expectRefusal(4004)
		}).Slow(),
		under(limited, "rate/host-logins", "WSC-10", "logins that succeed do not count against their address", func(r *run) {
			h := r.createHost().activate()
			for range rateLimit * 3 / 2 {
				s := h.login(far)
				next[message.Ready](s)
				s.close(1000, "")
				r.Wait(r.Rule, "the server's close", func() bool { return s.closing != nil })
			}
			stranger := &host{r: r, id: protocol.NewID(), key: newKey(), pairing: h.pairing}
			equal(r, "the first failed login", 4110, stranger.login(far).skip().closing.Code)
			r.exhaust("a failed login that gets 4008", func() bool { return stranger.login(far).limited() })
			next[message.Ready](h.login(far))
		}).Slow(),
	}
}
