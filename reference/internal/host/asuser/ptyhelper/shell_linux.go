package ptyhelper

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"bothy.example/terminal/reference/internal/host/layout"
)

// reapersShell returns a copy of /bin/sh that can be run and not read. The kernel makes a process
// of such a file non-dumpable, so a session cannot trace its reaper. All reapers share the one copy.
var reapersShell = sync.OnceValues(func() (*os.File, error) {
	shell, err := unreadableCopy("/bin/sh")
	if _, noYama := os.Stat(layout.PtraceScopeFile); err != nil && noYama == nil {
		// A kernel may forbid programs in memory. Its Yama then keeps a process from tracing its ancestors (HST-28).
		return os.Open("/bin/sh")
	}
	return shell, err
})

func unreadableCopy(path string) (*os.File, error) {
	program, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	fd, err := unix.MemfdCreate(reaperName, unix.MFD_CLOEXEC|unix.MFD_EXEC)
	if errors.Is(err, unix.EINVAL) { // Linux before 6.3 needs no flag for that, and knows none
		fd, err = unix.MemfdCreate(reaperName, unix.MFD_CLOEXEC)
	}
	if err != nil {
		return nil, fmt.Errorf("copying %s into memory: %w", path, err)
	}
	file := os.NewFile(uintptr(fd), reaperName)
	_, err = file.Write(program)
	if err = errors.Join(err, file.Chmod(0o100)); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}
