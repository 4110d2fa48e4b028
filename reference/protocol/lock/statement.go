package lock

import (
	"crypto"
	"errors"
	"fmt"
	"slices"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/jws"
)

// StatementType is the typ of a statement.
const StatementType = "lock-statement+jwt"

// The bounds on a log.
const (
	MaxStatement  = 4096 // bytes
	MaxStatements = 16384
	MaxPage       = 100 // statements in one message
	MaxKeys       = 16
	MaxAccounts   = 16
	MaxName       = 256 // bytes

	maxInteger = 1<<53 - 1
)

// A Key is a lock key.
type Key struct {
	Code Code   `json:"code"`
	Name string `json:"name"`
}

// A Device is an owner's word that a device key opens in these accounts.
type Device struct {
	Code     Code        `json:"code"`
	Name     string      `json:"name"`
	Sub      protocol.ID `json:"sub"`
	Accounts []Account   `json:"accounts"`
	Exp      int64       `json:"exp"`
	Signer   Code        `json:"-"` // the lock key, in a [Trust]
}

// An Account is a session user on the host of this name, or on any if Host is nil.
type Account struct {
	Osu  string  `json:"osu"`
	Host *string `json:"host,omitzero"`
}

// A Host is an owner's word that a static key is that of the host with this name.
type Host struct {
	Name           string           `json:"name"`
	HostID         protocol.ID      `json:"host_id"`
	NoisePublicKey protocol.Bytes32 `json:"noise_public_key"`
	Exp            int64            `json:"exp"`
	Exposed        protocol.Flag    `json:"exposed,omitzero"` // the owner accepts that the server can open there
	Signer         Code             `json:"-"`                // the lock key, in a [Trust]
}

// An Act is what a statement does. Exactly one field is set.
type Act struct {
	AddKey       *Key    `json:"add_key,omitzero"`
	RemoveKey    *Code   `json:"remove_key,omitzero"`
	SignDevice   *Device `json:"sign_device,omitzero"`
	RevokeDevice *Code   `json:"revoke_device,omitzero"`
	SignHost     *Host   `json:"sign_host,omitzero"`
	RevokeHost   *string `json:"revoke_host,omitzero"`
}

// A Statement holds the claims of one step of the log.
type Statement struct {
	Key  protocol.JWK      `json:"key"`
	Seq  int               `json:"seq"`
	Prev *protocol.Bytes32 `json:"prev,omitzero"`
	Iat  int64             `json:"iat"`
	Act
}

// ErrForm marks a statement that is malformed, or not signed by its own key (LCK-2).
var ErrForm = errors.New("not a well-formed statement")

// ParseStatement checks a statement by itself (LCK-2). Whether it counts is for [Trust.Extend] to say.
func ParseStatement(text string) (Statement, error) {
	var s Statement
	if err := verify(text, MaxStatement, StatementType, &s, &s.Key); err != nil {
		return Statement{}, fmt.Errorf("%w: %w", ErrForm, err)
	}
	if !s.Key.IsEd25519() || s.Seq < 1 || s.Seq > MaxStatements || (s.Prev == nil) != (s.Seq == 1) || !s.valid() {
		return Statement{}, ErrForm
	}
	return s, nil
}

// verify reads a JWS into claims, of which key is a part, and checks that this key signed it.
func verify(text string, limit int, typ string, claims any, key *protocol.JWK) error {
	if len(text) > limit {
		return errors.New("too long")
	}
	object, err := jws.Parse(text)
	if err != nil {
		return err
	}
	if object.Header.Typ != typ {
		return jws.ErrHeader
	}
	if err := protocol.DecodeJSON(object.Payload, claims); err != nil {
		return err
	}
	return object.Verify(*key)
}

func (a Act) valid() bool {
	var acts []bool
	if k := a.AddKey; k != nil {
		acts = append(acts, KeyCode.Valid(k.Code) && validName(k.Name))
	}
	if a.RemoveKey != nil {
		acts = append(acts, KeyCode.Valid(*a.RemoveKey))
	}
	if d := a.SignDevice; d != nil {
		acts = append(acts, DeviceCode.Valid(d.Code) && validName(d.Name) && validExp(d.Exp) && validAccounts(d.Accounts))
	}
	if a.RevokeDevice != nil {
		acts = append(acts, DeviceCode.Valid(*a.RevokeDevice))
	}
	if h := a.SignHost; h != nil {
		acts = append(acts, validName(h.Name) && validExp(h.Exp))
	}
	if a.RevokeHost != nil {
		acts = append(acts, validName(*a.RevokeHost))
	}
	return len(acts) == 1 && acts[0]
}

func validName(name string) bool { return name != "" && len(name) <= MaxName }

func validExp(exp int64) bool { return 1 <= exp && exp <= maxInteger }

func validAccounts(accounts []Account) bool {
	return len(accounts) > 0 && len(accounts) <= MaxAccounts && !slices.ContainsFunc(accounts, func(a Account) bool {
		return !protocol.ValidSessionUser(a.Osu) || a.Host != nil && !validName(*a.Host)
	})
}

// OfKey returns the code of a signer's public key.
func (k CodeKind) OfKey(key crypto.Signer) (Code, error) {
	public, err := protocol.NewJWK(key.Public())
	return k.Of(public.Thumbprint()), err
}
