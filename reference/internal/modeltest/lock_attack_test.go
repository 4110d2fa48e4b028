package modeltest

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/lock"
)

// lockStep is a step of Lock.tla.
type lockStep struct {
	Do, Reader, Name string
	Joined           bool
	Log              []lockStatement
	Statement        lockStatement
	Grant            lockGrant
	Answer           lockAnswer
	Channel          lockChannel
	Opening          struct {
		lockOpening
		Seq, Head int
	}
}

type lockStatement struct {
	Key             string
	Genuine         bool
	Seq, Prev, Hash int
	Act             lockAct
}

// A lockReplay gives the steps of a counterexample to the package lock, with real signatures.
type lockReplay struct {
	hashes map[int]protocol.Bytes32
	trust  map[string]lock.Trust
	code   lock.Code
	now    int
	latest *lockStep // that started or attached the session
}

func (r *lockReplay) extend(t lock.Trust, log ...lockStatement) (lock.Trust, error) {
	var texts []string
	for _, s := range log {
		text := statement(s.Key, s.Genuine, s.Seq, r.hashes[s.Prev], s.Act)
		texts, r.hashes[s.Hash] = append(texts, text), sha256.Sum256([]byte(text))
	}
	return t.Extend(texts...)
}

// take returns the code's refusal of a step, or "".
func (r *lockReplay) take(s lockStep) string {
	var err error
	switch s.Do {
	case "Found":
		trust := must.Get(r.extend(lock.Trust{}, s.Log...))
		r.code, r.trust["k1"], r.trust["k2"] = trust.Code(), trust, trust
		if s.Joined {
			r.trust["h1"], r.trust["alice"] = trust, trust
		}
	case "Sign":
		r.trust[s.Statement.Key], err = r.extend(r.trust[s.Statement.Key], s.Statement)
	case "Deliver":
		r.trust[s.Reader], err = r.extend(r.trust[s.Reader], s.Statement)
	case "Join":
		if r.trust[s.Reader] = must.Get(r.extend(lock.Trust{}, s.Log...)); !r.trust[s.Reader].Holds(r.code) {
			return "the code"
		}
	case "Tick":
		r.now++
	case "Dial":
		entry, err := r.trust["alice"].Vouch(id(s.Grant.ID), secret(s.Grant.Key), s.Name, at(r.now))
		if err == nil {
			err = s.Answer.to(entry)
		}
		if err != nil {
			return err.Error()
		}
	case "Start", "Intrude":
		r.latest = &s
		return admit(r.trust["h1"], s.Opening.lockOpening, s.Opening.Seq, r.hashes[s.Opening.Head], s.Channel, r.now)
	}
	if err != nil {
		return fmt.Sprint("LCK-", ruleOf(err))
	}
	return r.judgeSession()
}

func (r *lockReplay) judgeSession() string {
	if r.latest == nil {
		return ""
	}
	claims := r.latest.Channel.Token
	err := r.trust["h1"].Permits(codeOf(lock.DeviceCode, r.latest.Opening.Key), secret("h1"), id(claims.Sub), claims.Osu, at(r.now))
	if refusal, ok := errors.AsType[lock.Refusal](err); ok {
		return "the session ends: " + string(refusal)
	}
	return ""
}

// A lockAttack is what becomes of a counterexample. Where the defence is a matter of storage or of
// the handshake, and so outside the package, a test of the running code plays it: the one in file that has this text.
type lockAttack struct{ stoppedBy, file, text string }

const (
	hostLockCases = "conformance/internal/hostcases/lock.go"
	hostLogCases  = "conformance/internal/hostcases/locklog.go"
)

var lockAttacks = map[string]lockAttack{
	"lock-without-statement-signature": {stoppedBy: "LCK-2"},
	"lock-without-order":               {stoppedBy: "LCK-3"},
	"lock-without-prev":                {stoppedBy: "LCK-3"},
	"lock-without-signer":              {stoppedBy: "LCK-4"},
	"lock-without-one-name":            {stoppedBy: "LCK-4"},
	"lock-without-cascade":             {stoppedBy: "device"},                    // LCK-5
	"lock-without-code":                {stoppedBy: "the code"},                  // LCK-6
	"lock-without-host-key":            {stoppedBy: lock.ErrHostKey.Error()},     // LCK-12
	"lock-without-host-name":           {stoppedBy: lock.ErrHostName.Error()},    // LCK-12
	"lock-without-host-expired":        {stoppedBy: lock.ErrHostExpired.Error()}, // LCK-12
	"lock-without-answer":              {stoppedBy: lock.ErrHostExposed.Error()}, // LCK-13
	"lock-without-opening-signature":   {stoppedBy: "signature"},                 // LCK-16
	"lock-without-hsh":                 {stoppedBy: "signature"},
	"lock-without-log":                 {stoppedBy: "log"},
	"lock-without-device":              {stoppedBy: "device"},
	"lock-without-expired":             {stoppedBy: "expired"},
	"lock-without-account":             {stoppedBy: "account"},
	"lock-without-start":               {stoppedBy: "intent"},
	"lock-without-nonce":               {stoppedBy: "intent"},
	"lock-without-end":                 {stoppedBy: "the session ends: device"}, // LCK-17

	"lock-without-token-ext": {file: hostLockCases, text: `"lock/token/without-lock"`},
	"lock-without-store":     {file: hostLogCases, text: `"lock/log/over-restart"`},
	"lock-without-keep":      {file: hostLogCases, text: `"lock/log/older-code"`},
	"lock-without-remember":  {file: "spec/27-lock.md", text: "LCK-23"},
	"lock-unlocked":          {file: hostLockCases, text: `"lock/token/not-locked"`},
	"lock-console":           {file: hostLockCases, text: `"lock/console/allowed"`},

	// The code does these just as the model does.
	"lock-honest":       {},
	"lock-withheld":     {},
	"lock-withheld-key": {},
}

func TestLockCounterexamples(t *testing.T) {
	eachCounterexample(t, "Lock", lockAttacks, func(t *testing.T, steps []lockStep, want lockAttack) {
		if want.file != "" {
			if !strings.Contains(string(must.Get(os.ReadFile(filepath.Join(testkit.Root(t), want.file)))), want.text) {
				t.Fatalf("%s has no %s", want.file, want.text)
			}
			return
		}
		r, refusal := lockReplay{hashes: map[int]protocol.Bytes32{}, trust: map[string]lock.Trust{}}, ""
		for i := 0; i < len(steps) && refusal == ""; i++ {
			refusal = r.take(steps[i])
		}
		if refusal != want.stoppedBy {
			t.Fatalf("stopped by %q, want %q", refusal, want.stoppedBy)
		}
	})
}
