//go:build linux

package chromium_test

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"bothy.example/terminal/conformance/chromium"
	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/testkit"
)

// A line leads to the server. Its faults meet new connections too, until they are mended.
type line struct {
	testkit.Network
	address string
	fault   atomic.Pointer[testkit.Route]
	stalled sync.RWMutex
}

func newLine(t *testing.T, server string) *line {
	l := new(line)
	l.address = l.Listen(t, func(func() string) testkit.Route {
		l.stalled.RLock()
		defer l.stalled.RUnlock()
		if fault := l.fault.Load(); fault != nil {
			return *fault
		}
		return testkit.Route{To: server}
	})
	return l
}

// cut closes every connection.
func (l *line) cut() (mend func()) {
	l.fault.Store(&testkit.Route{})
	l.Cut()
	return func() { l.fault.Store(nil) }
}

// swallow drops all packets. The connections that it has met stay dead.
func (l *line) swallow() (mend func()) {
	l.fault.Store(&testkit.Route{BlackHole: true})
	l.BlackHole()
	return func() { l.fault.Store(nil) }
}

// stall holds back all packets, and delivers them in the end.
func (l *line) stall() (mend func()) {
	l.stalled.Lock()
	end := l.Stall()
	return sync.OnceFunc(func() { end(false); l.stalled.Unlock() })
}

// A remote is a fixture whose browser and host each reach the server over a line.
type remote struct {
	fixture
	browser, host *line
	// dir is a folder for the files through which a test and its shell talk.
	dir string
}

func startRemote(t *testing.T, o instance.Options) remote {
	t.Helper()
	chromium.Need(t)
	listen := testkit.FreeAddress(t)
	r := remote{browser: newLine(t, listen), host: newLine(t, listen), dir: t.TempDir()}
	_, port, _ := net.SplitHostPort(r.browser.address)
	o.Set("server.listen", listen)
	o.Set("server.public_url", "http://localhost:"+port)
	// The test's own calls meet no fault.
	o.Device.Dial = func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, listen)
	}
	r.fixture = start(t, o)
	return r
}

// shell adds a host, and opens a terminal on it that works in dir.
func (r remote) shell() {
	r.t.Helper()
	r.open(instance.HostOptions{Name: "lab", Server: "http://" + r.host.address})
	r.Type("cd '" + r.dir + "' && clear && echo there")
	r.Expect(`^there\n\$$`)
}

func (r remote) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(r.dir, name)) // a missing file is empty
	return string(content)
}

func (r remote) write(name, content string) {
	r.t.Helper()
	testkit.Check(r.t, os.WriteFile(filepath.Join(r.dir, name), []byte(content), 0o600))
}

func (r remote) await(name string) {
	r.t.Helper()
	testkit.Eventually(r.t, "the file "+name, func() bool {
		_, err := os.Stat(filepath.Join(r.dir, name))
		return err == nil
	})
}

// keys types without Enter.
func (f fixture) keys(text string) {
	f.t.Helper()
	f.Do(`await page.locator(".xterm textarea").focus(); await page.keyboard.insertText(args[0])`, text)
}

// fakeClock lets [fixture.sleep] work, and loads the page anew. Time goes on as usual meanwhile.
func (f fixture) fakeClock() {
	f.t.Helper()
	f.Do(`await page.clock.install(); await page.reload()`)
}

// sleep moves the page's clocks on, as closing a laptop does.
func (f fixture) sleep(seconds int) {
	f.t.Helper()
	f.Do(`await page.clock.fastForward(args[0])`, 1000*seconds)
}

// strikeExtensions keeps the offer from the server, so that the host acts as one that has none.
func (f fixture) strikeExtensions() {
	f.t.Helper()
	f.Do(`await page.evaluate(() => {
		const send = fetch;
		window.fetch = request => { request.headers.delete("Bothy-Extensions"); return send(request) };
	})`)
}

// sendIfHeld has the page press Send whenever that shows, and count it in window.holds.
func (f fixture) sendIfHeld() {
	f.t.Helper()
	f.Do(`await page.evaluate(() => {
		window.holds = 0;
		setInterval(() => {
			const send = [...document.querySelectorAll(".notices button")].find(button => button.textContent === "Send");
			if (send) { holds++; send.click() }
		}, 50);
	})`)
}
