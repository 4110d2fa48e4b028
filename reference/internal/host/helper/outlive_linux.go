package helper

import (
	"os"
	"os/signal"

	"golang.org/x/sys/unix"
)

// Outlive makes this process a subreaper and calls start, which returns the ID
// of a child. When that child ends or dismissed is closed, it kills every
// descendant, and then returns the child's exit code.
func Outlive(start func() (pid int, err error), dismissed <-chan struct{}) (int32, error) {
	changed := make(chan os.Signal, 1)
	signal.Notify(changed, unix.SIGCHLD)
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	child, err := start()
	if err != nil {
		return 0, err
	}
	return outlive(child, changed, dismissed), nil
}
