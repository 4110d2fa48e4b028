package sessions

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"syscall"
	"time"

	"bothy.example/terminal/internal/stream"
	"bothy.example/terminal/reference/internal/host/helper"
	"bothy.example/terminal/reference/internal/host/lifecycle"
	"bothy.example/terminal/reference/internal/host/link"
	"bothy.example/terminal/reference/internal/host/parked"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
	"bothy.example/terminal/reference/protocol/lock"
)

// minScreenInterval is the least output between two parked screens. The next service follows what came after the last.
const minScreenInterval = 256 << 10

// A record is what the next service must know of a session, besides the journal's marks and bytes.
// It is part of layout.ParkedFormat. A new member needs no new format if its zero value suits older sessions.
type record struct {
	Session     protocol.ID    `json:"session"`
	Person      protocol.ID    `json:"person"`
	SessionUser string         `json:"session_user"`
	Profile     string         `json:"profile"`
	Program     helper.Claim   `json:"program"`
	Capacity    int            `json:"capacity"`
	Limits      keptLimits     `json:"limits"`
	InputDevice protocol.ID    `json:"input_device,omitzero"`
	Resumed     bool           `json:"resumed"`
	ExitCode    *int32         `json:"exit_code,omitempty"`
	Granted     stream.Granted `json:"granted,omitzero"`
	Pass        lock.Pass      `json:"pass,omitzero"` // by which the lock goes on judging the session (LCK-17)
	// End is set once the session has ended, and until the server knows.
	End *lifecycle.End `json:"end,omitempty"`
}

// keptLimits hold for the next service until it hears from the server.
type keptLimits struct {
	Idle         time.Duration `json:"idle"`
	DetachGrace  time.Duration `json:"detach_grace"`
	OutputCounts bool          `json:"output_counts"`
	Own          bool          `json:"own"`
}

func limitsOf(t link.Terms) keptLimits {
	return keptLimits{Idle: t.Idle, DetachGrace: t.DetachGrace, OutputCounts: t.OutputCounts, Own: t.OwnLimits}
}

func (l keptLimits) terms() link.Terms {
	return link.Terms{Idle: l.Idle, DetachGrace: l.DetachGrace, OutputCounts: l.OutputCounts, OwnLimits: l.Own}
}

// park returns the journal for a new PTY, or nil if the session will end with this service.
func (s *session) park(pty *helper.PTY) *parked.Journal {
	if s.table.Store == nil {
		return nil
	}
	journal, err := s.table.Store.Park(pty.Files())
	if err != nil {
		s.log.Error("the session will not outlive this service", "error", err)
		return nil
	}
	pty.ReadBy(reader{s, journal})
	return journal
}

// A reader reads a program's output through its journal.
type reader struct {
	session *session
	journal *parked.Journal
}

func (r reader) Read(fd uintptr, p []byte) (int, error) {
	n, err := r.journal.Read(fd, p)
	r.session.checkMove(err)
	return n, err
}

func (r reader) ReadRecord(fd uintptr, stream frame.Stream, record []byte) (int, error) {
	n, err := r.journal.ReadRecord(fd, stream, record)
	r.session.checkMove(err)
	return n, err
}

// checkMove passes over the errors with which a read or a write meets the end of a program or of a turn.
func (s *session) checkMove(err error) {
	usual := []error{nil, io.EOF, syscall.EIO, syscall.EPIPE, os.ErrInvalid, parked.ErrEnded}
	if !slices.ContainsFunc(usual, func(e error) bool { return errors.Is(err, e) }) {
		s.failToKeep(err)
	}
}

// The rest of this file needs s.mu. What a change of the session lets out, such as an ack or
// the end of its processes, must come after the call that parks that change (SUR-5, SUR-9).

// closePTY ends the program and its processes.
func (s *session) closePTY() { s.letGo(s.pty.Close) }

// letGo closes the program's descriptors of these roles, or all, by calling closeOurs.
// The service manager's copies go first, or the program would notice nothing.
func (s *session) letGo(closeOurs func(), roles ...string) {
	journal := s.journal
	s.table.running.Go(func() {
		if journal != nil {
			journal.Release(roles...)
		}
		closeOurs()
	})
}

// keep parks the record and the marks.
func (s *session) keep() {
	if s.journal == nil {
		return
	}
	r := record{
		Session: s.id, Person: s.opener.Sub, SessionUser: s.opener.Osu, Profile: s.opener.Prf, Program: s.pty.Claim(), Capacity: s.capacity,
		Limits: limitsOf(s.table.latestTerms()), InputDevice: s.input.device, Resumed: s.resumed, ExitCode: s.exitCode, Granted: s.exec.Granted, Pass: s.pass,
	}
	ended := s.state.Phase == lifecycle.Ended
	if ended {
		r.End = &s.state.End
	}
	text, err := json.Marshal(r)
	switch journal, changed := s.journal, !bytes.Equal(text, s.record); {
	case err != nil:
		s.failToKeep(err)
	case ended && !s.state.Listed():
		journal.End(nil)
		s.journal = nil
		s.table.running.Go(journal.Close)
	case ended && changed:
		journal.End(text)
	case changed:
		journal.SetRecord(text)
	}
	s.record = text
	s.mark()
}

// reschedule follows a change of the limits.
func (s *session) reschedule() {
	s.keep()
	s.schedule()
}

// mark parks the marks alone.
func (s *session) mark() {
	if s.journal == nil || !s.state.Running() {
		return
	}
	if err := s.journal.Commit(s.marks()); err != nil {
		s.failToKeep(err)
	}
}

func (s *session) marks() parked.Marks {
	return parked.Marks{
		Stream: s.stream.Numbers(), LastInput: parked.At(s.state.LastInput), LastOutput: parked.At(s.printedAt), DetachedAt: parked.At(s.state.DetachedAt),
	}
}

// failToKeep ends the session, whose input can reach the program through the journal alone.
func (s *session) failToKeep(err error) {
	s.log.Error("could not park the session's state", "error", err)
	s.table.running.Go(func() { s.lockAndStep(stop(protocol.ReasonOpenFailed, protocol.DetailPTYFailed)) })
}

// keepInput parks input that has just been queued.
func (s *session) keepInput(data []byte) {
	if s.journal != nil {
		s.journal.AddInput(data)
		s.mark()
	}
}

// keepOutput parks the position of output that has just gone into the scrollback. The bytes are in the journal already.
func (s *session) keepOutput() {
	if s.journal != nil && int64(s.stream.Numbers().Output)-s.journal.ScreenOf() >= int64(max(s.capacity, minScreenInterval)) {
		s.keepScreen()
	} else {
		s.mark()
	}
}

func (s *session) keepScreen() {
	if s.journal != nil && s.scrollback != nil {
		position := int64(s.stream.Numbers().Output)
		s.journal.SetScreen(s.scrollback.Snapshot(), position, position-int64(s.capacity))
		s.mark()
	}
}

// writer returns what writes part, the input that was next to wait, without s.mu.
func (s *session) writer(part []byte) func() {
	journal := s.journal
	if journal == nil {
		return func() { _, _ = s.pty.Write(part) }
	}
	from := journal.InputEnd() - int64(len(s.input.waiting)+len(part))
	return func() { s.checkMove(journal.Write(s.pty.Input(), from, len(part))) }
}
