package sessions

import (
	"errors"
	"slices"

	"bothy.example/terminal/internal/stream"
	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/helper"
	"bothy.example/terminal/reference/internal/host/scrollback"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
	"bothy.example/terminal/reference/protocol/token"
)

var (
	errOtherKind = errors.New("an attach of another kind than the session") // EXE-11
	errAfterEOF  = errors.New("data after eof")                             // EXE-13
)

// execState is what a session has besides when its program runs on pipes.
type execState struct {
	Piped   bool
	Granted stream.Granted

	inputEnded bool
}

// withExec adds the kind that the token asks for to the extensions in force, if the host agrees to it (EXE-7).
func (t *Table) withExec(inForce protocol.Extensions, claims token.Claims) protocol.Extensions {
	kind := claims.Ext.Answer(protocol.ExtExec + "," + protocol.ExtExecPTY).Exec()
	verdict, _ := t.Judge.Verdict()
	allowed := claims.Att == token.Attach || slices.ContainsFunc(verdict.Profiles, func(p config.Profile) bool {
		return p.Name == claims.Prf && t.runsCommands(p)
	})
	switch {
	case kind == "", !allowed, kind == protocol.ExtExec && !inForce.Has(protocol.ExtResume):
		return inForce
	case inForce == "":
		return kind
	}
	return inForce + "," + kind
}

func (t *Table) runsCommands(p config.Profile) bool {
	return t.Config().AllowExec && p.Kind == protocol.KindShell
}

// takeWish acts on an eof, signal or shut frame, unless an earlier channel has brought it.
func (s *session) takeWish(c *connection, f frame.Frame) error {
	s.mu.Lock()
	joined, isNew := c.resume.joined, false
	if joined && s.attachment() == c {
		s.queue(nil) // EXE-18
		if isNew = s.exec.Granted.Take(f); isNew {
			s.keep()
		}
		if isNew && f.Type == frame.Shut {
			s.shut(f.Stream)
		}
		s.endInputIfDue()
	}
	s.mu.Unlock()
	switch {
	case !joined:
		return errEarly // EXE-2
	case isNew && f.Type == frame.Signal:
		s.pty.Signal(f.Signal)
	}
	return nil
}

// The rest of this file needs s.mu.

// widenForCommand keeps more output than a terminal does, since all that is on the way has to be kept.
func (s *session) widenForCommand() {
	s.capacity = max(s.capacity, min(4*s.capacity, stream.CommandWindow))
	s.stream = stream.NewHost(stream.Window, s.capacity)
}

// beginExec comes before the first attachment of a program on pipes.
func (s *session) beginExec() {
	s.exec.Piped, s.scrollback = true, scrollback.NewPlain(s.capacity)
	s.stream.KeepAll()
}

// endInputIfDue closes the program's input behind all that came before eof (EXE-13). A
// session that has ended may have dropped some, and its program must not take the rest for whole.
func (s *session) endInputIfDue() {
	if s.exec.Granted.EOF && !s.input.writing && s.state.Running() && !s.exec.inputEnded {
		s.exec.inputEnded = true
		s.letGo(s.pty.EndInput, helper.InputRole)
	}
}

// shut has the program's next write to this stream fail (EXE-15).
func (s *session) shut(stream frame.Stream) {
	s.letGo(func() { s.pty.Shut(stream) }, helper.OutputRole(stream))
}

// grantAgain closes what the last service had yet to close. It repeats no signal, which a program must get at most once.
func (s *session) grantAgain() {
	for _, stream := range []frame.Stream{frame.Stdout, frame.Stderr} {
		if s.exec.Granted.Shut[stream] {
			s.shut(stream)
		}
	}
	s.endInputIfDue()
}
