package main

import (
	"context"
	"encoding/hex"
	"errors"
	"sync"
	"sync/atomic"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

// resuming reports on a terminal that attaches again by itself.
type resuming struct {
	*link
	*gate
	id       int64
	terminal *device.Terminal
	linked   func() // says that the first channel is there, or will never be

	written chan struct{}              // closed when the latest write has returned
	closed  atomic.Pointer[chan error] // gives the result of a close

	up, down bool // as last reported
	hold     device.Hold
}

type resumeFunc func(*device.Client, context.Context, protocol.ID, device.TerminalOptions) (*device.Terminal, error)

// registerResuming puts these ops before those of an attachment.
func (d *deviceAdapter) registerResuming(ops map[string]op) {
	overlay(ops, func() bool { return d.resuming != nil }, map[string]op{
		"write":  with(func(_ int64, m struct{ Data hexBytes }) (any, error) { return d.resuming.write(m.Data), nil }),
		"resize": with(func(_ int64, m size) (any, error) { return nil, d.resuming.terminal.Resize(m.Cols, m.Rows) }),
		"close":  func(request) (any, error) { d.resuming.close(); return nil, nil },
		"detach": func(request) (any, error) { go d.resuming.terminal.Detach(); return nil, nil },
		"release": with(func(_ int64, m struct{ Send bool }) (any, error) {
			if m.Send {
				d.resuming.terminal.Release()
			} else {
				d.resuming.terminal.Discard()
			}
			return nil, nil
		}),
	})
}

// overlay has these ops handle their requests while they apply.
func overlay(ops map[string]op, applies func() bool, over map[string]op) {
	for name, handle := range over {
		base := ops[name]
		ops[name] = func(r request) (any, error) {
			if applies() {
				return handle(r)
			} else if base != nil {
				return base(r)
			}
			return nil, errNoAttachment
		}
	}
}

// newResuming returns the reply to the request too, which waits for the first channel.
func (d *deviceAdapter) newResuming(id int64) (*resuming, later) {
	linked := make(chan struct{})
	r := &resuming{link: d.link, gate: &d.gate, id: id, written: make(chan struct{}), linked: sync.OnceFunc(func() { close(linked) })}
	close(r.written)
	return r, func() error { <-linked; return nil }
}

func (d *deviceAdapter) resume(id int64, m attempt, connect resumeFunc, target protocol.ID) any {
	r, reply := d.newResuming(id)
	options := device.TerminalOptions{Options: m.options(), Command: string(m.Command), OnStatus: r.status}
	for name, value := range m.Terminal {
		options.Environment = append(options.Environment, name+"="+value)
	}
	var err error
	if r.terminal, err = connect(d.client, context.Background(), target, options); err != nil {
		d.send(failure(id, err))
		return nil
	}
	if d.resuming = r; r.terminal.Status().Cause == nil {
		r.linked()
	}
	go r.report()
	return reply
}

func (r *resuming) status(_ *device.Terminal, s device.Status) {
	if s.Cause == nil {
		r.linked()
	}
	if s.Up && !r.up || s.Cause != nil && !r.down {
		r.up, r.down = s.Up, !s.Up
		r.send(object{"id": r.id, "event": "link", "up": s.Up})
	}
	if s.Hold != r.hold && s.Hold != device.NoHold {
		r.send(object{"id": r.id, "event": "held", "reason": s.Hold})
	}
	r.hold = s.Hold
}

func (r *resuming) write(data []byte) later {
	return r.inTurn(func() error { _, err := r.terminal.Write(data); return err })
}

// inTurn does something once the earlier writes have returned.
func (r *resuming) inTurn(do func() error) later {
	before, written := r.written, make(chan struct{})
	r.written = written
	return func() error {
		defer close(written)
		<-before
		return do()
	}
}

func (r *resuming) close() {
	if closed := make(chan error, 1); r.closed.CompareAndSwap(nil, &closed) {
		go func() { closed <- r.terminal.CloseSession(context.Background()) }()
	}
}

func (r *resuming) report() {
	defer r.linked()
	for replay := false; ; {
		o, err := r.terminal.Next()
		r.pass()
		switch {
		case err != nil:
			r.send(r.end(err))
			return
		case o.Type == frame.Data:
			r.send(object{"id": r.id, "event": "data", "data": hex.EncodeToString(o.Data), "replay": replay})
		case o.Type == frame.ReplayBegin:
			r.send(object{"id": r.id, "event": "replay", "gap": o.Gap})
			replay = true
		default:
			replay = false
		}
	}
}

func (r *resuming) end(err error) object {
	end := failure(r.id, err)
	if code, exited := r.terminal.ExitCode(); exited {
		end = object{"id": r.id, "event": "end", "exit_code": code}
	}
	if closed := r.closed.Load(); closed != nil {
		end["confirmed"] = !errors.Is(<-*closed, device.ErrUnconfirmed)
	}
	return end
}
