package devicecases

import (
	"fmt"
	"net/http"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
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
}

func grantCases() []suite.Case {
	cases := []suite.Case{
		live("grant/other-session", "DEV-9", "no stream is dialled when an attach is granted for another session", func(r *run) {
			r.spoilGrants(func(g sessionGrant) { g["session"].(sessionGrant)["id"] = protocol.NewID() })
			r.attach(r.server.AddSession(r.host)).expectNoStream()
		}).TwinOf("open/attach"),
	}
	cases = append(cases, live("grant/tokens-stay-secret", "DEV-29", "the error about an unusable grant quotes no token, and neither does a URL", func(r *run) {
		r.Update(func() { r.server.EditGrant = set("session", "unusable") })
		r.open().expectNoStream()
	}))
	for _, bad := range badGrants {
		cases = append(cases, live("grant/"+bad.name, bad.requirement, "no stream is dialled when the grant "+bad.about, func(r *run) {
			r.spoilGrants(bad.edit)
			r.open().expectNoStream()
		}).TwinOf(firstCase))
	}
	return cases
}

// spoilGrants edits every grant, and fails on a WebSocket to any path.
func (r *run) spoilGrants(edit func(sessionGrant)) {
	r.Update(func() { r.server.EditGrant = edit })
	r.Serve(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Header.Get("Upgrade") == "" {
			r.server.ServeHTTP(w, request)
			return
		}
		_ = r.Run(func() { r.Fail(r.Rule, "no stream is dialled", "GET %s", request.RequestURI) })
		http.NotFound(w, request)
	}))
}
