package modeltest

import (
	"testing"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/tlc"
	"bothy.example/terminal/reference/protocol/channel"
	"bothy.example/terminal/reference/protocol/token"
)

// eachCounterexample runs a test for every config of a module that TLC must find
// violated, so a new counterexample needs an entry in cases.
func eachCounterexample[Step, Case any](t *testing.T, module string, cases map[string]Case, run func(*testing.T, []Step, Case)) {
	t.Parallel()
	s, found := suite(t), 0
	for _, name := range s.Names() {
		if config := s.Configs[name]; config.Module == module && config.Verdict != tlc.Holds {
			found++
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				c, ok := cases[name]
				if !ok {
					t.Fatal("this counterexample has no test")
				}
				run(t, decode[Step](t, result(t, name).Counterexample), c)
			})
		}
	}
	if found != len(cases) {
		t.Errorf("%s has %d counterexamples, and there are %d tests", module, found, len(cases))
	}
}

// An attack is what becomes of a counterexample on the real code.
type attack struct {
	stoppedBy string         // the refusal at the first step that differs from the model; "" if none does
	then      func(*network) // what else has to be true
}

var attacks = map[string]attack{
	"without-cek":                {stoppedBy: "4104 token_invalid"},         // ADM-5
	"without-jti":                {stoppedBy: "4101 token_replayed"},        // ADM-4
	"without-start":              {then: hasNoPTY},                          // ADM-18
	"without-prologue-and-sid":   {stoppedBy: "4104 handshake_failed"},      // ADM-1, CHN-2
	"without-sid":                {stoppedBy: "4104 token_invalid"},         // ADM-2
	"without-aud":                {stoppedBy: "4104 token_invalid"},         // ADM-2
	"without-binding":            {stoppedBy: "4104 session_user_mismatch"}, // ADM-9, ADM-21
	"without-recheck":            {stoppedBy: "4104 token_invalid"},         // ADM-20
	"without-ended":              {stoppedBy: "4104 token_invalid"},         // ADM-20
	"without-nonce":              {stoppedBy: "4104 handshake_failed"},      // CHN-10, ADM-22
	"without-leeway-and-floor":   {stoppedBy: "4101 token_replayed"},        // ADM-15
	"without-restart":            {stoppedBy: "4101 token_replayed"},        // ADM-16
	"without-floor-clock-back":   {stoppedBy: "4101 token_expired"},         // ADM-17
	"without-floor-leeway-grows": {stoppedBy: "4101 token_expired"},         // ADM-17

	// The code does these just as the model does.
	"honest-session":        {},
	"reopen-after-restart":  {},
	"evil-server":           {then: relayReadsAFrame},
	"evil-server-token":     {then: relayHasAPTY},
	"key-theft-future":      {then: relayReadsAFrame},
	"key-theft-message1":    {then: thiefReadsTheToken},
	"floor-refuses-unspent": {then: floorRefusesTheUnspent},
}

func TestHandshakeCounterexamplesOnRunningHosts(t *testing.T) {
	eachCounterexample(t, "Handshake", attacks, func(t *testing.T, steps []handshakeStep, want attack) {
		n, refusal := newNetwork(t), ""
		for _, step := range steps {
			if got := n.take(step); got.OK != step.OK || step.Do == "Present" && got.Answer != step.Answer {
				if refusal = got.Answer; refusal == "" {
					refusal = "the device"
				}
				break
			}
		}
		if refusal != want.stoppedBy {
			t.Fatalf("stopped by %q, want %q", refusal, want.stoppedBy)
		}
		if want.then != nil {
			want.then(n)
		}
	})
}

func (n *network) wantAnswer(t modelToken, want string) {
	if got := n.present(handshakeStep{Host: t.Aud, Sid: t.Sid, M1: message1{E: t.Cek, S: t.Aud, Jti: t.Jti}}); got != want {
		n.t.Fatalf("token %d: %s, want %s", t.Jti, got, want)
	}
}

// An attach finds nothing to attach to, until start has come.
func hasNoPTY(n *network) {
	t := n.tokens[0]
	attach := func(want string) {
		n.issue(handshakeStep{Jti: len(n.tokens) + 1, Sid: t.Sid, Aud: t.Aud, S: t.Aud, Sub: t.Sub, Osu: t.Osu, Exp: t.Exp, Att: token.Attach})
		n.wantAnswer(n.tokens[len(n.tokens)-1], want)
	}
	attach("4104 token_invalid")
	n.take(handshakeStep{Do: "DeviceFinish", Jti: t.Jti, Channel: "f1.1"})
	n.take(handshakeStep{Do: "DeviceSend", Jti: t.Jti})
	n.take(handshakeStep{Do: "HostReceive", Channel: "f1.1", Frame: frameName{"f1.1", t.Cek, 0}})
	attach(admitted)
}

func relayReadsAFrame(n *network) {
	_, err := n.forged[relay].OpenFrame(n.frames[frameName{relay, "e1", 0}])
	check(n.t, err)
}

func relayHasAPTY(n *network) {
	f, err := n.forged["f1.1"].OpenFrame(n.channel("f1.1").unsent[0])
	if t := n.tokens[0]; err != nil || t.Sub == insider || string(f.Data) != t.Osu {
		n.t.Fatalf("the relay reads %q and %v from the PTY of %s", f.Data, err, t.Sub)
	}
}

func thiefReadsTheToken(n *network) {
	t := n.tokens[0]
	thief := channel.NewResponder(channel.Prologue(id("session", t.Sid), id(t.Aud)), noiseKey(t.Aud), noiseKey(relay))
	if got := must.Get(thief.ReadHandshake(n.devices[t.Jti].message1)); string(got) != t.signed() {
		n.t.Fatal("message 1 does not hold the token")
	}
}

// The counterexample ends with a token that no host has admitted and whose time has not come.
func floorRefusesTheUnspent(n *network) {
	for _, t := range n.tokens {
		if n.uses[t.Jti] == 0 {
			n.wantAnswer(t, "4101 token_expired")
			return
		}
	}
	n.t.Fatal("every token is spent")
}
