package device

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"bothy.example/terminal/internal/stream"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/frame"
)

// ErrGap is what [Terminal.Read] returns where output may be missing. Reading may go on, with the replay.
var ErrGap = errors.New("output may be missing")

// maxOutput bounds what one call of Next gives, since the host takes that for shown.
const maxOutput = 32 << 10

// TerminalOptions describe a [Terminal].
type TerminalOptions struct {
	Options
	// Environment is as [os.Environ] gives it. Only TERM, COLORTERM and the locale go to the host.
	Environment []string
	// RawReplay asks that a replay be the program's last bytes, for a caller that is no terminal.
	// Otherwise, where the host can, it draws the screen as it was left, for the size of the attach.
	RawReplay bool
	// Command, unless it is empty, is a line for the login shell, which an open runs in place of the
	// interactive shell. Where commands are not allowed, the open fails with [ErrNoCommands].
	Command string
	// MaxWaiting raises the bound on input that waits, which is 1 MiB.
	MaxWaiting int
	// OnStatus is told when the link or the hold changes, and of new input that
	// has to wait for either. Calls come one at a time, and may use the terminal.
	// A caller that writes has to answer each hold, or its input waits for ever.
	OnStatus func(*Terminal, Status)
	// OnDeadline is told the first deadline, a new reason or new limits, and when a warning
	// begins, ends, or has a minute less. Calls come one at a time, and may use the terminal.
	OnDeadline func(*Terminal, Deadline)

	piped bool // the command has no PTY
}

// A Terminal is a session that outlasts its connections: it attaches again by
// itself, for 15 minutes or its host's detach limit. With a host and a server that speak the extension
// resume, each byte arrives exactly once. Where that cannot be promised, the
// terminal says so, by a gap in the output or a hold on the input.
//
// One goroutine reads, with [Terminal.Next] or [Terminal.Read]. While it does
// not, the program waits. The other methods may be called from any goroutine.
// Call [Terminal.Detach] when done.
type Terminal struct {
	Session api.Session // as first granted

	client  *Client
	options TerminalOptions
	opened  bool
	wish    *wish
	stop    context.CancelFunc // ends the attaching

	writing sync.Mutex // held across a Write, so that two do not mix

	mu             sync.Mutex
	changed        sync.Cond
	stream         *stream.Device
	link           *link // nil while there is none
	links          int   // how many there have been
	cause          error // why there is none
	wasUp, resumes bool  // of the latest
	cols, rows     uint16
	timer          *time.Timer
	alarm          time.Time // when the timer fires
	readAt         time.Time // when the reader last read the socket itself
	wanted         bool      // the reader waits for output
	delivered      bool      // the reader has had some
	discards       int
	detaching      bool
	closing        bool
	end            error // what reading returns after the last output
	exitCode       *int
	statuses       statuses
	deadlines      deadlines
	records        frame.Records // of a command without a PTY, as they arrive
}

// OpenTerminal starts a session on a host. The context bounds the opening, not
// the session. If the first connection breaks once the session exists, the
// terminal begins with its link down.
func (c *Client) OpenTerminal(ctx context.Context, host protocol.ID, o TerminalOptions) (*Terminal, error) {
	return c.terminal(ctx, api.ActionOpen, host, o)
}

// AttachTerminal is [Client.OpenTerminal] for a running session. It displaces any other attachment.
func (c *Client) AttachTerminal(ctx context.Context, session protocol.ID, o TerminalOptions) (*Terminal, error) {
	return c.terminal(ctx, api.ActionAttach, session, o)
}

func (c *Client) terminal(ctx context.Context, action api.Action, target protocol.ID, o TerminalOptions) (*Terminal, error) {
	if o.Command != "" && (action != api.ActionOpen || !frame.ValidCommand([]byte(o.Command))) {
		return nil, errCommand
	}
	t := &Terminal{client: c, options: o, opened: action == api.ActionOpen, cols: o.Cols, rows: o.Rows}
	t.wish = newWish(action, o.Options)
	t.changed.L, t.stream = &t.mu, stream.NewDevice(t.opened, stream.Window, max(o.MaxWaiting, stream.InputBound))
	if o.piped {
		t.stream.ForCommand(stream.CommandWindow)
	}
	a, err := t.connectFirst(ctx, attempt{Options: o.Options, action: action, target: target, offer: t.offer()})
	if err != nil && (t.Session.ID.IsZero() || !mendable(err) || ctx.Err() != nil) {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	ctx, t.stop = context.WithCancel(context.WithoutCancel(ctx))
	t.timer = time.AfterFunc(time.Hour, t.tick)
	t.watchDeadline(ctx)
	if a != nil {
		t.join(a)
	} else {
		t.blame(err)
	}
	go t.stayAttached(ctx)
	return t, nil
}

func (t *Terminal) offer() protocol.Extensions {
	offer := protocol.ExtResume
	if _, some := frame.Describe(t.options.Environment); some {
		offer += "," + protocol.ExtTerminal
	}
	if !t.options.RawReplay {
		offer += "," + protocol.ExtScreen
	}
	if t.options.piped { // EXE-3
		offer += "," + protocol.ExtExec
	} else if t.options.Command != "" {
		offer += "," + protocol.ExtExecPTY
	}
	return offer
}

// An Output is the next thing to show.
type Output struct {
	// Type is data, replay_begin, replay_end or exit. Only a replay calls for a reset of the screen.
	Type frame.Type
	Data []byte
	// Gap marks a replay_begin before which output may be missing. The person has to be told (RES-14).
	Gap bool
}

// Next returns the next output. After exit the error is [io.EOF]. Any other
// error is final too, and [React] says what it means.
func (t *Terminal) Next() (Output, error) { return t.next(maxOutput) }

// Read returns the output, replayed and live alike, and ends as [Terminal.Next] does. At a gap it returns [ErrGap].
func (t *Terminal) Read(p []byte) (int, error) {
	for len(p) > 0 {
		switch o, err := t.next(len(p)); {
		case o.Gap:
			return 0, ErrGap
		case err != nil || len(o.Data) > 0:
			return copy(p, o.Data), err
		}
	}
	return 0, nil
}

// next reads the socket itself when it can, which spares an echo the waking of a second thread.
func (t *Terminal) next(limit int) (Output, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.wanted = true
	defer func() { t.wanted = false }()
	for t.end != ErrDetached { //nolint:errorlint // Detach sets this very value
		if f, ok := t.stream.TakePaced(limit, time.Now()); ok {
			t.wakeAt(time.Now().Add(handOver))
			gap := f.Type == frame.ReplayBegin && (t.delivered || t.opened && t.links > 1)
			t.delivered = t.delivered || f.Type == frame.Data
			t.acknowledge()
			return Output{f.Type, f.Data, gap}, nil
		}
		switch t.schedule(); {
		case t.end != nil:
			return Output{}, t.end
		case t.link != nil && !t.link.reading:
			t.receive(t.link)
			t.readAt = time.Now()
		default:
			t.changed.Wait()
		}
	}
	return Output{}, ErrDetached
}

// ExitCode returns the program's exit code, once it has arrived.
func (t *Terminal) ExitCode() (code int, exited bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.exitCode == nil {
		return 0, false
	}
	return *t.exitCode, true
}

// Write takes input, with or without a link, and keeps it until the host has it.
// It blocks while as much waits as the bound allows, and fails once the terminal has ended.
func (t *Terminal) Write(p []byte) (n int, err error) {
	t.writing.Lock()
	defer t.writing.Unlock()
	return t.write(p)
}

// write needs t.writing.
func (t *Terminal) write(p []byte) (n int, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for discards := t.discards; t.discards == discards; t.changed.Wait() {
		if err := t.ended(); err != nil {
			return n, err
		}
		if taken := t.stream.Write(p[n:], time.Now()); taken > 0 {
			n += taken
			t.sendInput()
			t.publish()
		}
		if n == len(p) {
			break
		}
	}
	return len(p), nil
}

// ended returns why the terminal takes no more input, if it does not. It needs t.mu.
func (t *Terminal) ended() error {
	switch {
	case t.exitCode != nil, t.end == nil && t.closing:
		return io.ErrClosedPipe
	case t.end == nil && t.detaching:
		return ErrDetached
	}
	return t.end
}

// Resize sets the terminal's size. It needs no link, and overtakes input that waits.
func (t *Terminal) Resize(cols, rows uint16) error {
	if cols == 0 || rows == 0 {
		return errSize
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := t.ended(); err != nil {
		return err
	}
	if t.cols, t.rows = cols, rows; t.link != nil {
		t.link.resized = true
		t.wakeAt(time.Now())
	}
	return nil
}
