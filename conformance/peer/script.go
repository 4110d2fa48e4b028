// Package peer plays the other roles of the protocol toward a device or a host,
// on real WebSockets, and does whatever its script says, right or wrong.
//
// A script is straight-line code inside [Script.Run]. Each step checks what the
// other side sent, and a step that fails ends the script with a [Failure].
// [DeviceServer] faces a device, and [HostServer] faces a host.
package peer

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

// A Failure is a requirement that the other side did not meet.
type Failure struct {
	Requirement string `json:"requirement"`
	Expected    string `json:"expected"`
	Actual      string `json:"actual"`
	// Hint names the likely mistake, if it is a known one.
	Hint     string `json:"hint,omitempty"`
	TimedOut bool   `json:"timed_out,omitempty"`
	// Late says that the right thing came, but after its time. A busy machine may be the cause.
	Late bool `json:"late,omitempty"`
}

func (f *Failure) Error() string {
	text := fmt.Sprintf("%s: expected %s, got %s", f.Requirement, f.Expected, f.Actual)
	if f.Hint != "" {
		text += " (" + f.Hint + ")"
	}
	return text
}

// A Script holds one test's first failure, its record of the wire, and the lock
// that guards all state which its goroutines share.
type Script struct {
	// Slack, if it is set before the script runs, is how far [Script.Within] lets a step overrun its time.
	Slack time.Duration

	ctx      context.Context
	patience time.Duration

	mu       sync.Mutex
	changed  chan struct{}
	err      error
	cleanups []func()
	closed   bool

	wireMu sync.Mutex
	wire   []string
}

// NewScript returns a script whose every wait is bounded by patience and by ctx.
func NewScript(ctx context.Context, patience time.Duration) *Script {
	return &Script{ctx: ctx, patience: patience, changed: make(chan struct{})}
}

type aborted struct{}

// Run calls steps and returns the script's first failure, from any goroutine.
// It may be called again for further steps.
func (s *Script) Run(steps func()) (err error) {
	defer func() {
		if r := recover(); r != nil && r != (aborted{}) {
			panic(r)
		}
		err = Read(s, func() error { return s.err })
	}()
	steps()
	return nil
}

// Abort ends the script with err. Like every step, it is called inside Run.
func (s *Script) Abort(err error) {
	s.Update(func() {
		if s.err == nil {
			s.err = err
		}
	})
	panic(aborted{})
}

// Fail ends the script with a [Failure]; actual is a format for args.
func (s *Script) Fail(requirement, expected, actual string, args ...any) {
	s.Abort(&Failure{Requirement: requirement, Expected: expected, Actual: fmt.Sprintf(actual, args...)})
}

// Equal fails unless got is want.
func Equal[T comparable](s *Script, requirement, what string, want, got T) {
	if want != got {
		s.Fail(requirement, fmt.Sprintf("%s: %v", what, want), "%v", got)
	}
}

// Update makes a change under the script's lock, and wakes whoever waits.
func (s *Script) Update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	close(s.changed)
	s.changed = make(chan struct{})
}

// Read returns what get finds under the script's lock.
func Read[T any](s *Script, get func() T) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return get()
}

// Wait blocks until done, which runs under the lock, reports true.
func (s *Script) Wait(requirement, expected string, done func() bool) {
	s.Within(0, requirement, expected, done)
}

// Within is Wait for what may take a time. It waits for the patience on top of that time, so that it can
// tell what is late from what never comes.
func (s *Script) Within(allowed time.Duration, requirement, expected string, done func() bool) {
	began := time.Now()
	if limit := allowed + s.patience; !s.Watch(limit, done) {
		s.TimeOut(requirement, expected, limit)
	}
	if took := time.Since(began); allowed > 0 && s.Slack > 0 && took > allowed+s.Slack {
		s.Abort(&Failure{Requirement: requirement, Expected: expected, Late: true,
			Actual: fmt.Sprintf("that after %s, where %s and a slack of %s are allowed", took.Round(time.Millisecond), allowed, s.Slack)})
	}
}

// Patience returns the bound on each wait.
func (s *Script) Patience() time.Duration { return s.patience }

// TimeOut ends the script with the [Failure] of a wait that has run out.
func (s *Script) TimeOut(requirement, expected string, limit time.Duration) {
	s.Abort(&Failure{Requirement: requirement, Expected: expected, Actual: "nothing within " + limit.String(), TimedOut: true})
}

// Watch lets a time pass, and returns true as soon as happened does, which runs under the lock.
func (s *Script) Watch(span time.Duration, happened func() bool) bool {
	var err error
	inTime := s.until(span, func() bool { err = s.err; return err != nil || happened() })
	switch {
	case err != nil:
		s.Abort(err)
	case !inTime && s.ctx.Err() != nil:
		s.Abort(context.Cause(s.ctx))
	}
	return inTime
}

// Linger is for a script that has failed: it waits a little for done, and for what is noted until then.
func (s *Script) Linger(done func() bool) { s.until(s.patience/5, done) }

func (s *Script) until(limit time.Duration, done func() bool) bool {
	timeout := time.After(limit)
	for {
		s.mu.Lock()
		ok, changed := done(), s.changed
		s.mu.Unlock()
		if ok {
			return true
		}
		select {
		case <-changed:
		case <-s.ctx.Done():
			return false
		case <-timeout:
			return false
		}
	}
}

// Defer has cleanup called by Close, or at once if that is past.
func (s *Script) Defer(cleanup func()) {
	var late bool
	s.Update(func() { late, s.cleanups = s.closed, append(s.cleanups, cleanup) })
	if late {
		cleanup()
	}
}

// Close cuts every connection of the script.
func (s *Script) Close() {
	var cleanups []func()
	s.Update(func() { cleanups, s.cleanups, s.closed = s.cleanups, nil, true })
	for _, cleanup := range slices.Backward(cleanups) {
		cleanup()
	}
}

const (
	wireLines = 24
	wireWidth = 400
)

// Note adds a line to the record of the wire.
func (s *Script) Note(format string, args ...any) {
	line := Clip(fmt.Sprintf(format, args...), wireWidth)
	s.wireMu.Lock()
	defer s.wireMu.Unlock()
	s.wire = append(s.wire[max(0, len(s.wire)+1-wireLines):], line)
}

// Wire returns the last things that were sent and received, oldest first.
func (s *Script) Wire() []string {
	s.wireMu.Lock()
	defer s.wireMu.Unlock()
	return slices.Clone(s.wire)
}

// Clip shortens text to about most characters.
func Clip(text string, most int) string {
	short := fmt.Sprintf("%.*s", most, text)
	if len(short) == len(text) {
		return text
	}
	return fmt.Sprintf("%s… (%d bytes)", short, len(text))
}
