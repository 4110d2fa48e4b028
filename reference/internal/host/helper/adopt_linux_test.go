package helper

import (
	"context"
	"net"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/host/boundary/wire"
)

// A lasting manager has one helper, which it never ends, as if the service were killed before it could ask.
type lasting struct {
	*manager
	socket *net.UnixListener
}

func (m *lasting) Reset(context.Context, string) error { return nil }

func (m *lasting) Dial(context.Context, string) (*net.UnixConn, error) {
	if m.socket == nil {
		m.socket = listen(m.t)
		m.t.Cleanup(func() { m.socket.Close(); _ = m.manager.Reset(context.Background(), "") })
		return m.start(m.socket)
	}
	return net.DialUnix("unix", nil, m.socket.Addr().(*net.UnixAddr))
}

// leave returns what the service manager would pass to the next service.
func (term *terminal) leave() *terminal {
	var master *os.File
	check(term.t, wire.Control(term.master, func(fd int) error {
		kept, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
		master = os.NewFile(uintptr(kept), "pty")
		return err
	}))
	term.t.Cleanup(func() { master.Close() })
	pty, err := Inherited(term.Claim(), map[string]*os.File{InputRole: master})
	check(term.t, err)
	return &terminal{PTY: pty, t: term.t}
}

// SUR-6, SUR-7
func TestTheNextServiceGetsWhatItClaimsAndTheRestEnds(t *testing.T) {
	t.Parallel()
	m := &lasting{manager: newManager(t)}
	first := newPool(t, m)
	running, ended, unclaimed := run(t, first, "read x; exit $x"), run(t, first, "exit 7"), run(t, first, "trap '' HUP; echo $$.; sleep 999")
	pid := unclaimed.expect(`(\d+)\.`)[0]
	ended.expectEnd(7, true) // which this service hears, and does not live to park
	running, ended = running.leave(), ended.leave()
	first.Close()

	next := newPool(t, m)
	check(t, next.Adopt(t.Context(), "someone", []*PTY{running.PTY, ended.PTY}))
	ended.collect().expectEnd(7, true)
	testkit.Eventually(t, "the unclaimed program to end", func() bool { return !alive(pid) })
	run(t, next, "exit 1").expectEnd(1, true) // under an ID of its own
	_, err := running.collect().Write([]byte("5\n"))
	check(t, err)
	running.expectEnd(5, true)
}

// SUR-7
func TestAnotherHelperIsGivenNoSession(t *testing.T) {
	t.Parallel()
	first := newPool(t, newManager(t))
	left := run(t, first, "read x").leave()
	first.Close()
	if err := newPool(t, newManager(t)).Adopt(t.Context(), "someone", []*PTY{left.PTY}); err == nil {
		t.Error("a new helper has taken over a PTY")
	}
}

// An unreachable manager has no helper that answers, and takes until cleared is closed to end it.
type unreachable struct {
	scripted
	asked, cleared chan struct{}
}

func (unreachable) Dial(context.Context, string) (*net.UnixConn, error) { return nil, errSilent }

func (m unreachable) Reset(ctx context.Context, _ string) error {
	close(m.asked)
	select {
	case <-m.cleared:
	case <-ctx.Done():
	}
	return ctx.Err()
}

// SUR-7, SUR-8
func TestProcessesThatAreSlowToEndHoldUpNoTakeover(t *testing.T) {
	t.Parallel()
	m := unreachable{asked: make(chan struct{}), cleared: make(chan struct{})}
	defer close(m.cleared)
	ctx, cancel := context.WithTimeout(t.Context(), testkit.Patience)
	defer cancel()
	if err := newPool(t, m).Adopt(ctx, "someone", nil); err == nil || ctx.Err() != nil {
		t.Errorf("got %v, and %v", err, ctx.Err())
	}
	select {
	case <-m.asked:
	case <-ctx.Done():
		t.Error("the manager was not asked to end the helper")
	}
}
