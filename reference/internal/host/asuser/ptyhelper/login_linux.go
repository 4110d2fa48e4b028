package ptyhelper

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"bothy.example/terminal/reference/internal/host/boundary/wire"
)

const utempterTimeout = time.Second

// A Login gives the sessions of one account what a login has: a runtime folder
// and a line in who. Neither needs a privilege. A nil Login gives nothing.
type Login struct {
	runtime  runtimeDir
	utempter string // empty if the machine has none
}

// NewLogin is for the one helper of an account, as it clears up after earlier ones.
func NewLogin() *Login {
	l := &Login{utempter: findUtempter()}
	go l.runtime.sweep()
	return l
}

// findUtempter returns the program with which any account may list a terminal of its own in utmp.
func findUtempter() string {
	paths, _ := filepath.Glob("/usr/lib/*/utempter/utempter")
	for _, path := range append(paths, "/usr/libexec/utempter/utempter", "/usr/lib/utempter/utempter") {
		// It is given a PTY's master, and being setgid keeps debuggers away from it (HST-3).
		if info, err := os.Stat(path); err == nil && info.Mode()&fs.ModeSetgid != 0 {
			return path
		}
	}
	return ""
}

// furnish gives p the account's runtime folder, until release is called.
func (l *Login) furnish(p *program) (release func()) {
	if l == nil {
		return func() {}
	}
	return l.runtime.lend(p)
}

// list has who show the terminal. Until unlist is called it keeps a copy of master, so
// the terminal cannot hang up. If the helper is killed, who hides the line by its process ID.
func (l *Login) list(master *os.File) (unlist func()) {
	var own *os.File
	if l == nil || l.utempter == "" || wire.Control(master, func(fd int) error {
		// os/exec leaves the mode of a file from NewFile alone, and the service shares that mode.
		dup, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
		own = os.NewFile(uintptr(dup), "master")
		return err
	}) != nil {
		return func() {}
	}
	l.record(own, "add", "bothy")
	return sync.OnceFunc(func() {
		l.record(own, "del")
		own.Close()
	})
}

func (l *Login) record(master *os.File, args ...string) {
	ctx, cancel := context.WithTimeout(context.Background(), utempterTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, l.utempter, args...)
	cmd.Stdin, cmd.Env = master, []string{}
	_ = cmd.Run() // a machine may keep no utmp
}
