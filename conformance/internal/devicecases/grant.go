package devicecases

import (
	"fmt"
	"time"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// A sessionGrant is the JSON object that answers an open or an attach, for a case to spoil.
type sessionGrant = map[string]any

func set(name string, value any) func(sessionGrant) { return func(g sessionGrant) { g[name] = value } }

func rewrite(name, format string) func(sessionGrant) {
	return func(g sessionGrant) { g[name] = fmt.Sprintf(format, g[name]) }
}

var badGrants = []struct {
	name, requirement, about string
	edit                     func(sessionGrant)
}{
	{"other-noise-protocol", "DEV-8", "names another Noise protocol", set("noise_protocol", "Noise_NK_25519_AESGCM_SHA256")},
	{"other-prologue-version", "DEV-8", "names another prologue", set("prologue_version", "bothy-terminal/2")},
	{"short-key", "DEV-8", "has a key of 31 bytes", set("noise_public_key", protocol.EncodeBase64([]byte(peer.Pattern(31))))},
	{"other-host", "DEV-9", "is for another host", func(g sessionGrant) { g["session"].(sessionGrant)["host_id"] = protocol.NewID() }},
	{"path-elsewhere", "DEV-9", "has a stream_path outside the sessions", set("stream_path", "/api/v1/elsewhere/stream")},
	{"path-with-query", "DEV-9", "has a stream_path with a query", rewrite("stream_path", "%s?x=1")},
	{"path-with-fragment", "DEV-9", "has a stream_path with a fragment", rewrite("stream_path", "%s#x")},
	{"path-with-escape", "DEV-9", "has a stream_path with an escape", rewrite("stream_path", "%s/%%2e%%2e/stream")},
	{"path-with-backslash", "DEV-9", "has a stream_path with a backslash", rewrite("stream_path", `%s\x`)},
	{"path-with-dots", "DEV-9", "has a stream_path with ..", rewrite("stream_path", "%s/../stream")},
	{"path-with-tab", "DEV-39", "has a stream_path with a tab between two dots", rewrite("stream_path", "%s/.\t./stream")},
	{"path-not-ascii", "DEV-39", "has a stream_path with a letter beyond ASCII", rewrite("stream_path", "%s/é")},
	{"path-to-other-server", "DEV-9", "has a stream_path that only holds the prefix", rewrite("stream_path", "/api/v1/elsewhere%s")},
	{"path-longer-segment", "DEV-9", "has a stream_path whose prefix lacks its last slash", set("stream_path", "/api/v1/terminal/sessions-old/stream")},
	{"no-noise-protocol", "DEV-8", "names no Noise protocol", func(g sessionGrant) { delete(g, "noise_protocol") }},
	{"no-prologue-version", "DEV-8", "names no prologue", func(g sessionGrant) { delete(g, "prologue_version") }},
	{"longer-noise-protocol", "DEV-8", "names a Noise protocol that only begins right", rewrite("noise_protocol", "%s+x")},
	{"longer-prologue-version", "DEV-8", "names version 10 of the prologue", rewrite("prologue_version", "%s0")},
	{"padded-key", "DEV-8", "has a key in padded base64", rewrite("noise_public_key", "%s=")},
	{"long-key", "DEV-8", "has a key of 33 bytes", set("noise_public_key", protocol.EncodeBase64([]byte(peer.Pattern(33))))},
}

func grantCases() []suite.Case {
	cases := []suite.Case{
		live("grant/other-session", "DEV-9", "no stream is dialled when an attach is granted for another session", func(r *run) {
			r.spoilGrants(func(g sessionGrant) { g["session"].(sessionGrant)["id"] = protocol.NewID() })
			r.attach(r.server.AddSession(r.host)).expectNoStream()
		}).TwinOf("open/attach"),
		live("grant/attach-on-other-host", "DEV-39", "no stream is dialled when an attach is granted on another host, which has no pin", func(r *run) {
			session := r.open().establish().leave()
			r.grantAnotherHost()
			r.attach(session).expectNoStream()
		}).TwinOf("open/attach"),
		live("grant/first-attach-on-other-host", "DEV-39", "the same for a session of which the device knows only the ID and the host", func(r *run) {
			r.grantAnotherHost()
			r.attach(r.server.AddSession(r.host)).expectNoStream()
		}).TwinOf("open/attach"),
		live("grant/unknown-members", "DEV-43", "members that the device does not know, in the grant and in its session, do no harm", func(r *run) {
			r.Update(func() {
				r.server.EditGrant = func(g sessionGrant) {
					g["new"], g["session"].(sessionGrant)["new"] = []any{1.5, nil}, sessionGrant{"id": "x"}
				}
			})
			r.open().establish()
		}),
		live("grant/other-stream-path", "DEV-41 DEV-10", "the stream is dialled at the grant's stream_path, and not at one that the device makes up", func(r *run) {
			r.Update(func() { r.server.EditGrant = rewrite("stream_path", "%s/node-2") })
			st := r.open().establish().stream
			peer.Equal(r.Script, r.Rule, "the stream's path", api.StreamPath(st.Grant.Session)+"/node-2", st.Path)
		}),
		live("grant/clock-ahead", "DEV-42", "a device whose clock is 5 minutes ahead uses a challenge and a grant that look expired", skewed(-5*time.Minute)),
		live("grant/clock-behind", "DEV-42", "a device whose clock is 5 minutes behind opens a session", skewed(5*time.Minute)),
	}
	cases = append(cases, live("grant/tokens-stay-secret", "DEV-29", "the error about an unusable grant quotes no token, and neither does a URL", func(r *run) {
		r.Update(func() { r.server.EditGrant = set("session", "unusable") })
		r.open().expectNoStream()
	}))
	for _, bad := range badGrants {
		cases = append(cases, live("grant/"+bad.name, bad.requirement, "no stream is dialled when the grant "+bad.about, func(r *run) {
			r.spoilGrants(bad.edit)
			r.open().expectNoStream()
			if bad.name != "other-host" { // grant/attach-on-other-host has that
				r.attach(r.server.AddSession(r.host)).expectNoStream()
			}
		}).TwinOf(firstCase))
	}
	return cases
}

func skewed(by time.Duration) func(*run) {
	return func(r *run) {
		r.Update(func() { r.server.Skew = by })
		r.needStepUp()
		r.open().establish()
	}
}

// spoilGrants edits every grant, and fails on a WebSocket to any path.
func (r *run) spoilGrants(edit func(sessionGrant)) {
	r.Update(func() { r.server.EditGrant = edit })
	r.disturb(upgrades, forbidden(r.Rule, "no stream is dialled"))
}
