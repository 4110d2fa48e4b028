package protocol

import (
	"errors"
	"hash/crc32"
	"math/big"
	"strings"
	"unicode"
)

// A CodeKind is the middle part of a secret code, bothy_<kind>_<secret>_<checksum>.
type CodeKind string

// The kinds that the protocol fixes. A server may have more of its own.
const (
	PairingCode CodeKind = "hpc"
	AgentToken  CodeKind = "agt"
	AppToken    CodeKind = "app"
)

const (
	base62         = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	secretDigits   = 43
	checksumDigits = 6
)

// The ways in which [CodeKind.Check] fails.
var (
	ErrCodeShape    = errors.New("the code is incomplete, or of another kind")
	ErrCodeChecksum = errors.New("the code has a wrong character")
)

// New returns a new random code of this kind.
func (k CodeKind) New() string { return k.Format(Random32()) }

// Format writes secret as a code of this kind.
func (k CodeKind) Format(secret Bytes32) string {
	digits := toBase62(new(big.Int).SetBytes(secret[:]), secretDigits)
	return k.prefix() + digits + "_" + checksum(digits)
}

// Check tests a code's shape and checksum, which needs no database.
func (k CodeKind) Check(code string) error {
	rest, found := strings.CutPrefix(code, k.prefix())
	digits, sum, _ := strings.Cut(rest, "_")
	if !found || len(digits) != secretDigits || len(sum) != checksumDigits || strings.Trim(digits+sum, base62) != "" {
		return ErrCodeShape
	}
	if sum != checksum(digits) {
		return ErrCodeChecksum
	}
	return nil
}

// TrimCode removes what comes along when people paste a code or save it in a
// file: white space, a byte order mark and other invisible characters.
func TrimCode(pasted string) string {
	return strings.TrimFunc(pasted, func(r rune) bool { return unicode.In(r, unicode.White_Space, unicode.Cf) })
}

func (k CodeKind) prefix() string { return "bothy_" + string(k) + "_" }

func checksum(digits string) string {
	return toBase62(big.NewInt(int64(crc32.ChecksumIEEE([]byte(digits)))), checksumDigits)
}

// toBase62 cannot use n.Text, which puts lower case first. It consumes n.
func toBase62(n *big.Int, width int) string {
	text, base, digit := make([]byte, width), big.NewInt(int64(len(base62))), new(big.Int)
	for i := width - 1; i >= 0; i-- {
		n.DivMod(n, base, digit)
		text[i] = base62[digit.Int64()]
	}
	return string(text)
}
