package testkit

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A Network forwards TCP connections, and can cut, stall, swallow or slow them. Its zero value is ready.
// A method that takes kinds acts on the open connections of those kinds, or on all if none is given.
type Network struct {
	links       sync.Map // *link -> its kind, which is empty until it has a route
	delay, rate atomic.Int64
}

// A Route says what becomes of a new connection. By the zero Route it is closed.
type Route struct {
	To        string        // the server's address
	Kind      string        // a name by which to aim faults
	Answer    string        // is sent before the close, if there is no server
	BlackHole bool          // nothing arrives and nothing is answered
	IdleLimit time.Duration // the connection is cut when the server has been silent for so long, as nginx does
	Loses     Way           // what goes this way is dropped from the start
	Watch     func()        // runs before each piece arrives, and may aim a fault at it
}

// A Way is a set of the directions of a connection.
type Way uint32

// The two directions.
const (
	ToServer Way = 1 << iota
	FromServer
	BothWays = ToServer | FromServer
)

// A Router chooses a route. The request's first line is awaited only if it calls requestLine.
type Router func(requestLine func() string) Route

// To routes every connection to one server.
func To(server string) Router { return func(func() string) Route { return Route{To: server} } }

type link struct {
	near      net.Conn
	cut       chan struct{}
	stalled   sync.RWMutex
	swallowed atomic.Uint32 // a Way
	watch     func()
}

// Listen serves a free loopback address, which it returns.
func (n *Network) Listen(t testing.TB, route Router) string {
	listener := Listen(t, "127.0.0.1:0")
	n.Serve(t, listener, route)
	return listener.Addr().String()
}

// Serve forwards the listener's connections until the test ends.
func (n *Network) Serve(t testing.TB, listener net.Listener, route Router) {
	t.Cleanup(func() { listener.Close(); n.Cut() })
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			go n.connect(near, route)
		}
	}()
}

// Slow delays each direction of every connection, and limits it to so many bytes a second. Zero lifts either.
// The sender's TCP sees no delay; for that, the sandbox has Machine.Far.
func (n *Network) Slow(delay time.Duration, bytesPerSecond int) {
	n.delay.Store(int64(delay))
	n.rate.Store(int64(bytesPerSecond))
}

// Cut closes both ends.
func (n *Network) Cut(kinds ...string) {
	for _, l := range n.find(kinds) {
		n.close(l)
	}
}

// BlackHole drops all further bytes, and tells neither end that the other has closed.
func (n *Network) BlackHole(kinds ...string) { n.Lose(BothWays, kinds...) }

// Lose is BlackHole for what goes one way.
func (n *Network) Lose(way Way, kinds ...string) {
	for _, l := range n.find(kinds) {
		l.swallowed.Or(uint32(way))
	}
}

// Stall holds back bytes and closes until end, which cuts the connections first if they are lost.
func (n *Network) Stall(kinds ...string) (end func(lost bool)) {
	links := n.find(kinds)
	for _, l := range links {
		l.stalled.Lock()
	}
	return func(lost bool) {
		for _, l := range links {
			if lost {
				n.close(l)
			}
			l.stalled.Unlock()
		}
	}
}

func (n *Network) find(kinds []string) (found []*link) {
	for l, kind := range n.links.Range {
		if len(kinds) == 0 || slices.Contains(kinds, kind.(string)) {
			found = append(found, l.(*link))
		}
	}
	return found
}

func (n *Network) close(l *link) {
	if _, open := n.links.LoadAndDelete(l); open {
		l.swallowed.Store(uint32(BothWays))
		l.near.Close()
		close(l.cut)
	}
}

func (n *Network) connect(near net.Conn, router Router) {
	l := &link{near: near, cut: make(chan struct{})}
	n.links.Store(l, "")
	defer n.close(l)
	request, line := bufio.NewReader(near), []byte(nil)
	route := router(sync.OnceValue(func() string { line, _ = request.ReadBytes('\n'); return string(line) }))
	if !n.links.CompareAndSwap(l, "", route.Kind) {
		return
	}
	l.swallowed.Or(uint32(route.Loses))
	l.watch = route.Watch
	if route.BlackHole {
		_, _ = io.Copy(io.Discard, request)
		return
	}
	if route.To == "" {
		fmt.Fprint(near, route.Answer)
		return
	}
	far, err := net.Dial("tcp", route.To)
	if err != nil {
		return
	}
	defer far.Close()
	go n.carry(l, ToServer, far, io.MultiReader(bytes.NewReader(line), request), func() { _ = far.(*net.TCPConn).CloseWrite() })
	go n.carry(l, FromServer, near, impatient{far, route.IdleLimit}, func() { n.close(l) })
	<-l.cut
}

// carry is one direction of a link. It calls end when the last byte has arrived.
func (n *Network) carry(l *link, way Way, to io.Writer, from io.Reader, end func()) {
	inFlight := make(chan func(), 256)
	defer close(inFlight)
	go func() {
		for arrive := range inFlight {
			arrive()
		}
	}()
	buffer := make([]byte, 16<<10)
	for ended := false; !ended; {
		size := int64(len(buffer))
		if rate := n.rate.Load(); rate > 0 {
			size = min(size, rate/50+1) // a slow line trickles
		}
		count, err := from.Read(buffer[:size])
		ended = err != nil
		if rate := n.rate.Load(); rate > 0 {
			time.Sleep(time.Duration(count) * time.Second / time.Duration(rate))
		}
		piece, delay, arrived := bytes.Clone(buffer[:count]), time.Duration(n.delay.Load()), make(chan struct{})
		due := time.Now().Add(delay)
		inFlight <- func() {
			defer close(arrived)
			time.Sleep(time.Until(due))
			if l.watch != nil {
				l.watch()
			}
			l.stalled.RLock()
			l.stalled.RUnlock() //nolint:staticcheck // the lock is a gate, and a write may block
			if Way(l.swallowed.Load())&way == 0 {
				if _, writeErr := to.Write(piece); err != nil || writeErr != nil {
					end()
				}
			}
		}
		if delay == 0 {
			<-arrived // only a long line holds bytes
		}
	}
}

// impatient fails a read that lasts longer than its limit, if it has one.
type impatient struct {
	net.Conn
	limit time.Duration
}

func (c impatient) Read(p []byte) (int, error) {
	if c.limit > 0 {
		_ = c.SetReadDeadline(time.Now().Add(c.limit)) // on a closed connection the read fails too
	}
	return c.Conn.Read(p)
}

// Proxy is an HTTP proxy that leads to one server each CONNECT to which status gives 200. A refusal has no reason phrase.
func (n *Network) Proxy(server string, status func(*http.Request) int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		near, _, _ := http.NewResponseController(w).Hijack()
		code := status(r)
		if code != http.StatusOK {
			fmt.Fprintf(near, "HTTP/1.1 %d\r\n\r\n", code)
			near.Close()
			return
		}
		fmt.Fprint(near, "HTTP/1.1 200 OK\r\n\r\n")
		n.connect(near, To(server))
	}
}
