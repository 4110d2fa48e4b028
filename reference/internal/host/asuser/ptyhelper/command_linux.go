package ptyhelper

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"bothy.example/terminal/reference/internal/host/boundary/wire"
	"bothy.example/terminal/reference/protocol/frame"
)

var signals = map[frame.SignalNumber]unix.Signal{
	frame.SIGHUP: unix.SIGHUP, frame.SIGINT: unix.SIGINT, frame.SIGQUIT: unix.SIGQUIT, frame.SIGKILL: unix.SIGKILL,
	frame.SIGUSR1: unix.SIGUSR1, frame.SIGUSR2: unix.SIGUSR2, frame.SIGTERM: unix.SIGTERM,
}

func signalGroup(t tree, n frame.SignalNumber) {
	if group := t.group(); group > 1 { // kill reads 0 and -1 as far more than a group
		_ = unix.Kill(-group, signals[n])
	}
}

// spawnOnPipes starts p, and returns the service's ends of its three pipes. They are
// made in this account, or the program could not open /dev/stdin or /dev/stderr.
func spawnOnPipes(p program, cgroup string) (ends wire.Message, t tree, err error) {
	var stdio [3]*os.File
	for i, end := range []**os.File{&ends.File, &ends.Outputs[0], &ends.Outputs[1]} {
		var fds [2]int
		if err := unix.Pipe2(fds[:], unix.O_CLOEXEC); err != nil {
			ends.CloseFiles()
			return ends, nil, fmt.Errorf("making a pipe: %w", err)
		}
		theirs := min(i, 1)
		stdio[i], *end = os.NewFile(uintptr(fds[theirs]), "pipe"), os.NewFile(uintptr(fds[1-theirs]), "pipe")
		defer stdio[i].Close()
	}
	if t, err = plant(p, stdio, cgroup); err != nil {
		ends.CloseFiles()
	}
	return ends, t, err
}
