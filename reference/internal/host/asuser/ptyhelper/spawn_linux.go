package ptyhelper

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/signal"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"bothy.example/terminal/reference/internal/host/boundary/wire"
)

// protect keeps other processes of the account from tracing this one or
// opening its descriptors (HST-3).
func protect() error {
	// An ignored signal would stay ignored in every program started from here,
	// and Ctrl-C would do nothing. A caught one returns to its default.
	signal.Notify(make(chan os.Signal, 1), unix.SIGHUP, unix.SIGINT, unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU)
	// No descriptor that this process inherited is for a session. Linux before 5.11 lacks the call.
	_ = unix.CloseRange(3, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC)
	return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
}

// plant starts p in a cgroup of its own below cgroup if that is not empty, and else under a reaper.
func plant(p program, stdio [3]*os.File, cgroup string) (tree, error) {
	if cgroup != "" {
		return startInCgroup(p, stdio, cgroup)
	}
	return startUnderReaper(p, stdio)
}

// spawn starts p on a new PTY.
func spawn(p program, size wire.Size, cgroup string) (master, slave *os.File, t tree, err error) {
	master, slave, err = pty.Open()
	if err != nil {
		return nil, nil, nil, fmt.Errorf("opening a PTY: %w", err)
	}
	if err = errors.Join(wire.Resize(slave, size), useUTF8(slave)); err == nil { // FRM-7
		t, err = plant(p, [3]*os.File{slave, slave, slave}, cgroup)
	}
	if err != nil {
		master.Close()
		slave.Close()
		return nil, nil, nil, err
	}
	return master, slave, t, nil
}

// useUTF8 makes the line editor erase whole characters.
func useUTF8(slave *os.File) error {
	return wire.Control(slave, func(fd int) error {
		settings, err := unix.IoctlGetTermios(fd, unix.TCGETS)
		if err != nil {
			return err
		}
		settings.Iflag |= unix.IUTF8
		return unix.IoctlSetTermios(fd, unix.TCSETS, settings)
	})
}

// start runs p as the leader of a new session with these standard files.
func (p program) start(stdio [3]*os.File, sys syscall.SysProcAttr) (*os.Process, error) {
	sys.Setsid, sys.Setctty = true, !p.Pipes
	process, err := os.StartProcess(p.Path, p.argv(), &os.ProcAttr{Dir: p.Dir, Env: p.Env, Files: stdio[:], Sys: &sys})
	if err != nil {
		return nil, fmt.Errorf("in %s: %w", p.Dir, err)
	}
	return process, nil
}
