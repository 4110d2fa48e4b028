package devicecases

import (
	"time"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

const (
	twelve = "twelve bytes"
	// mostRoom is as much output as a case sends in order to fill a device.
	mostRoom = 8 << 20

	stuckInput   = "resume/flow/stuck-input"
	pausedReader = "resume/flow/paused-reader"
)

// stuck returns a session whose host has taken "taken", and has no room for " and stuck".
func (r *run) stuck() *session {
	s := r.running(5)
	s.flow.Set(peer.Stuck)
	s.send("taken and stuck")
	s.expectInput("RES-3", "taken")
	return s
}

func (s *session) pause(paused bool) { s.Do("pause", adapter.Members{"paused": paused}) }

// fill pauses the reader, and sends output until there is no room. It reports false for a room too large to fill.
func (s *session) fill() (sent string, full bool) {
	s.pause(true)
	room := s.flow.AwaitAck()
	if room > mostRoom {
		return "", false
	}
	text, n := peer.Numbered(int(room)+mostRoom), uint64(0)
	for ; room > 0; room = s.flow.AwaitAck() {
		if n+room > uint64(len(text)) {
			s.Fail("RES-6", "no more room while the reader takes nothing", "room for %d bytes in all", n+room)
		}
		s.flow.Write(text[n : n+room])
		n += room
	}
	return text[:n], true
}

func flowCases() []suite.Case {
	return []suite.Case{
		extended("resume/flow/ack", "RES-5 RES-4", "one byte of output is acknowledged, and there is room for more", func(r *run) {
			s := r.running(ample)
			s.flow.Write("x")
			s.flow.Wait(r.Rule, "an ack of 1 byte, with room", func() bool { return s.flow.Acked == 1 && s.flow.Limit > 1 })
		}),
		extended("resume/flow/replay-counts", "RES-4 RES-2 RES-7", "a device with no position asks for a replay, counts its bytes, and takes acks anywhere", func(r *run) {
			s := r.joining().names(peer.Position{Replay: true})
			s.flow.Send(peer.Ack(0, 0), peer.Ack(0, 0))
			s.goOn(peer.Position{Turn: 4, Output: 900, Replay: true}, ample).flow.Write("old")
			s.flow.Send(peer.Ack(0, ample), peer.Bare(frame.ReplayEnd))
			s.flow.Write("live")
			s.expectShown(r.Rule, "old", "live")
			s.expectReplays(false)
			s.flow.AwaitAck()
			s.write("mine")
			s.expectInput("RES-17", "mine")
		}),
		extended("resume/flow/megabytes", "RES-3 RES-5 RES-6", "2 MiB pass in each direction at once, the input under a room of 5,000 bytes", func(r *run) {
			s, text := r.running(5000), peer.Numbered(2<<20)
			s.send(text)
			s.flow.Write(text)
			s.expectInput(r.Rule, text)
			s.expectShown(r.Rule, "", text)
		}),
		extended("resume/flow/room-of-one", "RES-3", "input passes a byte at a time", func(r *run) {
			s := r.running(1)
			s.send("one by one")
			s.expectInput(r.Rule, "one by one")
		}),
		extended(stuckInput, "RES-6 RES-3", "resize and output pass input for which there is no room, and it follows when there is", func(r *run) {
			s := r.stuck()
			s.sync(r.Rule)
			s.flow.Write("output")
			s.expectShown(r.Rule, "", "output")
			s.flow.Set(peer.Reading)
			s.expectInput(r.Rule, "taken and stuck")
		}),
		extended("resume/flow/close-passes", "RES-6", "close passes input for which there is no room", func(r *run) {
			s := r.stuck()
			s.refuseCloseRoute()
			r.Start("close", nil)
			s.flow.Await(r.Rule, frame.Close)
		}).TwinOf(stuckInput),
		extended("resume/flow/detach-passes", "RES-6 RES-23", "detach passes input for which there is no room", func(r *run) {
			s := r.stuck()
			r.Start("detach", nil)
			s.flow.Await(r.Rule, frame.Detach)
		}).TwinOf(stuckInput),
		extended(pausedReader, "RES-6 RES-5 RES-4", "a paused reader gives no more room, still hears acks, and drops nothing", func(r *run) {
			s := r.running(2)
			sent, _ := s.fill()
			s.send("typed")
			s.expectInput(r.Rule, "typed")
			s.pause(false)
			s.flow.Write("and more")
			s.expectShown(r.Rule, "", sent+"and more")
		}),
		extended("resume/flow/past-the-limit", "RES-3", "output past the limit is refused", func(r *run) {
			s := r.running(ample)
			if _, full := s.fill(); !full {
				return
			}
			for i := 0; i < 16 && !s.Watch(time.Second/10, s.stream.Closed); i++ { // a read that was under way may still make room
				s.flow.Send(peer.Data(peer.Pattern(frame.MaxData)))
			}
			s.expectClose(protocol.CloseHandshakeFailed)
		}).TwinOf(pausedReader),
		extended("resume/flow/twelve-bytes", "RES-22", "no data has 12 bytes, whether the write, the room or a resumption suggests it", func(r *run) {
			s := r.running(12)
			s.write(twelve)
			s.expectInput(r.Rule, twelve)
			s.send(twelve + twelve)
			s.expectInput(r.Rule, twelve+twelve+twelve)
			s.cut().connect().goOn(peer.Position{Turn: 1, Input: 36}, ample).flow.Set(peer.AcksLost)
			s.write("a" + twelve)
			s.expectInput(r.Rule, "a"+twelve)
			s.cut().connect().goOn(peer.Position{Turn: 1, Input: 37}, ample).expectInput(r.Rule, twelve)
		}),
	}
}
