package devicecases

import (
	"net/http"
	"slices"
	"time"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
)

// edgeCases try the rules of resume at their bounds, and in a second state.
func edgeCases() []suite.Case {
	return []suite.Case{
		extended("resume/offer/never-empty", "EXT-1", "no request has an empty Bothy-Extensions", func(r *run) {
			r.disturb(func(request *http.Request) bool {
				return slices.Contains(request.Header.Values(protocol.ExtensionsHeader), "")
			}, forbidden(r.Rule, "no header Bothy-Extensions, or a list in it"))
			everyRoute(r)
			r.running(ample)
		}),
		extended("resume/offer/answer-known-not-offered", "EXT-6 DEV-14", "an answer with a real extension that was not offered fails the handshake", func(r *run) {
			a := r.opening().greet()
			unoffered := protocol.ExtTerminal
			if protocol.OfferIn(a.stream.Grant.Offer).Answer(unoffered) != "" {
				unoffered = protocol.ExtEndedAck
			}
			a.stream.SendBinary(a.stream.Message2(peer.Answering(`"resume,`+string(unoffered)+`"`), nil))
			a.expectRefusal("")
		}).TwinOf(firstResume),
		extended("resume/flow/no-room-at-first", "RES-3", "a room of 0 in resumed holds input back until an ack gives some", func(r *run) {
			s := r.running(ample).cut()
			s.write("typed")
			s.connect().goOn(opened, 0).sync(r.Rule)
			s.flow.Write("x")
			s.flow.AwaitAck()
			s.flow.Give(5)
			s.expectInput(r.Rule, "typed")
		}).TwinOf(typedWhileDown),
		extended("resume/flow/one-past-the-limit", "RES-3", "a single byte past the limit is refused", onePastTheLimit).TwinOf(pausedReader),
		extended("resume/refuse/input-typed-not-sent", "RES-13 DEV-14", "resumed with input that was typed and never sent is refused", func(r *run) {
			s := r.stuck().cut().connect()
			s.flow.Send(peer.Position{Turn: 1, Input: 7}.Resumed(ample), peer.Data("never"))
			s.expectRefused("")
		}).TwinOf(acksLost),
		extended("resume/cut/two-gaps", "RES-14", "after an attach too, every replay that follows output is told as a gap", func(r *run) {
			s, replayed, live := r.joining(), "", ""
			for n := range uint64(3) {
				if n > 0 {
					s.cut().connect()
				}
				s.repaint(peer.Position{Turn: 2, Output: 900 * (n + 1)}, "screen")
				s.flow.Write("live")
				replayed, live = replayed+"screen", live+"live"
				s.expectShown(r.Rule, replayed, live)
			}
			s.expectReplays(false, true, true)
		}).TwinOf(outputGap),
		extended("resume/held/acks-go-on", "RES-5 RES-17", "output is acknowledged while input is held", func(r *run) {
			s := doubts[0].lose(r)
			s.flow.Wait("RES-17", "a held event", func() bool { return len(s.events("held")) > 0 })
			s.flow.Write("live")
			s.flow.AwaitAck()
		}).TwinOf("resume/held/another-turn-send"),
		extended("resume/held/nothing-waiting", "RES-17", "another turn is told before further input, also when none was waiting", func(r *run) {
			s := r.acknowledged()
			s.cut().connect().repaint(peer.Position{Turn: 3, Output: 5}, "screen")
			s.expectShown("RES-14", "screen", "pong!")
			s.write("typed")
			s.answerHold("in_doubt", true)
		}).TwinOf("resume/held/another-turn-send"),
		extended("resume/held/past-the-bound", "RES-15", "3 MiB that are typed with no link arrive whole, unless the write fails", func(r *run) {
			s, text := r.running(ample).cut(), blocks(3)
			call := r.Start("write", adapter.Members{"data": adapter.Hex(text)})
			r.Watch(aMoment, call.Replied)
			s.connect().goOn(opened, mebibyte)
			s.flow.Wait(r.Rule, "input, or an error", func() bool { return len(s.flow.Live) > 0 || call.Refused() || len(s.events("held")) > 0 })
			if peer.Read(r.Script, func() bool { return len(s.events("held")) > 0 }) {
				s.release(true) // the machine is that slow
			}
			if call.Try(r.Rule) == nil {
				s.expectInput(r.Rule, text)
			}
		}).TwinOf(typedWhileDown),
		extended("resume/end/unread-at-exit", "RES-14 DEV-16", "output that the reader has not taken is delivered before the exit",
			unreadAtEnd(func(s *session) { s.flow.Send(peer.Exit(0)) })).TwinOf("resume/end/exit"),
		extended("resume/end/unread-at-close", "RES-14 DEV-16", "output that the reader has not taken is delivered before a final close",
			unreadAtEnd(func(s *session) { s.stream.Close(protocol.CloseReplaced, "") })).TwinOf("resume/end/exit"),
	}
}

func unreadAtEnd(end func(*session)) func(*run) {
	return func(r *run) {
		s := r.running(ample)
		s.pause(true)
		for _, piece := range []string{"one", "two", "three"} {
			s.flow.Write(piece)
			s.flow.AwaitAck()
		}
		end(s)
		r.Watch(time.Second, func() bool { return s.flow.Over })
		s.pause(false)
		s.end()
		s.expectShown(r.Rule, "", "onetwothree")
	}
}

// onePastTheLimit tries again when a read that was under way has made room.
func onePastTheLimit(r *run) {
	s := r.running(ample)
	for range 3 {
		if _, full := s.fill(); !full {
			return
		}
		s.flow.Send(peer.Data("x"))
		r.Wait(r.Rule, "close 4104", func() bool { return s.flow.Over || s.flow.Acked == s.flow.Sent })
		if peer.Read(r.Script, func() bool { return s.flow.Over }) {
			s.expectClose(protocol.CloseHandshakeFailed)
			return
		}
		if room := s.flow.AwaitAck(); room == 0 || room > mostRoom {
			break
		}
	}
	r.Fail(r.Rule, "close 4104", "an ack of the byte")
}
