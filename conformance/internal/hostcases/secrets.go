package hostcases

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/nk"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

func secretCases() []suite.Case {
	return []suite.Case{
		bare("secrets/pairing", "LIF-24", "neither the code nor a private key is logged, when pairing fails or succeeds", func(r *run) {
			for _, m := range []mishap{status(http.StatusUnauthorized), halfAnswered} {
				r.spoil(pairing, m)
				if failure := r.startPairing().Try(r.Rule); failure != nil {
					r.errors += *failure
				}
			}
			r.spoil(pairing, nil)
			r.boot()
			r.redial().Close(protocol.CloseHostProofFailed, "")
			r.login()
			r.expectNotLogged(nil)
		}).Needs(adapter.Stderr),
		live("secrets/session", "LIF-24", "neither input, output nor a token is logged or stored, in a session that runs, is cut, and fails", loggedSession).Needs(adapter.Stderr),
		live("secrets/refusals", "LIF-24", "a token is not logged, whichever check refuses it", func(r *run) {
			spent, secrets := r.admit(r.newOpen()).Attempt, map[string]string{}
			attempts := []*peer.Attempt{spent, with(r.newOpen(), header("kid", "unknown")), with(r.newOpen(), without("exp"))}
			for _, check := range checks[2:] {
				attempts = append(attempts, with(r.newOpen(), check.fault))
			}
			for i, a := range attempts {
				_, outcome := a.Present()
				secrets[fmt.Sprintf("token %d (%s)", i+1, outcome)] = signature(a)
			}
			r.expectNotLogged(secrets)
		}).Needs(adapter.Stderr),
		withResume("secrets/resuming", "LIF-24", "nor is what is sent again after a cut, or refused", func(r *run) {
			s, typed, printed := r.running(ample), rand.Text(), rand.Text()
			s.flow.Set(peer.AcksLost)
			s.flow.Write(typed)
			s.program.expectInput("FRM-6", typed)
			s.print(printed)
			s.flow.Expect("FRM-6", printed)
			s.cut().rejoin(opened, ample).flow.Expect("RES-10", printed)
			s.flow.Send(append(peer.Bare(frame.Ack), typed...))
			s.expectRefused()
			r.expectNotLogged(map[string]string{"input": typed, "output": printed})
		}).Needs(adapter.Stderr),
	}
}

// signature is the part of a token that no log needs, as it may need the claims.
func signature(a *peer.Attempt) string {
	token := a.Sign()
	return token[strings.LastIndex(token, ".")+1:]
}

func loggedSession(r *run) {
	t, typed, printed, refused := r.open(), rand.Text(), rand.Text(), rand.Text()
	secrets := map[string]string{"input": typed, "output": printed, "a refused frame": refused, "the token of the open": signature(t.Attempt)}
	t.SendFrames(peer.Data(typed))
	t.program.expectInput("FRM-6", typed)
	t.program.tell(order{Print: []byte(printed)})
	t.ExpectData("FRM-6", printed)
	t.Drop()
	t.program.do("LIF-12", order{Print: []byte(printed)})
	t.attach()
	secrets["the token of the attach"] = signature(t.Attempt)
	r.expectNotStored(secrets)
	t.SendFrames(append([]byte{0x7f}, refused...))
	r.awaitEnded(t.id)

	t = r.open()
	t.program.tell(order{Print: []byte(printed), Exit: new(1)})
	t.expectExitReported(1)
	r.expectNotLogged(secrets)
	r.expectNotStored(secrets)
}

// expectNotLogged stops the host, and searches all that it has printed. The pairing code, proofs and private keys are always looked for.
func (r *run) expectNotLogged(secrets map[string]string) {
	r.Do("stop", nil)
	r.Watch(settle/3, never) // standard error travels apart from the reply
	text := r.Adapter.Log.Text() + "\n" + r.errors
	r.expectAbsent("the log or an error", text, secrets)
	proof := r.server.Control.Identify.Proof
	r.expectAbsent("the log or an error", text, map[string]string{
		"the pairing code": strings.Split(r.server.PairingCode, "_")[2], "a host proof": proof[strings.LastIndex(proof, ".")+1:],
	})
	paired, _ := r.paired()
	for _, key := range keysIn(text) {
		signer := ed25519.NewKeyFromSeed(key).Public().(ed25519.PublicKey)
		if bytes.Equal(nk.Public(key), paired.NoisePublicKey[:]) || bytes.Equal(signer, paired.AuthPublicJWK.X[:]) {
			r.Fail(r.Rule, "no private key in the log or an error", "the private half of a paired key")
		}
	}
}

func (r *run) expectNotStored(secrets map[string]string) {
	r.eachStored(func(path string, _ fs.FileMode) {
		text, _ := os.ReadFile(path) // a temporary file may be gone
		r.expectAbsent(path, string(text), secrets)
	})
}

func (r *run) expectAbsent(where, text string, secrets map[string]string) {
	for name, secret := range secrets {
		if peer.Reveals(text, secret) {
			r.Fail(r.Rule, "no secret in "+where, "%s", name)
		}
	}
}

var (
	hexKey     = regexp.MustCompile(`[0-9A-Fa-f]{64}`)
	base64Key  = regexp.MustCompile(`[A-Za-z0-9+/_-]{43,}`)
	quotedKey  = regexp.MustCompile(`"(\\.|[^"\\\n])*"`)
	decimalKey = regexp.MustCompile(`(\d{1,3},? ?){32,}`)
)

// keysIn returns all in a text that may be the 32 bytes of a key: in hex, in base64, in quotes or as a list of numbers.
func keysIn(text string) (keys [][]byte) {
	add := func(b []byte) {
		if len(b) >= 32 {
			keys = append(keys, b[:32])
		}
	}
	for _, found := range hexKey.FindAllString(text, -1) {
		b, _ := hex.DecodeString(found)
		add(b)
	}
	for _, found := range base64Key.FindAllString(text, -1) {
		b, _ := base64.RawURLEncoding.DecodeString(strings.NewReplacer("+", "-", "/", "_").Replace(found[:43]))
		add(b)
	}
	for _, found := range quotedKey.FindAllString(text, -1) {
		unquoted, _ := strconv.Unquote(found)
		add([]byte(unquoted))
	}
	for _, found := range decimalKey.FindAllString(text, -1) {
		var b []byte
		for number := range strings.FieldsSeq(strings.ReplaceAll(found, ",", " ")) {
			n, _ := strconv.ParseUint(number, 10, 8)
			b = append(b, byte(n))
		}
		add(b)
	}
	return keys
}
