// Package adapter is the runner's side of the adapter protocol, which
// conformance/README.md defines.
package adapter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
)

// Version is the version of the adapter protocol.
const Version = 1

const (
	maxMessage = 8 << 20
	maxQueued  = 64 // requests that the adapter has not read
)

// The variants of a device.
const (
	Native = "native"
	Cookie = "cookie"
)

// Info is the answer to hello.
type Info struct {
	Version   int    `json:"version"`
	Role      string `json:"role"`
	Name      string `json:"name"`
	Variant   string `json:"variant,omitempty"`
	Responder bool   `json:"responder,omitempty"`
	// Extensions names those whose cases the adapter gets.
	Extensions protocol.Offer `json:"extensions,omitempty"`
	// Features names what the adapter can do beyond the least.
	Features []string `json:"features,omitempty"`
}

// Speaks reports whether the adapter has named each of these extensions.
func (i Info) Speaks(names protocol.Extensions) bool {
	return names.Answers(protocol.Extensions(i.Extensions))
}

// Broken says that an adapter does not speak the protocol, so that no verdict is possible.
type Broken struct{ What string }

func (b *Broken) Error() string { return "the adapter " + b.What }

// An Adapter is the connection to one adapter.
type Adapter struct {
	Info Info
	Log  *Log

	ctx     context.Context
	cancel  context.CancelCauseFunc
	outbox  chan []byte
	stop    func()
	silence silence
	spawned bool

	mu      sync.Mutex
	lastID  int64
	pending map[int64]*subject
	calls   map[int64]*Call
}

func newAdapter(ctx context.Context, log *Log) *Adapter {
	a := &Adapter{Log: log, outbox: make(chan []byte, maxQueued), pending: map[int64]*subject{}, calls: map[int64]*Call{}}
	a.ctx, a.cancel = context.WithCancelCause(ctx)
	return a
}

// Context ends when the adapter breaks, with a [*Broken] as its cause.
func (a *Adapter) Context() context.Context { return a.ctx }

func (a *Adapter) fail(format string, args ...any) { a.cancel(&Broken{fmt.Sprintf(format, args...)}) }

// Close ends the connection, and the adapter's processes.
func (a *Adapter) Close() {
	a.stop()
	a.cancel(nil)
}

// pump writes requests, so that an adapter that does not read never blocks a case.
func (a *Adapter) pump(write func([]byte) error) {
	for {
		select {
		case <-a.ctx.Done():
			return
		case request := <-a.outbox:
			if write(request) != nil {
				return // the reading side tells why
			}
		}
	}
}

// Members are a request's members beside id and op.
type Members map[string]any

// Start sends a request and returns at once.
func (a *Adapter) Start(s *peer.Script, op string, members Members) *Call {
	call := &Call{s: s, op: op, subject: subjectOf(op, members), silence: &a.silence}
	if ignored := a.silence.ignored(call.subject); ignored != "" {
		s.Abort(&Unsupported{"the op " + ignored + ", to which it has never replied"})
	}
	a.mu.Lock()
	a.lastID++
	id := a.lastID
	a.pending[id], a.calls[id] = new(call.subject), call
	a.mu.Unlock()
	s.Defer(func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.calls, id)
	})
	request := Members{"id": id, "op": op}
	maps.Copy(request, members)
	text, err := json.Marshal(request)
	if err != nil {
		s.Abort(err)
	}
	s.Note("adapter → %s %s", op, text)
	select {
	case a.outbox <- text:
	default:
		a.fail("has stopped reading its requests")
	}
	return call
}

type incoming struct {
	ID          *int64          `json:"id"`
	Op          string          `json:"op"`
	Result      json.RawMessage `json:"result"`
	Unsupported bool            `json:"unsupported"`
	Event
}

// receive takes one message from the adapter.
func (a *Adapter) receive(text []byte) {
	var m incoming
	shown := fmt.Sprintf("%q", peer.Clip(string(text), 160))
	switch err := json.Unmarshal(text, &m); {
	case !json.Valid(text) || !strings.HasPrefix(string(text), "{"):
		a.fail("sent %s, which is not a JSON object. Logs belong on standard error", shown)
	case err != nil:
		a.fail("sent %s, in which a member has the wrong form: %v", shown, err)
	case m.Op != "" && m.Result == nil && m.Name == "" && m.Error == nil && !m.Unsupported:
		a.fail("sent the runner's request back: %s. A reply has \"id\" and \"result\"", shown)
	case m.ID == nil:
		a.fail("sent %s, which has no \"id\". Logs belong on standard error", shown)
	case m.Name == "" && m.Result == nil && m.Error == nil && !m.Unsupported:
		a.fail("sent %s, which has none of \"result\", \"error\", \"unsupported\" and \"event\"", shown)
	default:
		a.dispatch(m, text, shown)
	}
}

func (a *Adapter) dispatch(m incoming, text []byte, shown string) {
	a.mu.Lock()
	call, pending, known := a.calls[*m.ID], a.pending[*m.ID], 0 < *m.ID && *m.ID <= a.lastID
	if m.Name == "" {
		delete(a.pending, *m.ID)
	}
	a.mu.Unlock()
	if m.Name == "" && pending != nil { // also when it is late
		a.silence.note(*pending, true)
	}
	switch {
	case !known || m.Name == "" && pending == nil:
		a.fail("sent %s, though no request with that id is waiting", shown)
	case call != nil: // otherwise its case is over
		if err := call.add(m, text); err != nil {
			a.fail("%v", err)
		}
	}
}

// Greet exchanges hello, and keeps the answer in Info.
func (a *Adapter) Greet(role string, timeout time.Duration) error {
	info, err := a.hello(role, timeout)
	switch {
	case err != nil:
		return err
	case info.Version != Version:
		a.fail("speaks version %d of the adapter protocol, and this runner speaks version %d", info.Version, Version)
	case info.Role != role:
		a.fail("has the role %q, and this command tests a %s", peer.Clip(info.Role, 40), role)
	case role == "device" && info.Variant != Native && info.Variant != Cookie:
		a.fail("has the variant %q; a device is %q or %q", peer.Clip(info.Variant, 40), Native, Cookie)
	}
	info.Name = peer.Clip(info.Name, 120)
	info.Set(Stderr, a.spawned)
	a.Info = info
	return context.Cause(a.ctx)
}

// Demand breaks off an adapter that gives no reply to op. during names the case that it was in.
func (a *Adapter) Demand(op, during string, timeout time.Duration) {
	if !a.replies(op, timeout) {
		a.fail("stopped answering during %s. On a slow machine, raise --timeout", during)
	}
}

// Tidy is Demand for the op that follows a case which has not passed. An adapter that has never
// replied to that op is half built rather than broken, as long as it still answers hello.
func (a *Adapter) Tidy(op, during string, timeout time.Duration) {
	if a.silence.everAnswered(op) {
		a.Demand(op, during, timeout)
	} else if !a.replies(op, timeout) {
		a.Demand("hello", during, timeout)
	}
}

func (a *Adapter) replies(op string, timeout time.Duration) bool {
	s := peer.NewScript(a.ctx, timeout)
	defer s.Close()
	return s.Run(func() { a.Start(s, op, Members{"version": Version, "role": a.Info.Role}).await("") }) == nil
}

func (a *Adapter) hello(role string, timeout time.Duration) (info Info, _ error) {
	s := peer.NewScript(a.ctx, timeout)
	defer s.Close()
	err := s.Run(func() { a.Start(s, "hello", Members{"version": Version, "role": role}).Decode("", &info) })
	if failure, ok := errors.AsType[*peer.Failure](err); ok && failure.TimedOut {
		a.fail("did not answer hello within %s. Does it flush each line? If it is slow to start, raise --timeout", timeout)
	} else if ok {
		a.fail("answered hello with %s", failure.Actual)
	} else if err != nil {
		a.fail("does not support hello")
	}
	return info, context.Cause(a.ctx)
}
