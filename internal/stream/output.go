package stream

import (
	"slices"

	"bothy.example/terminal/reference/protocol/frame"
)

// output is what a device has received and its reader has yet to take (RES-14).
type output struct {
	window    int
	frames    []frame.Frame
	size      int // of their bodies
	replaying bool
}

func (o *output) free() int { return o.window - o.size }

// add joins data to the frame before it, so that small frames cost no more than their bytes.
// Two large ones stay apart, or a backlog would be copied each time it grew.
func (o *output) add(f frame.Frame) {
	o.size += len(f.Data)
	if f.Type == frame.ReplayBegin || f.Type == frame.ReplayEnd {
		o.replaying = f.Type == frame.ReplayBegin
	}
	if last := o.last(); f.Type == frame.Data && last != nil && last.Type == frame.Data && min(len(last.Data), len(f.Data)) < minWindow {
		last.Data = append(last.Data, f.Data...)
		return
	}
	f.Data = slices.Clone(f.Data)
	o.frames = append(o.frames, f)
}

func (o *output) last() *frame.Frame {
	if len(o.frames) == 0 {
		return nil
	}
	return &o.frames[len(o.frames)-1]
}

// cut closes a replay that its channel has left open, so that the reader's brackets always pair.
func (o *output) cut() {
	if last := o.last(); o.replaying && last != nil && last.Type == frame.ReplayBegin {
		o.frames, o.replaying = o.frames[:len(o.frames)-1], false
	} else if o.replaying {
		o.add(frame.Frame{Type: frame.ReplayEnd})
	}
}

// Take returns the next frame for the reader: data of at most limit bytes, replay_begin, replay_end or exit.
func (d *Device) Take(limit int) (frame.Frame, bool) {
	o := &d.output
	if len(o.frames) == 0 {
		return frame.Frame{}, false
	}
	f := o.frames[0]
	if len(f.Data) > limit {
		f.Data, o.frames[0].Data = f.Data[:limit:limit], f.Data[limit:]
	} else {
		o.frames = slices.Delete(o.frames, 0, 1)
	}
	o.size -= len(f.Data)
	return f, true
}

// Full reports whether the reader is a whole window behind. On a channel without
// the extension, the caller then stops reading the socket.
func (d *Device) Full() bool { return d.output.free() <= 0 }
