package devicecases

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/nk"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
	"bothy.example/terminal/spec"
)

// canary is terminal content. It repeats, so that a log which cuts it anywhere still shows its beginning.
const canary = "hunter2-hunter2-hunter2-hunter2-hunter2-hunter2-"

var keyLike = regexp.MustCompile(`[0-9a-fA-F]{64}|[\w+/-]{43}`)

// secretIn names the first secret that text holds, or returns "".
func (r *run) secretIn(text string) string {
	switch {
	case r.server.Leaks(text):
		return "a token"
	case peer.Reveals(text, canary):
		return "terminal content"
	case slices.ContainsFunc(keyLike.FindAllString(text, 1000), r.isEphemeralKey):
		return "the private half of an ephemeral key"
	}
	return ""
}

func (r *run) isEphemeralKey(text string) bool {
	key, err := hex.DecodeString(text)
	if err != nil {
		key, _ = base64.RawURLEncoding.DecodeString(strings.NewReplacer("+", "-", "/", "_").Replace(text)) // the length tells
	}
	return len(key) == 32 && slices.ContainsFunc(r.grants(), func(g *peer.SessionGrant) bool {
		return g.Request.ClientEphemeralKeyHash == sha256.Sum256(nk.Public(key))
	})
}

// mishaps lead a device past the places at which one would log.
var mishaps = []func(*run){
	func(r *run) {
		a := r.attach(r.server.AddSession(r.host)).establish()
		r.write(canary)
		a.stream.ExpectData("FRM-6", canary)
		a.stream.SendFrames(peer.Bare(frame.ReplayBegin), peer.Data(canary), peer.Bare(frame.ReplayEnd), peer.Data(canary), peer.Exit(1))
		a.closedWith(protocol.CloseSessionClosed)
		if refusal := r.Start("write", adapter.Members{"data": adapter.Hex(canary)}).Try(r.Rule); refusal != nil && r.secretIn(*refusal) != "" {
			r.Fail(r.Rule, "no secret in an error message", "%s", *refusal)
		}
	},
	func(r *run) {
		a := r.open().establish()
		a.stream.SendFrames(append([]byte{0x7f}, canary...))
		a.end()
	},
	func(r *run) {
		a := r.open().establish()
		a.stream.SendFrames(append(peer.Bare(frame.Exit), canary...))
		a.end()
	},
	func(r *run) { r.open().greet().failHandshake() },
	func(r *run) { r.open().greet().closedWith(protocol.CloseAuthFailed) },
	func(r *run) { r.outlast(upgrades, page(http.StatusBadGateway), aFew) },
	func(r *run) { r.outlast(asksForGrant, loseAnswer, aFew) },
	func(r *run) { r.outlast(asksForGrant, page(http.StatusInternalServerError), aFew) },
	func(r *run) {
		r.Update(func() { r.server.EditGrant = set("session", "unusable") })
		r.open().expectNoStream()
		r.Update(func() { r.server.EditGrant, r.server.TokenExpired = nil, true })
		if a := r.open(); a.dialled() {
			a.leave()
		}
	},
}

func (r *run) haveMishaps() {
	r.needStepUp()
	r.server.NewNonce()
	for _, mishap := range mishaps {
		mishap(r)
	}
}

func secretCases() []suite.Case {
	logs := live("secrets/log", "DEV-29", "standard error holds no token, key or terminal content, whatever goes wrong", func(r *run) {
		r.haveMishaps()
		r.login()
		r.Watch(aMoment, func() bool { return false }) // the log takes another pipe than the replies
		for line := range strings.Lines(r.Adapter.Log.Text()) {
			if secret := r.secretIn(line); secret != "" {
				r.Fail(r.Rule, "no secret on standard error", "%s, in %s", secret, peer.Clip(line, 300))
			}
		}
	}).Needs(adapter.Stderr)
	logs.Level = spec.Hardened // an adapter of the first release was free to log its requests
	return []suite.Case{live("secrets/errors", "DEV-29", "no error message holds a token, a key or terminal content", (*run).haveMishaps), logs}
}
