package stream_test

import (
	"bytes"
	"slices"
	"time"

	"bothy.example/terminal/internal/stream"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

type failer interface {
	Helper()
	Fatalf(string, ...any)
}

// A link joins a device to a host through two queues of encoded frames, on a clock of its own.
type link struct {
	t        failer
	now      time.Time
	id       protocol.ID
	device   *stream.Device
	host     stream.Host
	capacity int

	attached         bool // as the host sees it
	toHost, toDevice [][]byte
	order            map[protocol.Role]*frame.Order

	printed, queued, typed []byte // by the program; for the PTY; into the PTY
	shown                  []byte
	replays                int
	exit                   *int32
}

func newLink(t failer, window, capacity int) *link {
	return &link{t: t, now: time.Unix(1e9, 0), id: protocol.NewID(), capacity: capacity,
		device: stream.NewDevice(true, window, stream.InputBound), host: stream.NewHost(window, capacity)}
}

func (l *link) check(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatalf("refused: %v", err)
	}
}

func (l *link) put(from protocol.Role, queue *[][]byte, f frame.Frame) {
	l.check(l.order[from].Accept(f))
	encoded, err := frame.Append(nil, f)
	l.check(err)
	if from == protocol.Device && (len(encoded)+16 == 29) != (f.Type == frame.Ack) { // RES-22
		l.t.Fatalf("a %s frame of %d bytes", f.Type, len(encoded))
	}
	*queue = append(*queue, encoded)
}

func (l *link) get(from protocol.Role, queue *[][]byte) frame.Frame {
	f, err := frame.ParseWith((*queue)[0], from, protocol.ExtResume)
	l.check(err)
	*queue = (*queue)[1:]
	return f
}

func (l *link) scrollback() []byte { return l.printed[max(0, len(l.printed)-l.capacity):] }

// reconnect loses all that is on the way.
func (l *link) reconnect() {
	l.cut()
	l.order = map[protocol.Role]*frame.Order{}
	for _, role := range []protocol.Role{protocol.Device, protocol.Host} {
		l.order[role] = &frame.Order{From: role, InForce: protocol.ExtResume}
	}
	l.put(protocol.Device, &l.toHost, l.device.Connect(l.now))
	l.check(l.order[protocol.Device].Next(frame.Start))
}

func (l *link) cut() {
	l.device.Lost(l.now)
	l.host.Lost(l.now)
	l.toHost, l.toDevice, l.attached = nil, nil, false
}

func (l *link) deviceSends() bool {
	f, ok := l.device.Next(l.now)
	if ok {
		l.put(protocol.Device, &l.toHost, f)
	}
	return ok
}

func (l *link) hostSends() bool {
	s, ok := l.host.Next(len(l.queued), l.now)
	if kept := l.scrollback(); s.Type == frame.Data {
		s.Data = kept[len(kept)-s.Behind:][:s.Length]
	}
	if ok {
		l.put(protocol.Host, &l.toDevice, s.Frame)
	}
	return ok
}

func (l *link) hostReceives() bool {
	if len(l.toHost) == 0 {
		return false
	}
	f := l.get(protocol.Device, &l.toHost)
	if l.attached {
		l.check(l.host.Receive(f, l.now))
		l.queued = append(l.queued, f.Data...)
		return true
	}
	continues, err := l.host.Attach(l.id, f, len(l.scrollback()), l.now)
	l.check(err)
	if l.attached = true; !continues {
		l.queued = nil
	}
	return true
}

func (l *link) deviceReceives() bool {
	if len(l.toDevice) == 0 {
		return false
	}
	l.check(l.device.Receive(l.get(protocol.Host, &l.toDevice), l.now))
	return true
}

func (l *link) print(p []byte) int {
	n := min(len(p), l.host.Room(l.now))
	l.printed = append(l.printed, p[:n]...)
	l.host.Print(n)
	return n
}

func (l *link) programReads(n int) bool {
	n = min(n, len(l.queued))
	l.typed, l.queued = append(l.typed, l.queued[:n]...), l.queued[n:]
	return n > 0
}

func (l *link) readerTakes(n int) bool {
	f, ok := l.device.Take(n)
	switch l.shown = append(l.shown, f.Data...); f.Type {
	case frame.ReplayBegin:
		l.shown, l.replays = nil, l.replays+1
	case frame.Exit:
		l.exit = &f.ExitCode
	}
	return ok
}

// exchange moves frames until none is due. No reader takes anything.
func (l *link) exchange() (moved bool) {
	for slices.Contains([]bool{l.deviceSends(), l.hostReceives(), l.hostSends(), l.deviceReceives()}, true) {
		moved = true
	}
	return moved
}

// settle lets both readers read, and lets time pass, until nothing is left to do.
func (l *link) settle() {
	for rests := 0; rests < 2; {
		if slices.Contains([]bool{l.exchange(), l.programReads(1 << 20), l.readerTakes(1 << 20)}, true) {
			rests = 0
			continue
		}
		l.now, rests = l.now.Add(time.Second), rests+1
	}
}

func (l *link) write(text string) { l.device.Write([]byte(text), l.now) }

func (l *link) want(what string, got []byte, want string) {
	l.t.Helper()
	if !bytes.Equal(got, []byte(want)) {
		l.t.Fatalf("%s %q, want %q", what, got, want)
	}
}
