package device

import (
	"errors"
	"io"
	"time"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

const (
	// handOver is how long the reader may be away before the socket is read for it (RES-6).
	handOver = 50 * time.Millisecond
	// fewKeys is less input than any socket holds.
	fewKeys = 256
)

var errSilent = errors.New("no answer from the host")

// A link is a terminal's current channel. It is under the terminal's lock.
type link struct {
	*Attachment
	lost    chan struct{}
	resumes bool
	first   []frame.Frame // up to start
	resized bool
	last    frame.Type // close or detach, once one is due
	mute    bool       // nothing more may be sent
	bulk    bool       // the socket may be full

	// One goroutine at a time does each, and lets go of the lock meanwhile.
	reading, sending bool
}

// tick does what the reader and the writer leave to time.
func (t *Terminal) tick() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.alarm = time.Time{}
	l := t.link
	if l == nil {
		return
	}
	if t.stream.Silent(time.Now()) { // RES-19
		t.lose(l, l.socket.gone(&CutOff{Code: CloseLost, Cause: errSilent}))
		return
	}
	switch due := t.readAt.Add(handOver); {
	case l.reading:
	case time.Now().Before(due):
		t.wakeAt(due)
	default:
		go t.readAhead(l)
	}
	t.flush(l)
}

// readAhead reads the socket until the reader is back. Without resume, only the socket can hold the host back.
func (t *Terminal) readAhead(l *link) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for t.link == l && t.end == nil && !l.reading && !t.wanted && (l.resumes || !t.stream.Full()) {
		t.receive(l)
		t.schedule()
	}
}

// The rest of this file needs t.mu.

// join makes a channel whose handshake is done the link.
func (t *Terminal) join(a *Attachment) {
	l := &link{Attachment: a, lost: make(chan struct{}), resumes: a.Host.Extensions.Has(protocol.ExtResume)}
	if l.resumes {
		l.first = append(l.first, t.stream.Connect(time.Now()))
	} else {
		t.stream.ConnectBase(time.Now())
	}
	l.first = append(l.first, a.opening...)          // LCK-9
	if a.Host.Extensions.Has(protocol.ExtTerminal) { // TRM-1
		facts, _ := frame.Describe(t.options.Environment)
		l.first = append(l.first, facts)
	}
	if t.options.Command != "" { // EXE-2
		l.first = append(l.first, frame.Frame{Type: frame.Command, Data: []byte(t.options.Command)})
	}
	l.first = append(l.first, frame.Frame{Type: frame.Start, Cols: t.cols, Rows: t.rows}) // DEV-13
	t.link, t.links, t.cause, t.resumes = l, t.links+1, nil, l.resumes
	t.deadlines.linked()
	t.client.Close() // the server need not keep a second connection for this terminal
	t.wakeAt(time.Now())
	t.publish()
	t.changed.Broadcast()
}

// lose gives up a link that has ended with err.
func (t *Terminal) lose(l *link, err error) {
	if t.link != l {
		return
	}
	t.link, l.mute = nil, true
	close(l.lost)
	t.stream.Lost(time.Now())
	t.deadlines.left()
	switch reaction, _ := React(err); {
	case t.closing && reaction == Closed: // RES-27
		t.finish(ErrClosed)
	case t.closing:
	case mendable(err):
		t.blame(err)
	default:
		t.finish(err)
	}
	t.changed.Broadcast()
}

// receive reads one frame. It sends nothing, so that a full socket never stops the reading.
func (t *Terminal) receive(l *link) {
	l.reading = true
	t.mu.Unlock()
	f, err := l.receive()
	if err != nil {
		err = t.client.forgetIfRevoked(err)
	}
	t.mu.Lock()
	defer func() { l.reading = false; t.changed.Broadcast() }()
	if t.link != l || t.end != nil {
		return
	}
	if err == nil {
		if err = t.checkRecords(f); err == nil {
			err = t.stream.Receive(f, time.Now())
		}
		if err != nil {
			l.mute = true
			t.mu.Unlock()
			err = l.fail(err)
			t.mu.Lock()
		}
	}
	if err != nil {
		t.lose(l, err)
		return
	}
	switch t.wasUp = t.wasUp || t.stream.Up(); f.Type {
	case frame.Data:
		t.deadlines.note(&t.deadlines.outputAt)
	case frame.Exit: // DEV-18
		t.exitCode = new(int(f.ExitCode))
		t.finish(io.EOF)
		t.hangUp(l, frame.Close)
	case frame.Ack, frame.Resumed:
		if t.publish(); t.stream.Waiting() > 0 || t.options.piped && f.Type == frame.Resumed {
			t.wakeAt(time.Now())
		}
	}
}

// sendInput sends keys on the caller's goroutine, which spares each the waking
// of a second thread. What might fill the socket is left to the timer's.
func (t *Terminal) sendInput() {
	l := t.link
	if l == nil {
		return
	}
	if l.bulk = t.stream.Waiting() > fewKeys || l.bulk && !l.resumes; l.bulk {
		t.wakeAt(time.Now())
		return
	}
	t.flush(l)
	t.wakeAt(time.Now().Add(handOver)) // now, so that the echo need not set the timer
}

// acknowledge sends an ack that is due on the reader's goroutine, which spares a flood the waking
// of a second thread for each. Where input may have filled the socket, that is left to the timer's.
func (t *Terminal) acknowledge() {
	if l := t.link; l != nil && t.end == nil && t.stream.Waiting() <= fewKeys && t.stream.AckDue(time.Now()) {
		t.flush(l)
	}
	t.schedule()
}

// flush sends all that is due. Whoever comes meanwhile leaves the work to it.
func (t *Terminal) flush(l *link) {
	defer t.schedule()
	if l.sending {
		return
	}
	l.sending = true
	for f, ok := t.due(l); ok; f, ok = t.due(l) {
		t.deadlines.sent(f, t.options.piped)
		var err error
		if l.sealed, err = l.channel.SealFrame(l.sealed[:0], f); err == nil {
			if l.bulk || f.Type != frame.Data {
				t.schedule() // the write may block
			}
			t.mu.Unlock()
			err = l.socket.conn.WriteMessage(websocket.BinaryMessage, l.sealed)
			t.mu.Lock()
		}
		l.mute = l.mute || err != nil // the stream has ended, and reading tells how
		t.changed.Broadcast()
	}
	if l.sending = false; t.end != nil {
		l.socket.hangUp(protocol.CloseNormal, "")
	}
}

func (t *Terminal) due(l *link) (f frame.Frame, ok bool) {
	switch {
	case l.mute:
		return f, false
	case len(l.first) > 0:
		f, l.first = l.first[0], l.first[1:]
		return f, true
	case l.last != 0:
		l.mute = true
		return frame.Frame{Type: l.last}, true
	case l.resized:
		l.resized = false
		return frame.Frame{Type: frame.Resize, Cols: t.cols, Rows: t.rows}, true
	}
	return t.stream.Next(time.Now())
}

// schedule sets the timer for what time alone makes due.
func (t *Terminal) schedule() {
	l, due := t.link, t.stream.Due()
	if l == nil || t.end != nil || due.IsZero() {
		return
	}
	if soon := time.Now().Add(handOver); (l.sending || l.mute) && due.Before(soon) {
		due = soon // an ack cannot go, and the timer only looks for silence
	}
	t.wakeAt(due)
}

func (t *Terminal) wakeAt(at time.Time) {
	if t.alarm.IsZero() || at.Before(t.alarm) {
		t.alarm = at
		t.timer.Reset(time.Until(at))
	}
}
