package hostcases

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

// paired returns the host's pairing request and the fingerprint of its keys.
func (r *run) paired() (*api.PairRequest, string) {
	p := peer.Read(r.Script, func() *api.PairRequest { return r.server.Paired })
	if p == nil {
		r.Fail("LIF-4", "a pairing request", "none")
	}
	return p, protocol.Fingerprint(p.NoisePublicKey, p.AuthPublicJWK.X)
}

func pairCases() []suite.Case {
	return []suite.Case{
		bare(pairCase, "LIF-4 CHN-13", "the host sends its public keys with the code, and shows their fingerprint", func(r *run) {
			shown := r.pair()
			_, fingerprint := r.paired()
			peer.Equal(r.Script, "CHN-13", "the fingerprint", fingerprint, shown)
		}),
		bare("pair/new-keys", "LIF-4", "a second pairing makes new keys, with which the host then logs in", func(r *run) {
			r.pair()
			first, _ := r.paired()
			r.server.PairingCode = protocol.PairingCode.New()
			r.boot()
			r.expectNewKeys(first)
		}),
		bare("pair/own-fingerprint", "LIF-4", "a fingerprint that the server has made up is not shown", func(r *run) {
			r.server.PairAnswer = func(a *peer.Answer) {
				body := a.Body.(api.Paired)
				body.KeyFingerprint = protocol.Fingerprint(protocol.Random32(), protocol.Random32())
				a.Body = body
			}
			call := r.startPairing()
			if call.Try(r.Rule) != nil {
				r.paired() // refusing such a server is right too
				return
			}
			var result struct{ Fingerprint string }
			call.Decode(r.Rule, &result)
			_, fingerprint := r.paired()
			peer.Equal(r.Script, r.Rule, "the fingerprint of the host's own keys", fingerprint, result.Fingerprint)
		}).TwinOf(pairCase),
		bare("pair/refused", "LIF-4", "a code that the server refuses does not pair", func(r *run) {
			r.server.PairAnswer = func(a *peer.Answer) { *a = *peer.Problem(http.StatusUnauthorized, api.CodeUnauthenticated, "") }
			if r.startPairing().Try(r.Rule) == nil {
				r.Fail(r.Rule, "an error", "a result")
			}
			r.paired()
		}).TwinOf(pairCase),
	}
}

func loginCases() []suite.Case {
	return []suite.Case{
		live(loginCase, "TOK-11 WSC-1 WSC-2 WSC-4 WSC-12", "identify with a proof and no live sessions, and a report after ready", func(r *run) {
			peer.Equal(r.Script, "WSC-25", "live_sessions", "[]", fmt.Sprint(r.server.Control.Identify.LiveSessions))
		}),
		live("login/report", "WSC-12 HST-38", "the report offers the profiles, session users and labels, and no path", func(r *run) {
			report := r.server.Control.Report
			var offer []string
			for _, p := range report.Profiles {
				offer = append(offer, p.Name+":"+string(p.Kind))
			}
			for _, u := range report.SessionUsers {
				offer = append(offer, u.OSUser+":"+strings.Join(u.Workdirs, ","))
			}
			slices.Sort(offer)
			peer.Equal(r.Script, r.Rule, "the offer", "ada:first,second bob: claude:claude other:command shell:command", strings.Join(offer, " "))
			peer.Equal(r.Script, r.Rule, "is_server_host and require_local_confirm", [2]bool{}, [2]bool{report.IsServerHost, report.RequireLocalConfirm})
			if text := peer.Encode(report); strings.Contains(text, r.dir) {
				r.Fail("HST-38", "labels in place of paths", "%s", text)
			}
		}),
		live("login/ready-again", "WSC-12", "every further ready gets a report, also when nothing has changed", func(r *run) {
			r.server.Control.Ask()
			r.server.Control.Ask()
		}),
		live("login/after-restart", "LIF-4 TOK-11", "keys and IDs outlast a restart, and each proof answers its own challenge", func(r *run) { r.restart() }),
		live("login/long-challenge", "WSC-34 TOK-11", "a challenge of 34 or 64 bytes is repeated unchanged, on both kinds of connection", func(r *run) {
			for _, size := range []int{34, 64} {
				r.server.Settings.LongChallenge = protocol.EncodeBase64([]byte(peer.Pattern(size)))
				c, hello := r.redial(), r.server.Hello()
				c.Send(hello)
				r.Wait(r.Rule, "identify", func() bool { return len(c.Received) > 0 || c.Closed() })
				if peer.Read(r.Script, c.Closed) {
					r.Fail(r.Rule, "identify", "close %s", c.AwaitClose(r.Rule, "a close"))
				}
				c.ExpectIdentify(hello)
				c.Ask()
				r.admit(r.newOpen())
			}
		}),
		bare("login/awaits-hello", "WSC-4", "nothing is sent before hello", func(r *run) {
			r.pair()
			r.launch()
			c := r.server.Accept(r.Rule)
			c.Close(protocol.CloseServerRestart, "")
			c.AwaitClose(r.Rule, "the answer to a close")
			if sent := peer.Read(r.Script, func() []message.Message { return c.Received }); len(sent) > 0 {
				r.Fail(r.Rule, "nothing before hello", "%s", peer.Encode(sent[0]))
			}
		}).TwinOf(loginCase),
		live("login/second-service", "WSC-29", "a second service on the same keys stops without dialling", func(r *run) {
			r.launch()
			r.Wait(r.Rule, "a stopped event", func() bool { return r.service.Find("stopped") != nil || r.server.Dialled() })
			r.expectNoDial("one control connection")
			r.server.Control.Ask()
		}).TwinOf(loginCase),
	}
}

func (r *run) expectNoDial(expected string) {
	if peer.Read(r.Script, r.server.Dialled) {
		r.Fail(r.Rule, expected, "another control connection")
	}
}
