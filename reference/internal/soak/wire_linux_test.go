package soak

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"bothy.example/terminal/internal/testkit"
)

// A wire is the link between a server and one machine. A fault on it also meets the connections that begin meanwhile.
type wire struct {
	testkit.Network
	server string

	mu    sync.Mutex
	kinds []string             // that the fault is aimed at, or none for all
	meet  func(*testkit.Route) // what it does to a new connection; nil without a fault
	watch func(kind string)    // sees each piece that passes
}

func (w *wire) serve(t *testing.T, address, server string) {
	w.server = server
	w.Serve(t, testkit.Listen(t, address), w.route)
}

func (w *wire) route(requestLine func() string) testkit.Route {
	kind := apiLine
	if m := sessionPath.FindStringSubmatch(requestLine()); m != nil {
		kind = map[string]string{"hosts": dataLine, "terminal": streamLine}[m[1]]
	} else if strings.Contains(requestLine(), "/hosts/connect") {
		kind = controlLine
	}
	route := testkit.Route{To: w.server, Kind: kind}
	w.mu.Lock()
	meet, aimed := w.meet, len(w.kinds) == 0 || slices.Contains(w.kinds, kind)
	if watch := w.watch; watch != nil {
		route.Watch = func() { watch(kind) }
	}
	w.mu.Unlock()
	if meet != nil && aimed {
		meet(&route)
	}
	return route
}

func (w *wire) greet(kinds []string, meet func(*testkit.Route)) (end func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.kinds, w.meet = kinds, meet
	return func() { w.greet(nil, nil) }
}

// A harm begins a fault on the connections of some kinds. The network is back when end has returned.
type harm func(w *wire, kinds []string) (end func())

func cut(w *wire, kinds []string) func() {
	defer w.Cut(kinds...)
	return w.greet(kinds, func(r *testkit.Route) { r.To = "" })
}

func stall(w *wire, kinds []string) func() {
	over := make(chan struct{})
	end, release := w.greet(kinds, func(*testkit.Route) { <-over }), w.Stall(kinds...)
	return func() {
		end()
		close(over)
		release(false)
	}
}

// hole leaves every connection that it has met dead for good, as a change of address does.
func hole(way testkit.Way) harm {
	return func(w *wire, kinds []string) func() {
		defer w.Lose(way, kinds...)
		return w.greet(kinds, func(r *testkit.Route) { r.Loses = way })
	}
}

// crawl cuts, and leaves a round trip of 600 ms and 20 kB/s on which to come back.
func crawl(w *wire, kinds []string) func() {
	w.Slow(300*time.Millisecond, 20_000)
	w.Cut(kinds...)
	return func() { w.Slow(0, 0) }
}

// ambush cuts, and begins h just before the given piece of the new connections arrives.
// If they come to rest before that, it begins h then.
func ambush(h harm, piece int) harm {
	return func(w *wire, kinds []string) func() {
		var end func()
		sprung := make(chan struct{})
		spring := sync.OnceFunc(func() { end = h(w, kinds); close(sprung) })
		var mu sync.Mutex
		left := piece
		w.setWatch(func(kind string) {
			mu.Lock()
			defer mu.Unlock()
			if len(kinds) == 0 || slices.Contains(kinds, kind) {
				if left--; left < 0 {
					spring()
				}
			}
		})
		defer w.setWatch(nil)
		w.Cut(kinds...)
		defer time.AfterFunc(3*time.Second, spring).Stop()
		<-sprung
		return end
	}
}

func (w *wire) setWatch(watch func(string)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.watch = watch
}
