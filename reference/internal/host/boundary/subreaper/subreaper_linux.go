// Package subreaper ends a whole tree of processes where there is no cgroup. Root's keeper
// uses it above a helper, and a session user's reaper above one session.
package subreaper

import (
	"errors"
	"io"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Outlive makes this process a subreaper and calls start, which returns the ID
// of a child. When that child ends or standard input does, it kills every
// descendant, and then returns the child's exit code.
func Outlive(start func() (pid int, err error)) (int32, error) {
	changed := make(chan os.Signal, 1)
	signal.Notify(changed, unix.SIGCHLD)
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	child, err := start()
	if err != nil {
		return 0, err
	}
	dismissed := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		close(dismissed)
	}()
	return outlive(child, changed, dismissed), nil
}

// Clear kills every descendant of a process that is a subreaper already.
func Clear() {
	changed, dismissed := make(chan os.Signal, 1), make(chan struct{})
	signal.Notify(changed, unix.SIGCHLD)
	close(dismissed)
	outlive(noLeader, changed, dismissed)
}

// noLeader is no result of wait.
const noLeader = -2

// outlive returns the leader's exit code once this process has no child left.
func outlive(leader int, changed <-chan os.Signal, dismissed <-chan struct{}) (code int32) {
	for killing := false; ; {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, unix.WNOHANG|unix.WALL, nil)
		switch {
		case errors.Is(err, unix.ECHILD):
			return code
		case pid == leader:
			code, killing, leader = ExitCode(status), true, noLeader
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

// ExitCode is what a shell would put in $? (FRM-9).
func ExitCode(status syscall.WaitStatus) int32 {
	if status.Signaled() {
		return 128 + int32(status.Signal())
	}
	return int32(status.ExitStatus())
}
