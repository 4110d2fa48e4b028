// Package lock holds the decisions of the extension lock (chapter 27): what a log of signed
// statements comes to, and whether a host or a device accepts the other. They are pure.
package lock

import (
	"cmp"
	"crypto"
	"crypto/sha256"
	"errors"
	"slices"
	"time"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/jws"
)

// Trust is what a log comes to. The zero value is that of the empty log. A Trust
// never changes, so goroutines may share one, and callers must not change its slices.
type Trust struct {
	Keys    []Key
	Devices []Device
	Hosts   []Host
	Log     []string // the statements
}

// The ways in which a well-formed statement is refused.
var (
	ErrPlace  = errors.New("the statement does not follow the last one of the log")              // LCK-3
	ErrSigner = errors.New("the statement is not signed by a lock key")                          // LCK-4
	ErrKeys   = errors.New("a lock has at least one lock key, and at most 16")                   // LCK-4
	ErrTaken  = errors.New("the lock has a host of another name with this key, or with this ID") // LCK-4
)

// Seq returns the length of the log.
func (t Trust) Seq() int { return len(t.Log) }

// Head returns the hash of the last statement, or zero.
func (t Trust) Head() protocol.Bytes32 {
	if len(t.Log) == 0 {
		return protocol.Bytes32{}
	}
	return sha256.Sum256([]byte(t.Log[len(t.Log)-1]))
}

// Code returns the lock code of the last statement, or none.
func (t Trust) Code() Code {
	if len(t.Log) == 0 {
		return ""
	}
	return LockCode.Of(t.Log[len(t.Log)-1])
}

// Holds reports whether the log has the statement with this lock code. Until
// it does, nothing in it may be trusted (LCK-6).
func (t Trust) Holds(code Code) bool {
	return slices.ContainsFunc(t.Log, func(text string) bool { return LockCode.Of(text) == code })
}

// Has reports whether the log has a statement at seq with this hash.
func (t Trust) Has(seq int, hash protocol.Bytes32) bool {
	return 1 <= seq && seq <= len(t.Log) && sha256.Sum256([]byte(t.Log[seq-1])) == hash
}

// HasKey reports whether the key with this code is a lock key.
func (t Trust) HasKey(code Code) bool {
	return slices.ContainsFunc(t.Keys, func(k Key) bool { return k.Code == code })
}

// Device returns the entry with this device code, expired or not.
func (t Trust) Device(code Code) (Device, bool) {
	return find(t.Devices, func(d Device) bool { return d.Code == code })
}

// Host returns the entry with this name, expired or not.
func (t Trust) Host(name string) (Host, bool) {
	return find(t.Hosts, func(h Host) bool { return h.Name == name })
}

func find[T any](list []T, match func(T) bool) (item T, found bool) {
	if i := slices.IndexFunc(list, match); i >= 0 {
		return list[i], true
	}
	return item, false
}

// Extend returns the trust after those of the statements that it does not refuse (LCK-5),
// together with the first refusal.
func (t Trust) Extend(statements ...string) (next Trust, refusal error) {
	next = Trust{slices.Clone(t.Keys), slices.Clone(t.Devices), slices.Clone(t.Hosts), slices.Clone(t.Log)}
	for _, text := range statements {
		refusal = cmp.Or(refusal, next.apply(text))
	}
	return next, refusal
}

// Sign returns the trust after one more statement, which is the last of its Log.
func (t Trust) Sign(lockKey crypto.Signer, act Act, now time.Time) (Trust, error) {
	public, err := protocol.NewJWK(lockKey.Public())
	if err != nil {
		return t, err
	}
	s := Statement{Key: public, Seq: t.Seq() + 1, Iat: now.Unix(), Act: act}
	if s.Seq > 1 {
		s.Prev = new(t.Head())
	}
	text, err := jws.Sign(lockKey, jws.Header{Typ: StatementType}, s)
	if err != nil {
		return t, err
	}
	return t.Extend(text)
}

func (t *Trust) apply(text string) error {
	s, err := ParseStatement(text)
	if err != nil {
		return err
	}
	signer := KeyCode.Of(s.Key.Thumbprint())
	if err := t.check(s, signer); err != nil {
		return err
	}
	t.act(s.Act, signer)
	t.Log = append(t.Log, text)
	return nil
}

func (t *Trust) check(s Statement, signer Code) error {
	founds := s.Seq == 1 && s.AddKey != nil && s.AddKey.Code == signer
	taken := func(h Host) bool {
		return h.Name != s.SignHost.Name && (h.HostID == s.SignHost.HostID || h.NoisePublicKey == s.SignHost.NoisePublicKey)
	}
	switch {
	case s.Seq != t.Seq()+1, s.Prev != nil && *s.Prev != t.Head(): // LCK-3
		return ErrPlace
	case !founds && !t.HasKey(signer): // LCK-4
		return ErrSigner
	case s.AddKey != nil && len(t.Keys) == MaxKeys && !t.HasKey(s.AddKey.Code),
		s.RemoveKey != nil && len(t.Keys) == 1 && t.HasKey(*s.RemoveKey):
		return ErrKeys
	case s.SignHost != nil && slices.ContainsFunc(t.Hosts, taken):
		return ErrTaken
	}
	return nil
}

func (t *Trust) act(a Act, signer Code) {
	switch {
	case a.AddKey != nil:
		t.Keys = append(slices.DeleteFunc(t.Keys, func(k Key) bool { return k.Code == a.AddKey.Code }), *a.AddKey)
	case a.RemoveKey != nil:
		t.Keys = slices.DeleteFunc(t.Keys, func(k Key) bool { return k.Code == *a.RemoveKey })
		t.Devices = slices.DeleteFunc(t.Devices, func(d Device) bool { return d.Signer == *a.RemoveKey })
		t.Hosts = slices.DeleteFunc(t.Hosts, func(h Host) bool { return h.Signer == *a.RemoveKey })
	case a.SignDevice != nil:
		a.SignDevice.Signer = signer
		t.act(Act{RevokeDevice: &a.SignDevice.Code}, signer)
		t.Devices = append(t.Devices, *a.SignDevice)
	case a.RevokeDevice != nil:
		t.Devices = slices.DeleteFunc(t.Devices, func(d Device) bool { return d.Code == *a.RevokeDevice })
	case a.SignHost != nil:
		a.SignHost.Signer = signer
		t.act(Act{RevokeHost: &a.SignHost.Name}, signer)
		t.Hosts = append(t.Hosts, *a.SignHost)
	case a.RevokeHost != nil:
		t.Hosts = slices.DeleteFunc(t.Hosts, func(h Host) bool { return h.Name == *a.RevokeHost })
	}
}
