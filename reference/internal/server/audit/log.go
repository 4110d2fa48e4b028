// Package audit keeps the hash-chained record of changes and denials.
package audit

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"

	"bothy.example/terminal/reference/internal/server/keys"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// An Actor is who acted. The zero Actor is someone who was not identified.
type Actor struct {
	Kind   string // user, agent, app, host, system or operator
	ID     protocol.ID
	Device protocol.ID
}

// The actors that have no ID.
var (
	System   = Actor{Kind: "system"}   // the server on its own
	Operator = Actor{Kind: "operator"} // a command on the server's machine
)

// Host returns a host as an actor.
func Host(id protocol.ID) Actor { return Actor{Kind: "host", ID: id} }

// An Event is what one row records.
type Event struct {
	Action  string
	Actor   Actor
	Target  protocol.ID // what was changed, unless it is the host or the session
	Host    protocol.ID
	Session protocol.ID
	Detail  map[string]any // IDs, codes, Names, whole numbers and booleans; other text is left out
}

// Set adds a detail.
func (e *Event) Set(name string, value any) {
	if e.Detail == nil {
		e.Detail = map[string]any{}
	}
	e.Detail[name] = value
}

// Changed notes whether the request changed anything. A repeated one succeeds, and says so (AUD-9).
func (e *Event) Changed(changed bool) {
	if !changed {
		e.Set("unchanged", true)
	}
}

// A Log is the audit chain of one database.
type Log struct {
	db      *store.DB
	secret  keys.Secret
	log     *slog.Logger
	denials *budget
	runs    *runs
}

// New returns the chain in db. This node adds at most denialsPerDay denials to it.
func New(db *store.DB, secret keys.Secret, denialsPerDay int, log *slog.Logger) *Log {
	return &Log{db: db, secret: secret, log: log, denials: newBudget(denialsPerDay), runs: &runs{all: map[sameness]*run{}}}
}

// Append records a change in the transaction that makes it (AUD-1).
func (l *Log) Append(ctx context.Context, tx *store.Tx, e Event) error {
	return l.append(ctx, tx, e, api.AuditAllowed)
}

// LogReason keeps the reason for a change in the log, if tx commits. The audit holds no free text.
func (l *Log) LogReason(tx *store.Tx, e *Event, reason string) {
	tx.AfterCommit(func() {
		about := []any{"by", e.Actor.ID, "host", e.Host, "reason", reason}
		if op, ok := e.Detail["op"]; ok {
			about = append(about, "op", op)
		}
		if !e.Session.IsZero() {
			about = append(about, "session", e.Session)
		}
		l.log.Info(e.Action, about...)
	})
}

// denialStatuses are refusals of who asks or of what is asked, as opposed to bad input.
var denialStatuses = []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusConflict}

// Write runs change in a transaction that also records e, which change may fill in.
// If change refuses with a problem, e is recorded as a denial after the rollback.
func (l *Log) Write(ctx context.Context, e *Event, change func(*store.Tx) error) error {
	err := l.db.Write(ctx, func(tx *store.Tx) error {
		if err := change(tx); err != nil {
			return err
		}
		return l.Append(ctx, tx, *e)
	})
	return l.Refused(ctx, *e, err)
}

// Refused records e as a denial if err is such a problem, and returns err.
func (l *Log) Refused(ctx context.Context, e Event, err error) error {
	if p, ok := errors.AsType[*api.Problem](err); ok && slices.Contains(denialStatuses, p.Status) {
		l.Deny(ctx, e, p.Code, p.Reason)
	}
	return err
}

func (l *Log) append(ctx context.Context, tx *store.Tx, e Event, outcome string) error {
	// A node that runs on after the secret was replaced must not spoil the chain.
	if _, err := l.secret.Check(ctx, tx); err != nil {
		return err
	}
	head, err := head(ctx, tx)
	if err != nil {
		return err
	}
	r := row{
		AuditEntry: api.AuditEntry{
			Seq: head.Seq + 1, At: tx.Now, Action: e.Action, Outcome: outcome,
			ActorKind: e.Actor.Kind, ActorID: e.Actor.ID, DeviceID: e.Actor.Device,
			TargetID: e.Target, HostID: e.Host, SessionID: e.Session,
		},
		detail: encodeDetail(e.Detail),
	}
	if r.ActorKind == "" {
		r.ActorKind = "anonymous"
	}
	r.Hash = r.hashAfter(head.Hash)
	r.mac = l.secret.MAC(macPurpose, r.Hash)
	_, err = tx.Exec(ctx, `INSERT INTO audit (`+columns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)`, r.fields()...)
	return err
}
