package nk

import (
	"crypto/sha256"
	"slices"

	"github.com/google/uuid"
)

// Mistake is a classic error of an implementation. Its text says what was done
// and what is right, for use in a report. The empty Mistake is none.
type Mistake string

// The mistakes that this package can make.
const (
	UUIDsAsText          Mistake = "the prologue has the UUIDs as text; it needs their 16 raw bytes"
	UUIDsMixedEndian     Mistake = "the prologue has the UUIDs in Microsoft's GUID byte order; it needs the order of their text"
	IDsSwapped           Mistake = "the prologue has the host ID first; the session ID comes first"
	NoPrologue           Mistake = "the prologue is empty; it is the label, the session ID and the host ID"
	NameHashed           Mistake = "the protocol name was hashed; at exactly 32 bytes it is h as it stands"
	StaticKeyNotHashed   Mistake = "the host's static key was not mixed into h before message 1"
	HKDFArgumentsSwapped Mistake = "HKDF's arguments are swapped; ck is the salt and the DH result the key material"
	NoAssociatedData     Mistake = "a handshake payload was encrypted without h as associated data"
	PlaintextHashed      Mistake = "the payload was mixed into h; its ciphertext and tag belong there"
	KeysSwapped          Mistake = "the transport keys are swapped; the device sends with the first"
	NonceBigEndian       Mistake = "the nonce's counter is big-endian; ChaChaPoly takes it little-endian"
	NonceCounterFirst    Mistake = "the nonce starts with the counter; four zero bytes come first"
	NonceFromOne         Mistake = "transport nonces start at 1; they start at 0"
	NonceNotCounted      Mistake = "the nonce stays 0; it rises with every message"
	Nonce32Bits          Mistake = "the nonce's counter is cut to 32 bits, as JavaScript's bit operators do; it has 64"
	NonceAsDouble        Mistake = "the nonce's counter lost its low bits in a floating-point number; use BigInt"
)

// Mistakes lists them all, in the order in which they take effect.
func Mistakes() []Mistake {
	return []Mistake{
		UUIDsAsText, UUIDsMixedEndian, IDsSwapped, NoPrologue, NameHashed, StaticKeyNotHashed,
		HKDFArgumentsSwapped, NoAssociatedData, PlaintextHashed, KeysSwapped,
		NonceBigEndian, NonceCounterFirst, NonceFromOne, NonceNotCounted, Nonce32Bits, NonceAsDouble,
	}
}

// Diagnose computes p with each mistake in turn, and returns the first whose
// handshake explains what was seen. It returns "" if none does, or if the right
// computation explains it too.
func Diagnose(p Params, explains func(*Handshake) bool) Mistake {
	for _, p.Mistake = range append([]Mistake{""}, Mistakes()...) {
		if explains(Compute(p)) {
			return p.Mistake
		}
	}
	return ""
}

func (m Mistake) prologue(session, host uuid.UUID) []byte {
	label := []byte("bothy-terminal/1")
	switch m {
	case UUIDsAsText:
		return append(label, session.String()+host.String()...)
	case UUIDsMixedEndian:
		for _, id := range []*uuid.UUID{&session, &host} {
			slices.Reverse(id[0:4])
			slices.Reverse(id[4:6])
			slices.Reverse(id[6:8])
		}
	case IDsSwapped:
		session, host = host, session
	case NoPrologue:
		return []byte{}
	}
	return slices.Concat(label, session[:], host[:])
}

func (m Mistake) initialHash() []byte {
	if m == NameHashed {
		sum := sha256.Sum256([]byte(ProtocolName))
		return sum[:]
	}
	return []byte(ProtocolName)
}

func (m Mistake) counter(n uint64) uint64 {
	switch m {
	case NonceFromOne:
		return n + 1
	case NonceNotCounted:
		return 0
	case Nonce32Bits:
		return uint64(uint32(n))
	case NonceAsDouble:
		return uint64(min(float64(n), 0x1p64-2048)) // a larger double has no uint64
	}
	return n
}
