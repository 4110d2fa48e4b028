package ptyhelper

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"bothy.example/terminal/reference/internal/host/boundary/subreaper"
	"bothy.example/terminal/reference/internal/host/boundary/wire"
)

// DelegatedCgroup returns the folder of this process's cgroup if the service
// manager has handed it to this user and the kernel can kill it whole, else "".
func DelegatedCgroup() string {
	membership, _ := os.ReadFile("/proc/self/cgroup")
	for line := range strings.Lines(string(membership)) {
		path, unified := strings.CutPrefix(strings.TrimSpace(line), "0::")
		for _, mount := range []string{"/sys/fs/cgroup", "/sys/fs/cgroup/unified"} {
			if dir := filepath.Join(mount, path); unified && isDelegated(dir) {
				return dir
			}
		}
	}
	return ""
}

func isDelegated(dir string) bool {
	var stat unix.Stat_t
	return unix.Stat(dir, &stat) == nil && stat.Uid != 0 && int(stat.Uid) == os.Getuid() &&
		unix.Access(filepath.Join(dir, "cgroup.procs"), unix.W_OK) == nil &&
		unix.Access(filepath.Join(dir, "cgroup.kill"), unix.F_OK) == nil
}

// A cgroupTree opens its control files first, as the session's user may later change their modes.
type cgroupTree struct {
	dir            string
	killer, events *os.File
	leader         *os.Process
	done           chan struct{}
	code           int32
}

func startInCgroup(p program, stdio [3]*os.File, parent string) (tree, error) {
	dir, err := os.MkdirTemp(parent, "session-")
	if err != nil {
		return nil, fmt.Errorf("making a cgroup: %w", err)
	}
	t := &cgroupTree{dir: dir, done: make(chan struct{})}
	if err := t.start(p, stdio); err != nil {
		t.release()
		return nil, err
	}
	go func() {
		defer close(t.done)
		if state, err := t.leader.Wait(); err == nil {
			t.code = subreaper.ExitCode(state.Sys().(syscall.WaitStatus))
		}
	}()
	return t, nil
}

func (t *cgroupTree) start(p program, stdio [3]*os.File) error {
	// Programs read their own cgroup to learn their limits.
	if err := os.Chmod(t.dir, 0o755); err != nil {
		return err
	}
	dir, err := os.Open(t.dir)
	if err != nil {
		return err
	}
	defer dir.Close()
	if t.killer, err = os.OpenFile(filepath.Join(t.dir, "cgroup.kill"), os.O_WRONLY, 0); err != nil {
		return err
	}
	if t.events, err = os.Open(filepath.Join(t.dir, "cgroup.events")); err != nil {
		return err
	}
	t.leader, err = p.start(stdio, syscall.SysProcAttr{UseCgroupFD: true, CgroupFD: int(dir.Fd())})
	return err
}

func (t *cgroupTree) exited() <-chan struct{} { return t.done }

func (t *cgroupTree) group() int { return t.leader.Pid }

func (t *cgroupTree) kill() (int32, error) {
	defer t.release()
	_ = t.leader.Kill() // it may have left the cgroup, or ended
	if _, err := t.killer.WriteString("1"); err != nil {
		return 0, err
	}
	deadline := time.After(wire.KillTimeout)
	for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		select {
		case <-t.done:
			if t.empty() {
				return t.code, nil
			}
		default:
		}
		select {
		case <-deadline:
			return 0, errors.New("the cgroup did not empty in time")
		case <-time.After(pause):
		}
	}
}

func (t *cgroupTree) empty() bool {
	events := make([]byte, 256)
	n, _ := t.events.ReadAt(events, 0)
	return bytes.Contains(events[:n], []byte("populated 0"))
}

func (t *cgroupTree) release() {
	t.killer.Close()
	t.events.Close()
	_ = os.RemoveAll(t.dir) // the session may have made cgroups of its own; the manager removes what is left
}
