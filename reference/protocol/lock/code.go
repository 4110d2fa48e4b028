package lock

import (
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"strings"

	"bothy.example/terminal/reference/protocol"
)

// A Code is what people pass on by a way that the server does not control: seven groups of four characters.
type Code string

// A CodeKind says what a [Code] stands for.
type CodeKind string

// The kinds of code.
const (
	LockCode   CodeKind = "bothy-lock/1 log"    // a statement, and so the log up to it
	KeyCode    CodeKind = "bothy-lock/1 key"    // a lock key
	DeviceCode CodeKind = "bothy-lock/1 device" // a device key
)

const (
	alphabet    = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
	bodyLength  = 24
	checkLength = 4
)

var crockford = base32.NewEncoding(alphabet)

// The ways in which a typed code is refused.
var (
	ErrCodeShape = errors.New("a code has 7 groups of 4 letters and digits")
	ErrCodeCheck = errors.New("the code has a wrong character, or is of another kind")
)

// Of returns the code of a statement's text, or of a key's thumbprint (LCK-1).
func (k CodeKind) Of(subject string) Code { return k.complete(k.digest("\x00", subject)[:bodyLength]) }

// Parse reads a code as people type or paste it (LCK-1).
func (k CodeKind) Parse(typed string) (Code, error) {
	text := protocol.NormalizeFingerprint(typed)
	if len(text) != bodyLength+checkLength || strings.Trim(text, alphabet) != "" {
		return "", ErrCodeShape
	}
	code := k.complete(text[:bodyLength])
	if !strings.HasSuffix(string(code), text[bodyLength:]) {
		return "", ErrCodeCheck
	}
	return code, nil
}

// Valid reports whether c is of this kind, in the one form that travels.
func (k CodeKind) Valid(c Code) bool {
	parsed, err := k.Parse(string(c))
	return err == nil && parsed == c
}

func (k CodeKind) complete(body string) Code {
	var code strings.Builder
	for i := 0; i < bodyLength; i += 4 {
		code.WriteString(body[i:i+4] + "-")
	}
	return Code(code.String() + k.digest("\x01", body)[:checkLength])
}

func (k CodeKind) digest(separator, text string) string {
	sum := sha256.Sum256([]byte(string(k) + separator + text))
	return crockford.EncodeToString(sum[:])
}
