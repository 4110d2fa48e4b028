package helper

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/host/boundary/wire"
	"bothy.example/terminal/reference/internal/host/machine"
)

// stubborn starts processes that a hang-up does not reach, and prints their IDs and its own.
const stubborn = `trap '' HUP TERM; a=$(setsid sh -c 'sleep 999 >/dev/null & echo $!'); nohup sleep 999 >/dev/null 2>&1 & echo "pids $a $! $$."; `

func (term *terminal) pids() []string {
	pids := term.expect(`pids (\d+) (\d+) (\d+)\.`)
	testkit.Eventually(term.t, "the processes to run", func() bool { return alive(pids[0]) && alive(pids[1]) && alive(pids[2]) })
	return pids
}

// LIF-20, HST-6, HST-7
func TestEndTakesTheWholeTreeAndNoOther(t *testing.T) {
	bothWays(t, func(t *testing.T, m *manager, pool *Pool) {
		closed, exiting, other := run(t, pool, stubborn+"sleep 999"), run(t, pool, stubborn+"read x; exit 7"), run(t, pool, stubborn+"sleep 999")
		doomed, spared := slices.Concat(closed.pids(), exiting.pids()), other.pids()
		closed.Close()
		_, err := exiting.Write([]byte("\n"))
		check(t, err)
		exiting.expectEnd(7, true)
		exiting.Close()
		if slices.ContainsFunc(doomed, alive) || !alive(spared[0]) || !alive(spared[1]) {
			t.Fatalf("of %v none should be left, and of %v all", doomed, spared)
		}
		m.awaitResets(0)
		retired := m.process()
		other.Close()
		if left, _ := filepath.Glob(m.cgroup + "/session-*"); len(left) > 0 {
			t.Errorf("cgroups are left: %v", left)
		}
		m.awaitResets(1) // with the user's last session
		testkit.Eventually(t, "the next helper to start unasked", func() bool { return m.process() != retired })
	})
}

// FRM-7, FRM-9
func TestSizeSignalsAndExitCode(t *testing.T) {
	bothWays(t, func(t *testing.T, _ *manager, pool *Pool) {
		term := run(t, pool, "stty size; stty -a; read x; stty size; grep SigIgn /proc/self/status; exec sleep 999")
		term.expect(`(?s)^50 132\r\n.* iutf8`)
		check(t, term.Resize(Size{Cols: 80, Rows: 24}))
		_, err := term.Write([]byte("\n"))
		check(t, err)
		// Signals 1 to 31. What make starts has the C library's own, from 32 on, ignored.
		term.expect(`24 80\r\nSigIgn:\s+[0-9a-f]{8}[08]0{7}\r\n`)
		_, err = term.Write([]byte{3})
		check(t, err)
		term.expectEnd(128+int32(unix.SIGINT), true)
	})
}

// HST-15
func TestProgramGetsTheAllowListAndItsTerminalAlone(t *testing.T) {
	bothWays(t, func(t *testing.T, _ *manager, pool *Pool) {
		term := run(t, pool, `echo $(tr '\0' '\n' </proc/$$/environ | sort); ls -m /proc/$$/fd`)
		term.expect(`^HOME=/ LANG=C.UTF-8 LOGNAME=someone PATH=\S+ SHELL=/bin/sh TERM=xterm-256color USER=someone\r\n0, 1, 2\r\n$`)
	})
}

func TestProgramMayReopenItsTerminal(t *testing.T) {
	t.Parallel()
	run(t, newPool(t, newManager(t)), "exec <&- >&- 2>&-; sleep .1; echo back >/dev/tty").expect("back")
}

func TestMissingProgramFailsTheStartAlone(t *testing.T) {
	bothWays(t, func(t *testing.T, m *manager, pool *Pool) {
		other := run(t, pool, "cat")
		_, err := pool.Start(t.Context(), "someone", machine.Command{Path: "/no/such/program"}, Size{Cols: 1, Rows: 1})
		if err == nil || !strings.Contains(err.Error(), "no such file") {
			t.Fatalf("got %v", err)
		}
		_, err = other.Write([]byte("still here\n"))
		check(t, err)
		other.expect("still here\r\nstill here")
		m.awaitResets(0)
	})
}

func TestHelperEndsItsPTYsWhenTheChannelBreaks(t *testing.T) {
	bothWays(t, func(t *testing.T, m *manager, _ *Pool) {
		conn, err := m.Dial(t.Context(), "someone")
		check(t, err)
		w := wire.Conn{Socket: conn}
		_, err = w.Receive()
		check(t, err)
		check(t, w.Send(wire.Message{Op: wire.OpStart, ID: 1, Command: machine.Command{Args: []string{"-c", stubborn + "sleep 999"}}}))
		reply, err := w.Receive()
		check(t, err)
		defer reply.File.Close()
		term := &terminal{t: t}
		line, err := bufio.NewReader(reply.File).ReadString('.')
		check(t, err)
		fmt.Fprint(&term.output, line)
		pids := term.pids()
		conn.Close()
		check(t, m.helper.Wait())
		if slices.ContainsFunc(pids, alive) {
			t.Fatalf("one of %v outlived the helper", pids)
		}
	})
}

// HST-3, HST-7
func TestLostHelperIsResetAndReplaced(t *testing.T) {
	t.Parallel()
	for _, signal := range []unix.Signal{unix.SIGKILL, unix.SIGSTOP} {
		t.Run(unix.SignalName(signal), func(t *testing.T) {
			t.Parallel()
			m := newManager(t)
			pool := newPool(t, m)
			term := run(t, pool, stubborn+"sleep 999")
			pids := term.pids()
			check(t, m.process().Signal(signal))
			var dumpable int
			check(t, pool.Call(t.Context(), "someone", "dumpable", 0, &dumpable)) // the next helper answers
			if dumpable != 0 {
				t.Error("the helper is dumpable")
			}
			term.expectEnd(0, false)
			m.awaitResets(1)
			testkit.Eventually(t, "the reaper to clear up", func() bool { return !slices.ContainsFunc(pids, alive) })
		})
	}
}

func TestSessionThatStopsOrKillsItsReaper(t *testing.T) {
	t.Parallel()
	m := newManager(t)
	pool := newPool(t, m)
	other, stopper := run(t, pool, "cat"), run(t, pool, "read x; kill -STOP $PPID; "+stubborn+"sleep 999")
	_, err := stopper.Write([]byte("\n"))
	check(t, err)
	pids := stopper.pids()
	if stopper.Close(); slices.ContainsFunc(pids, alive) {
		t.Fatalf("one of %v is left", pids)
	}
	m.awaitResets(0)

	_, err = run(t, pool, "read x; kill -KILL $PPID").Write([]byte("\n"))
	check(t, err)
	other.expectEnd(0, false) // only the manager can now be sure
	m.awaitResets(1)
}

// HST-6
func TestReaperCollectsOrphansAndIgnoresPoliteSignals(t *testing.T) {
	t.Parallel()
	term := run(t, newPool(t, newManager(t)), `for s in HUP INT TERM; do kill -$s $PPID; done; echo "orphan $(sh -c 'sleep .1 & echo $!')."; read x; exit 3`)
	orphan := term.expect(`orphan (\d+)\.`)[0]
	testkit.Eventually(t, "the orphan to be collected", func() bool {
		_, err := os.Stat("/proc/" + orphan)
		return err != nil
	})
	_, err := term.Write([]byte("\n"))
	check(t, err)
	term.expectEnd(3, true)
}

func TestLeaderThatLeavesItsCgroupEndsToo(t *testing.T) {
	t.Parallel()
	m := newManager(t)
	m.cgroup = testkit.Cgroup(t)
	term := run(t, newPool(t, m), "trap '' HUP; echo $$ >"+m.cgroup+"/cgroup.procs && echo left $$.; exec sleep 999")
	pid := term.expect(`left (\d+)\.`)[0]
	if term.Close(); alive(pid) {
		t.Fatal("it is still running")
	}
}

func TestCalls(t *testing.T) {
	t.Parallel()
	pool := newPool(t, newManager(t))
	for op, want := range map[string]string{"fail": `"\x1b[2J\nxx`, "huge": "the answer is too large", "other": "no handler"} {
		err := pool.Call(t.Context(), "someone", op, "\x1b[2J\n"+strings.Repeat("x", 1<<20), new(int))
		if err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 2*wire.MaxErrorLength {
			t.Errorf("%s: got %.500v", op, err)
		}
	}
}

func TestHelperServesOnlyTheServicesUser(t *testing.T) {
	t.Parallel()
	m := &manager{t: t, serviceUID: os.Getuid() + 1}
	conn, err := m.Dial(t.Context(), "someone")
	check(t, err)
	defer conn.Close()
	if hello, err := (&wire.Conn{Socket: conn}).Receive(); err == nil {
		t.Errorf("a stranger was told %+v", hello)
	}
	check(t, m.Reset(t.Context(), "someone"))
}
