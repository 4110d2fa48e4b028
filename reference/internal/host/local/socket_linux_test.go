package local

import (
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"bothy.example/terminal/internal/testkit"
)

// askAs makes a request from a thread that has become uid, and then dies with its goroutine.
func askAs(uid uintptr, socket string) (answer string, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		if _, _, errno := unix.RawSyscall(unix.SYS_SETRESUID, ^uintptr(0), uid, ^uintptr(0)); errno != 0 {
			err = errno
			return
		}
		var conn net.Conn
		if conn, err = net.Dial("unix", socket); err == nil {
			defer conn.Close()
			_, _ = io.WriteString(conn, "GET /doctor HTTP/1.0\r\n\r\n")
			text, _ := io.ReadAll(conn)
			answer = string(text)
		}
	}()
	<-done
	return answer, err
}

func TestOnlyOperatorsAreAnsweredWhateverTheModes(t *testing.T) {
	if os.Getuid() != 0 {
		testkit.Skip(t, "it needs a second user", "run as root")
	}
	dir, err := os.MkdirTemp("", "local")
	testkit.Check(t, err)
	defer os.RemoveAll(dir)
	socket := filepath.Join(dir, socketName)
	if err := os.WriteFile(socket, nil, 0o600); err != nil { // as a kill leaves it
		t.Fatal(err)
	}
	if _, err := Doctor(t.Context(), dir, false); !errors.Is(err, ErrNotRunning) {
		t.Errorf("with no service: %v", err)
	}
	stop, err := Serve(dir, new(Desk), Service{Doctor: func(bool) []byte { return []byte("findings") }})
	if err = errors.Join(err, os.Chmod(dir, 0o777), os.Chmod(socket, 0o777)); err != nil {
		t.Fatal(err)
	}
	defer stop()
	for uid, want := range map[uintptr]bool{0: true, 65534: false} {
		if answer, err := askAs(uid, socket); err != nil || strings.Contains(answer, "findings") != want {
			t.Errorf("user %d got %q, %v", uid, answer, err)
		}
	}
}
