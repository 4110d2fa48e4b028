package helper

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/host/asuser/ptyhelper"
	"bothy.example/terminal/reference/internal/host/boundary/wire"
	"bothy.example/terminal/reference/internal/host/machine"
)

// TestMain lets the test binary be a helper process, with its listener at descriptor 3.
func TestMain(m *testing.M) {
	ptyhelper.ReapIfAsked()
	if os.Getenv("BOTHY_TEST_HELPER") == "" {
		os.Exit(m.Run())
	}
	file := os.NewFile(3, "listener")
	defer file.Close() // it stays open, and must not reach a session
	listener, err := net.FileListener(file)
	service, _ := strconv.Atoi(os.Getenv("BOTHY_TEST_HELPER"))
	if err == nil {
		err = ptyhelper.Run(context.Background(), listener.(*net.UnixListener), service, ptyhelper.Options{
			Account: ptyhelper.Account{Name: "someone", Home: "/", Shell: "/bin/sh"}, Cgroup: os.Getenv("BOTHY_TEST_CGROUP"),
			Handlers: map[string]ptyhelper.Handler{
				"dumpable": ptyhelper.Handle(func(context.Context, int) (int, error) { return unix.PrctlRetInt(unix.PR_GET_DUMPABLE, 0, 0, 0, 0) }),
				"huge":     ptyhelper.Handle(func(context.Context, string) ([]byte, error) { return make([]byte, wire.MaxMessageSize), nil }),
				"fail":     ptyhelper.Handle(func(_ context.Context, text string) (int, error) { return 0, errors.New(text) }),
			},
		})
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	unix.Exit(0)
}

// A manager starts a helper process for each Dial, with SIGINT and SIGHUP ignored.
type manager struct {
	t          *testing.T
	cgroup     string
	serviceUID int

	mu     sync.Mutex
	helper *exec.Cmd
	resets int
}

func listen(t *testing.T) *net.UnixListener {
	dir, err := os.MkdirTemp("", "helper") // t.TempDir is too long for a socket
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(dir, "socket")})
	check(t, err)
	return listener
}

func (m *manager) Dial(context.Context, string) (*net.UnixConn, error) {
	listener := listen(m.t)
	defer listener.Close()
	return m.start(listener)
}

func (m *manager) start(listener *net.UnixListener) (*net.UnixConn, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	file, err := listener.File()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	m.helper = exec.Command("/bin/sh", "-c", `trap '' INT HUP; exec "$0"`, os.Args[0])
	m.helper.Env = []string{"BOTHY_TEST_HELPER=" + strconv.Itoa(m.serviceUID), "BOTHY_TEST_CGROUP=" + m.cgroup, "SECRET=1", "LANG=de_DE"}
	m.helper.ExtraFiles = []*os.File{file}
	if err := m.helper.Start(); err != nil {
		return nil, err
	}
	return net.DialUnix("unix", nil, listener.Addr().(*net.UnixAddr))
}

func (m *manager) Verify(_ context.Context, _ string, peer machine.Peer) error {
	if peer != (machine.Peer{UID: os.Getuid(), PID: m.process().Pid}) {
		return machine.ErrPeerMismatch
	}
	return nil
}

func (m *manager) Reset(context.Context, string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	_ = m.helper.Process.Kill()
	_ = m.helper.Wait()
	m.resets++
	return nil
}

func (m *manager) process() *os.Process {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.helper.Process
}

func (m *manager) awaitResets(n int) {
	m.t.Helper()
	testkit.Eventually(m.t, fmt.Sprint(n, " resets"), func() bool {
		m.mu.Lock()
		defer m.mu.Unlock()
		return m.resets == n
	})
}

var check = testkit.Check

func newPool(t *testing.T, m machine.Manager) *Pool {
	pool := NewPool(m, slog.New(slog.NewTextHandler(t.Output(), nil)))
	t.Cleanup(pool.Close)
	return pool
}

func newManager(t *testing.T) *manager { return &manager{t: t, serviceUID: os.Getuid()} }

// bothWays runs test with a reaper for each session, and with a cgroup.
func bothWays(t *testing.T, test func(*testing.T, *manager, *Pool)) {
	t.Parallel()
	for _, way := range []string{"reaper", "cgroup"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			m := newManager(t)
			if way == "cgroup" {
				m.cgroup = testkit.Cgroup(t)
			}
			test(t, m, newPool(t, m))
		})
	}
}

// A terminal is a PTY whose output is being collected.
type terminal struct {
	*PTY
	t      *testing.T
	ended  chan struct{}
	code   int32
	exited bool

	output testkit.Buffer
}

func run(t *testing.T, pool *Pool, script string) *terminal {
	t.Helper()
	pty, err := pool.Start(t.Context(), "someone", machine.Command{Path: "/bin/sh", Args: []string{"-c", script}}, Size{Cols: 132, Rows: 50})
	check(t, err)
	return (&terminal{PTY: pty, t: t}).collect()
}

func (term *terminal) collect() *terminal {
	term.ended = make(chan struct{})
	term.t.Cleanup(term.Close)
	go func() {
		defer close(term.ended)
		term.code, term.exited = term.Output(func(p []byte) { _, _ = term.output.Write(p) })
	}()
	return term
}

// expect waits for output that matches, and returns its groups.
func (term *terminal) expect(pattern string) (groups []string) {
	term.t.Helper()
	return term.output.Expect(term.t, pattern)[1:]
}

func (term *terminal) expectEnd(code int32, exited bool) {
	term.t.Helper()
	testkit.Eventually(term.t, "the end of the output", func() bool {
		select {
		case <-term.ended:
			return true
		default:
			return false
		}
	})
	if term.exited != exited || exited && term.code != code {
		term.t.Fatalf("ended with %d, %v; want %d, %v", term.code, term.exited, code, exited)
	}
}

func alive(pid string) bool {
	line, _ := os.ReadFile("/proc/" + pid + "/cmdline") // empty for a zombie
	return len(line) > 0
}
