package main

import (
	"crypto/ed25519"
	"fmt"

	"bothy.example/terminal/conformance/nk"
)

const (
	admitted       = "admitted"
	invalid        = "4104 token_invalid"
	expired        = "4101 token_expired"
	replayed       = "4101 token_replayed"
	profileUnknown = "4104 profile_unknown"
	userUnknown    = "4104 session_user_unknown"
	userMismatch   = "4104 session_user_mismatch"
	ownerOnly      = "4104 server_host_owner_only"

	issuedMS   = issuedAt * 1000
	expiresMS  = expires * 1000
	deadlineMS = expiresMS + leewayMS
)

// stale is the outcome where the specification fixes the close code and leaves the detail open.
var stale = obj{"$prefix", "4101 "}

func jwks(keys ...ed25519.PrivateKey) obj {
	var list []obj
	for _, key := range keys {
		list = append(list, jwk(key).with("kid", thumbprint(key), "alg", "EdDSA", "use", "sig"))
	}
	return obj{"keys", list}
}

func admissionFile(f *file) {
	f.kind, f.roles = "admission", "host"
	f.shared = obj{
		"host_id", hostID, "instance_id", instanceID, "jwks", jwks(tokenKey, secondTokenKey),
		"now_ms", issuedMS + 1000, "leeway_ms", leewayMS,
		"profiles", []obj{{"name", "shell", "kind", "shell"}, {"name", "top", "kind", "command"}, {"name", "assistant", "kind", "claude"}},
		"session_users", []obj{
			{"os_user", "term1", "workdirs", []string{"home", "project"}},
			{"os_user", "term2", "workdirs", []string{"home"}},
			{"os_user", "term3", "workdirs", []string{}},
		},
		"bindings", obj{"term2", otherPerson}, "ptys", []obj{}, "is_server_host", false,
	}
}

// story builds one admission vector.
type story struct {
	host            obj
	steps, outcomes []any
}

// on begins a story on the shared host with the given members changed.
func on(changes ...any) *story { return &story{host: changes} }

// running begins a story in which the standard token's session has a PTY.
func running(changes ...any) *story {
	return on(obj{"bindings", obj{"term1", person, "term2", otherPerson},
		"ptys", []obj{{"sid", sessionID, "sub", person, "osu", "term1", "prf", "shell"}}}.with(changes...)...)
}

func (s *story) do(op string, members ...any) *story {
	s.steps = append(s.steps, obj{"op", op}.with(members...))
	return s
}

func (s *story) presentAs(session string, ephemeral []byte, token string, outcome any) *story {
	s.outcomes = append(s.outcomes, outcome)
	return s.do("present", "session_id", session, "token", token, "ephemeral_public", hexOf(nk.Public(ephemeral)))
}

func (s *story) present(token string, outcome any) *story {
	return s.presentAs(sessionID, deviceEphemeral, token, outcome)
}

// presentOther presents the n-th further token, in the other session.
func (s *story) presentOther(n int, outcome any, changes ...any) *story {
	return s.presentAs(otherSession, deviceEphemeral, nth(n, obj{"sid", otherSession}.with(changes...)...), outcome)
}

func (s *story) start() *story { return s.do("start", "session_id", sessionID) }

func (s *story) end() *story { return s.do("end", "session_id", sessionID) }

func (s *story) clock(ms int64) *story { return s.do("clock", "now_ms", ms) }

func (s *story) add(f *file, id, fault string) entry {
	return f.add(id, fault, s.host.with("steps", s.steps), obj{"outcomes", s.outcomes})
}

// nth returns a token with a jti of its own.
func nth(n int, changes ...any) string {
	return token(obj{"jti", fmt.Sprintf("019b7ca9-000b-74bb-a6d8-%012x", n)}.with(changes...)...)
}
