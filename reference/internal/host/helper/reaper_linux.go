package helper

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A reaper is this same binary, started under reaperName as the subreaper of
// one session: whatever the session orphans becomes its child. It reads a
// program from standard input, starts it on the terminal at descriptor 3, and
// writes two reports: that the program has started, and that nothing is left.
// The end of its input tells it to kill, so a helper that dies takes its
// sessions with it.
const reaperName = "bothy-reaper"

type reaperReport struct {
	Error    string `json:"error,omitzero"`
	ExitCode int32  `json:"exit_code,omitzero"`
}

// Taking over here spares every binary that holds a helper a command of its own.
func init() {
	if len(os.Args) == 1 && os.Args[0] == reaperName {
		reap()
		syscall.Exit(0)
	}
}

func reap() {
	reports := json.NewEncoder(os.Stdout)
	signal.Notify(make(chan os.Signal, 1), unix.SIGTERM, unix.SIGQUIT, unix.SIGPIPE)
	changed := make(chan os.Signal, 1)
	signal.Notify(changed, unix.SIGCHLD)
	leader, err := startLeader()
	if err != nil {
		_ = reports.Encode(reaperReport{Error: err.Error()})
		return
	}
	_ = reports.Encode(reaperReport{})
	dismissed := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		close(dismissed)
	}()
	_ = reports.Encode(reaperReport{ExitCode: outlive(leader, changed, dismissed)})
}

func startLeader() (pid int, err error) {
	var p program
	err = errors.Join(protect(), unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0), json.NewDecoder(os.Stdin).Decode(&p))
	if err != nil {
		return 0, err
	}
	// ps would show "exe". A non-dumpable process can still write its thread's file.
	_ = os.WriteFile(fmt.Sprintf("/proc/self/task/%d/comm", os.Getpid()), []byte(reaperName), 0)
	unix.CloseOnExec(3)
	slave := os.NewFile(3, "terminal")
	defer slave.Close()
	process, err := p.start(slave, syscall.SysProcAttr{})
	if err != nil {
		return 0, err
	}
	return process.Pid, nil
}

// outlive returns the leader's exit code once this process has no child left.
func outlive(leader int, changed <-chan os.Signal, dismissed <-chan struct{}) (code int32) {
	for killing := false; ; {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, unix.WNOHANG|unix.WALL, nil)
		switch {
		case errors.Is(err, unix.ECHILD):
			return code
		case pid == leader:
			code, killing, leader = exitCode(status), true, -2
		case pid == 0 && killing:
			killChildren()
			select {
			case <-changed:
			case <-time.After(50 * time.Millisecond): // an orphan arrives without a signal
			}
		case pid == 0:
			select {
			case <-changed:
			case <-dismissed:
				killing = true
			}
		}
	}
}

// killChildren kills one generation; the next then becomes ours. A child's ID
// cannot be reused before we reap it, so no stranger is ever hit.
func killChildren() {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err == nil && unix.Waitid(unix.P_PID, pid, new(unix.Siginfo), unix.WEXITED|unix.WNOHANG|unix.WNOWAIT|unix.WALL, nil) == nil {
			_ = unix.Kill(pid, unix.SIGKILL)
		}
	}
}

// A reaperTree is the helper's side of a reaper.
type reaperTree struct {
	reaper *exec.Cmd
	input  io.WriteCloser
	done   chan struct{}
	last   reaperReport
	err    error
}

func startUnderReaper(p program, slave *os.File) (tree, error) {
	t := &reaperTree{done: make(chan struct{}), reaper: &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{reaperName}, Env: []string{"GOMAXPROCS=1"}, Dir: "/",
		ExtraFiles: []*os.File{slave}, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}}
	output, err := t.reaper.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if t.input, err = t.reaper.StdinPipe(); err != nil {
		output.Close()
		return nil, err
	}
	if err := t.reaper.Start(); err != nil {
		return nil, fmt.Errorf("starting a reaper: %w", err)
	}
	reports := json.NewDecoder(output)
	var first reaperReport
	if err = errors.Join(json.NewEncoder(t.input).Encode(p), reports.Decode(&first)); first.Error != "" {
		_ = t.reaper.Wait()
		return nil, errors.New(first.Error)
	}
	// A reaper that died without a word may have started the program, so it counts as a tree that cannot be killed.
	go func() {
		defer close(t.done)
		t.err = errors.Join(err, reports.Decode(&t.last))
		_ = t.reaper.Wait()
	}()
	return t, nil
}

func (t *reaperTree) exited() <-chan struct{} { return t.done }

func (t *reaperTree) kill() (int32, error) {
	t.input.Close()
	_ = t.reaper.Process.Signal(unix.SIGCONT) // the session may have stopped it
	select {
	case <-t.done:
		if t.err != nil {
			return 0, fmt.Errorf("the reaper died: %w", t.err)
		}
		return t.last.ExitCode, nil
	case <-time.After(killTimeout):
		return 0, errors.New("the reaper did not finish in time")
	}
}
