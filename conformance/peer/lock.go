package peer

import (
	"crypto"
	"crypto/sha256"
	"maps"
	"slices"
	"strings"
	"time"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/jws"
	"bothy.example/terminal/reference/protocol/lock"
)

// Claims are those of a JWS, or the members of an object in it.
type Claims = map[string]any

// A LockSigner is a lock key or a device key. It signs anything.
type LockSigner struct{ crypto.Signer }

// NewLockSigner returns a random Ed25519 key.
func NewLockSigner() LockSigner { return LockSigner{newSigner()} }

// JWK returns the public half.
func (k LockSigner) JWK() protocol.JWK { return must.Get(protocol.NewJWK(k.Public())) }

// Code returns the key's key code or device code.
func (k LockSigner) Code(kind lock.CodeKind) lock.Code { return kind.Of(k.JWK().Thumbprint()) }

// A Signing is a right statement or opening, until the script changes a field.
type Signing struct {
	Type   string
	Claims Claims
	Signer LockSigner
}

// By has another key sign, and name itself.
func (s *Signing) By(key LockSigner) { s.Signer, s.Claims["key"] = key, key.JWK() }

// Text returns the compact JWS.
func (s *Signing) Text() string {
	return must.Get(jws.Sign(s.Signer, jws.Header{Typ: s.Type}, s.Claims))
}

// An Act is the claim of a statement that says what it does.
type Act Claims

// AddKey returns that act.
func AddKey(key LockSigner) Act {
	return Act{"add_key": Claims{"code": key.Code(lock.KeyCode), "name": "an owner"}}
}

// RemoveKey returns that act.
func RemoveKey(key LockSigner) Act { return Act{"remove_key": key.Code(lock.KeyCode)} }

// SignDevice returns that act.
func SignDevice(code lock.Code, person protocol.ID, exp time.Time, accounts ...Claims) Act {
	return Act{"sign_device": Claims{"code": code, "name": "a laptop", "sub": person, "accounts": accounts, "exp": exp.Unix()}}
}

// SignHost returns that act.
func SignHost(name string, id protocol.ID, key protocol.Bytes32, exp time.Time) Act {
	return Act{"sign_host": Claims{"name": name, "host_id": id, "noise_public_key": key, "exp": exp.Unix()}}
}

// A Log is the statements of a lock, of which Key signs the next. A copy is a branch.
type Log struct {
	Key        LockSigner
	Statements []string
}

// NewLog returns a log that holds its first statement.
func NewLog() Log {
	l := Log{Key: NewLockSigner()}
	return l.With(AddKey(l.Key))
}

// Seq returns the length of the log.
func (l Log) Seq() int { return len(l.Statements) }

// Last returns the latest statement.
func (l Log) Last() string { return l.Statements[l.Seq()-1] }

// Head returns the hash of the latest statement.
func (l Log) Head() protocol.Bytes32 { return sha256.Sum256([]byte(l.Last())) }

// Code returns the lock code of the latest statement.
func (l Log) Code() lock.Code { return lock.LockCode.Of(l.Last()) }

// With returns the log with one more statement, to which changes are made before it is signed.
func (l Log) With(act Act, changes ...func(*Signing)) Log {
	s := &Signing{lock.StatementType, Claims{"key": l.Key.JWK(), "seq": l.Seq() + 1, "iat": time.Now().Unix()}, l.Key}
	if l.Seq() > 0 {
		s.Claims["prev"] = l.Head()
	}
	maps.Copy(s.Claims, act)
	for _, change := range changes {
		change(s)
	}
	l.Statements = append(slices.Clip(l.Statements), s.Text())
	return l
}

// Padded returns the log with n more statements that change nothing.
func (l Log) Padded(n int) Log {
	for range n {
		l = l.With(Act{"revoke_host": "nobody"})
	}
	return l
}

// SignedBy is a change for [Log.With].
func SignedBy(key LockSigner) func(*Signing) { return func(s *Signing) { s.By(key) } }

// BadStatements are changes for [Log.With], after each of which every reader must refuse the statement.
var BadStatements = []struct {
	Name, Requirement, About string
	Change                   func(*Signing)
}{
	{"other-signer", "LCK-4", "a key that is no lock key has signed", func(s *Signing) { s.By(NewLockSigner()) }},
	{"bad-signature", "LCK-2", "names a lock key which has not signed it", func(s *Signing) { s.Signer = NewLockSigner() }},
	{"other-type", "LCK-2", "has the typ of an opening", func(s *Signing) { s.Type = lock.OpeningType }},
	{"two-acts", "LCK-2", "has two acts", func(s *Signing) { s.Claims["revoke_host"] = "nobody" }},
	{"too-long", "LCK-2", "has more than 4,096 bytes", func(s *Signing) { s.Claims["later"] = strings.Repeat("x", lock.MaxStatement) }},
	{"other-branch", "LCK-3", "follows another statement than the head", func(s *Signing) { s.Claims["prev"] = protocol.Random32() }},
	{"ahead", "LCK-3", "skips a number", func(s *Signing) { s.Claims["seq"] = s.Claims["seq"].(int) + 1 }},
}

// Hash returns the handshake hash.
func (c *Channel) Hash() protocol.Bytes32 { return protocol.Bytes32(c.handshake.Hash) }
