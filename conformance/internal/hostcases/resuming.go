package hostcases

import (
	"fmt"
	"time"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/channel"
	"bothy.example/terminal/reference/protocol/frame"
)

const (
	// firstResume is the least that a host must do for any other case of resume to tell something.
	firstResume = "resume/offer/first"
	ample       = 64 << 10 // room that no small case uses up
	// mostRoom is as much input as a case sends in order to fill a host.
	mostRoom = 8 << 20
	// settle gives a host the time to do what it must not. A slow machine can only hide that.
	settle = 300 * time.Millisecond
)

// opened is what the device that opens a session names, and what the host answers.
var opened = peer.Position{Turn: 1}

// echoed is where both sides are after the first exchange.
var echoed = peer.Position{Turn: 1, Output: 4, Input: 4}

func extended(name, requirements, about string, steps func(*run)) suite.Case {
	return afterFirstResume(live(name, requirements, about, steps))
}

// withResume is a case of the hardened level for a host that speaks resume.
func withResume(name, requirements, about string, steps func(*run)) suite.Case {
	c := extended(name, requirements, about, steps)
	c.Also = protocol.ExtResume
	return c
}

func afterFirstResume(c suite.Case) suite.Case {
	if c.Name != firstResume {
		c.After = firstResume
	}
	return c
}

// A session is a terminal whose latest channel, flow, may have extensions in force.
type session struct {
	*terminal
	flow   *peer.Flow
	device any // the dev of the next attach
}

// agree presents a with this claim ext, unless that is nil, and fails unless the answer is want.
func (r *run) agree(a *peer.Attempt, offer any, want protocol.Extensions) (*peer.Attachment, *peer.Flow) {
	if offer != nil {
		a.Claims["ext"] = offer
	}
	t := r.admit(a)
	if info, err := channel.ParseHostInfoFor(t.HostInfo, want); err != nil || !want.Answers(info.Extensions) {
		r.Fail("EXT-3", fmt.Sprintf("message 2 with the extensions %q, and without that member if there are none", want), "%s", peer.Clip(string(t.HostInfo), 200))
	}
	return t, t.Follow(want)
}

// begin sends frames and start on an admitted open, and waits for the PTY.
func (r *run) begin(a *peer.Attachment, flow *peer.Flow, frames ...[]byte) *session {
	flow.Send(append(frames, peer.Start(132, 50))...)
	return &session{r.started(a), flow, a.Attempt.Claims["dev"]}
}

// running opens a session as a device that gives this room.
func (r *run) running(room uint32) *session {
	a, flow := r.agree(r.newOpen(), protocol.ExtResume, protocol.ExtResume)
	return r.begin(a, flow, opened.Resume(room)).expectResumed("RES-9", opened)
}

// rejoin attaches, and names a position.
func (s *session) rejoin(from peer.Position, room uint32) *session {
	s.Attachment, s.flow = s.r.agree(with(s.newAttach(), claim("dev", s.device)), protocol.ExtResume, protocol.ExtResume)
	s.flow.Send(from.Resume(room), peer.Start(100, 30))
	return s
}

// rejoinPlain attaches without the extension.
func (s *session) rejoinPlain() *session {
	s.Attachment, s.flow = s.r.agree(with(s.newAttach(), claim("dev", s.device)), nil, "")
	s.flow.Send(peer.Start(100, 30))
	return s
}

func (s *session) expectResumed(requirement string, want peer.Position) *session {
	peer.Equal(s.r.Script, requirement, "resumed", want, s.flow.Position(requirement))
	return s
}

func (s *session) expectReplay(want string) *session {
	s.flow.Await("FRM-10", frame.ReplayEnd)
	peer.SameBytes(s.r.Script, "FRM-10", "the replay", want, peer.Read(s.r.Script, func() string { return string(s.flow.Replayed) }))
	return s
}

func (s *session) print(text string) { s.program.tell(order{Print: []byte(text)}) }

// exchange shows that a channel works in both directions: four bytes each way. It must come before other live output.
func (s *session) exchange() *session {
	s.flow.Write("ping")
	s.program.expectInput(s.r.Rule, "ping")
	s.print("pong")
	s.flow.Expect(s.r.Rule, "pong")
	return s
}

// cut breaks the connection, as a network does.
func (s *session) cut() *session {
	s.Drop()
	return s
}

// leave sends detach and closes.
func (s *session) leave() *session {
	s.flow.Send(peer.Bare(frame.Detach))
	s.detach()
	return s
}

// fill has the program stop reading, and sends input until no more room comes.
func (s *session) fill() (sent string, full bool) {
	s.program.do("RES-6", order{Deaf: new(true)})
	text := peer.Numbered(mostRoom)
	for n := uint64(0); ; {
		room := s.flow.AwaitAck()
		switch {
		case n+room > mostRoom:
			return text[:n], false
		case room == 0 && !s.r.Watch(settle, func() bool { return s.flow.Limit > s.flow.Sent }):
			return text[:n], true
		}
		s.flow.Write(text[n : n+room])
		n += room
	}
}

func (s *session) listen() { s.program.do("RES-6", order{Deaf: new(false)}) }

// expectRefused is expectFailure for a flow. p is nil before start.
func (r *run) expectRefused(a *peer.Attachment, flow *peer.Flow, p *program) {
	r.Wait(r.Rule, "close 4104", func() bool { return flow.Over || len(r.programs) > 0 || p != nil && len(p.input) > 0 })
	r.expectNoProgram(r.Rule)
	if p != nil {
		p.expectInput(r.Rule, "")
	}
	peer.Equal(r.Script, r.Rule, "the close", handshakeFailed, flow.AwaitClose(r.Rule, "close 4104").String())
	r.server.Control.ExpectEnded("ADM-22", a.Attempt.Session, protocol.ReasonOpenFailed, protocol.DetailHandshakeFailed)
}

func (s *session) expectRefused() { s.r.expectRefused(s.Attachment, s.flow, s.program) }
