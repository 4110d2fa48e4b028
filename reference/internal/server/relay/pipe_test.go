package relay

import (
	"bytes"
	"encoding/binary"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/internal/testkit"
)

var patient = Limits{Buffer: 256 << 10, Stall: time.Hour, Ping: time.Hour, Silence: time.Hour}

// A rig is a Pipe behind a real server.
type rig struct {
	*Pipe
	t    testing.TB
	url  string
	ends chan End
}

func (r *rig) FirstFrame() {}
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

// flood sends n numbered messages.
func flood(ws *websocket.Conn, n, size int) {
	go func() {
		for i := 0; i < n && ws.WriteMessage(websocket.BinaryMessage, numbered(i, size)) == nil; i++ {
		}
	}()
}

// collect reads n numbered messages.
func collect(t testing.TB, ws *websocket.Conn, n, size int) {
	t.Helper()
	for i := range n {
		if _, msg, err := ws.ReadMessage(); err != nil || !bytes.Equal(msg, numbered(i, size)) {
			t.Fatalf("message %d is missing or changed: %v", i, err)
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
	collect(t, device, 5, 10)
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
