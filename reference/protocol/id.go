package protocol

import (
	"errors"

	"github.com/google/uuid"
)

// An ID is a UUID in the byte order of RFC 9562.
type ID [16]byte

var errID = errors.New("not a lower-case UUID with hyphens")

// NewID returns a new UUIDv7. IDs made by one process sort in the order of their making.
func NewID() ID { return ID(uuid.Must(uuid.NewV7())) }

// ParseID accepts only the form that [ID.String] writes.
func ParseID(s string) (ID, error) {
	u, err := uuid.Parse(s)
	if err != nil || u.String() != s {
		return ID{}, errID
	}
	return ID(u), nil
}

func (id ID) String() string { return uuid.UUID(id).String() }

// IsZero reports whether id is unset.
func (id ID) IsZero() bool { return id == ID{} }

// MarshalText implements [encoding.TextMarshaler].
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (id *ID) UnmarshalText(text []byte) (err error) {
	*id, err = ParseID(string(text))
	return err
}
