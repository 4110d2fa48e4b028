package stream

import "bothy.example/terminal/reference/protocol/frame"

// wishes are the frames of the extension exec that nothing acknowledges. A device
// repeats them on each channel, and the host acts on each once.
type wishes struct {
	Signals [frame.SIGTERM + 1]uint32 // the latest count of each
	Shut    [frame.Stderr + 1]bool
	EOF     bool
}

// CommandWindow is for each direction of a command, where no Ctrl-C waits behind
// what is on the way. It carries 40 MB/s over a round trip of 100 ms.
const CommandWindow = 4 << 20

// ForCommand says that the input is a command's data, which is never held (EXE-12).
// The output gets window bytes of room, and at least as much input is kept.
func (d *Device) ForCommand(window int) {
	d.input.isData, d.input.bound, d.output.window = true, max(d.input.bound, window), window
}

// EndInput has eof follow all that was written (EXE-13). Nothing may be written after it.
func (d *Device) EndInput() { d.wishes.EOF = true }

// Signal asks for a valid signal once more (EXE-14).
func (d *Device) Signal(n frame.SignalNumber) { d.wishes.Signals[n]++ }

// Shut says that no more of a valid stream is wanted (EXE-15).
func (d *Device) Shut(s frame.Stream) { d.wishes.Shut[s] = true }

// nextWish returns a wish that this channel has not carried yet.
func (d *Device) nextWish() (frame.Frame, bool) {
	c, w := &d.channel, &d.wishes
	if !c.up || c.exited || c.told == *w {
		return frame.Frame{}, false
	}
	for n, count := range w.Signals {
		if c.told.Signals[n] != count {
			c.told.Signals[n] = count
			return frame.Frame{Type: frame.Signal, Signal: frame.SignalNumber(n), Count: count}, true
		}
	}
	for s, shut := range w.Shut {
		if c.told.Shut[s] != shut {
			c.told.Shut[s] = shut
			return frame.Frame{Type: frame.Shut, Stream: frame.Stream(s)}, true
		}
	}
	c.told.EOF = d.input.ready() == 0
	return frame.Frame{Type: frame.EOF}, c.told.EOF
}

// Granted is what a host has done of a device's wishes, on any channel.
type Granted wishes

// Take notes an eof, signal or shut frame, and reports whether it is new, so that the host has to act on it.
func (g *Granted) Take(f frame.Frame) bool {
	before := *g
	switch f.Type {
	case frame.EOF:
		g.EOF = true
	case frame.Signal:
		g.Signals[f.Signal] = max(g.Signals[f.Signal], f.Count) // EXE-14
	case frame.Shut:
		g.Shut[f.Stream] = true
	}
	return *g != before
}
