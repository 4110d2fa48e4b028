package schemas

import (
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/channel"
	"bothy.example/terminal/reference/protocol/dpop"
	"bothy.example/terminal/reference/protocol/message"
	"bothy.example/terminal/reference/protocol/token"
)

func examples(t *testing.T, name string) []json.RawMessage {
	t.Helper()
	var schema struct{ Examples []json.RawMessage }
	if err := json.Unmarshal(must.Get(FS.ReadFile(name+".json")), &schema); err != nil || len(schema.Examples) == 0 {
		t.Fatalf("%s has no examples: %v", name, err)
	}
	return schema.Examples
}

func TestExamplesAreValid(t *testing.T) {
	for name := range must.Get(compiled()) {
		for _, example := range examples(t, name) {
			if err := Validate(name, example); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func decode(r route, text []byte) (message.Message, error) {
	return message.DecodeWith(message.Channel(r.channel), protocol.Role(r.from), text, protocol.ExtEndedAck+","+protocol.ExtLimits+","+protocol.ExtLock)
}

// WSC-2
func TestReferenceWritesValidMessages(t *testing.T) {
	for r, name := range messages {
		for _, example := range examples(t, name) {
			m, err := decode(r, example)
			if err == nil {
				err = Message(r.channel, r.from, must.Get(message.Encode(m)))
			}
			if err != nil {
				t.Errorf("%v: %v", r, err)
			}
		}
	}
}

// faults calls try with each copy of value that has one fault of shape.
func faults(value any, at string, try func(fault string, value any)) {
	try(at+" is null", nil)
	if _, ok := value.(string); ok {
		try(at+" is a number", 1)
	} else {
		try(at+" is a string", "1")
	}
	switch value := value.(type) {
	case []any:
		faults(value[0], at+"/0", func(fault string, first any) { try(fault, append([]any{first}, value[1:]...)) })
	case map[string]any:
		with := func(name string, member any) any {
			changed := maps.Clone(value)
			changed[name] = member
			return changed
		}
		try(at+" has an unknown member", with("extra", 1))
		for name, member := range value {
			faults(member, at+"/"+name, func(fault string, member any) { try(fault, with(name, member)) })
			without := maps.Clone(value)
			delete(without, name)
			try(at+"/"+name+" is missing", without)
		}
	}
}

// WSC-3: the schemas and the reference agree on every member of every message.
func TestSchemasAndReferenceRefuseTheSameShapes(t *testing.T) {
	type verdicts struct{ schema, reference bool }
	optional := map[string]verdicts{
		"/d/exit_code is missing": {true, true},
		// Another member decides whether these are due, which is no matter of shape.
		"/d/close_detail is missing": {false, true},
		"/d/access_token is missing": {false, true},
		"/d/dpop is missing":         {false, true},
	}
	for r, name := range messages {
		for _, example := range examples(t, name) {
			var value any
			testkit.Check(t, json.Unmarshal(example, &value))
			faults(value, "", func(fault string, value any) {
				text := must.Get(json.Marshal(value))
				_, err := decode(r, text)
				want := optional[fault]
				if name == "control-reserved" && fault == "/d has an unknown member" { // WSC-33
					want = verdicts{true, true}
				}
				if got := (verdicts{Message(r.channel, r.from, text) == nil, err == nil}); got != want {
					t.Errorf("%v, %s: accepted by %+v, want %+v", r, fault, got, want)
				}
			})
		}
	}
}

func TestWrongValuesAreRefused(t *testing.T) {
	for _, c := range []struct{ name, right, wrong string }{
		{"stream-hello", "2026-01-02", "2026-13-02"},
		{"stream-hello", "05Z", "05+00:00"},
		{"stream-hello", `"dpop_nonce"`, `"dpop_nonce":"a","dpop_nonce"`},
		{"stream-identify", "019b7ca9", "019B7CA9"},
		{"host-hello", `Hh8"`, `Hh9"`},
		{"host-hello", `Hh8"`, `Hh8="`},
		{"data-identify", "1.4.0", "v1.4.0"},
		{"control-report", "hd9_foreign_homes", "hd8_separation"},
		{"control-report", "term-a", strings.Repeat("a", 65)},
		{"control-session-open", "/stream", "/../stream"},
		{"control-session-open", "/stream", "/stream?a"},
		{"control-session-close", "access_revoked", "revoked"},
		{"control-session-ended", `"exit_code": 0`, `"exit_code": 2147483648`},
		{"control-session-ended", `"exit_code": 0`, `"close_detail": "pty_failed"`},
		{"message2-payload", `"v": 1`, `"v": 2`},
		{"session-token-claims", `"open"`, `"attach", "wdi": 0`},
	} {
		if Validate(c.name, []byte(strings.Replace(string(examples(t, c.name)[0]), c.right, c.wrong, 1))) == nil {
			t.Errorf("%s accepts %s in place of %s", c.name, c.wrong, c.right)
		}
	}
}

func TestWrongCallsFail(t *testing.T) {
	heartbeat := examples(t, "control-heartbeat")[0]
	for call, err := range map[string]error{
		"another sender":  Message("control", "server", heartbeat),
		"another channel": Message("data", "host", heartbeat),
		"no JSON":         Message("control", "host", []byte("{")),
		"no such schema":  Validate("common", heartbeat),
		"two parts":       Claims("host-proof-claims", "e30.e30"),
		"no claims":       Claims("host-proof-claims", "e30.e30.e30"),
	} {
		if err == nil {
			t.Errorf("%s: accepted", call)
		}
	}
}

// CHN-4, TOK-11
func TestReferenceWritesValidPayloadsAndClaims(t *testing.T) {
	key, now := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), time.Unix(1767323045, 0)
	var claims token.Claims
	testkit.Check(t, protocol.DecodeJSON(examples(t, "session-token-claims")[0], &claims))
	request := dpop.Request{Method: "GET", URL: "https://terminal.example/api/v1/hosts?limit=1", AccessToken: "a"}
	for name, jws := range map[string]string{
		"session-token-claims": must.Get(token.Issue(key, "k1", claims)),
		"host-proof-claims":    must.Get(token.SignHostProof(key, claims.Aud, claims.Cek, now)),
		"step-up-claims":       must.Get(token.SignStepUp(key, claims.Sid, "challenge", now)),
		"dpop-proof-claims":    must.Get(dpop.Sign(key, request, "nonce", now)),
	} {
		if err := Claims(name, jws); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	if err := Validate("message2-payload", must.Get(channel.HostInfo{HostVersion: "1.0.0", Profile: "shell"}.Encode())); err != nil {
		t.Error(err)
	}
}

func ExampleMessage() {
	heartbeat := []byte(`{"op":"heartbeat","d":{"active_sessions":2}}`)
	fmt.Println(Message("control", "host", heartbeat))
	fmt.Println(Message("stream", "device", heartbeat))
	// Output:
	// <nil>
	// a device sends no op "heartbeat" on the stream channel
}
