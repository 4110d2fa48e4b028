package device

import (
	"context"
	"errors"
	"io"
	"time"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/frame"
)

// ErrNoCommands says that a host or its server is from before commands, or that the host's
// operator has turned them off. Nothing has run.
var ErrNoCommands = errors.New("this host or its server does not run commands")

var errCommand = errors.New("a command is for an open, and has 1 to 65,518 bytes, none of them 0")

// ExecOptions describe a [Process].
type ExecOptions struct {
	// Options need no size.
	Options
	// Command is a line for the session user's login shell.
	Command string
	// Environment is as for a [Terminal].
	Environment []string
	// OnStatus is as for a [Terminal]. No hold ever comes.
	OnStatus func(Status)
	// OnDeadline is as for a [Terminal].
	OnDeadline func(Deadline)
}

// A Process is a command that runs on a host without a PTY. It attaches again by
// itself as a [Terminal] does, and each byte of its three streams arrives exactly once.
//
// One goroutine reads, with [Process.Next]. While it does not, the program waits. The
// other methods may be called from any goroutine. Call [Process.Close] when done.
type Process struct {
	Session api.Session // as first granted

	terminal   *Terminal
	inputEnded bool // under terminal.writing

	// The reader's:
	records frame.Records
	unread  []byte

	shut [frame.Stderr + 1]bool // under terminal.mu
}

// Exec runs a command on a host. The context bounds the opening, not the command.
func (c *Client) Exec(ctx context.Context, host protocol.ID, o ExecOptions) (*Process, error) {
	if o.Command == "" {
		return nil, errCommand
	}
	options := TerminalOptions{Options: o.Options, Command: o.Command, Environment: o.Environment, RawReplay: true, piped: true}
	if options.Cols, options.Rows = 80, 24; o.OnStatus != nil {
		options.OnStatus = func(_ *Terminal, s Status) { o.OnStatus(s) }
	}
	if o.OnDeadline != nil {
		options.OnDeadline = func(_ *Terminal, d Deadline) { o.OnDeadline(d) }
	}
	t, err := c.OpenTerminal(ctx, host, options)
	if err != nil {
		return nil, err
	}
	return &Process{Session: t.Session, terminal: t}, nil
}

// Next returns the next bytes that the program has written to one of its two streams. After the last
// the error is [io.EOF], and there is an exit code. Any other error is final too, and means that output may be missing.
func (p *Process) Next() (frame.Stream, []byte, error) {
	for {
		if len(p.unread) == 0 {
			o, err := p.terminal.Next()
			if err != nil {
				return 0, nil, err
			}
			p.unread = o.Data
		}
		stream, data, rest, _ := p.records.Cut(p.unread) // checkRecords has seen these bytes
		if p.unread = rest; len(data) > 0 && !p.isShut(stream) {
			return stream, data, nil
		}
	}
}

// ExitCode returns the program's exit code, once it has arrived. Output may still be unread then.
func (p *Process) ExitCode() (code int, exited bool) { return p.terminal.ExitCode() }

// Status returns how the link and the input stand now.
func (p *Process) Status() Status { return p.terminal.Status() }

// Write takes input, as [Terminal.Write] does.
func (p *Process) Write(data []byte) (int, error) {
	p.terminal.writing.Lock()
	defer p.terminal.writing.Unlock()
	if p.inputEnded {
		return 0, io.ErrClosedPipe
	}
	return p.terminal.write(data)
}

// EndInput closes the program's input, behind all that was written.
func (p *Process) EndInput() {
	p.terminal.writing.Lock()
	defer p.terminal.writing.Unlock()
	p.inputEnded = true
	p.wish(p.terminal.stream.EndInput)
}

// Signal sends a signal to the program's process group. It needs no link, and overtakes input that waits.
func (p *Process) Signal(n frame.SignalNumber) error {
	if !n.Valid() {
		return errors.New("no frame carries this signal")
	}
	p.wish(func() { p.terminal.stream.Signal(n) })
	return nil
}

// Shut says that no more of a stream is wanted. The program's next write to it fails, as in a pipeline.
func (p *Process) Shut(s frame.Stream) error {
	if !s.Valid() {
		return errors.New("a command has no such stream")
	}
	p.wish(func() { p.shut[s] = true; p.terminal.stream.Shut(s) })
	return nil
}

func (p *Process) isShut(s frame.Stream) bool {
	p.terminal.mu.Lock()
	defer p.terminal.mu.Unlock()
	return p.shut[s]
}

func (p *Process) wish(note func()) {
	t := p.terminal
	t.mu.Lock()
	defer t.mu.Unlock()
	note()
	t.wakeAt(time.Now())
}

// Close ends the session and its processes if they still run, since nobody else could attach (EXE-17).
// It returns when the connection is closed: nil, or an [ErrUnconfirmed] within 10 s.
func (p *Process) Close(ctx context.Context) error {
	t := p.terminal
	defer t.Detach() // the terminal has ended by then, so this only waits
	t.mu.Lock()
	cause := t.end
	t.mu.Unlock()
	err := t.CloseSession(ctx)
	if err != nil && cause != nil && !errors.Is(cause, ErrUnconfirmed) { // it had given up attaching, and has not asked yet
		ctx, cancel := context.WithTimeout(ctx, closeLimit)
		defer cancel()
		if _, failed := t.client.CloseSession(ctx, t.Session.ID, "the command was given up"); failed == nil {
			return nil
		}
	}
	return err
}

// runsCommand reports whether a host's answer has all that the offer's command needs, if it has one.
func runsCommand(offer, answer protocol.Extensions) bool {
	kind := offer.Exec()
	return answer.Exec() == kind && (kind != protocol.ExtExec || answer.Has(protocol.ExtResume))
}

// checkRecords refuses what cannot be a command's output, before any of the frame is delivered (EXE-10). It needs t.mu.
func (t *Terminal) checkRecords(f frame.Frame) (err error) {
	if !t.options.piped {
		return nil
	}
	if f.Type == frame.Exit && !t.records.Whole() {
		return frame.ErrRecord
	}
	for rest := f.Data; len(rest) > 0 && err == nil; {
		_, _, rest, err = t.records.Cut(rest)
	}
	return err
}
