package sessions

import (
	"context"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/authz"
	"bothy.example/terminal/reference/internal/server/bus"
	"bothy.example/terminal/reference/internal/server/hosts"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// Session is a row of the table sessions.
type Session struct {
	ID, Host, Person protocol.ID
	SessionUser      string
	Profile          string
	Workdir          *int
	Name             string
	Exec             protocol.Extensions // its kind (EXE-5)
	Life
	hostLimits hosts.Limits // read from its host's row

	// Of the latest session grant:
	Origin     authz.Origin
	Connection int64       // the host's control connection that is to announce it
	Node       protocol.ID // has the stream that claimed it

	ExitCode          *int32
	BytesIn, BytesOut int64
	Version           int64
}

const (
	columns = `id, host_id, user_id, os_user, profile, workdir, exec, state, generation, grant_state, deadline,
		opened_at, started_at, detached_at, closed_at, input_at, close_reason, close_detail,
		device_id, login_id, connection, node_id, exit_code, bytes_in, bytes_out, version, name`
	readColumns    = columns + `, (SELECT h.limits FROM hosts h WHERE h.id = host_id)`
	selectSessions = `SELECT ` + readColumns + ` FROM sessions WHERE `
	live           = `due_at IS NOT NULL`
)

var upsertSession = store.Upsert("sessions", columns+", due_at")

func (r *Session) fields() []any {
	return []any{&r.ID, &r.Host, &r.Person, &r.SessionUser, &r.Profile, &r.Workdir, (*string)(&r.Exec), &r.State, &r.Generation, &r.SessionGrant, &r.Deadline,
		&r.OpenedAt, &r.StartedAt, &r.DetachedAt, &r.ClosedAt, &r.InputAt, &r.Reason, &r.Detail,
		&r.Origin.Device, &r.Origin.Login, &r.Connection, &r.Node, &r.ExitCode, &r.BytesIn, &r.BytesOut, &r.Version, &r.Name}
}

func (r *Session) readFields() []any { return append(r.fields(), store.JSON(&r.hostLimits)) }

func scanSession(row store.Row) (*Session, error) {
	r := new(Session)
	return r, row.Scan(r.readFields()...)
}

// Load reads a session, or returns store.ErrNotFound.
func Load(ctx context.Context, q store.Querier, id protocol.ID) (*Session, error) {
	return scanSession(q.Row(ctx, selectSessions+`id = $1`, id))
}

// LiveOn reads the live sessions of a host.
func LiveOn(ctx context.Context, q store.Querier, host protocol.ID) ([]*Session, error) {
	return store.All(ctx, q, scanSession, selectSessions+live+` AND host_id = $1`, host)
}

// Apply takes r, which was read in tx, through e and saves it. It reports
// whether e changed anything. If e closes the session, that is put down to by.
func (s *Service) Apply(ctx context.Context, tx *store.Tx, r *Session, e Event, by audit.Actor) (bool, error) {
	before := r.Life
	next, changed := before.Step(e, tx.Now, s.limitsOf(r))
	if !changed {
		return false, nil
	}
	r.Life = next
	s.links.count(tx, r)
	if err := s.save(ctx, tx, r); err != nil || r.State != api.SessionClosed || before.State == api.SessionClosed {
		return true, err
	}
	tx.AfterCommit(s.metrics.closed.WithLabelValues(string(r.Reason)).Inc)
	event := r.event("terminal.terminate", by)
	event.Detail = map[string]any{"close_reason": r.Reason, "close_detail": r.Detail, "exit_code": r.ExitCode,
		"bytes_in": r.BytesIn, "bytes_out": r.BytesOut, "duration_ms": r.ClosedAt.Sub(r.OpenedAt).Milliseconds()}
	return true, s.Audit.Append(ctx, tx, event)
}

// save writes r and tells every node.
func (s *Service) save(ctx context.Context, tx *store.Tx, r *Session) error {
	r.Version++
	due := r.Due(s.limitsOf(r))
	s.Bus.Publish(tx, bus.Note{Topic: bus.SessionChanged, Host: r.Host, Session: r.ID, N: r.Version})
	tx.AfterCommit(func() { s.alarm.set(due) })
	_, err := tx.Exec(ctx, upsertSession, append(r.fields(), due)...)
	return err
}

func (r *Session) event(action string, by audit.Actor) audit.Event {
	return audit.Event{Action: action, Actor: by, Target: r.Person, Host: r.Host, Session: r.ID}
}

func (s *Service) view(r *Session) api.Session {
	v := api.Session{
		ID: r.ID, HostID: r.Host, UserID: r.Person, DeviceID: r.Origin.Device, Profile: r.Profile, State: r.State,
		OpenedAt: r.OpenedAt, StartedAt: r.StartedAt, DetachedAt: r.DetachedAt, ClosedAt: r.ClosedAt,
		CloseReason: r.Reason, CloseDetail: r.Detail, ExitCode: r.ExitCode, Exec: string(r.Exec),
		BytesIn: r.BytesIn, BytesOut: r.BytesOut, Version: r.Version,
	}
	if l := s.links.get(r.ID); l != nil {
		in, out := l.pipe.Counted()
		v.BytesIn, v.BytesOut = v.BytesIn+in, v.BytesOut+out
	}
	return v
}

// step is Load and Apply.
func (s *Service) step(ctx context.Context, tx *store.Tx, id protocol.ID, e Event, by audit.Actor) (r *Session, changed bool, err error) {
	if r, err = Load(ctx, tx, id); err == nil {
		changed, err = s.Apply(ctx, tx, r, e, by)
	}
	return r, changed, err
}

// Changes reports whether e would change r now.
func (s *Service) Changes(r *Session, e Event) bool {
	_, changes := r.Step(e, store.Now(), s.limitsOf(r))
	return changes
}
