package stream

import (
	"math"
	"time"

	"bothy.example/terminal/reference/protocol/frame"
)

// A Device is one terminal's side of a session's streams, over any number of
// channels. It also serves channels without the extension, as far as they allow.
type Device struct {
	turn     uint32
	position uint64 // of the output
	unplaced bool   // it has no position (RES-7)

	input    input
	output   output
	patience time.Duration // for the answer to a key or to start
	channel  deviceChannel
	wishes   wishes
	pacer    pacer
}

type deviceChannel struct {
	open, resumes bool
	up            bool // input may flow
	exited        bool
	closeDue      bool
	out           sender
	in            receiver
	from          uint64 // the position after the replay
	told          wishes

	answered bool // a frame has come
	heardAt  time.Time
	askedAt  time.Time // since when an answer is outstanding, if one is
}

// NewDevice returns the state of a device that has asked to open the session, or
// else to attach. It gives window bytes of room for output, and keeps bound bytes of input.
func NewDevice(opens bool, window, bound int) *Device {
	d := &Device{unplaced: !opens, input: input{bound: bound}, output: output{window: window}, patience: keyPatience}
	if opens { // RES-7
		d.turn = 1
	}
	return d
}

// Connect begins a channel with the extension, and returns its first frame. The caller sends start with it.
func (d *Device) Connect(now time.Time) frame.Frame {
	d.channel = deviceChannel{open: true, resumes: true, heardAt: now, askedAt: now}
	d.pacer.connect(now)
	f := frame.Frame{Type: frame.Resume, Turn: d.turn, Room: d.channel.in.tell(d.output.free(), now).Room, Replay: d.unplaced}
	if !d.unplaced {
		f.Output = d.position
	}
	return f
}

// ConnectBase begins a channel without the extension. The caller sends start.
func (d *Device) ConnectBase(now time.Time) {
	d.channel = deviceChannel{open: true, up: true, out: sender{limit: math.MaxUint64, step: MaxFrame}}
	d.turn, d.unplaced = 0, true // RES-7
	d.input.restart(d.input.began(), now)
}

// Receive takes a frame of the channel. After an error the channel has failed.
func (d *Device) Receive(f frame.Frame, now time.Time) error {
	c := &d.channel
	if err := d.receive(f, now); err != nil {
		return err
	}
	d.pacer.heard(c.in.received, now)
	if !c.answered { // the answer to start shows how slow the link is (RES-19)
		c.answered, d.patience = true, min(max(2*now.Sub(c.heardAt), keyPatience), maxSilence)
	}
	if c.heardAt, c.askedAt = now, now; c.out.sent == c.out.acked {
		c.askedAt = time.Time{}
		if c.up && f.Type != frame.Resumed { // the host is there, and may only lack room (RES-16)
			d.input.since = now
		}
	}
	return nil
}

func (d *Device) receive(f frame.Frame, now time.Time) error {
	c := &d.channel
	switch f.Type {
	case frame.Resumed:
		return d.resumed(f, now)
	case frame.Ack:
		before := c.out.acked
		if !c.up && f.Room != 0 { // RES-4
			return ErrAck
		}
		if err := c.out.ack(f); err != nil {
			return err
		}
		d.input.acknowledge(int(c.out.acked-before), now)
		return nil
	case frame.Data:
		if c.resumes {
			if err := c.in.accept(len(f.Data)); err != nil {
				return err
			}
		}
		d.position += uint64(len(f.Data))
	case frame.ReplayEnd:
		d.position, d.unplaced = c.from, !c.resumes
	case frame.Exit:
		c.exited, c.closeDue = true, c.resumes // RES-26
	}
	d.output.add(f)
	return nil
}

func (d *Device) resumed(f frame.Frame, now time.Time) error {
	c, in := &d.channel, &d.input
	asked := d.position
	if d.unplaced {
		asked = 0
	}
	switch continues := f.Turn == d.turn; {
	case !f.Replay && f.Output != asked, // RES-13
		continues && (f.Input < in.position || f.Input > in.position+uint64(in.sent)),
		!continues && f.Input != 0:
		return ErrPosition
	case continues: // RES-12
		in.acknowledge(int(f.Input-in.position), in.since) // the rest has waited no less
		in.resume(now)
	default:
		in.restart(d.turn != 0 || in.began(), now)
	}
	d.turn, d.position, d.unplaced = f.Turn, f.Output, f.Replay
	c.up, c.from, c.out.limit = true, f.Output, uint64(f.Room)
	return nil
}

// Next returns the next frame for the host, if one is due. Its Data is good until the next call of any method.
func (d *Device) Next(now time.Time) (frame.Frame, bool) {
	if f, ok := d.nextWish(); ok {
		return f, true
	}
	c := &d.channel
	switch n := int(c.out.next(uint64(d.input.ready()))); {
	case c.closeDue:
		c.closeDue = false
		return frame.Frame{Type: frame.Close}, true
	case !c.up || c.exited:
	case n > 0 && !reached(d.ackDue(), now):
		if n == ackBody { // the first frame may be terminal even without resume (RES-22)
			n--
		}
		if c.out.sent += uint64(n); c.askedAt.IsZero() {
			c.askedAt = now
		}
		data := d.input.send(n)
		if !c.resumes { // it can never be sent again (DEV-21)
			c.out.acked = c.out.sent
			d.input.acknowledge(n, now)
		}
		return frame.Frame{Type: frame.Data, Data: data}, true
	case reached(d.ackDue(), now):
		if c.in.limitWith(d.output.free()) > c.in.limit {
			d.pacer.raised(c.in.limit, now)
		}
		return c.in.tell(d.output.free(), now), true
	}
	return frame.Frame{}, false
}

// AckDue reports whether Next has an ack to send.
func (d *Device) AckDue(now time.Time) bool { return reached(d.ackDue(), now) }

func (d *Device) ackDue() time.Time {
	if c := d.channel; c.resumes && c.up && !c.exited {
		return c.in.due(d.output.free())
	}
	return time.Time{}
}

// Due returns when Next or Silent will next have news by time alone, or zero if never.
func (d *Device) Due() time.Time { return earliest(d.ackDue(), d.silentAt()) }

// Silent reports whether the link is down (RES-19). The caller then gives the channel up.
func (d *Device) Silent(now time.Time) bool { return reached(d.silentAt(), now) }

func (d *Device) silentAt() time.Time {
	switch c := d.channel; {
	case !c.resumes || c.exited:
		return time.Time{}
	case c.askedAt.IsZero():
		return c.heardAt.Add(maxSilence)
	default:
		return earliest(c.askedAt.Add(d.patience), c.heardAt.Add(maxSilence))
	}
}

// Lost says that the channel has ended.
func (d *Device) Lost(now time.Time) {
	if d.Silent(now) && !d.channel.answered { // the link may only be slow (RES-19)
		d.patience = min(2*d.patience, maxSilence)
	}
	d.channel = deviceChannel{}
	d.output.cut()
}

// Up reports whether there is a link on which input may flow.
func (d *Device) Up() bool { return d.channel.up }
