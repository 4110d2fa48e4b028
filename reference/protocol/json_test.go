package protocol_test

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"bothy.example/terminal/reference/protocol"
)

type leaf struct {
	N int `json:"n"`
}

type embedded struct {
	Name string `json:"name"`
}

type sample struct {
	embedded
	Leaves []leaf          `json:"leaves,omitzero"`
	Flag   *bool           `json:"flag,omitzero"`
	ID     protocol.ID     `json:"id,omitzero"`
	At     time.Time       `json:"at,omitzero"`
	Raw    json.RawMessage `json:"raw,omitzero"`
}

func nested(depth int) string {
	return `{"name":"a","raw":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
}

func padded(size int) string { return `{"name":"a"}` + strings.Repeat(" ", size-len(`{"name":"a"}`)) }

// WSC-2, TOK-6
var jsonCases = []struct{ name, text, pointer, code string }{
	{"minimal", `{"name":"a"}`, "", ""},
	{"white space", " {\r\n\"name\" : \"a\" }\n", "", ""},
	{"null inside raw", `{"name":"a","raw":{"x":null}}`, "", ""},
	{"deepest", nested(protocol.MaxJSONDepth), "", ""},
	{"longest", padded(protocol.MaxJSON), "", ""},
	{"utc", `{"name":"a","at":"2026-01-02T03:04:05.5Z"}`, "", ""},
	{"too deep", nested(protocol.MaxJSONDepth + 1), "", "malformed"},
	{"too long", padded(protocol.MaxJSON + 1), "", "malformed"},
	{"empty", ``, "", "malformed"},
	{"array", `[]`, "", "malformed"},
	{"unfinished", `{"name":"a"`, "", "malformed"},
	{"second object", `{"name":"a"}{}`, "", "malformed"},
	{"unfinished second value", `{"name":"a"} "`, "", "malformed"},
	{"byte order mark", "\ufeff" + `{"name":"a"}`, "", "malformed"},
	{"duplicate", `{"name":"a","n\u0061me":"b"}`, "", "malformed"},
	{"bad UTF-8", "{\"name\":\"\xff\"}", "", "malformed"},
	{"lone surrogate", `{"name":"\ud800"}`, "", "malformed"},
	{"missing", `{}`, "/name", "required"},
	{"missing in a list", `{"name":"a","leaves":[{"n":1},{}]}`, "/leaves/1/n", "required"},
	{"other case", `{"name":"a","Flag":true}`, "/Flag", "unknown_member"},
	{"hostile name", `{"\u001b[2J` + strings.Repeat("x", 500) + `":1}`, "/?[2J" + strings.Repeat("x", 123), "unknown_member"},
	{"null", `{"name":null}`, "/name", "invalid"},
	{"optional null", `{"name":"a","flag":null}`, "/flag", "invalid"},
	{"null element", `{"name":"a","leaves":[null]}`, "/leaves/0", "invalid"},
	{"null raw", `{"name":"a","raw":null}`, "/raw", "invalid"},
	{"fraction", `{"name":"a","leaves":[{"n":1.0}]}`, "/leaves/0/n", "invalid"},
	{"exponent", `{"name":"a","leaves":[{"n":1e1}]}`, "/leaves/0/n", "invalid"},
	{"quoted number", `{"name":"a","leaves":[{"n":"1"}]}`, "/leaves/0/n", "invalid"},
	{"upper-case ID", `{"name":"a","id":"019B7CA9-8C88-7A31-9F0E-5D2C41B7E6A0"}`, "/id", "invalid"},
	{"local time", `{"name":"a","at":"2026-01-02T03:04:05+01:00"}`, "/at", "invalid"},
}

func TestDecodeJSON(t *testing.T) {
	for _, c := range jsonCases {
		t.Run(c.name, func(t *testing.T) {
			var got protocol.FieldError
			if err := protocol.DecodeJSON([]byte(c.text), &sample{}); err != nil {
				field, _ := errors.AsType[*protocol.FieldError](err)
				got = *field
			}
			if want := (protocol.FieldError{Pointer: c.pointer, Code: c.code}); got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
		})
	}
}

func TestOpenJSONForgivesUnknownMembersAlone(t *testing.T) {
	if err := protocol.DecodeOpenJSON([]byte(`{"name":"a","new":null}`), &sample{}); err != nil {
		t.Error(err)
	}
	for _, c := range jsonCases {
		if c.code != "unknown_member" && (protocol.DecodeOpenJSON([]byte(c.text), &sample{}) == nil) != (c.code == "") {
			t.Errorf("%s: open and strict decoding differ", c.name)
		}
	}
}

func TestEncodeJSONWritesUTCAndEmptyLists(t *testing.T) {
	text, err := protocol.EncodeJSON(struct {
		At   time.Time `json:"at"`
		List []int     `json:"list"`
	}{At: time.Unix(0, 0).In(time.FixedZone("", 3600))})
	if want := `{"at":"1970-01-01T00:00:00Z","list":[]}`; err != nil || string(text) != want {
		t.Errorf("got %s, %v; want %s", text, err, want)
	}
}

func FuzzDecodeJSON(f *testing.F) {
	for _, c := range jsonCases {
		f.Add([]byte(c.text[:min(len(c.text), 200)]))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var got, plain sample
		if err := protocol.DecodeJSON(text, &got); err != nil {
			if _, ok := errors.AsType[*protocol.FieldError](err); !ok {
				t.Fatalf("%v is no FieldError", err)
			}
			return
		}
		if err := json.Unmarshal(text, &plain); err != nil || !got.At.Equal(plain.At) {
			t.Fatalf("the standard library reads it otherwise: %v", err)
		}
		if got.At = plain.At; !reflect.DeepEqual(got, plain) {
			t.Fatalf("read %+v, the standard library %+v", got, plain)
		}
	})
}
