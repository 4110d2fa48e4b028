package devicecases

import (
	"fmt"
	"slices"
	"time"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

const (
	// firstResume is the least that a device must do for any other case of the extensions to tell something.
	firstResume = "resume/offer/first"
	ample       = 64 << 10         // room that no small case uses up
	holdAfter   = 10 * time.Second // RES-16
)

// opened is what the device that opens a session names, and what the host answers.
var opened = peer.Position{Turn: 1}

func extended(name, requirements, about string, steps func(*run)) suite.Case {
	c := live(name, requirements, about, steps)
	if name != firstResume {
		c.After, c.Also = firstResume, protocol.ExtResume
	}
	return c
}

// A session is an open or attach after which the device attaches again by itself. flow is its latest channel.
type session struct {
	*attempt
	flow    *peer.Flow
	inForce protocol.Extensions // on the next channel
	lostAt  time.Time
	holds   int // that have been answered
	syncs   uint16
}

var resumes = adapter.Members{"resume": true}

func (r *run) resuming(begin func() *attempt) *session {
	r.Update(func() { r.server.Overlapping = true })
	return &session{attempt: begin(), inForce: protocol.ExtResume, lostAt: time.Now()}
}

// opening asks the device to open a session that resumes.
func (r *run) opening(changes ...adapter.Members) *session {
	return r.resuming(func() *attempt { return r.open(append(changes, resumes)...) })
}

// running returns a session that is up, on a host that gives this room.
func (r *run) running(room uint32) *session {
	s := r.opening().connect().goOn(opened, room)
	s.call.Result(r.Rule)
	return s
}

// joining attaches to a session that the device has not seen, as far as start.
func (r *run) joining() *session {
	return r.resuming(func() *attempt { return r.attach(r.server.AddSession(r.host), resumes) }).connect()
}

// connect takes the device's latest attempt as far as start. The device may give up any attempt for a new one.
func (s *session) connect() *session {
	for !s.handshake() {
	}
	return s
}

func (s *session) handshake() bool {
	s.Update(func() { s.next = max(s.next, len(s.server.Streams)-1) })
	s.awaitAttempt()
	st := s.dial().stream
	st.Send(st.Hello())
	s.Wait("DEV-12", "identify and message 1", func() bool { return st.HasBinary() || st.Closed() })
	if peer.Read(s.Script, st.Closed) {
		return false
	}
	st.ExpectIdentify()
	st.ExpectMessage1()
	if offer := protocol.OfferIn(st.Grant.Offer); offer.Answer(protocol.ExtResume) == "" || !s.inForce.Answers(protocol.Extensions(offer)) {
		s.Fail("EXT-1", "one header Bothy-Extensions, with a list of the extensions that the adapter was asked for", "%q", st.Grant.Offer)
	}
	s.flow = st.Agree(s.inForce)
	s.Wait("DEV-13", "start", func() bool { return s.flow.Has(frame.Start) || s.flow.Over })
	return peer.Read(s.Script, func() bool { return s.flow.Has(frame.Start) })
}

// awaitAttempt waits for a stream, and leaves it unanswered. The device knows by then that it has no link.
func (s *session) awaitAttempt() {
	s.Within(3*time.Second, "RES-20", "an attempt to attach, made by the device itself", func() bool { return s.next < len(s.server.Streams) || s.finished() })
	if peer.Read(s.Script, func() bool { return s.next == len(s.server.Streams) }) {
		s.Fail("RES-20", "an attempt to attach, made by the device itself", "%s", s.end().Text)
	}
}

// goOn sends resumed, and begins the replay that it announces.
func (s *session) goOn(from peer.Position, room uint32) *session {
	frames := [][]byte{from.Resumed(room)}
	if from.Replay {
		frames = append(frames, peer.Bare(frame.ReplayBegin))
	}
	s.flow.Send(frames...)
	return s
}

// repaint sends resumed, and a whole replay.
func (s *session) repaint(from peer.Position, screen string) {
	from.Replay = true
	s.goOn(from, ample).flow.Write(screen)
	s.flow.Send(peer.Bare(frame.ReplayEnd))
}

// names fails unless the device's resume says this.
func (s *session) names(want peer.Position) *session {
	peer.Equal(s.Script, "RES-7", "resume", want, s.flow.Position("RES-7"))
	return s
}

// cut breaks the connection, and waits until the device knows.
func (s *session) cut() *session {
	s.lostAt = time.Now()
	s.stream.Drop()
	s.awaitAttempt()
	return s
}

// send types text, of which the library may take only a part for now.
func (s *session) send(text string) { s.Start("write", adapter.Members{"data": adapter.Hex(text)}) }

// events returns those of one name. It is for use under the script's lock.
func (s *session) events(name string) (found []adapter.Event) {
	for _, event := range s.call.Events {
		if event.Name == name {
			found = append(found, event)
		}
	}
	return found
}

// down reports whether the device has said that its link is down. It is for use under the script's lock.
func (s *session) down() bool {
	return slices.ContainsFunc(s.events("link"), func(e adapter.Event) bool { return !e.Up })
}

// expectInput fails unless the input of this channel is want, and comes without a question.
func (s *session) expectInput(requirement, want string) {
	var holds []adapter.Event
	s.flow.Wait(requirement, "the input "+peer.Quote(want), func() bool {
		holds = s.events("held")[s.holds:]
		return len(s.flow.Live) > 0 || len(holds) > 0
	})
	if len(holds) > 0 {
		if holds[0].Reason != "waited" || time.Since(s.lostAt) < holdAfter {
			s.Fail(requirement, "the input "+peer.Quote(want)+", which has neither waited for a link for 10 s nor is in doubt", "%s", holds[0].Text)
		}
		s.release(true) // the machine is that slow
	}
	s.flow.Expect(requirement, want)
}

func (s *session) release(send bool) {
	s.holds = peer.Read(s.Script, func() int { return len(s.events("held")) })
	s.Do("release", adapter.Members{"send": send})
}

// sync has the device send a new size. Whatever it sent before has then arrived.
func (s *session) sync(requirement string) {
	s.syncs++
	s.Do("resize", adapter.Members{"cols": 100, "rows": s.syncs})
	s.flow.Wait(requirement, fmt.Sprintf("resize 100x%d", s.syncs), func() bool {
		return slices.ContainsFunc(s.flow.Seen, func(f frame.Frame) bool { return f.Cols == 100 && f.Rows == s.syncs })
	})
}

// expectShown is expectOutput for replayed and live output together, and for any amount.
func (s *session) expectShown(requirement, replayed, live string) {
	s.Wait(requirement, "the output "+peer.Quote(replayed+live), func() bool {
		var n int
		for _, event := range s.call.Events {
			n += len(event.Data)
		}
		return n >= len(replayed)+len(live) || s.finished()
	})
	peer.SameBytes(s.Script, requirement, "replayed output", replayed, peer.Read(s.Script, func() string { return s.delivered(true) }))
	peer.SameBytes(s.Script, requirement, "live output", live, peer.Read(s.Script, func() string { return s.delivered(false) }))
}

// expectReplays fails unless the replays so far have had these values of gap.
func (s *session) expectReplays(gaps ...bool) {
	var got []bool
	for _, event := range peer.Read(s.Script, func() []adapter.Event { return s.events("replay") }) {
		got = append(got, event.Gap)
	}
	peer.Equal(s.Script, "RES-14", "the gap of each replay event", fmt.Sprint(gaps), fmt.Sprint(got))
}

// exchange shows that the first channel works in both directions: four bytes each way.
func (s *session) exchange() *session {
	s.write("ping")
	s.expectInput("FRM-6", "ping")
	s.flow.Write("pong")
	s.expectShown("FRM-6", "", "pong")
	return s
}

func (s *session) expectClose(code protocol.CloseCode) {
	peer.Equal(s.Script, s.Rule, "the close code", code, s.flow.AwaitClose(s.Rule, fmt.Sprint("close ", int(code))).Code)
}

// expectRefused is expectRefusal for a session. before is the live output that was due.
func (s *session) expectRefused(before string) {
	s.Wait(s.Rule, "close 4104", func() bool { return s.flow.Over || len(s.delivered(false)+s.delivered(true)) > len(before) })
	if got := peer.Read(s.Script, func() string { return s.delivered(false) + s.delivered(true) }); len(got) > len(before) {
		s.Fail(s.Rule, "close 4104, and no output beyond "+peer.Quote(before), "%s", peer.Quote(got))
	}
	s.expectClose(protocol.CloseHandshakeFailed)
	s.expectReaction("DEV-14", "warn")
	s.expectNoRetry("DEV-14")
}
