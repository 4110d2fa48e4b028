package testkit

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// A Buffer collects output that is read while it is still being written.
type Buffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
	seen   int // the end of the last match
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

// Expect waits for output that matches pattern and follows the last match. It returns the match and its submatches.
func (b *Buffer) Expect(t testing.TB, pattern string) []string {
	t.Helper()
	re := regexp.MustCompile(pattern)
	for start := time.Now(); ; pause(start) {
		text := b.String()[b.seen:]
		if at := re.FindStringIndex(text); at != nil {
			b.seen += at[1]
			return re.FindStringSubmatch(text[at[0]:])
		} else if time.Since(start) > Patience {
			t.Fatalf("the output never showed %q; it ends %q", pattern, text[max(0, len(text)-2000):])
		}
	}
}

// RefuseRaces fails t if the output holds a race report. That is where one goes
// when a command does not inherit the tests' environment.
func (b *Buffer) RefuseRaces(t testing.TB) {
	if _, report, found := strings.Cut(b.String(), raceWarning); found {
		t.Errorf("a command that the test started has a race:\n%s%.8000s", raceWarning, report)
	}
}

const raceWarning = "WARNING: DATA RACE"

// A Process is a command that ends with its test.
type Process struct {
	*exec.Cmd
	t    testing.TB
	done chan struct{}
}

// Start starts cmd. Output that cmd sends nowhere else goes to log, whose end a failed test prints.
func Start(t testing.TB, cmd *exec.Cmd, log *Buffer) *Process {
	t.Helper()
	if cmd.Stdout == nil {
		cmd.Stdout = log
	}
	if cmd.Stderr == nil {
		cmd.Stderr = log
	}
	cmd.WaitDelay = time.Second // a grandchild may hold the pipes
	Check(t, cmd.Start())
	p := &Process{cmd, t, make(chan struct{})}
	go func() {
		defer close(p.done)
		_ = cmd.Wait()
	}()
	t.Cleanup(func() {
		p.Stop(syscall.SIGTERM)
		log.RefuseRaces(t)
		if text := log.String(); t.Failed() {
			t.Logf("output of %s:\n%s", filepath.Base(cmd.Path), text[max(0, len(text)-4000):])
		}
	})
	return p
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// ExitCode waits for the process to end. One that does not is killed, and fails the test.
func (p *Process) ExitCode() int {
	select {
	case <-p.done:
	case <-time.After(Patience):
		p.t.Errorf("%s did not end", filepath.Base(p.Path))
		_ = p.Process.Kill()
		<-p.done
	}
	return p.ProcessState.ExitCode()
}

// Stop sends a signal, and waits for the process to end.
func (p *Process) Stop(signal os.Signal) int {
	_ = p.Process.Signal(signal) // it may have ended
	return p.ExitCode()
}
