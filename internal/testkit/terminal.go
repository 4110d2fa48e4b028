//go:build linux

package testkit

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// A Terminal is a command under a PTY, as a person runs it.
type Terminal struct {
	*Process
	// Screen holds every byte that the terminal was sent.
	Screen Buffer

	master, slave *os.File
	initial       unix.Termios
}

// StartInTerminal starts cmd under a PTY of this size. Output is read through
// slow, if one is given, as a terminal that cannot keep up would.
func StartInTerminal(t testing.TB, cmd *exec.Cmd, cols, rows uint16, slow ...func(io.Reader) io.Reader) *Terminal {
	t.Helper()
	master, slave, err := pty.Open()
	Check(t, err)
	// Closing the slave ends the read below, which closing the master would not.
	t.Cleanup(func() { _, _ = slave.Close(), master.Close() })
	term := &Terminal{master: master, slave: slave}
	term.Resize(cols, rows)
	term.initial = term.modes()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = slave, slave, slave
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	term.Process = Start(t, cmd, &term.Screen)
	var output io.Reader = master
	for _, wrap := range slow {
		output = wrap(output)
	}
	go io.Copy(&term.Screen, output) //nolint:errcheck // a PTY ends with an error
	return term
}

// Type sends keys.
func (term *Terminal) Type(keys string) {
	term.t.Helper()
	if _, err := term.master.WriteString(keys); err != nil {
		term.t.Fatal(err)
	}
}

// Expect waits for output that matches pattern and follows the last match. It returns the submatches.
func (term *Terminal) Expect(pattern string) []string {
	term.t.Helper()
	return term.Screen.Expect(term.t, pattern)
}

// Transcript waits for the command to end, and returns all that it printed. Screen may still lag behind at the end.
func (term *Terminal) Transcript() string {
	term.t.Helper()
	const mark = "<the command has ended>"
	term.ExitCode()
	_, err := term.slave.WriteString(mark)
	Check(term.t, err)
	term.Expect(mark)
	printed, _, _ := strings.Cut(term.Screen.String(), mark)
	return printed
}

// Resize sets the window's size.
func (term *Terminal) Resize(cols, rows uint16) {
	_ = pty.Setsize(term.master, &pty.Winsize{Cols: cols, Rows: rows}) // the program shows whether it took
}

// Restored reports whether the terminal's modes are those it began with.
func (term *Terminal) Restored() bool { return term.modes() == term.initial }

func (term *Terminal) modes() unix.Termios {
	modes, err := unix.IoctlGetTermios(int(term.master.Fd()), unix.TCGETS)
	if err != nil {
		panic(err)
	}
	return *modes
}
