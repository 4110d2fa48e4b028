package devicecases

import (
	"fmt"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol/frame"
)

const (
	cutAtRest = "resume/cut/at-rest"
	acksLost  = "resume/cut/acks-lost-3"
	outputGap = "resume/cut/output-gone"
)

// unacknowledged returns a session that has had four bytes each way, and then has sent "abcdef" with no ack.
func (r *run) unacknowledged() *session {
	s := r.running(ample).exchange()
	s.flow.Set(peer.Reading)
	s.flow.Set(peer.AcksLost)
	s.flow.Write("!") // once this is shown, the ack before it has been read
	s.expectShown("FRM-6", "", "pong!")
	s.write("abcdef")
	s.expectInput("FRM-6", "pingabcdef")
	return s
}

func cutCases() []suite.Case {
	cases := []suite.Case{
		extended(cutAtRest, "RES-7 RES-12 RES-14 RES-20", "after a cut the device attaches by itself, and goes on with its size and no replay", func(r *run) {
			s := r.running(ample).exchange()
			s.sync("DEV-13")
			s.cut().connect().names(peer.Position{Turn: 1, Output: 4}).goOn(peer.Position{Turn: 1, Output: 4, Input: 4}, ample)
			peer.Equal(r.Script, "DEV-13", "the size", "start 100x1", peer.Describe(s.flow.Await("DEV-13", frame.Start)))
			s.write("next")
			s.expectInput("RES-12", "next")
			s.flow.Write("more")
			s.expectShown("RES-14", "", "pongmore")
			s.expectReplays()
			s.cut().connect().names(peer.Position{Turn: 1, Output: 8})
		}),
	}
	for _, arrived := range []int{0, 3, 6} {
		about := fmt.Sprintf("of 6 bytes with no ack, the host has %d, and gets exactly the rest", arrived)
		cases = append(cases, extended(fmt.Sprint("resume/cut/acks-lost-", arrived), "RES-12", about, func(r *run) {
			s := r.unacknowledged().cut().connect().goOn(peer.Position{Turn: 1, Output: 5, Input: uint64(4 + arrived)}, ample)
			s.write("next")
			s.expectInput(r.Rule, "abcdef"[arrived:]+"next")
		}).TwinOf(cutAtRest))
	}
	return append(cases, cutPointCases()...)
}

func cutPointCases() []suite.Case {
	return []suite.Case{
		extended("resume/cut/before-first-resumed", "RES-7", "the device that opened the session names turn 1 until it hears of another", func(r *run) {
			s := r.opening().connect().cut().connect().names(opened).goOn(opened, ample)
			s.call.Result(r.Rule)
			s.exchange()
		}).TwinOf(cutAtRest),
		extended("resume/cut/before-resumed", "RES-12 RES-7 RES-3", "a channel that is cut before resumed carries no input, and changes nothing", func(r *run) {
			s := r.unacknowledged().cut().connect()
			s.flow.Send(peer.Ack(0, 0))
			s.write("next")
			s.cut().connect().names(peer.Position{Turn: 1, Output: 5}).goOn(peer.Position{Turn: 1, Output: 5, Input: 6}, ample)
			s.expectInput(r.Rule, "cdefnext")
		}).TwinOf(acksLost),
		extended("resume/cut/while-sending-again", "RES-12", "input that is lost a second time is sent a third time", func(r *run) {
			s := r.unacknowledged().cut().connect()
			s.flow.Set(peer.AcksLost)
			s.goOn(peer.Position{Turn: 1, Output: 5, Input: 5}, 3).expectInput(r.Rule, "bcd")
			s.cut().connect().goOn(peer.Position{Turn: 1, Output: 5, Input: 7}, 2).expectInput(r.Rule, "def")
		}).TwinOf(acksLost),
		extended("resume/cut/unread-output", "RES-14 RES-7", "output that the reader has not taken outlasts the channel, and counts as received", func(r *run) {
			s := r.running(ample)
			s.pause(true)
			text := peer.Numbered(int(min(s.flow.AwaitAck(), 3000)))
			s.flow.Write(text[:len(text)/2])
			s.flow.Write(text[len(text)/2:])
			s.flow.AwaitAck()
			at := peer.Position{Turn: 1, Output: uint64(len(text))}
			s.cut().connect().names(at).goOn(at, ample).pause(false)
			s.flow.Write("more")
			s.expectShown(r.Rule, "", text+"more")
		}).TwinOf(cutAtRest),
		extended(outputGap, "RES-14 RES-7 RES-12", "a replay after output is told as a gap, its bytes have no position, and input goes on", func(r *run) {
			const far = 1<<52 + 1<<32 + 5
			s := r.unacknowledged().cut().connect()
			s.repaint(peer.Position{Turn: 1, Output: far, Input: 7}, "screen")
			s.flow.Write("live")
			s.expectShown(r.Rule, "screen", "pong!live")
			s.expectReplays(true)
			s.expectInput("RES-12", "def")
			s.cut().connect().names(peer.Position{Turn: 1, Output: far + 4})
		}).TwinOf(acksLost),
		extended("resume/cut/in-replay", "RES-7", "after a replay that was cut short, the device keeps its turn and asks for another", func(r *run) {
			s := r.joining().goOn(peer.Position{Turn: 0x01020304, Output: 900, Replay: true}, ample)
			s.flow.Write("scr")
			s.expectShown("DEV-17", "scr", "")
			s.cut().connect().names(peer.Position{Turn: 0x01020304, Replay: true}).repaint(peer.Position{Turn: 0x01020304, Output: 950}, "screen")
			s.flow.Write("live")
			s.expectShown("DEV-17", "scrscreen", "live")
			s.cut().connect().names(peer.Position{Turn: 0x01020304, Output: 954})
		}).TwinOf(cutAtRest),
		extended("resume/cut/nothing-printed", "RES-13 RES-7", "a device that asks for a replay gets none at position 0, and has a position from then on", func(r *run) {
			s := r.joining().goOn(peer.Position{Turn: 2}, ample)
			s.call.Result(r.Rule)
			s.exchange().cut().connect().names(peer.Position{Turn: 2, Output: 4})
		}).TwinOf(cutAtRest),
		extended("resume/cut/under-load", "RES-12 RES-14 RES-7", "600,000 bytes each way arrive exactly once, across three cuts with data on the way", underLoad).TwinOf(acksLost),
	}
}

func underLoad(r *run) {
	const step = 150_000
	s, text, at := r.running(20_000), peer.Numbered(4*step), opened
	s.send(text)
	for cuts := 1; cuts <= 3; cuts++ {
		s.flow.Wait(r.Rule, "more input", func() bool { return int(at.Input)+len(s.flow.Live) >= cuts*step-step/2 })
		s.flow.Set(peer.Stuck)
		s.flow.Write(text[at.Output : cuts*step])
		old := s.flow
		named := s.cut().connect().flow.Position("RES-7")
		old.AwaitClose(r.Rule, "the end of the old stream")
		if least := at.Output + old.Acked; named.Turn != 1 || named.Replay || named.Output < least || named.Output > uint64(cuts*step) {
			r.Fail("RES-7", fmt.Sprintf("resume with turn 1, no replay, and an output from %d to %d", least, cuts*step), "%s", named)
		}
		got := old.Text()
		peer.SameBytes(r.Script, r.Rule, "the input of a channel", text[at.Input:min(int(at.Input)+len(got), len(text))], got)
		at.Output, at.Input = named.Output, at.Input+uint64(len(got))
		s.goOn(at, 20_000)
	}
	s.flow.Write(text[at.Output:])
	s.expectInput(r.Rule, text[at.Input:])
	s.expectShown("RES-14", "", text)
}
