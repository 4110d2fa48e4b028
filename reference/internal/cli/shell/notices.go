package shell

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/cli/screen"
	"bothy.example/terminal/reference/internal/cli/tty"
)

const (
	// unnoticed is how long a link may be down before the screen shows it.
	unnoticed = 500 * time.Millisecond
	// readingTime is how long a warning shows before a key counts as typed in knowledge of it (RES-17).
	readingTime = 2 * time.Second
	// glance is how often the status line is looked at while it waits for either of these.
	glance = 100 * time.Millisecond
)

var errInDoubt = errors.New("the connection broke, and the host cannot say how much of the input arrived: no more was sent")

// notices tells the person how the link and the input stand. Only its own
// goroutine draws, so that a terminal which takes no output holds up no key.
type notices struct {
	terminal *tty.Terminal
	display  *screen.Display // nil if the output reaches no screen
	person   bool            // somebody can be asked
	confirms bool            // the host asks for a local confirmation
	leave    context.CancelCauseFunc
	changed  chan struct{}

	mu        sync.Mutex
	status    device.Status
	downAt    time.Time // zero unless the link has failed, and is not yet up again
	closing   bool
	replaying bool
	due, all  warning   // on the status line; for the end
	warnedAt  time.Time // since when all that is due has been in sight
	down      bool      // the screen says so
	question  device.Hold
	ending    ending
}

func (s *Shell) newNotices(leave context.CancelCauseFunc) *notices {
	t, h := s.Terminal, s.Options.Host
	n := &notices{terminal: t, person: t.Interactive(), leave: leave, changed: make(chan struct{}, 1)}
	n.confirms = h != nil && h.RequireLocalConfirm != nil && *h.RequireLocalConfirm
	if t.Watched() {
		n.display = screen.NewDisplay(t.Output(), t.Screen(), t.Size, s.Allow, n.person)
	}
	return n
}

func (n *notices) update(change func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	change()
	select {
	case n.changed <- struct{}{}:
	default:
	}
}

// take hears the terminal's news. With nobody to ask, input that has only waited is sent.
func (n *notices) take(remote *device.Terminal, status device.Status) {
	switch {
	case n.person:
	case status.Hold == device.InDoubt:
		n.leave(errInDoubt)
	case status.Hold == device.Waited && remote.Status().Hold == device.Waited:
		remote.Release()
	}
	n.update(func() {
		if status.Hold == device.InDoubt && (n.status.Hold != device.InDoubt || status.Up && !n.status.Up) && n.person {
			n.add(inDoubt)
		}
		if n.status = status; status.Up {
			n.downAt = time.Time{}
		} else if status.Cause != nil && n.downAt.IsZero() {
			n.downAt = time.Now()
		}
	})
}

func (n *notices) warn(w warning) { n.update(func() { n.add(w) }) }

func (n *notices) add(w warning) { n.due, n.all, n.warnedAt = n.due|w, n.all|w, time.Time{} }

func (n *notices) beginReplay(gap bool) {
	n.update(func() {
		if n.replaying, n.warnedAt = true, (time.Time{}); gap {
			n.add(missing)
		}
	})
	n.display.BeginReplay()
}

func (n *notices) endReplay() {
	n.display.EndReplay()
	n.update(func() { n.replaying = false })
}

// showing returns whether the screen says that the link is down, and the hold that it asks about.
func (n *notices) showing() (down bool, question device.Hold) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.down && !n.status.Up, n.question
}

// typed is [notices.showing] for a key. Whoever types after the time to read a warning has seen it.
func (n *notices) typed() (down bool, question device.Hold) {
	n.mu.Lock()
	seen := n.due != 0 && n.status.Up && n.read()
	hide := n.ending.long != "" && !n.ending.hidden && time.Since(n.ending.since) >= readingTime
	n.mu.Unlock()
	if seen {
		n.update(func() { n.due = 0 })
	}
	if hide {
		n.update(func() { n.ending.hidden = true })
	}
	return n.showing()
}

func (n *notices) read() bool { return !n.warnedAt.IsZero() && time.Since(n.warnedAt) >= readingTime }

func (n *notices) print(format string, args ...any) {
	n.display.Print(func() { n.terminal.Say(format, args...) })
}

// start keeps the status line current. Stop removes it, and undoes the modes that the output has set.
func (n *notices) start(remote *device.Terminal) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { n.keepCurrent(ctx, remote) })
	if n.display != nil {
		n.terminal.Share(n.display)
	}
	return func() {
		cancel()
		if running.Wait(); n.display != nil {
			n.terminal.Share(nil)
			n.display.Close()
		}
	}
}

func (n *notices) keepCurrent(ctx context.Context, remote *device.Terminal) {
	var shown []string
	for {
		n.mu.Lock()
		status, replaying, due := n.status, n.replaying, n.due
		down := !n.downAt.IsZero() && time.Since(n.downAt) >= unnoticed
		wordings, question := n.wordings(down)
		waits := !n.downAt.IsZero() && !down || status.Hold == device.InDoubt && question == device.NoHold
		read := n.read()
		n.mu.Unlock()

		if !slices.Equal(wordings, shown) {
			if n.display != nil {
				n.display.SetStatus(wordings...)
			} else if down && shown == nil {
				n.terminal.Say("bothy: %s Attaching again.", whyDown(status.Cause))
			}
			shown = wordings
		}
		n.mu.Lock()
		if n.down, n.question = down, question; n.warnedAt.IsZero() && n.due == due && status.Up && !replaying {
			n.warnedAt = time.Now()
		}
		n.mu.Unlock()
		if now := remote.Status(); n.person && read && status.Hold == device.InDoubt && now.Up && now.Waiting == 0 {
			remote.Release()
		}
		if status.Up && n.display != nil && n.display.Uncovered() {
			n.repaint(remote)
		}

		var again <-chan time.Time
		if waits {
			again = time.After(glance)
		}
		select {
		case <-ctx.Done():
			return
		case <-n.changed:
		case <-again:
		}
	}
}

// repaint has a full-screen program draw itself again, which only a change of size does for all of them.
func (n *notices) repaint(remote *device.Terminal) {
	cols, rows := n.terminal.Size()
	_ = remote.Resize(max(cols-1, 1), rows)
	time.Sleep(2 * glance)
	_ = remote.Resize(n.terminal.Size())
}
