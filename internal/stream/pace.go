package stream

import (
	"time"

	"bothy.example/terminal/reference/protocol/frame"
)

// All that is within the window when Ctrl-C is typed comes before the prompt. So a
// paced window holds little more than link and reader get through in a round trip.
const (
	// minWindow is for a reader that is behind, and restWindow the least for any other (RES-5).
	minWindow  = 12 << 10
	restWindow = 64 << 10
	maxWindow  = 2 << 20
	// readerSlack covers a process on the way that has to wait for a core.
	readerSlack = 8 * time.Millisecond
	// linkSlack covers a link whose round trip is often longer than its shortest.
	linkSlack = 100 * time.Millisecond
	minRound  = 20 * time.Millisecond
)

// A pacer sizes a device's window, in rounds of at least one round trip.
type pacer struct {
	roundTrip time.Duration // the shortest on this channel; 0 until one is known
	// A host sends nothing past the limit mark before it has the ack of markedAt, which raised that limit.
	mark     uint64
	markedAt time.Time

	began  time.Time // of the round
	taken  int
	away   time.Duration // how long the reader has spent on what it took
	leftAt time.Time     // zero while it waits for more
}

// connect begins a channel, whose first limit is 0 until resume arrives.
func (p *pacer) connect(now time.Time) { *p = pacer{markedAt: now} }

func (p *pacer) raised(from uint64, now time.Time) {
	if p.markedAt.IsZero() {
		p.mark, p.markedAt = from, now
	}
}

func (p *pacer) heard(received uint64, now time.Time) {
	if took := now.Sub(p.markedAt); !p.markedAt.IsZero() && (received > p.mark || p.mark == 0) {
		if p.markedAt = (time.Time{}); p.roundTrip == 0 || took < p.roundTrip {
			p.roundTrip = took
		}
	}
}

// visit notes that the reader has come and taken n bytes. At the end of a round it returns a new window.
func (p *pacer) visit(n, window int, now time.Time) int {
	if !p.leftAt.IsZero() {
		p.away += now.Sub(p.leftAt)
	}
	if p.leftAt = now; n == 0 {
		p.leftAt = time.Time{}
		return window
	}
	lasted := now.Sub(p.began)
	if lasted < max(p.roundTrip, minRound) || p.taken < minWindow {
		p.taken += n
		return window
	}
	// within returns how much would be taken in d, at the round's bytes for each spent.
	within := func(d, spent time.Duration) int {
		return int(min(float64(p.taken)*d.Seconds()/spent.Seconds(), maxWindow))
	}
	fit := max(within(2*p.roundTrip+linkSlack, lasted), restWindow) // twice, so that it grows while it is the limit
	if p.away > lasted/2 {
		fit = min(fit, max(within(p.roundTrip+p.roundTrip/3+readerSlack, p.away), minWindow))
	}
	p.began, p.taken, p.away = now, n, 0
	return max(fit, window/2) // one round may mislead
}

// TakePaced is [Device.Take] for a reader that shows output to a person, and comes back as soon as it has.
// From then on the window follows the link and this reader, unless the output is a command's.
func (d *Device) TakePaced(limit int, now time.Time) (frame.Frame, bool) {
	if !d.channel.resumes || d.input.isData {
		return d.Take(limit)
	}
	o := &d.output
	f, ok := d.Take(min(limit, o.window/4)) // what is taken is no longer within the window
	o.window = d.pacer.visit(len(f.Data), o.window, now)
	d.channel.in.batch = uint64(min(o.window/4, ackBatch))
	return f, ok
}
