package bench

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"bothy.example/terminal/conformance/sandbox"
	"bothy.example/terminal/internal/testkit"
)

const (
	prompt = "ready>"
	// The command waits inside the sandbox, so that entering it is not timed.
	waitThenRun = `printf 'waiting>'; read -r _; exec "$@"`
)

// A terminal is a client under a PTY. It reads on the measuring goroutine, and keeps only the output's end.
type terminal struct {
	b      *testing.B
	cmd    *exec.Cmd
	master *os.File
	fd     int
	buffer []byte
	tail   []byte
	opened time.Duration // from launch to prompt
}

func open(b *testing.B, m *sandbox.Machine, command []string) *terminal {
	b.Helper()
	cmd := m.Command(b.Context(), append([]string{"setsid", "--ctty", "sh", "-c", waitThenRun, "sh"}, command...)...)
	cmd.Env = append(cmd.Env, "TERM=xterm-256color", "BOTHY_PASSPHRASE_FILE="+passphraseFile)
	master, err := pty.StartWithAttrs(cmd, &pty.Winsize{Cols: 132, Rows: 50}, nil)
	check(b, err)
	t := &terminal{b: b, cmd: cmd, master: master, fd: int(master.Fd()), buffer: make([]byte, 64<<10)}
	t.until("waiting>")
	start := time.Now()
	t.send("\n")
	t.until(prompt)
	t.opened = time.Since(start)
	return t
}

func (t *terminal) send(keys string) {
	_, err := t.master.WriteString(keys)
	check(t.b, err)
}

// read waits for output, and takes at most limit bytes of it.
func (t *terminal) read(limit int) int {
	ready, err := 0, error(unix.EINTR)
	for errors.Is(err, unix.EINTR) {
		ready, err = unix.Poll([]unix.PollFd{{Fd: int32(t.fd), Events: unix.POLLIN}}, int(testkit.Patience.Milliseconds()))
	}
	var n int
	if ready > 0 {
		n, err = unix.Read(t.fd, t.buffer[:limit])
	}
	if n <= 0 {
		t.b.Fatalf("%q printed no more (%v) after %q", t.cmd.Args, err, t.tail)
	}
	const kept = 400
	t.tail = append(t.tail, t.buffer[max(0, n-kept):n]...)
	t.tail = append(t.tail[:0], t.tail[max(0, len(t.tail)-kept):]...)
	return n
}

func (t *terminal) shows(end string) bool { return bytes.HasSuffix(t.tail, []byte(end)) }

// until reads up to new output that ends in this way, and returns its length.
func (t *terminal) until(end string) (n int) {
	for t.tail = t.tail[:0]; !t.shows(end); {
		n += t.read(len(t.buffer))
	}
	return n
}

func (t *terminal) close() {
	t.send("exit 0\n")
	check(t.b, t.cmd.Wait())
	t.master.Close()
}

var check = testkit.Check
