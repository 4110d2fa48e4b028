package vectorcheck

import (
	"encoding/hex"
	"fmt"

	"github.com/google/uuid"

	"bothy.example/terminal/reference/protocol"
)

// fields reads the members of one entry, and keeps the first fault.
type fields struct {
	members map[string]any
	path    string
	err     *error
}

func newFields(entry any) fields { return fields{err: new(error)}.object(entry, "") }

func (f fields) object(v any, path string) fields {
	members, _ := v.(map[string]any)
	return fields{members, path, f.err}
}

func (f fields) fail(name, problem string) {
	if *f.err == nil {
		*f.err = fmt.Errorf("%s%s %s", f.path, name, problem)
	}
}

func (f fields) has(name string) bool { return f.members[name] != nil }

func member[T any](f fields, name, kind string) T {
	value, ok := f.members[name].(T)
	if !f.has(name) {
		f.fail(name, "is missing")
	} else if !ok {
		f.fail(name, "is not "+kind)
	}
	return value
}

func (f fields) text(name string) string { return member[string](f, name, "a string") }

func (f fields) list(name string) (entries []fields) {
	for i, v := range member[[]any](f, name, "a list") {
		entries = append(entries, f.object(v, fmt.Sprintf("%s[%d].", name, i)))
	}
	return entries
}

func (f fields) bytes(name string) []byte {
	b, err := hex.AppendDecode([]byte{}, []byte(f.text(name)))
	if err != nil {
		f.fail(name, "is not an even number of hex digits")
	}
	return b
}

// optional returns nil for a member that is left out.
func (f fields) optional(name string) []byte {
	if !f.has(name) {
		return nil
	}
	return f.bytes(name)
}

func (f fields) key(name string) (key [32]byte) {
	b := f.bytes(name)
	if len(b) != len(key) {
		f.fail(name, fmt.Sprintf("has %d bytes, not 32", len(b)))
	}
	copy(key[:], b)
	return key
}

func (f fields) id(name string) protocol.ID {
	id, err := uuid.Parse(f.text(name))
	if err != nil {
		f.fail(name, "is not a UUID")
	}
	return protocol.ID(id)
}
