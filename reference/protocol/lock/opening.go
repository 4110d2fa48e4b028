package lock

import (
	"crypto"
	"time"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
	"bothy.example/terminal/reference/protocol/jws"
	"bothy.example/terminal/reference/protocol/token"
)

// OpeningType is the typ of an opening.
const OpeningType = "lock-opening+jwt"

// An Opening holds the claims that a device signs on one channel.
type Opening struct {
	Key  protocol.JWK     `json:"key"`
	Hsh  protocol.Bytes32 `json:"hsh"`
	Seq  int              `json:"seq"`
	Head protocol.Bytes32 `json:"head"`
	Wish
}

// A Wish is what the device was asked for (LCK-10). The zero value is that of an attach.
type Wish struct {
	Nonce *protocol.Bytes32 `json:"nonce,omitzero"`
	Start *Start            `json:"start,omitzero"`
}

// Start says what may be started.
type Start struct {
	Prf  string                `json:"prf"`
	Kind *protocol.ProfileKind `json:"kind,omitzero"`
	Wdi  *int                  `json:"wdi,omitzero"`
}

// SignOpening returns the body of a lock frame for the channel with this handshake hash.
func (t Trust) SignOpening(deviceKey crypto.Signer, hash protocol.Bytes32, wish Wish) (string, error) {
	public, err := protocol.NewJWK(deviceKey.Public())
	if err != nil {
		return "", err
	}
	return jws.Sign(deviceKey, jws.Header{Typ: OpeningType}, Opening{public, hash, t.Seq(), t.Head(), wish})
}

// A Refusal names the check that an opening has failed.
type Refusal string

// The checks of an opening, in their order (LCK-16).
const (
	RefusedSignature Refusal = "signature"
	RefusedLog       Refusal = "log"
	RefusedDevice    Refusal = "device"
	RefusedExpired   Refusal = "expired"
	RefusedAccount   Refusal = "account"
	RefusedIntent    Refusal = "intent"
)

func (r Refusal) Error() string { return "the opening fails the lock's check of the " + string(r) }

// A Channel is what a host knows of the channel on which an opening comes.
type Channel struct {
	Hash    protocol.Bytes32     // of the handshake
	HostKey protocol.Bytes32     // the host's own static key
	Claims  token.Claims         // of the admitted token
	Kind    protocol.ProfileKind // of the token's profile
	Nonce   *protocol.Bytes32    // of the opening that started the session's program, if any
}

// A Pass is what a host remembers of an opening that it has accepted.
type Pass struct {
	Device Code              `json:"device"`
	Nonce  *protocol.Bytes32 `json:"nonce,omitzero"`
}

// Admit makes the host's checks of an opening (LCK-16). The error is a [Refusal].
func (t Trust) Admit(text string, c Channel, now time.Time) (Pass, error) {
	var o Opening
	if verify(text, frame.MaxLock, OpeningType, &o, &o.Key) != nil || o.Start != nil && o.Nonce == nil || o.Hsh != c.Hash {
		return Pass{}, RefusedSignature
	}
	if !t.Has(o.Seq, o.Head) {
		return Pass{}, RefusedLog
	}
	device := DeviceCode.Of(o.Key.Thumbprint())
	if err := t.Permits(device, c.HostKey, c.Claims.Sub, c.Claims.Osu, now); err != nil {
		return Pass{}, err
	}
	if !o.fits(c) {
		return Pass{}, RefusedIntent
	}
	return Pass{device, o.Nonce}, nil
}

// Permits makes checks 3 to 5, which a session has to pass for as long as it lasts (LCK-17).
// The error is a [Refusal].
func (t Trust) Permits(device Code, hostKey protocol.Bytes32, sub protocol.ID, osu string, now time.Time) error {
	entry, found := t.Device(device)
	switch {
	case !found:
		return RefusedDevice
	case now.Unix() >= entry.Exp:
		return RefusedExpired
	}
	if account, found := t.AccountOn(entry, hostKey); !found || account != osu || entry.Sub != sub {
		return RefusedAccount
	}
	return nil
}

// AccountOn returns the session user that a device has on the host with this static key.
func (t Trust) AccountOn(device Device, hostKey protocol.Bytes32) (osu string, found bool) {
	account, found := find(device.Accounts, func(a Account) bool {
		if a.Host == nil {
			return true
		}
		host, found := t.Host(*a.Host)
		return found && host.NoisePublicKey == hostKey
	})
	return account.Osu, found
}

func (w Wish) fits(c Channel) bool {
	if c.Claims.Att != token.Open {
		return w.Nonce == nil || same(w.Nonce, c.Nonce)
	}
	s := w.Start
	return s != nil && s.Prf == c.Claims.Prf && same(s.Wdi, c.Claims.Wdi) && (s.Kind == nil || *s.Kind == c.Kind)
}

func same[T comparable](a, b *T) bool { return a == b || a != nil && b != nil && *a == *b }
