package relay

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol"
)

var patient = Limits{Buffer: 256 << 10, Stall: time.Hour, Ping: time.Hour, Silence: time.Hour}

// A rig is a Pipe behind a real server.
type rig struct {
	*Pipe
	t      testing.TB
	url    string
	ends   chan End
	frames atomic.Int32
}

func (r *rig) FirstFrame() { r.frames.Add(1) }
func (r *rig) Ended(e End) { r.ends <- e }

func newRig(t testing.TB, limits Limits) *rig {
	r := &rig{t: t, ends: make(chan End, 2)}
	r.Pipe = NewPipe(limits, r)
	var sockets Sockets
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		side := map[string]Side{"/device": Device, "/host": Host}[req.URL.Path]
		_ = sockets.Serve(w, req, func(c *Conn) {
			if ok, _ := r.Add(side, c); ok {
				r.Serve(side)
			}
		})
	}))
	r.url = "ws" + strings.TrimPrefix(server.URL, "http")
	t.Cleanup(func() {
		r.Close(Close{}, Close{}, 0)
		sockets.Shutdown()
		server.Close()
	})
	return r
}

func (r *rig) dial(s Side) *websocket.Conn {
	ws, _, err := websocket.DefaultDialer.Dial(r.url+[]string{"/device", "/host"}[s], nil)
	testkit.Check(r.t, err)
	r.t.Cleanup(func() { ws.Close() })
	_ = ws.SetReadDeadline(time.Now().Add(3 * testkit.Patience))
	testkit.Eventually(r.t, "the side to be added", func() bool { return r.Conn(s) != nil })
	return ws
}

func (r *rig) wantEnd(want End) {
	r.t.Helper()
	select {
	case got := <-r.ends:
		if got != want {
			r.t.Fatalf("ended with %+v, want %+v", got, want)
		}
	case <-time.After(testkit.Patience):
		r.t.Fatalf("did not end with %+v", want)
	}
}

func numbered(i, size int) []byte {
	return bytes.Repeat(binary.BigEndian.AppendUint32(nil, uint32(i)), size/4+1)[:size]
}

// flood sends numbered messages until it has sent n or the socket fails.
func flood(ws *websocket.Conn, n, size int) *atomic.Int64 {
	var sent atomic.Int64
	go func() {
		for i := 0; i != n && ws.WriteMessage(websocket.BinaryMessage, numbered(i, size)) == nil; i++ {
			sent.Add(1)
		}
	}()
	return &sent
}

// collect reads n numbered messages, or up to the error that it returns.
func collect(t testing.TB, ws *websocket.Conn, n, size int) error {
	t.Helper()
	for i := 0; i != n; i++ {
		_, msg, err := ws.ReadMessage()
		if err != nil {
			if n >= 0 {
				t.Fatalf("message %d: %v", i, err)
			}
			return err
		}
		if !bytes.Equal(msg, numbered(i, size)) {
			t.Fatalf("message %d is another, or changed", i)
		}
	}
	return nil
}

// standstill returns a counter's value once it has stopped rising.
func standstill(n *atomic.Int64) int64 {
	for last := int64(0); ; time.Sleep(200 * time.Millisecond) {
		if now := n.Load(); now == last && now > 0 {
			return now
		}
		last = n.Load()
	}
}

// RLY-1, RLY-2
func TestEitherSideMayComeFirst(t *testing.T) {
	t.Parallel()
	for _, first := range []Side{Device, Host} {
		for _, size := range []int{0, 1, 4000, protocol.MaxNoiseMessage} {
			r := newRig(t, patient)
			flood(r.dial(first), 200, size)
			testkit.Eventually(t, "a message to be queued", func() bool { return r.sides[first].reads.Load() > 1 })
			_ = collect(t, r.dial(1-first), 200, size)
			in, out := r.Take()
			if got := [...]int64{in, out}; got[first] != int64(200*size) || got[1-first] != 0 {
				t.Errorf("counted %v for 200 x %d bytes from side %d", got, size, first)
			}
			if got := r.frames.Load(); got != int32(first) {
				t.Errorf("%d first frames from side %d", got, first)
			}
		}
	}
}

// RLY-4
func TestAFullQueueStopsItsSenderAlone(t *testing.T) {
	t.Parallel()
	const size, n = 60000, 1000
	r := newRig(t, patient)
	host := r.dial(Host)
	sent := flood(host, n, size)
	if standstill(sent) == n {
		t.Fatal("the relay took everything for a device that is not there")
	}
	device := r.dial(Device)
	if standstill(sent) == n {
		t.Fatal("the relay took everything for a device that does not read")
	}
	_ = device.WriteControl(websocket.PingMessage, nil, time.Time{}) // its pong has to wait
	flood(device, 3, 1)
	_ = collect(t, host, 3, 1)
	_ = collect(t, device, n, size)
}

// RLY-5
func TestAStalledReaderGetsEverythingUpToItsCloseCode(t *testing.T) {
	t.Parallel()
	limits := patient
	limits.Stall = 200 * time.Millisecond
	r := newRig(t, limits)
	device := r.dial(Device)
	flood(r.dial(Host), -1, 60000)
	r.wantEnd(End{Side: Device, Cause: Slow})
	r.Close(Close{Code: protocol.CloseSlowConsumer}, Close{Code: protocol.CloseNormal}, testkit.Patience)
	if err := collect(t, device, -1, 60000); !websocket.IsCloseError(err, 4014) {
		t.Fatal(err)
	}
}

// RLY-6
func TestAReaderThatMovesIsNotSlow(t *testing.T) {
	t.Parallel()
	limits := patient
	limits.Stall = 2 * time.Second
	r := newRig(t, limits)
	device := r.dial(Device)
	flood(r.dial(Host), -1, 60000)
	for start := time.Now(); time.Since(start) < 2*limits.Stall; time.Sleep(20 * time.Millisecond) {
		if _, _, err := device.ReadMessage(); err != nil || len(r.ends) > 0 {
			t.Fatalf("cut off: %v", err)
		}
	}
}

// RLY-17
func TestASideThatAnswersNoPingIsSilent(t *testing.T) {
	t.Parallel()
	limits := patient
	limits.Ping, limits.Silence = 50*time.Millisecond, 2*time.Second
	r := newRig(t, limits)
	device := r.dial(Device)
	go device.ReadMessage() //nolint:errcheck // it only answers pings
	if !r.Conn(Device).Probe(testkit.Patience) {
		t.Error("a side that reads failed its probe")
	}
	r.dial(Host)
	if r.Conn(Host).Probe(100 * time.Millisecond) {
		t.Error("a side that does not read passed its probe")
	}
	r.wantEnd(End{Side: Host, Cause: Silent})
}

// RLY-17
func TestAProbeCountsTheSilenceBeforeIt(t *testing.T) {
	t.Parallel()
	r := newRig(t, patient)
	r.dial(Device)
	c := r.Conn(Device)
	c.ping()
	c.mu.Lock()
	c.pinged = c.pinged.Add(-time.Hour)
	c.mu.Unlock()
	answer := make(chan bool, 1)
	go func() { answer <- c.Probe(5 * time.Second) }()
	select {
	case alive := <-answer:
		if alive {
			t.Error("a side that does not read passed its probe")
		}
	case <-time.After(4 * time.Second):
		t.Error("the probe waits its whole time")
	}
}

// RLY-17, WSC-28
func TestANudgeIsNoProbe(t *testing.T) {
	t.Parallel()
	r := newRig(t, patient)
	device, host := r.dial(Device), r.dial(Host)
	pings := make(chan string, 2)
	device.SetPingHandler(func(body string) error { pings <- body; return nil })
	go collectAll(device)
	for _, length := range []int{700, 34} { // a handshake, and resume
		testkit.Check(t, device.WriteMessage(websocket.BinaryMessage, make([]byte, length)))
		_, _, err := host.ReadMessage()
		testkit.Check(t, err)
	}
	testkit.Check(t, host.WriteMessage(websocket.BinaryMessage, []byte("output")))
	testkit.Eventually(t, "a ping along with output", func() bool { return len(pings) > 0 })
	c, nudge := r.Conn(Device), <-pings
	pong := func(body string) { testkit.Check(t, device.WriteMessage(websocket.PongMessage, []byte(body))) }

	answer := make(chan bool, 1)
	go func() { answer <- c.Probe(time.Second) }()
	<-pings
	if pong(nudge); <-answer {
		t.Error("a pong from before the probe has passed it")
	}

	c.ping()
	<-pings
	c.mu.Lock()
	c.pinged = c.pinged.Add(-time.Hour)
	c.mu.Unlock()
	go func() { answer <- c.Probe(5 * time.Second) }()
	testkit.Eventually(t, "the probe's ping", func() bool { c.ping(); return len(pings) > 0 })
	pong(nudge)
	time.Sleep(1200 * time.Millisecond) // past the fifth that a silent peer gets
	if pong(""); !<-answer {
		t.Error("a peer that was heard did not get the whole time")
	}
}

func collectAll(ws *websocket.Conn) {
	for err := error(nil); err == nil; {
		_, _, err = ws.ReadMessage()
	}
}

// RLY-3, WSC-4
func TestMalformedMessages(t *testing.T) {
	t.Parallel()
	for kind, size := range map[int]int{websocket.TextMessage: 1, websocket.BinaryMessage: protocol.MaxNoiseMessage + 1} {
		r := newRig(t, patient)
		device, host := r.dial(Device), r.dial(Host)
		_ = device.WriteMessage(kind, make([]byte, size))
		r.wantEnd(End{Side: Device, Cause: Malformed})
		r.Close(Close{Code: protocol.CloseDecodeError}, Close{Code: protocol.CloseNormal}, testkit.Patience)
		if _, _, err := host.ReadMessage(); !websocket.IsCloseError(err, 1000) {
			t.Errorf("the host got %v, want nothing but its close", err)
		}
	}
}

// RLY-8
func TestTheEndFollowsTheLastMessage(t *testing.T) {
	t.Parallel()
	r := newRig(t, patient)
	device, host := r.dial(Device), r.dial(Host)
	go func() {
		for i := range 500 {
			_ = host.WriteMessage(websocket.BinaryMessage, numbered(i, 9000))
		}
		_ = host.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(4104, "why"))
		r.Close((<-r.ends).Close, Close{}, testkit.Patience)
	}()
	_ = collect(t, device, 500, 9000)
	if closed, ok := errors.AsType[*websocket.CloseError](collect(t, device, -1, 0)); !ok || *closed != (websocket.CloseError{Code: 4104, Text: "why"}) {
		t.Fatalf("closed with %v", closed)
	}
}

// RLY-15
func TestADrainPassesOutputAlone(t *testing.T) {
	t.Parallel()
	limits := patient
	limits.Stall = 2 * time.Second
	r := newRig(t, limits)
	device, host := r.dial(Device), r.dial(Host)
	r.Drain()
	flood(device, 1, 10)
	flood(host, 5, 10)
	_ = collect(t, device, 5, 10)
	r.wantEnd(End{Side: Host, Cause: Drained})
	if in, _ := r.Take(); in != 0 {
		t.Errorf("%d bytes of input passed", in)
	}
}

func BenchmarkPipe(b *testing.B) {
	for name, size := range map[string]int{"key": 18, "bulk": 32 << 10} {
		b.Run(name, func(b *testing.B) {
			r := newRig(b, patient)
			device, host := r.dial(Device), r.dial(Host)
			msg, _ := websocket.NewPreparedMessage(websocket.BinaryMessage, make([]byte, size))
			b.SetBytes(int64(size))
			b.ReportAllocs()
			for b.Loop() {
				_ = host.WritePreparedMessage(msg)
				_, body, err := device.NextReader()
				testkit.Check(b, err)
				_, _ = io.Copy(io.Discard, body)
			}
		})
	}
}

// RES-22
func TestAnAckIsNoInput(t *testing.T) {
	for firstFrame, counts := range map[int]bool{21: true, 34: false} {
		r := newRig(t, patient)
		device, host := r.dial(Device), r.dial(Host)
		isInput := func(length int) bool {
			before := r.LastInput()
			if err := device.WriteMessage(websocket.BinaryMessage, make([]byte, length)); err != nil {
				t.Fatal(err)
			}
			if _, _, err := host.ReadMessage(); err != nil {
				t.Fatal(err)
			}
			return r.LastInput().After(before)
		}
		if got := [...]bool{isInput(700), isInput(firstFrame), isInput(29), isInput(30)}; got != [...]bool{true, true, counts, true} {
			t.Errorf("after a first frame of %d bytes, these count as input: %v", firstFrame, got)
		}
	}
}
