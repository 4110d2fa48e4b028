// Package chromium uses the web console in a real Chromium, or in Firefox, with a virtual authenticator.
//
// The tests of one process share a browser, and each [Tab] has a profile of its own.
// A test fails if its page breaks the content security policy, leaves an error
// uncaught, or makes a request to another origin.
package chromium

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"bothy.example/terminal/internal/testkit"
)

// A driver is reference/web/console/test/driver.ts. It ends when this process closes its input by ending.
type driver struct {
	requests io.WriteCloser
	writing  sync.Mutex
	waiting  sync.Map // of chan answer, by ID
	lastID   atomic.Int64
	gone     chan struct{}
	log      testkit.Buffer
}

type answer struct {
	ID     int64
	Result json.RawMessage
	Error  string
}

var shared struct {
	sync.Once
	*driver
	err error
}

// Need skips the test unless the console can be run.
func Need(t testing.TB) { driverCommand(t) }

// inFirefox is set by make firefox, for tests that need no DevTools session.
var inFirefox = os.Getenv("CONSOLE_BROWSER") == "firefox"

func driverCommand(t testing.TB) []string {
	t.Helper()
	name := "chromium"
	if inFirefox {
		name = "firefox"
	}
	browser, err := exec.LookPath(name)
	if err != nil {
		testkit.Skip(t, name+" is not on the PATH", "run sudo .ci/tools")
	}
	if _, err := exec.LookPath("node"); err != nil {
		testkit.Skip(t, "node is not on the PATH", "install Node.js")
	}
	script := filepath.Join(testkit.Root(t), "reference/web/dist/console-driver.js")
	if _, err := os.Stat(script); err != nil {
		testkit.Skip(t, "the console is not built", "run make console")
	}
	return []string{"node", script, name, browser}
}

func theDriver(t testing.TB) *driver {
	t.Helper()
	command := driverCommand(t)
	shared.Do(func() { shared.driver, shared.err = start(command) })
	if shared.err != nil {
		t.Fatal(shared.err)
	}
	return shared.driver
}

func start(command []string) (*driver, error) {
	cmd := exec.Command(command[0], command[1:]...)
	d := &driver{gone: make(chan struct{})}
	d.requests, _ = cmd.StdinPipe() // these fail only when the streams are taken
	answers, _ := cmd.StdoutPipe()
	cmd.Stderr = &d.log
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		for lines := json.NewDecoder(answers); ; {
			var a answer
			if lines.Decode(&a) != nil {
				break
			}
			if waiter, ok := d.waiting.LoadAndDelete(a.ID); ok {
				waiter.(chan answer) <- a
			}
		}
		_ = cmd.Wait() // its log says more
		close(d.gone)
	}()
	return d, nil
}

func (d *driver) run(tab int64, script string, args ...any) (json.RawMessage, error) {
	id, answered := d.lastID.Add(1), make(chan answer, 1)
	d.waiting.Store(id, answered)
	d.writing.Lock()
	err := json.NewEncoder(d.requests).Encode(map[string]any{"id": id, "tab": tab, "script": script, "args": args})
	d.writing.Unlock()
	if err != nil {
		return nil, errors.Join(err, errors.New(d.log.String()))
	}
	select {
	case a := <-answered:
		if a.Error != "" {
			return nil, errors.New(a.Error)
		}
		return a.Result, nil
	case <-d.gone:
		return nil, errors.New("the browser's driver has stopped:\n" + d.log.String())
	case <-time.After(4 * testkit.Patience):
		return nil, errors.New("the browser does not answer")
	}
}
