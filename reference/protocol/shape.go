package protocol

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// A walker checks well-formed JSON for what the JSON library lets pass:
// missing, null and unknown members. Types are left to the library.
type walker struct {
	*jsontext.Decoder
	open bool
}

type unmarshaler interface{ UnmarshalJSON([]byte) error }

func (w walker) value(t reflect.Type) error {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch kind := w.PeekKind(); {
	case kind == 'n':
		_ = w.SkipValue()
		return fieldError(w.StackPointer(), FieldInvalid)
	case reflect.PointerTo(t).Implements(reflect.TypeFor[unmarshaler]()):
		return w.SkipValue()
	case kind == '{' && t.Kind() == reflect.Struct:
		return w.object(membersOf(t))
	case kind == '[' && t.Kind() == reflect.Slice:
		return w.each(']', func() error { return w.value(t.Elem()) })
	}
	return w.SkipValue()
}

// each calls f until the object or array that begins here ends.
func (w walker) each(end jsontext.Kind, f func() error) error {
	_, err := w.ReadToken()
	for err == nil && w.PeekKind() != end {
		err = f()
	}
	if err == nil {
		_, err = w.ReadToken()
	}
	return err
}

func (w walker) object(members []member) error {
	seen := make([]bool, len(members))
	err := w.each('}', func() error {
		token, err := w.ReadToken()
		if err != nil {
			return err
		}
		name := token.String()
		if i := slices.IndexFunc(members, func(m member) bool { return m.name == name }); i >= 0 {
			seen[i] = true
			return w.value(members[i].typ)
		}
		if !w.open {
			return fieldError(w.StackPointer(), FieldUnknown)
		}
		return w.SkipValue()
	})
	for i, m := range members {
		if err == nil && m.required && !seen[i] {
			err = fieldError(w.StackPointer().AppendToken(m.name), FieldRequired)
		}
	}
	return err
}

type member struct {
	name     string
	typ      reflect.Type
	required bool
}

var memberCache sync.Map // reflect.Type -> []member

func membersOf(t reflect.Type) []member {
	if cached, ok := memberCache.Load(t); ok {
		return cached.([]member)
	}
	var members []member
	for _, f := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		if name != "" && name != "-" {
			members = append(members, member{name, f.Type, !strings.Contains(options, "omit")})
		}
	}
	memberCache.Store(t, members)
	return members
}

const maxPointer = 128

// fieldError makes the pointer fit for a log: an unknown name is the sender's text.
func fieldError(at jsontext.Pointer, code string) error {
	return &FieldError{Code: code, Pointer: strings.Map(func(r rune) rune {
		if r <= ' ' || r > '~' {
			return '?'
		}
		return r
	}, string(at[:min(len(at), maxPointer)]))}
}
