package terminaltest

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

const (
	racers = 6
	rounds = 5
)

// race starts n requests at once, and returns how often each answer came.
func race(n int, request func(i int) error) string {
	answers, start := make([]string, n), make(chan struct{})
	var done sync.WaitGroup
	for i := range n {
		done.Go(func() {
			<-start
			answers[i] = outcome(request(i))
		})
	}
	close(start)
	done.Wait()
	counts := map[string]int{}
	for _, a := range answers {
		counts[a]++
	}
	return strings.TrimSuffix(strings.TrimPrefix(fmt.Sprint(counts), "map["), "]")
}

// onBoth returns one login on each node, each with a connection and a nonce.
func (p *person) onBoth() []*person {
	both := []*person{p.via(p.w.near), p.via(p.w.far)}
	for _, q := range both {
		check(p.w, q.do("GET /me", nil))
	}
	return both
}

// AUZ-10, AUZ-21
func TestRacingForTheLastSessions(t *testing.T) {
	w := twoNodes(t, terminal(func(l *limits) { l.MaxSessionsPerPerson = 2 }))
	hosts := []*host{w.newHost(), w.newHost(), w.newHost()}
	var devices []*person
	for i := range racers {
		devices = append(devices, w.newDevice(w.owner.id).onBoth()[i%2])
	}
	for range rounds {
		for _, d := range devices {
			d.stepUp()
		}
		equal(t, "answers", race(racers, func(i int) error { return errOf(devices[i].open(hosts[i%3].id)) }), "403 terminal_denied session_limit:4 ok:2")
		for _, s := range must.Get(w.owner.Sessions(t.Context(), url.Values{"state": {"opening"}})) {
			must.Get(w.owner.CloseSession(t.Context(), s.ID, "next round"))
		}
	}
}

// AUZ-16, AUZ-21
func TestRacingAGrantAgainstTheDeclaration(t *testing.T) {
	w := twoNodes(t)
	ann, owner := w.newPerson(false), w.owner.onBoth()
	for range 4 * rounds {
		h := w.createHost()
		declare := request("PUT /hosts/{}/llm-credentials", api.LLMCredentialsRequest{LLMCredentials: "personal", CredentialHolderID: w.owner.id, Reason: "a race"}, h.id)
		declare.Version = h.fetch().Version
		requests := []device.Request{declare, request("POST /grants", grantTo("user", ann.id, h.id))}
		equal(t, "answers", race(2, func(i int) error { return owner[i].Do(t.Context(), requests[i], nil) }), "409 i6_violation:1 ok:1")
	}
}

// AUZ-17, AUZ-21. Whoever loses on the version reads the host and tries again.
func TestRacingForOneSessionUser(t *testing.T) {
	w := twoNodes(t)
	people, owner := []*person{w.newPerson(false), w.newPerson(false)}, w.owner.onBoth()
	for range rounds {
		h := w.createHost().pair()
		equal(t, "answers", race(2, func(i int) error {
			r := request("PATCH /hosts/{}", api.UpdateHostRequest{Reason: "a race", AddSessionUsers: []api.AssignmentRequest{{UserID: people[i].id, OSUser: "two"}}}, h.id)
			for {
				fetched, _ := owner[i].Host(t.Context(), h.id)
				r.Version = fetched.Version
				if err := owner[i].Do(t.Context(), r, nil); !device.IsProblem(err, api.CodeVersionConflict) {
					return err
				}
			}
		}), "409 conflict session_user_taken:1 ok:1")
	}
}

// AUZ-19, AUZ-21: whichever comes first, no session is left.
func TestRacingAnOpenAgainstItsRevocation(t *testing.T) {
	w := twoNodes(t)
	h, ann, owner := w.newHost(), w.newPerson(false), w.owner.onBoth()[1]
	h.assign(ann)
	for range 2 * rounds {
		grant := must.Get(owner.grant(grantTo("user", ann.id, h.id)))
		ann.stepUp()
		answers := race(2, func(i int) error {
			if i == 0 {
				return errOf(ann.open(h.id))
			}
			return owner.do("POST /grants/{}/revoke", because, grant.ID)
		})
		equal(t, answers, slices.Contains([]string{"ok:2", "403 forbidden capability_missing:1 ok:1"}, answers), true)
		equal(t, "sessions left", len(must.Get(ann.Sessions(t.Context(), url.Values{"state": {"opening"}}))), 0)
	}
}

// RLY-16
func TestRacingStreamsForOneGrant(t *testing.T) {
	w := twoNodes(t)
	h, owner := w.newHost(), w.owner.via(w.far)
	for range rounds {
		id := must.Get(owner.stepUp().open(h.id)).Session.ID
		streams := []*socket{w.owner.streamOn(w.near, id, nil), w.owner.streamOn(w.far, id, nil)}
		loser := 0
		select {
		case <-streams[0].inbox:
		case <-streams[1].inbox:
			loser = 1
		}
		streams[loser].wantClose(protocol.CloseNoCounterpart, "")
		pair{id, streams[1-loser], h.dataOn([]*node{w.near, w.far}[1-loser], id)}.exchange()
	}
}
