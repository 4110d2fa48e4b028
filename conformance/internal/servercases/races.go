package servercases

import (
	"fmt"
	"slices"
	"strings"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

const rounds = 4

// expectRace makes n requests at once, of which so many have to succeed. The others have to get one of the refusals, which ", " separates.
func (r *run) expectRace(n, winners int, refusals string, request func(i int) *answer) []*answer {
	answers := make([]*answer, n)
	r.together(n, func(i int) { answers[i] = request(i).is(append(strings.Split(refusals, ", "), "success")...) })
	won := slices.DeleteFunc(answers, func(a *answer) bool { return !a.matches("success") })
	equal(r, fmt.Sprintf("the successes among %d requests at once", n), winners, len(won))
	return won
}

func raceCases() []suite.Case {
	return []suite.Case{
		live("race/step-up", "AUZ-21 AUZ-15", "of four opens with one step-up, one succeeds", func(r *run) {
			h := r.newHost()
			for range rounds {
				r.owner.stepUp()
				r.expectRace(4, 1, noStepUp, func(i int) *answer { return r.owner.via(node(i % 2)).open(h) })
			}
		}),
		live("race/pairing-code", "AUZ-21 LIF-3", "of four hosts with one code, one is paired", func(r *run) {
			for range rounds {
				h := r.createHost()
				won := r.expectRace(4, 1, "401", func(i int) *answer {
					return r.send(node(i%2), to("POST /hosts/pair", h.withCode(h.pairing.PairingCode)))
				})
				equal(r, "the winner's fingerprint", body[api.Paired](won[0]).KeyFingerprint, h.view().KeyFingerprint)
			}
		}),
		live("race/last-session", "AUZ-21 AUZ-10", "of four devices that race for their person's last session, one gets it", func(r *run) {
			hosts, devices := []*host{r.newHost(), r.newHost()}, []*person{}
			for i := range perPerson - 1 {
				hosts[i%2].opened(r.owner)
				devices = append(devices, r.owner.newDevice().via(node(i%2)))
			}
			for range rounds {
				for _, d := range devices {
					d.stepUp()
				}
				won := r.expectRace(4, 1, denied+"session_limit", func(i int) *answer { return devices[i].open(hosts[i/2]) })
				r.owner.close(body[api.SessionGrant](won[0]).Session.ID).ok()
			}
		}),
		live("race/session-user", "AUZ-21 AUZ-17", "of two people who are given one name, one gets it", func(r *run) {
			people := []protocol.ID{r.addPerson(false), r.addPerson(false)}
			for range rounds {
				h, changes := r.createHost().activate(), []request{}
				for _, id := range people {
					changes = append(changes, h.change("PATCH /hosts/{}", api.UpdateHostRequest{Reason: why, AddSessionUsers: []api.AssignmentRequest{{UserID: id, OSUser: "two"}}}))
				}
				r.expectRace(2, 1, "409 conflict session_user_taken, 412 version_conflict", func(i int) *answer { return r.owner.via(node(i)).do(changes[i]) })
			}
		}),
		live("race/i6", "AUZ-21 AUZ-16", "of a grant and a declaration that would break I6 together, one succeeds", func(r *run) {
			ann := r.addPerson(false)
			for range 3 * rounds {
				h := r.createHost().activate()
				changes := []request{h.change(declareRoute, declaration("personal", r.owner)), to("POST /grants", grantTo("user", ann, h.id))}
				r.expectRace(2, 1, i6+", 412 version_conflict", func(i int) *answer { return r.owner.via(node(i)).do(changes[i]) })
			}
		}),
		live("race/revocation", "AUZ-21 AUZ-19", "no session outlives a revocation that raced with its open", func(r *run) {
			h, ann, grant := r.admitted()
			for range 2 * rounds {
				var opened *answer
				r.together(2, func(i int) {
					if i == 0 {
						opened = ann.open(h).is("success", noGrant)
					} else {
						r.owner.via(far).revoke(grant).ok()
					}
				})
				if opened.matches("success") {
					r.awaitClosed(body[api.SessionGrant](opened).Session.ID, "access_revoked", "")
				}
				grant = h.grant(ann.stepUp())
			}
		}),
		live("race/streams", "RLY-16", "of two streams for one session grant, one is admitted", func(r *run) {
			h := r.newHost()
			for range rounds {
				id, streams, loser := h.opened(r.owner), make([]*socket, 2), 0
				r.together(2, func(i int) { streams[i] = r.owner.streamWith(node(i), id, nil) })
				r.Wait(r.Rule, "the close of one stream", func() bool {
					loser = slices.IndexFunc(streams, func(s *socket) bool { return s.closing != nil })
					return loser >= 0
				})
				streams[loser].expectRefusal(4102)
				pair{id, streams[1-loser], h.dataOn(node(1-loser), id)}.exchange()
			}
		}),
	}
}
