package stream

import (
	"testing"
	"time"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

// A line delivers frames late, and no faster than its rate.
type line struct {
	delay, perByte time.Duration
	free           time.Time
	frames         []frame.Frame
	due            []time.Time
}

func (l *line) send(f frame.Frame, now time.Time) {
	l.free = now.Add(max(l.free.Sub(now), 0) + time.Duration(len(f.Data))*l.perByte)
	l.frames, l.due = append(l.frames, f), append(l.due, l.free.Add(l.delay))
}

func (l *line) deliver(t *testing.T, now time.Time, to func(frame.Frame, time.Time) error) {
	for ; len(l.due) > 0 && reached(l.due[0], now); l.frames, l.due = l.frames[1:], l.due[1:] {
		testkit.Check(t, to(l.frames[0], now))
	}
}

// flood runs a program that always prints, on a clock of its own. Of the last second, it returns how
// much the reader took, and the most that was printed and not taken, which a Ctrl-C would have to wait for.
func flood(t *testing.T, roundTrip, linkPerByte, readerPerByte time.Duration) (rate, backlog int) {
	now := time.Unix(1, 0)
	h, d := NewHost(Window, 8<<20), NewDevice(true, Window, InputBound)
	down, up := line{delay: roundTrip / 2, perByte: linkPerByte}, line{delay: roundTrip / 2}
	_, err := h.Attach(protocol.NewID(), d.Connect(now), 0, now)
	testkit.Check(t, err)
	down.free, now = now, now.Add(up.delay)
	zeros, waiting, busyUntil := make([]byte, MaxFrame), 0, now
	for end := now.Add(6 * time.Second); now.Before(end); now = now.Add(500 * time.Microsecond) {
		up.deliver(t, now, h.Receive)
		room := h.Room(now)
		h.Print(room)
		waiting += room
		for s, ok := h.Next(0, now); ok; s, ok = h.Next(0, now) {
			s.Data = zeros[:s.Length]
			down.send(s.Frame, now)
		}
		down.deliver(t, now, d.Receive)
		if end.Sub(now) > time.Second {
			rate, backlog = 0, 0
		}
		for more := true; more && !now.Before(busyUntil); {
			var f frame.Frame
			f, more = d.TakePaced(MaxFrame, now)
			busyUntil, waiting, rate = now.Add(time.Duration(len(f.Data))*readerPerByte), waiting-len(f.Data), rate+len(f.Data)
		}
		for f, ok := d.Next(now); ok; f, ok = d.Next(now) {
			up.send(f, now)
		}
		backlog = max(backlog, waiting)
	}
	return rate, backlog
}

func TestAPacedWindowFollowsLinkAndReader(t *testing.T) {
	const ms, us = time.Millisecond, time.Microsecond
	for name, c := range map[string]struct {
		roundTrip, linkPerByte, readerPerByte time.Duration
		rate, backlog                         int
	}{
		"near, slow reader": {ms, 0, us, 850_000, 16 << 10},
		"far, slow reader":  {100 * ms, 0, us, 850_000, 160 << 10},
		"far, fast reader":  {100 * ms, 0, 0, 18_000_000, maxWindow},
		"far, narrow link":  {100 * ms, us, 0, 900_000, 400 << 10},
	} {
		if rate, backlog := flood(t, c.roundTrip, c.linkPerByte, c.readerPerByte); rate < c.rate || backlog > c.backlog {
			t.Errorf("%s: %d bytes a second with %d waiting, want at least %d with at most %d", name, rate, backlog, c.rate, c.backlog)
		}
	}
}
