package hostcases

import (
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/nk"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/token"
)

// The outcomes of a refusal.
const (
	handshakeFailed = "4104 handshake_failed"
	tokenInvalid    = "4104 token_invalid"
	tokenExpired    = "4101 token_expired"
	tokenReplayed   = "4101 token_replayed"
	profileUnknown  = "4104 profile_unknown"
	userUnknown     = "4104 session_user_unknown"
	userMismatch    = "4104 session_user_mismatch"
	ownerOnly       = "4104 server_host_owner_only"
)

// A fault changes one point of a right attempt.
type fault func(*peer.Attempt)

func claim(name string, value any) fault  { return func(a *peer.Attempt) { a.Claims[name] = value } }
func header(name string, value any) fault { return func(a *peer.Attempt) { a.Header[name] = value } }
func without(name string) fault           { return func(a *peer.Attempt) { delete(a.Claims, name) } }
func spoilt(spoil func([]byte) []byte) fault {
	return func(a *peer.Attempt) { a.Spoil = spoil }
}

func both(first, second fault) fault { return func(a *peer.Attempt) { first(a); second(a) } }

// expiredBy makes a token of 30 s whose exp lies that many seconds before its usual iat.
func expiredBy(seconds int64) fault {
	return func(a *peer.Attempt) {
		exp := a.Claims["iat"].(int64) - seconds
		a.Claims["iat"], a.Claims["exp"] = exp-30, exp
	}
}

func otherStaticKey(a *peer.Attempt) { a.Handshake.ResponderStatic = peer.NewKey() }

var claude = claim("prf", "claude")

// The vectors go through the forms of a token. These show that the running host asks the same checks.
var refusals = []struct {
	name, requirements, about, outcome string
	fault                              fault
}{
	{"other-static-key", "ADM-1", "message 1 for another key", handshakeFailed, otherStaticKey},
	{"other-session-in-prologue", "ADM-1 CHN-2", "message 1 of another session", handshakeFailed, func(a *peer.Attempt) { a.Handshake.SessionID = protocol.NewID() }},
	{"other-host-in-prologue", "ADM-1 CHN-2", "message 1 for another host ID", handshakeFailed, func(a *peer.Attempt) { a.Handshake.HostID = protocol.NewID() }},
	{"tampered", "ADM-1", "message 1 with a changed tag", handshakeFailed, spoilt(peer.Flip(-1))},
	{"truncated", "ADM-1", "message 1 cut to 31 bytes", handshakeFailed, spoilt(func(m []byte) []byte { return m[:31] })},
	{"too-long", "CHN-9", "message 1 of 65,536 bytes", handshakeFailed, func(a *peer.Attempt) { a.Token = strings.Repeat("x", protocol.MaxNoiseMessage+1-48) }},
	{"low-order-key", "CHN-6", "message 1 whose key gives an all-zero secret", handshakeFailed, func(a *peer.Attempt) {
		a.Handshake.InitiatorEphemeral = nk.Key{Public: make([]byte, 32)}
	}},
	{"no-token", "TOK-5 ADM-2", "a payload that is no token", tokenInvalid, func(a *peer.Attempt) { a.Token = "hello" }},
	{"token-with-newline", "TOK-5 ADM-2", "a token followed by a newline", tokenInvalid, func(a *peer.Attempt) { a.Token = a.Sign() + "\n" }},
	{"duplicate-claim", "TOK-6 ADM-2", "a token with a claim twice", tokenInvalid, func(a *peer.Attempt) {
		header, claims := a.Texts()
		a.Token = a.SignText(header, strings.Replace(claims, "{", `{"own":true,`, 1))
	}},
	{"other-typ", "TOK-7 ADM-2", "a token of another typ", tokenInvalid, header("typ", "at+jwt")},
	{"other-alg", "TOK-7 ADM-2", "a token whose alg is none", tokenInvalid, header("alg", "none")},
	{"crit-header", "TOK-7 ADM-2", "a token with crit", tokenInvalid, header("crit", []string{"exp"})},
	{"unknown-kid", "TOK-8 ADM-2", "a token with an unknown kid", tokenInvalid, header("kid", rand.Text())},
	{"no-kid", "TOK-8 ADM-2", "a token without kid, by the only key", tokenInvalid, func(a *peer.Attempt) { delete(a.Header, "kid") }},
	{"empty-kid", "TOK-8 ADM-2", "a token with an empty kid, by the only key", tokenInvalid, header("kid", "")},
	{"other-signer", "TOK-8 ADM-2", "a token signed by another key", tokenInvalid, func(a *peer.Attempt) { a.Signer = peer.NewTokenKey().Private }},
	{"missing-exp", "TOK-9 ADM-2", "a token without exp", tokenInvalid, without("exp")},
	{"other-aud", "ADM-2", "a token for another host", tokenInvalid, claim("aud", protocol.NewID())},
	{"other-sid", "ADM-2", "a token for another session", tokenInvalid, claim("sid", protocol.NewID())},
	{"other-iss", "ADM-12", "a token of another instance", tokenInvalid, claim("iss", protocol.NewID())},
	{"expired", "ADM-3", "a token past exp and the leeway", tokenExpired, expiredBy(31)},
	{"other-cek", "ADM-5", "a token for another ephemeral key", tokenInvalid, claim("cek", protocol.Random32())},
	{"attach-without-pty", "ADM-6", "an attach to a session without a PTY", tokenInvalid, claim("att", token.Attach)},
	{"unknown-profile", "ADM-7", "a profile that is not offered", profileUnknown, claim("prf", "unknown")},
	{"unknown-user", "ADM-8", "a session user that is not configured", userUnknown, claim("osu", "root")},
	{"longer-profile", "ADM-7", "a profile that only begins like one that is offered", profileUnknown, claim("prf", "shell2")},
	{"longer-user", "ADM-8", "a session user that only begins like a configured one", userUnknown, claim("osu", "adam")},
	{"wdi-not-due", "ADM-10", "a wdi for a profile of another kind", profileUnknown, claim("wdi", 0)},
	{"wdi-missing", "ADM-10", "a claude profile without wdi", profileUnknown, claude},
	{"wdi-out-of-range", "ADM-10", "a wdi one past the last directory", profileUnknown, both(claude, claim("wdi", 2))},
	{"wdi-of-another-user", "ADM-10", "a wdi that only another session user has", profileUnknown, both(both(claude, claim("wdi", 0)), claim("osu", "bob"))},
}

func with(a *peer.Attempt, faults ...fault) *peer.Attempt {
	for _, f := range faults {
		f(a)
	}
	return a
}

// refuse also checks that the host reports no start. A PTY shows when the case ends.
func (r *run) refuse(a *peer.Attempt, outcome string) {
	a.Expect(r.Rule, outcome)
	r.server.Control.ExpectNoStart("ADM-14", a.Session)
}

func (r *run) setClock(now time.Time) {
	r.Do("clock", adapter.Members{"now_ms": now.UnixMilli()})
	r.Update(func() { r.server.Clock = now })
}

func admissionCases() (cases []suite.Case) {
	for _, c := range refusals {
		twin := map[bool]string{true: "open/workdir", false: openCase}[strings.HasPrefix(c.name, "wdi")]
		cases = append(cases, live("admission/"+c.name, c.requirements+" ADM-14", c.about+" gets "+c.outcome+" and no PTY", func(r *run) {
			r.refuse(with(r.newOpen(), c.fault), c.outcome)
			r.open()
		}).TwinOf(twin))
	}
	for _, c := range [][2]any{{"sub", protocol.NewID()}, {"osu", "bob"}, {"prf", "other"}} {
		cases = append(cases, live(fmt.Sprint("admission/attach-other-", c[0]), "ADM-6 ADM-14", fmt.Sprint("an attach with another ", c[0], " is refused, and the attachment runs on"), func(r *run) {
			t := r.open()
			r.refuse(with(t.newAttach(), claim(c[0].(string), c[1])), tokenInvalid)
			t.echo("ADM-14")
		}).TwinOf(attachCase))
	}
	return append(cases, stateCases()...)
}

func stateCases() []suite.Case {
	stranger, notOwner := claim("sub", protocol.NewID()), claim("own", false)
	return []suite.Case{
		live("admission/unknown-members", "TOK-9 TOK-7", "unknown claims and header members are ignored", func(r *run) {
			r.admit(with(r.newOpen(), claim("extra", []int{1}), header("extra", 1)))
		}),
		live("admission/leeway", "ADM-3", "a token is good until exp plus the leeway that hello names, and not at that moment", func(r *run) {
			r.setClock(time.Now().Truncate(time.Second))
			r.server.Settings.ClockLeewayMS = 100_000
			r.relogin()
			r.admit(with(r.newOpen(), expiredBy(99)))
			r.refuse(with(r.newOpen(), expiredBy(100)), tokenExpired)
		}),
		live("admission/open-with-pty", "ADM-6 ADM-14", "a second open of a running session is refused, and the attachment runs on", func(r *run) {
			t := r.open()
			r.refuse(r.server.NewAttempt(t.id, token.Open), tokenInvalid)
			t.echo("ADM-14")
		}).TwinOf(openCase),
		live("admission/attach-after-end", "ADM-6", "an attach to a session that has ended is refused", func(r *run) {
			t := r.open()
			t.program.tell(order{Exit: new(0)})
			t.expectExitReported(0)
			r.refuse(t.newAttach(), tokenInvalid)
		}).TwinOf(attachCase),
		live("admission/other-person", "ADM-9 ADM-21", "an account serves the person of its first PTY alone, and another account serves another", func(r *run) {
			r.open()
			r.refuse(with(r.newOpen(), stranger), userMismatch)
			r.start(r.admit(with(r.newOpen(), stranger, claim("osu", "bob"))))
		}).TwinOf("open/two-sessions"),
		live("admission/bound-after-restart", "ADM-21 ADM-9", "the binding outlasts the session and a restart", func(r *run) {
			r.open()
			r.restart()
			r.refuse(with(r.newOpen(), stranger), userMismatch)
			r.open()
		}).TwinOf("open/two-sessions"),
		live("admission/refusal-binds-nothing", "ADM-21", "a token that is refused binds no account", func(r *run) {
			r.refuse(with(r.newOpen(), stranger, claim("wdi", 0)), profileUnknown)
			r.open()
		}),
		live("admission/not-an-owner", "ADM-11", "a person who is no owner opens on an ordinary host", func(r *run) { r.start(r.admit(with(r.newOpen(), notOwner))) }),
		bare("admission/server-host", "ADM-11 ADM-14", "on the server's machine only an owner opens", func(r *run) {
			r.settings.IsServerHost = true
			r.boot()
			peer.Equal(r.Script, "WSC-12", "is_server_host", true, r.server.Control.Report.IsServerHost)
			r.refuse(with(r.newOpen(), notOwner), ownerOnly)
			r.open()
		}).TwinOf("admission/not-an-owner"),
	}
}
