package modeltest

import (
	"cmp"
	"crypto/ed25519"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"testing"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/jws"
	"bothy.example/terminal/reference/protocol/lock"
	"bothy.example/terminal/reference/protocol/token"
)

// signers are the keys of the model, by name.
var signers = map[string]ed25519.PrivateKey{
	"k1": signingKey("k1"), "k2": signingKey("k2"), "alice": signingKey("alice"), "mallory": signingKey("mallory"), "server": signingKey("server"),
}

func codeOf(kind lock.CodeKind, name string) lock.Code { return must.Get(kind.OfKey(signers[name])) }

// signAs signs with the key of a name, or with the server's where the model says that the signature is not genuine.
func signAs(name string, genuine bool, typ string, claims any) string {
	if !genuine {
		name = "server"
	}
	return must.Get(jws.Sign(signers[name], jws.Header{Typ: typ}, claims))
}

func jwkOf(name string) protocol.JWK { return must.Get(protocol.NewJWK(signers[name].Public())) }

// named turns the model's none into no name.
func named(name string) string {
	if name == "none" {
		return ""
	}
	return name
}

// A lockAct is an act of the model, or with By an entry.
type lockAct struct {
	Kind, Code, Sub, Name, ID, Key, By string
	Accounts                           []struct{ Osu, Host string }
	Exp                                int
	Exposed                            bool
}

func (a lockAct) device() lock.Device {
	d := lock.Device{Code: codeOf(lock.DeviceCode, a.Code), Name: a.Code, Sub: id(a.Sub), Exp: at(a.Exp).Unix()}
	for _, account := range a.Accounts {
		d.Accounts = append(d.Accounts, lock.Account{Osu: account.Osu})
		if named(account.Host) != "" {
			d.Accounts[len(d.Accounts)-1].Host = &account.Host
		}
	}
	return d
}

func (a lockAct) host() lock.Host {
	return lock.Host{Name: a.Name, HostID: id(a.ID), NoisePublicKey: secret(a.Key), Exp: at(a.Exp).Unix(), Exposed: protocol.Flag(a.Exposed)}
}

func (a lockAct) act() lock.Act {
	switch a.Kind {
	case "add_key":
		return lock.Act{AddKey: &lock.Key{Code: codeOf(lock.KeyCode, a.Code), Name: a.Code}}
	case "remove_key":
		return lock.Act{RemoveKey: new(codeOf(lock.KeyCode, a.Code))}
	case "sign_device":
		return lock.Act{SignDevice: new(a.device())}
	case "revoke_device":
		return lock.Act{RevokeDevice: new(codeOf(lock.DeviceCode, a.Code))}
	case "sign_host":
		return lock.Act{SignHost: new(a.host())}
	}
	return lock.Act{RevokeHost: &a.Name}
}

func statement(key string, genuine bool, seq int, prev protocol.Bytes32, a lockAct) string {
	s := lock.Statement{Key: jwkOf(key), Seq: seq, Iat: epoch.Unix(), Act: a.act()}
	if seq > 1 {
		s.Prev = &prev
	}
	return signAs(key, genuine, lock.StatementType, s)
}

// ruleOf returns the number of the LCK rule by which a statement was refused, or 0.
func ruleOf(err error) int {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, lock.ErrForm):
		return 2
	case errors.Is(err, lock.ErrPlace):
		return 3
	}
	return 4
}

// A lockOpening is an opening of the model, but for its place in the log.
type lockOpening struct {
	Key, Start string
	Genuine    bool
	Hsh, Nonce int
}

// A lockChannel is a channel of the model. Every one leads to h1.
type lockChannel struct {
	Hsh, Started int
	Token        lockToken
}

type lockToken struct {
	Sub, Osu, Prf string
	Att           token.Att
}

func nonce(n int) *protocol.Bytes32 {
	if n == 0 {
		return nil
	}
	return new(protocol.Bytes32(secret("nonce", n)))
}

// admit returns the check that an opening fails, or "".
func admit(trust lock.Trust, o lockOpening, seq int, head protocol.Bytes32, c lockChannel, now int) string {
	claims := lock.Opening{Key: jwkOf(o.Key), Hsh: secret("channel", o.Hsh), Seq: seq, Head: head, Wish: lock.Wish{Nonce: nonce(o.Nonce)}}
	if named(o.Start) != "" {
		claims.Start = &lock.Start{Prf: o.Start}
	}
	_, err := trust.Admit(signAs(o.Key, o.Genuine, lock.OpeningType, claims), lock.Channel{
		Hash: secret("channel", c.Hsh), HostKey: secret("h1"), Nonce: nonce(c.Started),
		Claims: token.Claims{Sub: id(c.Token.Sub), Osu: c.Token.Osu, Prf: c.Token.Prf, Att: c.Token.Att},
	}, at(now))
	refusal, _ := errors.AsType[lock.Refusal](err)
	return string(refusal)
}

type lockGrant struct{ ID, Key string }

type lockAnswer struct{ Lock, Console bool }

func (a lockAnswer) to(entry lock.Host) error {
	return entry.Accepts(map[bool]protocol.Extensions{true: protocol.ExtLock}[a.Lock], protocol.Flag(a.Console))
}

// lockTrust is a state of LockEdges.tla.
type lockTrust struct {
	Keys           []string
	Devices, Hosts []lockAct
}

func (m lockTrust) trust() (t lock.Trust) {
	for _, name := range m.Keys {
		t.Keys = append(t.Keys, lock.Key{Code: codeOf(lock.KeyCode, name), Name: name})
	}
	for i, e := range m.Devices {
		t.Devices = append(t.Devices, e.device())
		t.Devices[i].Signer = codeOf(lock.KeyCode, e.By)
	}
	for i, e := range m.Hosts {
		t.Hosts = append(t.Hosts, e.host())
		t.Hosts[i].Signer = codeOf(lock.KeyCode, e.By)
	}
	return t
}

// entries shows all of a trust but its log, whatever the order.
func entries(t lock.Trust) string {
	var all []string
	for _, k := range t.Keys {
		all = append(all, fmt.Sprint(k))
	}
	for _, d := range t.Devices {
		all = append(all, string(must.Get(protocol.EncodeJSON(d)))+string(d.Signer))
	}
	for _, h := range t.Hosts {
		all = append(all, fmt.Sprint(h))
	}
	slices.Sort(all)
	return fmt.Sprint(all)
}

// lockEdge is a step of LockEdges.tla.
type lockEdge struct {
	lockOpening
	lockToken
	What, Name, Fault  string
	Ahead, Rule, Now   int
	Branch, Own, Dials bool
	Act                lockAct
	Grant              lockGrant
	Takes              []lockAnswer
}

func (e lockEdge) extend(t lock.Trust) (lock.Trust, error) {
	prev := t.Head()
	if e.Branch {
		prev = secret("another branch")
	}
	return t.Extend(statement(e.Key, e.Genuine, t.Seq()+1+e.Ahead, prev, e.Act))
}

func (e lockEdge) open(t lock.Trust) error {
	seq, head := t.Seq()+e.Ahead, protocol.Bytes32(secret("another branch"))
	if !e.Branch && seq <= t.Seq() {
		head = sha256.Sum256([]byte(t.Log[seq-1]))
	}
	e.Hsh, e.Prf = map[bool]int{true: 1, false: 2}[e.Own], "shell"
	return differs("the fault", admit(t, e.lockOpening, seq, head, lockChannel{1, 1, e.lockToken}, e.Now), e.Fault)
}

func (e lockEdge) dial(t lock.Trust) error {
	entry, err := t.Vouch(id(e.Grant.ID), secret(e.Grant.Key), named(e.Name), at(e.Now))
	problem := differs("whether the device dials", err == nil, e.Dials)
	for _, answer := range []lockAnswer{{false, false}, {false, true}, {true, false}, {true, true}} {
		problem = cmp.Or(problem, differs(fmt.Sprintf("whether it takes %+v", answer), err == nil && answer.to(entry) == nil, slices.Contains(e.Takes, answer)))
	}
	return problem
}

// The model leaves the log out of its states, so the test keeps the trust with which the code first came to each.
// LCK-2 to LCK-5, LCK-12, LCK-13, LCK-16
func TestEveryEdgeOfTheLock(t *testing.T) {
	t.Parallel()
	reached := map[string]lock.Trust{entries(lock.Trust{}): {}}
	names := map[*lockTrust]string{}
	name := func(m *lockTrust) string {
		if names[m] == "" {
			names[m] = entries(m.trust())
		}
		return names[m]
	}
	eachEdge(t, "edges-lock", func(from *lockTrust, e lockEdge, to *lockTrust) error {
		trust := reached[name(from)]
		switch e.What {
		case "opening":
			return e.open(trust)
		case "grant":
			return e.dial(trust)
		}
		next, err := e.extend(trust)
		if _, known := reached[name(to)]; !known {
			reached[name(to)] = next
		}
		return cmp.Or(differs("the rule", ruleOf(err), e.Rule), differs("the trust", entries(next), name(to)), differs("growth", next.Seq() > trust.Seq(), e.Rule == 0))
	})
}
