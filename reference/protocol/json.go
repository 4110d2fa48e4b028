package protocol

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The bounds on every JSON text.
const (
	MaxJSON      = 1 << 20
	MaxJSONDepth = 32
)

// The codes of a [FieldError] that decoding gives.
const (
	FieldMalformed = "malformed" // the text is not strict JSON
	FieldRequired  = "required"
	FieldUnknown   = "unknown_member"
	FieldInvalid   = "invalid"
)

// A FieldError says where a JSON text is wrong. It never holds a member's
// value, which may be a secret.
type FieldError struct {
	Pointer string `json:"pointer"` // RFC 6901
	Code    string `json:"code"`
}

func (e *FieldError) Error() string {
	if e.Pointer == "" {
		return "JSON: " + e.Code
	}
	return "JSON at " + e.Pointer + ": " + e.Code
}

var (
	encoding = json.JoinOptions(json.Deterministic(true), json.WithMarshalers(
		json.MarshalFunc(func(t time.Time) ([]byte, error) { return t.UTC().MarshalJSON() })))
	decoding = json.WithUnmarshalers(json.UnmarshalFunc(decodeTime))
)

// EncodeJSON writes v as strict JSON, with times in UTC and a nil slice as [].
func EncodeJSON(v any) ([]byte, error) { return json.Marshal(v, encoding) }

// DecodeJSON reads strict JSON that has the shape of the struct v points to.
// Every field needs a name in its json tag, and is required unless that says
// omitzero or omitempty. No member may be null or unknown, except inside a map
// or a field that decodes itself, such as an [encoding/json.RawMessage]. The
// error is a [*FieldError].
func DecodeJSON(data []byte, v any) error { return decode(data, v, false) }

// DecodeOpenJSON is [DecodeJSON], but passes over unknown members.
func DecodeOpenJSON(data []byte, v any) error { return decode(data, v, true) }

func decode(data []byte, v any, open bool) error {
	if !isStrictObject(data) {
		return &FieldError{Code: FieldMalformed}
	}
	w := walker{jsontext.NewDecoder(bytes.NewBuffer(data)), open}
	if err := w.value(reflect.TypeOf(v)); err != nil {
		return err
	}
	err := json.Unmarshal(data, v, decoding)
	if at, ok := errors.AsType[*json.SemanticError](err); ok {
		return fieldError(at.JSONPointer, FieldInvalid)
	} else if err != nil {
		return &FieldError{Code: FieldMalformed}
	}
	return nil
}

// isStrictObject leaves UTF-8 and duplicate names to the decoder, which refuses both.
func isStrictObject(data []byte) bool {
	d := jsontext.NewDecoder(bytes.NewBuffer(data))
	if len(data) > MaxJSON || d.PeekKind() != '{' {
		return false
	}
	for first := true; first || d.StackDepth() > 0; first = false {
		if _, err := d.ReadToken(); err != nil || d.StackDepth() > MaxJSONDepth {
			return false
		}
	}
	_, err := d.ReadToken()
	return errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF)
}

func decodeTime(text []byte, t *time.Time) error {
	if err := json.Unmarshal(text, t); err != nil {
		return err
	}
	if _, offset := t.Zone(); offset != 0 {
		return errors.New("not in UTC")
	}
	return nil
}
