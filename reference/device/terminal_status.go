package device

import (
	"time"

	"bothy.example/terminal/internal/stream"
)

// A Hold is why a terminal sends no input until [Terminal.Release] or [Terminal.Discard] is called.
type Hold string

// The holds.
const (
	NoHold  Hold = ""
	Waited  Hold = "waited"   // input has waited for a link for more than 10 s (RES-16)
	InDoubt Hold = "in_doubt" // earlier input may be lost, whether or not any waits now (RES-17)
)

var holds = [...]Hold{stream.NoHold: NoHold, stream.Waited: Waited, stream.InDoubt: InDoubt}

// A Status is how a terminal's link and input stand.
type Status struct {
	// Up says that there is a link to the program.
	Up bool
	// Cause is why the link went down, or why the latest attempt failed. It is
	// nil while the link is up, and while the host has yet to answer on a new one.
	Cause error
	// Resumes says that the latest link had the extension resume. Without it, input counts as arrived once it is sent.
	Resumes bool
	// Waiting is how many bytes of input are not known to have arrived.
	Waiting int
	Hold    Hold
}

// Status returns how the terminal stands now.
func (t *Terminal) Status() Status {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.status()
}

func (t *Terminal) status() Status {
	return Status{Up: t.stream.Up(), Cause: t.cause, Resumes: t.resumes, Waiting: t.stream.Waiting(), Hold: holds[t.stream.Hold()]}
}

// Release ends a hold, and sends the input that waits. Without a hold it does nothing.
func (t *Terminal) Release() { t.answer(func() { t.stream.Release(time.Now()) }) }

// Discard ends a hold, and drops the input that waits, with the rest of a Write
// that is blocked. Without a hold it does nothing.
func (t *Terminal) Discard() { t.answer(func() { t.stream.Discard(); t.discards++ }) }

func (t *Terminal) answer(choice func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stream.Hold() != stream.NoHold {
		choice()
		t.wakeAt(time.Now())
		t.publish()
		t.changed.Broadcast()
	}
}

// maxUntold bounds the statuses that wait for a slow OnStatus. The oldest give way.
const maxUntold = 64

// statuses carries news to OnStatus, on a goroutine that holds up nothing else.
type statuses struct {
	latest  Status
	untold  []Status
	telling bool
}

// The rest of this file needs t.mu.

// blame says why there is no link.
func (t *Terminal) blame(err error) {
	t.cause = err
	t.tell(t.status())
}

// publish tells the status if it is news. Input that flows is none.
func (t *Terminal) publish() {
	now, before := t.status(), t.statuses.latest
	stalled := !now.Up || now.Hold != NoHold
	if now.Up != before.Up || now.Hold != before.Hold || (now.Cause == nil) != (before.Cause == nil) || stalled && now.Waiting != before.Waiting {
		t.tell(now)
	}
}

func (t *Terminal) tell(status Status) {
	s := &t.statuses
	if s.latest = status; t.options.OnStatus == nil || t.end != nil {
		return
	}
	if s.untold = append(s.untold[max(len(s.untold)-maxUntold+1, 0):], status); s.telling {
		return
	}
	s.telling = true
	go func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		for len(s.untold) > 0 {
			next := s.untold[0]
			s.untold = s.untold[1:]
			t.mu.Unlock()
			t.options.OnStatus(t, next)
			t.mu.Lock()
		}
		s.telling = false
	}()
}
