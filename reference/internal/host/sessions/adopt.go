package sessions

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"bothy.example/terminal/internal/stream"
	"bothy.example/terminal/reference/internal/host/helper"
	"bothy.example/terminal/reference/internal/host/lifecycle"
	"bothy.example/terminal/reference/internal/host/parked"
	"bothy.example/terminal/reference/internal/host/scrollback"
	"bothy.example/terminal/reference/protocol/admission"
)

// Adopt takes over the sessions that the last service has parked (SUR-4). They are detached, as after an outage.
// It comes before any other use of the table or the helpers. The server closes those that it drops as host_restarted.
func (t *Table) Adopt() {
	if t.Store == nil {
		return
	}
	t.Helpers.Succeed()
	journals, err := t.Store.Journals()
	if err != nil {
		t.Log.Warn("did not take over every session", "error", err)
	}
	byUser := map[string][]*session{}
	for _, journal := range journals {
		switch s, err := t.restore(journal); {
		case err != nil:
			t.drop(journal, err)
		case s.state.Running() && s.exitCode == nil:
			byUser[s.opener.Osu] = append(byUser[s.opener.Osu], s)
		default: // its processes are gone, or go because nothing claims them
			journal.Abandon()
			journal.Release()
			t.takeOver(s)
		}
	}
	var adoptions sync.WaitGroup
	for user, sessions := range byUser {
		adoptions.Go(func() { t.adopt(user, sessions) })
	}
	adoptions.Wait()
	t.EnforceLock()
}

func (t *Table) adopt(user string, sessions []*session) {
	var ptys []*helper.PTY
	for _, s := range sessions {
		ptys = append(ptys, s.pty)
	}
	ctx, cancel := context.WithTimeout(t.ctx, time.Minute)
	defer cancel()
	err := t.Helpers.Adopt(ctx, user, ptys)
	for _, s := range sessions {
		if err != nil {
			t.drop(s.journal, err)
		} else {
			t.takeOver(s)
		}
	}
}

func (t *Table) drop(journal *parked.Journal, why error) {
	t.Log.Warn("did not take over a session", "error", why)
	journal.Abandon()
	journal.Close()
}

// restore makes a session of a journal. Whose it is, the journal alone says (SUR-7).
func (t *Table) restore(journal *parked.Journal) (*session, error) {
	state, err := journal.State()
	if err != nil {
		return nil, err
	}
	var r record
	if err := json.Unmarshal(state.Record, &r); err != nil {
		return nil, err
	}
	s := newSession(t, r.Session)
	s.journal, s.record, s.capacity, s.pty = journal, state.Record, r.Capacity, helper.Gone(r.Program)
	s.opener = admission.PTY{Sub: r.Person, Osu: r.SessionUser, Prf: r.Profile}
	if s.pass = r.Pass; r.End != nil {
		s.state = lifecycle.State{Phase: lifecycle.Ended, Started: true, End: *r.End, Unreported: true}
		return s, nil
	}
	s.state = lifecycle.State{Phase: lifecycle.Detached, Started: true, LastInput: state.LastInput.Time(), DetachedAt: state.DetachedAt.Time()}
	if s.state.DetachedAt.IsZero() {
		s.state.DetachedAt = time.Now()
	}
	s.stream = stream.NewHost(stream.Window, s.capacity)
	if s.exec = (execState{Piped: r.Program.Pipes, Granted: r.Granted}); s.exec.Piped {
		s.stream.KeepAll()
	}
	s.stream.Restore(state.Stream, s.state.DetachedAt)
	s.input.device, s.resumed, s.exitCode, s.printedAt = r.InputDevice, r.Resumed, r.ExitCode, state.LastOutput.Time()
	t.mu.Lock()
	t.terms = r.Limits.terms()
	t.mu.Unlock()
	if s.exitCode != nil {
		s.stream.Exit(*s.exitCode)
	} else if s.pty, err = helper.Inherited(r.Program, journal.Held); err == nil {
		s.input.waiting = state.Input
		s.pty.ReadBy(reader{s, journal})
	}
	return s, errors.Join(err, s.restoreOutput(state))
}

// restoreOutput follows the output from the parked screen on.
func (s *session) restoreOutput(state parked.State) error {
	screenOf, printed := s.journal.ScreenOf(), int64(state.Stream.Output)
	from := max(0, screenOf-int64(s.capacity))
	output, err := s.journal.Output(from)
	if err != nil || printed < screenOf || int64(len(output)) < printed-from {
		return errors.Join(errors.New("its output cannot be read"), err)
	}
	if s.scrollback, err = scrollback.Restore(s.capacity, state.Screen, output[:screenOf-from], s.lostScreen); err != nil {
		return err
	}
	s.scrollback.Append(output[screenOf-from : printed-from])
	s.unprinted = slices.Clone(output[printed-from:])
	return nil
}

// takeOver sets a restored session going.
func (t *Table) takeOver(s *session) {
	t.mu.Lock()
	t.sessions[s.id] = s
	t.mu.Unlock()
	s.log.Info("session taken over", "session_user", s.opener.Osu)
	s.mu.Lock()
	if s.state.Phase == lifecycle.Ended {
		s.report(lifecycle.Effects{ReportEnded: true})
	} else if s.mark(); s.exitCode == nil {
		s.startWriting()
		s.grantAgain()
		t.running.Go(s.readOutput)
	} else {
		s.endUnlessAwaited()
	}
	s.mu.Unlock()
	s.tick() // now, or a service that keeps crashing would never get to it (SUR-9)
}
