package device

import (
	"context"
	"errors"
	"fmt"
	"time"

	"bothy.example/terminal/internal/stream"
	"bothy.example/terminal/reference/protocol/frame"
)

// The ends of a terminal whose session this device has asked to close (RES-27).
var (
	ErrClosed      = errors.New("the session is closed")
	ErrUnconfirmed = errors.New("the close was not confirmed, and the session may still be running")
)

const (
	// stuckInput is how long Detach waits for input that does not move.
	stuckInput = 2 * time.Second
	// The close goes by the HTTP route after closeByRoute, and is unconfirmed after closeLimit (RES-27).
	closeByRoute = 2 * time.Second
	closeLimit   = 9 * time.Second
	closeTries   = 3
)

// Detach leaves the session running, and returns when the connection is closed.
// Input that is on its way may arrive first, for as long as it moves;
// [Terminal.Status] then tells how much has not. It does no harm after the end.
func (t *Terminal) Detach() {
	t.mu.Lock()
	t.detaching = true
	t.changed.Broadcast()
	for moved := true; moved && t.flowing(); {
		waiting := t.stream.Waiting()
		moved = t.await(stuckInput, func() bool { return !t.flowing() || t.stream.Waiting() < waiting })
	}
	l := t.link
	if t.finish(ErrDetached) && l != nil {
		t.hangUp(l, frame.Detach)
	}
	t.mu.Unlock()
	if l != nil {
		<-l.socket.closed
	}
}

// flowing reports whether input is on its way. It needs t.mu.
func (t *Terminal) flowing() bool {
	l := t.link
	return t.end == nil && l != nil && !l.mute && t.stream.Hold() == stream.NoHold && (t.stream.Waiting() > 0 || l.sending)
}

// CloseSession ends the session and its processes, with or without a link, and
// overtakes input that waits. It returns nil once that is confirmed, and else an
// [ErrUnconfirmed] within 10 s. Reading ends with that error, with exit or with [ErrClosed].
func (t *Terminal) CloseSession(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, closeLimit)
	defer cancel()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closing = true
	t.stop()
	t.changed.Broadcast()
	if l := t.link; l != nil && t.end == nil {
		l.last = frame.Close
		t.wakeAt(time.Now())
		t.await(closeByRoute, func() bool { return t.end != nil || t.link != l })
	}
	if t.end == nil {
		go t.closeByRoute(ctx)
		for t.end == nil { // the link may still be the first to answer
			t.changed.Wait()
		}
	}
	switch reaction, _ := React(t.end); {
	case t.exitCode != nil, reaction == Closed:
		return nil
	case errors.Is(t.end, ErrUnconfirmed):
		return t.end
	}
	return fmt.Errorf("%w: %w", ErrUnconfirmed, t.end)
}

func (t *Terminal) closeByRoute(ctx context.Context) {
	var err error
	for try := range closeTries {
		t.client.Close() // an idle connection may have died unnoticed
		_, err = t.client.CloseSession(ctx, t.Session.ID, "closed from the terminal")
		reaction, wait := React(err)
		if reaction == Closed {
			err = nil
		}
		if !passing(err) || try == closeTries-1 {
			break
		}
		select {
		case <-time.After(wait + closeByRoute/4):
		case <-ctx.Done():
		}
	}
	end := ErrClosed
	if err != nil {
		end = fmt.Errorf("%w: %w", ErrUnconfirmed, err)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.finish(end) && t.link != nil {
		t.hangUp(t.link, 0)
	}
}

// The rest of this file needs t.mu.

// finish ends the terminal, and reports whether it was the first to.
func (t *Terminal) finish(err error) bool {
	if t.end != nil {
		return false
	}
	t.end = err
	t.deadlines.left()
	t.stop()
	t.changed.Broadcast()
	return true
}

// hangUp closes the link of a terminal that has ended, in order. With resume it sends a last frame first (RES-23, RES-26).
func (t *Terminal) hangUp(l *link, last frame.Type) {
	if l.resumes && l.last == 0 {
		l.last = last
	}
	l.mute = l.mute || l.last == 0 && len(l.first) == 0
	l.socket.closeAfter(linger) // a full socket would hold up the last frame for ever
	go func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.flush(l)
	}()
}

// await reports whether done came true within d.
func (t *Terminal) await(d time.Duration, done func() bool) bool {
	late := false
	defer time.AfterFunc(d, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		late = true
		t.changed.Broadcast()
	}).Stop()
	for !late && !done() {
		t.changed.Wait()
	}
	return done()
}
