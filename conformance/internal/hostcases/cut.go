package hostcases

import (
	"bytes"
	"fmt"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
)

const (
	cutAtRest   = "resume/cut/at-rest"
	otherDevice = "resume/turn/another-device"
)

func cutCases() []suite.Case {
	return []suite.Case{
		extended(cutAtRest, "RES-10 RES-9 RES-8", "after each cut the turn goes on at both positions, with no replay and the new size", func(r *run) {
			s := r.running(ample).exchange().cut().rejoin(echoed, ample).expectResumed(r.Rule, echoed).exchange()
			s.expectSize(100, 30)
			s.flow.AwaitAck()
			at := peer.Position{Turn: 1, Output: 8, Input: 8}
			s.cut().rejoin(at, ample).expectResumed(r.Rule, at).exchange()
		}),
		extended("resume/cut/output-lost", "RES-10 RES-11", "output that was sent and lost is sent again, and then what was printed meanwhile", func(r *run) {
			s := r.running(ample)
			s.flow.Set(peer.AcksLost)
			s.exchange().cut().print(" while away")
			at := peer.Position{Turn: 1, Output: 1, Input: 4}
			s.rejoin(at, ample).expectResumed(r.Rule, at).flow.Expect(r.Rule, "ong while away")
		}).TwinOf(cutAtRest),
		extended("resume/cut/acks-lost", "RES-10", "output that arrived without an ack is not sent again", func(r *run) {
			s := r.running(ample)
			s.flow.Set(peer.AcksLost)
			s.exchange().cut().rejoin(echoed, ample).expectResumed(r.Rule, echoed).exchange()
		}).TwinOf(cutAtRest),
		extended("resume/cut/earlier-channel", "RES-9", "input on a channel that has been replaced is not taken", func(r *run) {
			s := r.running(ample).exchange()
			older, flow := s.Attachment, s.flow
			s.rejoin(echoed, ample).expectResumed(r.Rule, echoed)
			flow.Send(peer.Data("from the older"))
			older.Close(protocol.CloseNormal, "")
			flow.AwaitClose(r.Rule, "the answer to a close")
			at := peer.Position{Turn: 1, Output: 8, Input: 8}
			s.exchange().cut().rejoin(at, ample).expectResumed(r.Rule, at)
		}).TwinOf(cutAtRest),
		extended("resume/cut/stuck-input", "RES-9", "input that waits counts as received, outlasts two channels, and is written with no device there", func(r *run) {
			s := r.running(ample)
			sent, _ := s.fill()
			s.cut().rejoin(opened, ample).expectResumed(r.Rule, peer.Position{Turn: 1, Input: uint64(len(sent))}).leave().listen()
			s.program.expectInput(r.Rule, sent)
		}).TwinOf(stuckInput),
		extended("resume/cut/stuck-input-and-replay", "RES-9 RES-8", "input that waits also outlasts an attach that continues the turn with a replay", func(r *run) {
			s := r.running(ample)
			s.print("pong")
			s.flow.Expect(r.Rule, "pong")
			sent, _ := s.fill()
			s.cut().rejoin(peer.Position{Turn: 1, Replay: true}, ample)
			s.expectResumed(r.Rule, peer.Position{Turn: 1, Output: 4, Replay: true, Input: uint64(len(sent))}).expectReplay("pong").listen()
			s.program.expectInput(r.Rule, sent)
		}).TwinOf(stuckInput),
		extended("resume/cut/replay-asked-for", "RES-10 RES-8", "a device with no position gets a replay, the end of the output as its position, and its turn", func(r *run) {
			s := r.running(ample).exchange().cut().rejoin(peer.Position{Turn: 1, Replay: true}, ample)
			s.expectResumed(r.Rule, peer.Position{Turn: 1, Output: 4, Replay: true, Input: 4}).expectReplay("pong").exchange()
			at := peer.Position{Turn: 1, Output: 8, Input: 8}
			s.cut().rejoin(at, ample).expectResumed(r.Rule, at)
		}).TwinOf(cutAtRest),
		extended("resume/cut/nothing-printed", "RES-10", "there is no replay at position 0", func(r *run) {
			r.running(ample).cut().rejoin(peer.Position{Turn: 1, Replay: true}, ample).expectResumed(r.Rule, opened).exchange()
		}).TwinOf(cutAtRest),
		extended("resume/cut/output-gone", "RES-10 RES-23 RES-11", "after detach the program runs on, and output that has given way is replaced by a replay", outputGone).TwinOf(cutAtRest),
		extended("resume/cut/under-load", "RES-9 RES-10 RES-11", "600,000 bytes each way arrive exactly once, across three cuts with data on the way", underLoad).TwinOf(cutAtRest),
	}
}

func outputGone(r *run) {
	s, text := r.running(ample).leave(), peer.Numbered(4<<20)
	s.program.do("RES-23", order{Print: []byte(text)})
	got := s.rejoin(opened, 1<<20).flow.Position(r.Rule)
	if got.Turn != 1 || got.Replay != (got.Output > 0) || got.Output > uint64(len(text)) { // a large scrollback may have it all
		r.Fail(r.Rule, "resumed in turn 1: at 0, or with a replay at the end of the output", "%s", got)
	}
	s.print("live")
	s.flow.Expect(r.Rule, text[got.Output:]+"live")
	if last := text[max(got.Output, 1000)-1000 : got.Output]; !peer.Read(r.Script, func() bool { return bytes.HasSuffix(s.flow.Replayed, []byte(last)) }) {
		r.Fail(r.Rule, fmt.Sprint("a replay that ends at position ", got.Output), "another")
	}
}

func underLoad(r *run) {
	const step = 150_000
	s, text, at := r.running(20_000), peer.Numbered(4*step), opened
	s.print(text)
	for cuts := uint64(1); cuts <= 3; cuts++ {
		s.flow.Wait("RES-10", "more output", func() bool { return at.Output+uint64(len(s.flow.Live)) >= cuts*step-step/2 })
		s.flow.Set(peer.AcksLost)
		s.flow.Write(text[at.Input : cuts*step])
		s.cut().flow.AwaitClose(r.Rule, "the end of the old connection")
		got, least := s.flow.Text(), at.Input+s.flow.Acked
		peer.SameBytes(r.Script, "RES-10", "the output of a channel", text[at.Output:min(int(at.Output)+len(got), len(text))], got)
		at.Output += uint64(len(got))
		at.Input = min(max(s.rejoin(at, 20_000).flow.Position(r.Rule).Input, least), cuts*step) // any of these can be true
		s.expectResumed(r.Rule, at)
	}
	s.flow.Write(text[at.Input:])
	s.flow.Expect("RES-10", text[at.Output:])
	s.program.expectInput(r.Rule, text)
}

func turnCases() []suite.Case {
	turn := func(n uint32) peer.Position { return peer.Position{Turn: n, Output: 4, Replay: true} }
	return []suite.Case{
		extended(otherDevice, "RES-8 RES-10", "another device begins the next turn even if it names this one, and then continues its own", func(r *run) {
			s := r.running(ample).exchange().cut()
			s.device = protocol.NewID()
			s.rejoin(echoed, ample).expectResumed(r.Rule, turn(2)).expectReplay("pong").exchange()
			at := peer.Position{Turn: 2, Output: 8, Input: 4}
			s.cut().rejoin(at, ample).expectResumed(r.Rule, at)
		}).TwinOf(cutAtRest),
		extended("resume/turn/another-number", "RES-8 RES-10", "the same device begins the next turn when it names none, an earlier or a later one", func(r *run) {
			s := r.running(ample).exchange()
			for i, named := range []peer.Position{{Replay: true}, echoed, {Turn: 9, Output: 4}} {
				s.cut().rejoin(named, ample).expectResumed(r.Rule, turn(uint32(i+2))).expectReplay("pong")
			}
		}).TwinOf(cutAtRest),
		extended("resume/turn/without-the-extension", "RES-8 EXT-7", "an attach without the extension gets the base's replay, and has a turn of its own", func(r *run) {
			r.running(ample).exchange().cut().rejoinPlain().expectReplay("pong").cut().rejoin(echoed, ample).expectResumed(r.Rule, turn(3))
		}).TwinOf(cutAtRest),
		extended("resume/turn/input-discarded", "RES-8", "input that waits is discarded when another device attaches", discards(func(s *session) {
			s.device = protocol.NewID()
			s.rejoin(peer.Position{Replay: true}, ample).expectResumed("RES-8", peer.Position{Turn: 2})
		})).TwinOf(otherDevice),
		extended("resume/turn/input-discarded-same-device", "RES-8", "so it is when the same device begins a turn", discards(func(s *session) {
			s.rejoin(peer.Position{Replay: true}, ample).expectResumed("RES-8", peer.Position{Turn: 2})
		})).TwinOf(otherDevice),
		extended("resume/turn/input-discarded-without", "RES-8", "and when it attaches without the extension", discards(func(s *session) {
			s.rejoinPlain().expectReplay("")
		})).TwinOf(otherDevice),
	}
}

// discards fails unless the input that waits is gone once nextTurn has attached.
func discards(nextTurn func(*session)) func(*run) {
	return func(r *run) {
		s := r.running(ample)
		sent, _ := s.fill()
		nextTurn(s)
		s.listen()
		s.flow.Write("!")
		var got string
		r.Wait(r.Rule, "the program reads the new input", func() bool { got = string(s.program.input); return bytes.HasSuffix(s.program.input, []byte("!")) })
		const ptyHolds = 128 << 10 // at most, with what the program has read
		peer.SameBytes(r.Script, r.Rule, "what the PTY held, and then the new input", sent[:min(len(got)-1, len(sent), ptyHolds)]+"!", got)
	}
}
