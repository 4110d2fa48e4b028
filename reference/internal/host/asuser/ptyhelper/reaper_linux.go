package ptyhelper

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"bothy.example/terminal/reference/internal/host/boundary/subreaper"
	"bothy.example/terminal/reference/internal/host/boundary/wire"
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

// canReap keeps a binary that would ignore reaperName from being started under it.
var canReap bool

// ReapIfAsked comes first in the main function of every binary that holds a helper.
// In a process that was started as a reaper it does that work, and exits.
func ReapIfAsked() {
	if canReap = true; len(os.Args) != 1 || os.Args[0] != reaperName {
		return
	}
	reports := json.NewEncoder(os.Stdout)
	signal.Notify(make(chan os.Signal, 1), unix.SIGTERM, unix.SIGQUIT, unix.SIGPIPE)
	code, err := subreaper.Outlive(func() (pid int, err error) {
		if pid, err = startLeader(); err == nil {
			_ = reports.Encode(reaperReport{})
		}
		return pid, err
	})
	last := reaperReport{ExitCode: code}
	if err != nil {
		last.Error = err.Error()
	}
	_ = reports.Encode(last)
	syscall.Exit(0)
}

func startLeader() (pid int, err error) {
	var p program
	if err := errors.Join(protect(), json.NewDecoder(os.Stdin).Decode(&p)); err != nil {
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

// A reaperTree is the helper's side of a reaper.
type reaperTree struct {
	reaper *exec.Cmd
	input  io.WriteCloser
	done   chan struct{}
	last   reaperReport
	err    error
}

func startUnderReaper(p program, slave *os.File) (tree, error) {
	if !canReap {
		return nil, errors.New("this binary does not call ReapIfAsked")
	}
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
	case <-time.After(wire.KillTimeout):
		return 0, errors.New("the reaper did not finish in time")
	}
}
