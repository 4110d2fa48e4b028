package hostcases

import (
	"slices"
	"strings"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
)

const (
	// torrent is more than sockets and a PTY hold, and than the 4 MiB of input that the reference keeps.
	torrent = 96 * floodBlock
	// mostBuffered is the bound of LIF-25, with room for the sockets of the machine.
	mostBuffered = 48 << 20
)

func floodText(n int) string { return strings.Repeat(peer.Pattern(floodBlock), n/floodBlock) }

// awaitStandstill returns once progress, which runs under the lock, has stopped or has reached end.
func (r *run) awaitStandstill(progress func() int, end int) (reached int) {
	for before := -1; reached != before && reached < end; {
		before = reached
		r.Watch(settle, func() bool { reached = progress(); return reached >= end })
	}
	return reached
}

// stallOutput has the program print n bytes that the relay does not take, and returns how many it got rid of.
func (t *terminal) stallOutput(o order) int {
	t.Stall(true)
	t.program.tell(o)
	return t.r.awaitStandstill(func() int { return t.program.printed }, o.Flood)
}

// stallInput sends n bytes that the program does not read, and returns how many the host has taken. The rest follows when it can.
func (t *terminal) stallInput(n int) int {
	t.program.do(t.r.Rule, order{Deaf: new(true)})
	a, block, sent := t.Attachment, peer.Data(peer.Pattern(floodBlock)), 0
	go func() {
		for more := true; more; {
			a.SendFrames(block)
			t.r.Update(func() { sent += floodBlock; more = sent < n && !a.Closed() })
		}
	}()
	return t.r.awaitStandstill(func() int { return sent }, n)
}

func (r *run) expectBounded(what string, taken int) {
	if taken >= mostBuffered {
		r.Fail(r.Rule, "the host stops reading "+what, "it has taken %d MiB that nobody takes from it", taken>>20)
	}
}

func pressureCases() []suite.Case {
	return []suite.Case{
		live("pressure/output", "FRM-6 FRM-9", "6 MB of output and then exit wait for a relay that reads nothing, and arrive whole", func(r *run) {
			t := r.open()
			t.stallOutput(order{Flood: torrent, Exit: new(4)})
			t.Stall(false)
			t.ExpectData(r.Rule, floodText(torrent))
			t.ExpectFrame("FRM-9", peer.Exit(4))
		}).TwinOf("open/large-output"),
		live("pressure/input", "FRM-6", "6 MB of input wait for a program that reads nothing, and arrive whole", func(r *run) {
			t := r.open()
			t.stallInput(torrent)
			t.program.do(r.Rule, order{Deaf: new(false)})
			t.program.expectInput(r.Rule, floodText(torrent))
		}).TwinOf("open/large-input"),
		live("pressure/both-ways", "FRM-6", "1 MB passes in each direction at once, the input in 1,000 frames", func(r *run) {
			t, text := r.open(), peer.Numbered(1_000_000)
			t.program.tell(order{Print: []byte(text)})
			for part := range slices.Chunk([]byte(text), 1000) {
				t.SendFrames(peer.Data(string(part)))
			}
			t.ExpectData(r.Rule, text)
			t.program.expectInput(r.Rule, text)
		}),
		live("pressure/output-stuck", "LIF-25", "output that is stuck makes its program wait, and holds up neither another session nor session.close", func(r *run) {
			t := r.open()
			r.expectBounded("the PTY", t.stallOutput(order{Flood: mostBuffered}))
			t.expectHoldsNothingUp()
		}),
		live("pressure/input-stuck", "LIF-25", "input that is stuck stops the reading, and holds up neither output, another session nor session.close", func(r *run) {
			t := r.open()
			r.expectBounded("the data connection", t.stallInput(mostBuffered))
			t.program.tell(order{Print: []byte("still")})
			t.ExpectData(r.Rule, "still")
			t.expectHoldsNothingUp()
		}),
		live("pressure/attach-past-stuck", "LIF-25 FRM-10", "an attach takes over from a connection that is stuck, and the program runs on", attachPastStuck).TwinOf(attachCase),
	}
}

func (t *terminal) expectHoldsNothingUp() {
	r := t.r
	r.blame(r.Rule, func() {
		r.server.Control.Ask()
		r.open().echo(r.Rule)
		t.closeByServer()
		r.Wait(r.Rule, "the program is ended", func() bool { return t.program.ended })
	})
}

func attachPastStuck(r *run) {
	t := r.open()
	t.stallOutput(order{Flood: torrent})
	r.blame(r.Rule, func() { t.attach() })
	flow := t.Follow("")
	t.program.do(r.Rule, order{Print: []byte("the end")})
	flow.Wait(r.Rule, "the rest of the output", func() bool { return strings.HasSuffix(string(flow.Live[max(0, len(flow.Live)-7):]), "the end") })
}
