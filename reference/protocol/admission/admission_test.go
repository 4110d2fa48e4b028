package admission_test

import (
	"crypto/ed25519"
	"crypto/sha256"
	"testing"
	"time"

	"pgregory.net/rapid"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/admission"
	"bothy.example/terminal/reference/protocol/message"
	"bothy.example/terminal/reference/protocol/token"
)

var key = ed25519.NewKeyFromSeed(make([]byte, 32))

const epoch = 1_800_000_000

// An opening is a request that is admitted, until a fault is put into it.
type opening struct {
	host   admission.Host
	ledger admission.Ledger
	claims token.Claims
	now    time.Time
}

func honest() *opening {
	ephemeral := protocol.Bytes32{}
	return &opening{
		now: time.Unix(epoch, 0),
		host: admission.Host{
			ID: protocol.ID{1}, Instance: protocol.ID{2}, Leeway: 30 * time.Second,
			Keys:         protocol.JWKS{Keys: []protocol.TokenKey{protocol.NewTokenKey("k", key.Public().(ed25519.PublicKey))}},
			Profiles:     []message.Profile{{Name: "claude", Kind: protocol.KindClaude}},
			SessionUsers: []message.SessionUser{{OSUser: "a", Workdirs: []string{"only"}}},
		},
		claims: token.Claims{
			Aud: protocol.ID{1}, Iss: protocol.ID{2}, Sub: protocol.ID{3}, Sid: protocol.ID{4}, Jti: protocol.ID{5},
			Exp: epoch + 30, Cek: sha256.Sum256(ephemeral[:]), Prf: "claude", Osu: "a", Wdi: new(0), Att: token.Open,
		},
	}
}

func (o *opening) admit() admission.Decision {
	text, _ := token.Issue(key, "k", o.claims)
	return o.host.Admit(&o.ledger, admission.Request{Session: protocol.ID{4}, Token: text}, o.now)
}

var faults = []struct {
	check  int
	detail protocol.CloseDetail
	apply  func(*opening)
}{
	{2, "token_invalid", func(o *opening) { o.host.Keys = protocol.JWKS{} }},
	{2, "token_invalid", func(o *opening) { o.claims.Aud[0]++ }},
	{2, "token_invalid", func(o *opening) { o.claims.Sid[0]++ }},
	{2, "token_invalid", func(o *opening) { o.claims.Iss[0]++ }},
	{3, "token_expired", func(o *opening) { o.now = o.now.Add(time.Minute) }},
	{3, "token_expired", func(o *opening) { o.ledger.Floor = o.claims.Exp }},
	{4, "token_replayed", func(o *opening) { o.ledger.Spend(o.claims.Jti, o.claims.Exp) }},
	{5, "token_invalid", func(o *opening) { o.claims.Cek[0]++ }},
	{6, "token_invalid", func(o *opening) { o.host.PTYs = map[protocol.ID]admission.PTY{{4}: {}} }},
	{6, "token_invalid", func(o *opening) { o.claims.Att = token.Attach }},
	{7, "profile_unknown", func(o *opening) { o.host.Profiles = nil }},
	{8, "session_user_unknown", func(o *opening) { o.host.SessionUsers = nil }},
	{9, "session_user_mismatch", func(o *opening) { o.host.Bindings = map[string]protocol.ID{"a": {9}} }},
	{10, "profile_unknown", func(o *opening) { o.claims.Wdi = nil }},
	{10, "profile_unknown", func(o *opening) { o.claims.Wdi = new(1) }},
	{10, "profile_unknown", func(o *opening) { o.claims.Wdi = new(-1) }},
	{11, "server_host_owner_only", func(o *opening) { o.host.IsServerHost = true }},
}

// ADM-2, ADM-3, ADM-4, ADM-5, ADM-6, ADM-7, ADM-8, ADM-9, ADM-10, ADM-11, ADM-12, ADM-13
func TestTheFirstFaultIsTheAnswer(t *testing.T) {
	if d := honest().admit(); d.Refusal != nil || !d.Spent || d.Claims.Osu != "a" {
		t.Fatalf("an honest opening: %+v", d)
	}
	for i, first := range faults {
		for j, second := range faults[i:] {
			o := honest()
			first.apply(o)
			second.apply(o)
			d := o.admit()
			if d.Refusal == nil || d.Refusal.Check != first.check || d.Refusal.Detail != first.detail || d.Spent != (first.check > 4) {
				t.Errorf("faults %d and %d: refusal %v, spent %v", i, i+j, d.Refusal, d.Spent)
			}
		}
	}
}

// ADM-15, ADM-17
func TestNoClockOrLeewayRevivesAToken(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o, admitted := honest(), map[byte]bool{}
		t.Repeat(map[string]func(*rapid.T){
			"clock":  func(t *rapid.T) { o.now = time.Unix(epoch+rapid.Int64Range(0, 12).Draw(t, "now"), 0) },
			"leeway": func(t *rapid.T) { o.host.Leeway = time.Duration(rapid.IntRange(0, 4).Draw(t, "s")) * time.Second },
			"present": func(t *rapid.T) {
				n := rapid.ByteRange(1, 5).Draw(t, "token")
				o.claims.Jti, o.claims.Exp = protocol.ID{n}, epoch+2*int64(n)
				if o.admit().Refusal == nil {
					if admitted[n] {
						t.Fatalf("token %d was admitted twice", n)
					}
					admitted[n] = true
				}
			},
		})
	})
}

func TestAFullLedgerRefusesWhatItForgot(t *testing.T) {
	o := honest()
	o.admit()
	for range admission.MaxSpent {
		o.ledger.Spend(protocol.NewID(), o.claims.Exp+1)
	}
	if d := o.admit(); len(o.ledger.Spent) != admission.MaxSpent || d.Refusal == nil {
		t.Errorf("%d tokens kept, refusal %v", len(o.ledger.Spent), d.Refusal)
	}
}
