package ptyhelper

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"bothy.example/terminal/reference/internal/host/boundary/wire"
)

// A reaperTree is the helper's side of a reaper, which stages_linux.go describes.
type reaperTree struct {
	reaper *exec.Cmd
	pid    int           // of the leader
	ended  chan struct{} // closed when the leader has
	done   chan struct{}
	last   reaperReport
	err    error
}

// startUnderReaper gives p these as its standard files. A terminal as its input becomes its controlling one.
func startUnderReaper(p program, stdio [3]*os.File) (tree, error) {
	if !canReap {
		return nil, errors.New("this binary does not call ReapIfAsked")
	}
	t := &reaperTree{ended: make(chan struct{}), done: make(chan struct{})}
	leader, err := t.launch(stdio, p.Pipes)
	if err != nil {
		return nil, fmt.Errorf("starting a reaper: %w", err)
	}
	defer leader.Close()
	if t.pid, err = instruct(leader, p); err != nil {
		if _, unsure := t.kill(); unsure == nil {
			return nil, err
		}
		// The program may have started, so this counts as a tree that cannot be killed.
	}
	return t, nil
}

// launch starts the reaper, and returns the socket on which its leader waits for the program.
func (t *reaperTree) launch(stdio [3]*os.File, linger bool) (*os.File, error) {
	shell, err := reapersShell()
	if err != nil {
		return nil, err
	}
	self, err := os.OpenFile("/proc/self/exe", unix.O_PATH, 0) // an upgrade leaves this one as it is
	if err != nil {
		return nil, err
	}
	defer self.Close()
	leader, leadersEnd, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer leadersEnd.Close()
	report, reapersEnd, err := socketPair()
	if err != nil {
		leader.Close()
		return nil, err
	}
	defer reapersEnd.Close()
	t.reaper = &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{reaperName, stageFlag, "begin"}, Env: []string{"GOMAXPROCS=1"}, Dir: "/",
		Stdout: reapersEnd, ExtraFiles: []*os.File{leadersEnd, stdio[0], stdio[1], stdio[2], self, shell},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if linger {
		t.reaper.Env = append(t.reaper.Env, lingers+"=1")
	}
	started := make(chan error)
	go func() {
		end := sync.OnceFunc(func() { close(t.ended) })
		defer end()
		defer close(t.done)
		defer report.Close()
		runtime.LockOSThread() // the kernel dismisses the reaper when the thread that started it ends
		defer runtime.UnlockOSThread()
		err := t.reaper.Start()
		if started <- err; err == nil {
			reports := json.NewDecoder(io.LimitReader(report, maxReport))
			if t.err = reports.Decode(&t.last); t.last.Exited {
				end()
				t.err = reports.Decode(&t.last)
			}
			_ = t.reaper.Wait()
		}
	}()
	if err := <-started; err != nil {
		leader.Close()
		return nil, err
	}
	return leader, nil
}

// socketPair stands in for pipes, which a session could open through /proc.
func socketPair() (ours, theirs *os.File, err error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	return os.NewFile(uintptr(fds[0]), "reaper"), os.NewFile(uintptr(fds[1]), "helper"), nil
}

// instruct returns once the leader has become p, which closes its end of the socket.
func instruct(leader *os.File, p program) (pid int, err error) {
	sent := json.NewEncoder(leader).Encode(p)
	var report reaperReport
	for reports := json.NewDecoder(io.LimitReader(leader, maxReport)); reports.Decode(&report) == nil; {
		if report.Error != "" {
			return 0, errors.New(report.Error)
		}
	}
	if report.Leader == 0 {
		return 0, cmp.Or(sent, errors.New("the reaper started no program"))
	}
	return report.Leader, nil
}

func (t *reaperTree) exited() <-chan struct{} { return t.ended }

func (t *reaperTree) group() int { return t.pid }

func (t *reaperTree) kill() (int32, error) {
	for deadline := time.After(wire.KillTimeout); ; {
		_ = t.reaper.Process.Signal(dismissal)
		_ = t.reaper.Process.Signal(unix.SIGCONT) // the session may have stopped it
		select {
		case <-t.done:
			if t.err != nil {
				return 0, fmt.Errorf("the reaper died: %w", t.err)
			}
			return t.last.ExitCode, nil
		case <-deadline:
			return 0, errors.New("the reaper did not finish in time")
		case <-time.After(100 * time.Millisecond):
		}
	}
}
