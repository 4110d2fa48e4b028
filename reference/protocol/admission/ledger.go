package admission

import (
	"maps"
	"slices"
	"time"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/token"
)

// MaxSpent bounds a [Ledger]. Beyond it the tokens that expire first are
// forgotten early, which refuses some unspent tokens and revives none.
const MaxSpent = 8192

// A Ledger holds the tokens that a host has spent. Every token that was ever
// spent is either in Spent or has an exp at or below Floor. The zero Ledger is
// empty; a host keeps both fields across restarts (ADM-16).
type Ledger struct {
	Floor int64                 `json:"floor"`
	Spent map[protocol.ID]int64 `json:"spent"` // jti to exp
}

// Spend records a token.
func (l *Ledger) Spend(jti protocol.ID, exp int64) {
	if l.Spent == nil {
		l.Spent = map[protocol.ID]int64{}
	}
	l.Spent[jti] = exp
	if len(l.Spent) > MaxSpent {
		earliest := slices.Min(slices.Collect(maps.Values(l.Spent)))
		l.forget(func(exp int64) bool { return exp <= earliest })
	}
}

// Forget drops the tokens that can no longer pass check 3 (ADM-15).
func (l *Ledger) Forget(now time.Time, leeway time.Duration) {
	l.forget(func(exp int64) bool { return token.Expired(exp, now, leeway) })
}

func (l *Ledger) forget(due func(exp int64) bool) {
	for jti, exp := range l.Spent {
		if due(exp) {
			l.Floor = max(l.Floor, exp) // ADM-17
			delete(l.Spent, jti)
		}
	}
}
