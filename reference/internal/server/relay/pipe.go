package relay

import (
	"bytes"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/internal/tcpqueue"
	"bothy.example/terminal/internal/wsconn"
	"bothy.example/terminal/reference/protocol"
)

// queueOverhead is charged for each queued message, so empty ones fill a queue too.
const queueOverhead = 32

const nudgeInterval = time.Second

// The lengths of the Noise messages that carry these frames. Lengths are all that the relay sees (RES-22).
const (
	startMessage = 21
	ackMessage   = 29
)

// A buffer has a byte to spare, to tell the longest message from a longer one.
type buffer [protocol.MaxNoiseMessage + 1]byte

var buffers = sync.Pool{New: func() any { return new(buffer) }}

// Side is one end of a Pipe.
type Side int

// The two sides.
const (
	Device Side = iota
	Host
)

// Cause is why a Pipe stopped.
type Cause int

// The causes.
const (
	Left      Cause = iota // the side closed, or its connection broke
	Malformed              // it sent text or an oversized message
	Slow                   // it took nothing for Limits.Stall
	Silent                 // it answered no ping for Limits.Silence
	Drained                // after Drain, the host sent nothing for Limits.Stall
)

// End says which side stopped a Pipe, and how.
type End struct {
	Side  Side
	Cause Cause
	Close Close // what the side sent, if it Left
}

// Limits bound a Pipe.
type Limits struct {
	Buffer  int // bytes queued for a side that has not come yet
	Stall   time.Duration
	Ping    time.Duration
	Silence time.Duration

	AcksAreInput bool // the session is a command's, and is not idle while its output moves (EXE-18)
}

// Observer hears what happens in a Pipe, on the Pipe's goroutines.
type Observer interface {
	// FirstFrame runs before the host's second message is forwarded. The first
	// is the handshake's; a host sends a second only after a valid start.
	FirstFrame()
	// Ended runs at most once, after all that a side that Left had sent was
	// forwarded. The Observer answers with Close.
	Ended(End)
}

// Pipe forwards binary messages between two sides, whole and in order.
//
// Once both are there, each side's reader writes straight to the other side.
// That spares a hand-over per key press, and makes the queue one message long:
// a write that blocks stops the reading.
type Pipe struct {
	limits   Limits
	observer Observer
	sides    [2]side
	joined   chan struct{}
	stopped  chan struct{} // closed by Close
	ended    atomic.Bool
	draining atomic.Bool
	input    atomic.Int64 // time of the device's last input, since born
	acks     atomic.Bool  // the device may send acks
	nudged   time.Time    // only the host's reader uses this
	born     time.Time

	mu    sync.Mutex
	watch *time.Timer
}

type side struct {
	conn   atomic.Pointer[Conn]
	sent   atomic.Int64  // bytes from this side since the last Take
	reads  atomic.Uint64 // odd while a message from this side is being passed on
	writes atomic.Uint64 // odd while a message is being written to this side
	vitals vitals

	mu     sync.Mutex // orders what this side sends
	queue  [][]byte
	queued int
}

// NewPipe returns a Pipe without sides. It lasts until Close.
func NewPipe(limits Limits, observer Observer) *Pipe {
	p := &Pipe{limits: limits, observer: observer, born: time.Now(),
		joined: make(chan struct{}), stopped: make(chan struct{})}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.watch = time.AfterFunc(limits.tick(), p.inspect)
	return p
}

// Add makes c side s, unless that side has come before or the Pipe has stopped.
// It reports whether the other side is there too.
func (p *Pipe) Add(s Side, c *Conn) (ok, joined bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ended.Load() || !p.sides[s].conn.CompareAndSwap(nil, c) {
		return false, false
	}
	tcpqueue.LimitUnsent(c.transport())
	p.sides[s].vitals.start(time.Now())
	if p.Conn(1-s) == nil {
		return true, false
	}
	close(p.joined)
	go p.flush(1 - s)
	return true, true
}

// Conn returns side s, or nil if it has not come.
func (p *Pipe) Conn(s Side) *Conn { return p.sides[s].conn.Load() }

// Serve has side s, which was added, read from when its handler returns until
// the Pipe is closed. An idle session so holds no request, and no stack that
// TLS and the database have grown.
func (p *Pipe) Serve(s Side) { p.Conn(s).afterHandler = func() { p.serve(s) } }

func (p *Pipe) serve(s Side) {
	c := p.Conn(s)
	var err error
	for n := 1; err == nil && !c.Closing(); n++ {
		err = p.pass(s, n == 2)
	}
	p.flush(s)
	p.end(endOf(s, err))
	<-p.stopped
}

func endOf(s Side, err error) End {
	if errors.Is(err, errMalformed) {
		return End{Side: s, Cause: Malformed}
	}
	code, reason := wsconn.CloseOf(err)
	return End{Side: s, Close: Close{code, reason}}
}

// pass forwards one message. It takes a buffer only once that has begun to arrive.
func (p *Pipe) pass(s Side, firstFrame bool) error {
	c := p.Conn(s)
	kind, r, err := c.ws.NextReader()
	if err != nil {
		return err
	}
	if kind != websocket.BinaryMessage { // WSC-4
		return errMalformed
	}
	c.heard.Add(1)
	buf := buffers.Get().(*buffer)
	defer buffers.Put(buf)
	msg, err := readInto(buf[:], r)
	if err != nil || p.ended.Load() || s == Device && p.draining.Load() {
		return err
	}
	from := &p.sides[s]
	from.reads.Add(1)
	defer from.reads.Add(1)
	if s == Device {
		p.noteInput(len(msg), firstFrame)
	} else if firstFrame {
		p.shortenUnlessPaced()
		p.observer.FirstFrame()
	} else {
		p.nudge()
	}
	if p.enqueue(s, msg) {
		return nil
	}
	select {
	case <-p.joined:
		p.flush(s)
		p.write(s, msg)
	case <-p.stopped:
	}
	return nil
}

// noteInput passes over acks, or a program that prints would keep its session from being idle (RES-22).
func (p *Pipe) noteInput(length int, firstFrame bool) {
	if firstFrame {
		p.acks.Store(length != startMessage)
	}
	if !p.acks.Load() || length != ackMessage || p.limits.AcksAreInput {
		p.input.Store(int64(time.Since(p.born)))
	}
}

// shortenUnlessPaced has small socket buffers stand in for flow control, where the device sends no acks.
func (p *Pipe) shortenUnlessPaced() {
	if device := p.Conn(Device); device != nil && !p.acks.Load() {
		tcpqueue.Shorten(device.transport())
		tcpqueue.Shorten(p.Conn(Host).transport())
	}
}

// nudge pings a device that may resume, along with output or the host's signs of life.
// When it comes back from a dead network, most of the probe is then over (RLY-17).
func (p *Pipe) nudge() {
	if p.acks.Load() && time.Since(p.nudged) >= nudgeInterval {
		p.nudged = time.Now()
		p.Conn(Device).Nudge()
	}
}

// readInto refuses a message that fills buf.
func readInto(buf []byte, r io.Reader) ([]byte, error) {
	for n := 0; n < len(buf); {
		more, err := r.Read(buf[n:])
		if n += more; err == io.EOF && n < len(buf) {
			return buf[:n], nil
		} else if err != nil && err != io.EOF {
			return nil, err
		}
	}
	return nil, errMalformed
}

// enqueue keeps msg for a side that has not come, if there is room.
func (p *Pipe) enqueue(s Side, msg []byte) bool {
	from := &p.sides[s]
	from.mu.Lock()
	defer from.mu.Unlock()
	if p.Conn(1-s) != nil || from.queued+len(msg)+queueOverhead > p.limits.Buffer {
		return false
	}
	from.queue = append(from.queue, bytes.Clone(msg))
	from.queued += len(msg) + queueOverhead
	return true
}

// flush writes out what s has queued. Nothing is queued once both sides are
// there, so after it the reader of s is the only writer to the other side.
func (p *Pipe) flush(s Side) {
	from := &p.sides[s]
	from.mu.Lock()
	defer from.mu.Unlock()
	if p.Conn(1-s) == nil {
		return
	}
	for _, msg := range from.queue {
		p.write(s, msg)
	}
	from.queue, from.queued = nil, 0
}

// write leaves a broken receiver to its own reader, which may still have the
// last output and a close code before it. A write that failed fails for good.
func (p *Pipe) write(s Side, msg []byte) {
	to := &p.sides[1-s]
	p.sides[s].sent.Add(int64(len(msg))) // first, so that no answer to msg precedes its count
	to.writes.Add(1)
	_ = to.conn.Load().ws.WriteMessage(websocket.BinaryMessage, msg)
	to.writes.Add(1)
}

func (p *Pipe) end(e End) {
	p.mu.Lock() // against Add
	first := !p.ended.Swap(true)
	p.mu.Unlock()
	if first {
		p.observer.Ended(e)
	}
}

// Drain stops forwarding input. Output flows on until the host closes or falls quiet.
func (p *Pipe) Drain() { p.draining.Store(true) }

// Close stops the Pipe and closes the sides that have come; see Conn.Close.
func (p *Pipe) Close(device, host Close, linger time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ended.Store(true)
	if p.watch == nil {
		return
	}
	p.watch.Stop()
	p.watch = nil
	close(p.stopped)
	for s, how := range [2]Close{Device: device, Host: host} {
		if c := p.Conn(Side(s)); c != nil {
			c.Close(how, linger)
		}
	}
}

// Counted returns what Take would, and leaves it there.
func (p *Pipe) Counted() (fromDevice, fromHost int64) {
	return p.sides[Device].sent.Load(), p.sides[Host].sent.Load()
}

// Take returns the bytes forwarded from each side since the last call.
func (p *Pipe) Take() (fromDevice, fromHost int64) {
	return p.sides[Device].sent.Swap(0), p.sides[Host].sent.Swap(0)
}

// PutBack undoes a Take.
func (p *Pipe) PutBack(fromDevice, fromHost int64) {
	p.sides[Device].sent.Add(fromDevice)
	p.sides[Host].sent.Add(fromHost)
}

// LastInput returns when the device last sent input, or when the Pipe was made.
func (p *Pipe) LastInput() time.Time { return p.born.Add(time.Duration(p.input.Load())) }
