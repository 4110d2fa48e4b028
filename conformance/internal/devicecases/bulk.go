package devicecases

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

const (
	mebibyte = 1 << 20
	// pastSockets is more mebibytes than the sockets between a device and the runner hold.
	pastSockets = 8
	// mostHeld is the bound of DEV-45, in mebibytes.
	mostHeld = 16
	// briefly is how long the server stalls a writer that waits, where the case does not judge the waiting.
	briefly = 500 * time.Millisecond
)

// forGood is how long without progress counts as back-pressure. A busy machine may pause a device for seconds, and it would pass.
func (r *run) forGood() time.Duration { return min(r.Patience()*3/4, 5*time.Second) }

var filler = sync.OnceValue(func() string { return peer.Numbered(mebibyte) })

// block returns a mebibyte that differs from every other block.
func block(n int) string { return (fmt.Sprintf("<%d>", n) + filler())[:mebibyte] }

func blocks(count int) string {
	var text strings.Builder
	for n := range count {
		text.WriteString(block(n))
	}
	return text.String()
}

// flood writes blocks, each with a key after it, while the server does not read. It stops when the
// device makes the writer wait or refuses a write, and returns what was taken and whether it came to that.
func (a *attempt) flood(count int, blocked time.Duration) (taken string, pushedBack bool) {
	var text strings.Builder
	a.stream.Stall(true)
	defer a.stream.Stall(false)
	for n := 0; n < 2*count && !pushedBack; n++ {
		data := "k"
		if n%2 == 0 {
			data = block(n)
		}
		call := a.Start("write", adapter.Members{"data": adapter.Hex(data)})
		if pushedBack = !a.Watch(blocked, call.Replied); pushedBack {
			a.stream.Stall(false)
		}
		if refusal := call.Try(a.Rule); refusal != nil && n > 0 {
			return text.String(), true
		}
		call.Result(a.Rule)
		text.WriteString(data)
	}
	return text.String(), pushedBack
}

// A pouring is output that is sent in the background. Its fields are under the script's lock.
type pouring struct {
	sent         int // that the connection has taken
	enough, over bool
}

// pour sends text until it is enough or the device has closed, and then these frames.
func (a *attempt) pour(text string, then ...[]byte) *pouring {
	p := &pouring{}
	a.Defer(func() { a.Update(func() { p.enough = true }) })
	go func() {
		for rest := text; rest != "" && !peer.Read(a.Script, func() bool { return p.enough || a.stream.Closed() }); {
			piece := rest[:min(len(rest), frame.MaxData)]
			a.stream.SendFrames(peer.Data(piece))
			rest = rest[len(piece):]
			a.Update(func() { p.sent += len(piece) })
		}
		a.stream.SendFrames(then...)
		a.Update(func() { p.over = true })
	}()
	return p
}

// endAfter closes the stream when all is sent, as the server does after an exit.
func (a *attempt) endAfter(p *pouring) {
	a.Wait(a.Rule, "the device reads its output", func() bool { return p.over })
	processExited(a.stream)
}

func bulkCases() []suite.Case {
	const input, output = "bulk/input", "bulk/output"
	return []suite.Case{
		live(input, "FRM-6", "megabytes of input for a server that stalls arrive whole and in order", func(r *run) {
			a := r.open().establish()
			taken, _ := a.flood(pastSockets, briefly)
			a.stream.ExpectData(r.Rule, taken)
		}).TwinOf("input/split-large"),
		live("bulk/input-then-close", "FRM-6 FRM-5", "the close frame follows the last of a mebibyte of input", func(r *run) {
			a := r.open().establish()
			r.write(block(0))
			r.Start("close", nil)
			a.stream.ExpectData(r.Rule, block(0))
			a.stream.ExpectFrame(r.Rule, peer.Bare(frame.Close))
		}).TwinOf("end/close"),
		live(output, "FRM-6 DEV-16", "4 MiB of output in one burst are delivered whole, before the exit", func(r *run) {
			a, text := r.open().establish(), blocks(4)
			a.endAfter(a.pour(text, peer.Exit(5)))
			a.expectAllOutput(r.Rule, text)
			a.expectExit(5)
		}).TwinOf("end/exit"),
		live("bulk/small-frames", "FRM-6 DEV-16", "5,000 frames in one burst are delivered, before the end", func(r *run) {
			a, text := r.open().establish(), peer.Numbered(5000*7)
			for i := 0; i < len(text); i += 7 {
				a.stream.SendFrames(peer.Data(text[i : i+7]))
			}
			a.stream.Close(protocol.CloseServerRestart, "")
			a.expectAllOutput(r.Rule, text)
		}).TwinOf("output/before-close"),
		live("bulk/replay", "DEV-17 FRM-6", "a replay of 2 MiB is delivered whole, and as a replay", func(r *run) {
			a, text := r.attach(r.server.AddSession(r.host)).establish(), blocks(2)
			a.stream.SendFrames(peer.Bare(frame.ReplayBegin))
			a.endAfter(a.pour(text, peer.Bare(frame.ReplayEnd), peer.Data("live"), peer.Exit(0)))
			a.expectAllOutput(r.Rule, "live")
			peer.SameBytes(r.Script, r.Rule, "replayed output", text, peer.Read(r.Script, func() string { return a.delivered(true) }))
		}).TwinOf("output/replay"),
		live("bulk/both-ways", "FRM-6 CHN-8", "megabytes go both ways at once, while the server is slow to read", func(r *run) {
			a, text := r.open().establish(), blocks(3)
			p := a.pour(text)
			taken, _ := a.flood(3, briefly)
			a.stream.ExpectData(r.Rule, taken)
			a.endAfter(p)
			a.expectAllOutput(r.Rule, text)
		}).TwinOf(output),
		live("bulk/input-bounded", "DEV-45", "at most 16 MiB of input wait for a server that does not read, and all that was taken arrives", func(r *run) {
			a := r.open().establish()
			taken, pushedBack := a.flood(mostHeld+pastSockets, r.forGood())
			if !pushedBack {
				r.Fail(r.Rule, "a write that waits or is refused", "%d MiB taken", len(taken)/mebibyte)
			}
			a.stream.ExpectData(r.Rule, taken)
		}).TwinOf(input).Slow(),
		live("bulk/output-bounded", "DEV-45", "at most 16 MiB of output wait for a reader that has paused, and none is dropped in silence", pausedOutput).
			Needs(adapter.Pause).TwinOf(output).Slow(),
	}
}

func pausedOutput(r *run) {
	a, text := r.open().establish(), blocks(mostHeld+pastSockets)
	r.Do("pause", adapter.Members{"paused": true})
	p := a.pour(text, peer.Exit(0))
	sent := 0
	for before := -1; before < sent && sent < len(text); {
		before = sent
		r.Watch(r.forGood(), func() bool { sent = p.sent; return sent > before || p.over })
	}
	r.Update(func() { p.enough = true })
	r.Do("pause", adapter.Members{"paused": false})
	a.endAfter(p)
	end, got := a.end(), peer.Read(r.Script, func() string { return a.delivered(false) })
	switch {
	case end.ExitCode == nil && end.CutOff: // the device cannot stop reading
		sent = min(len(text), max(len(got), mebibyte))
	case sent == len(text):
		r.Fail(r.Rule, "the device stops reading, or closes the stream", "%d MiB read", sent/mebibyte)
	default:
		sent = peer.Read(r.Script, func() int { return p.sent })
	}
	peer.SameBytes(r.Script, r.Rule, "live output", text[:sent], got)
}
