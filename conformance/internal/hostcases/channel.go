package hostcases

import (
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

type badFrame struct {
	name, requirement, about string
	frame                    []byte
}

var badFrames = []badFrame{
	{"empty", "FRM-2", "an empty frame", nil},
	{"unknown-type", "FRM-2", "the type 0x08", []byte{0x08}},
	{"exit-from-device", "FRM-3", "exit from the device", peer.Exit(0)},
	{"replay-from-device", "FRM-3", "replay_begin from the device", peer.Bare(frame.ReplayBegin)},
	{"replay-end-from-device", "FRM-3", "replay_end from the device", peer.Bare(frame.ReplayEnd)},
	{"empty-data", "FRM-4", "data with no bytes", peer.Data("")},
	{"short-resize", "FRM-4", "resize with 3 bytes", peer.Resize(80, 24)[:4]},
	{"resize-to-zero", "FRM-4", "resize to 0 rows", peer.Resize(80, 0)},
	{"close-with-body", "FRM-4", "close with a body", append(peer.Bare(frame.Close), 0)},
	{"second-start", "FRM-5", "a second start", peer.Start(80, 24)},
}

var badFirstFrames = []badFrame{
	{"data-first", "FRM-5", "data before start", peer.Data("never")},
	{"resize-first", "FRM-5", "resize before start", peer.Resize(80, 24)},
	{"start-with-zero", "FRM-4", "start with 0 columns", peer.Start(0, 24)},
	{"long-start", "FRM-4", "start with 5 bytes", append(peer.Start(80, 24), 0)},
}

// expectFailure checks all that ADM-22 asks of a host whose channel has failed. p is nil before start.
func (r *run) expectFailure(a *peer.Attachment, p *program) {
	r.Wait(r.Rule, "close 4104", func() bool { return a.Ready() || len(r.programs) > 0 || p != nil && len(p.input) > 0 })
	r.expectNoProgram(r.Rule)
	if p != nil {
		p.expectInput(r.Rule, "")
	}
	closing := a.ExpectClose(r.Rule, protocol.CloseHandshakeFailed)
	peer.Equal(r.Script, "ADM-22", "the close", handshakeFailed, closing.String())
	r.server.Control.ExpectEnded("ADM-22", a.Attempt.Session, protocol.ReasonOpenFailed, protocol.DetailHandshakeFailed)
	if p != nil {
		p.expectEnd("CHN-11")
	}
}

func channelCases() (cases []suite.Case) {
	for _, f := range peer.ChannelFaults() {
		twin := map[bool]string{true: "open/large-input", false: openCase}[f.Requirement == "CHN-9"]
		cases = append(cases, live("channel/"+f.Name, f.Requirement+" CHN-11 ADM-22", f.About+" ends the session, and nothing more reaches the program", func(r *run) {
			t := r.open()
			good := t.Seal(peer.Data("good"))
			t.SendBinary(good)
			t.program.expectInput("FRM-6", "good")
			f.Commit(&t.Channel, good)
			r.expectFailure(t.Attachment, t.program)
		}).TwinOf(twin))
	}
	cases = append(cases, live("channel/tampered-start", "CHN-10 ADM-18 ADM-22", "a start that does not decrypt gets no PTY", func(r *run) {
		a := r.admit(r.newOpen())
		start := a.Seal(peer.Start(80, 24))
		a.SendBinary(peer.Flip(-1)(start))
		a.SendBinary(start)
		r.expectFailure(a, nil)
	}).TwinOf(openCase))
	for _, bad := range badFrames {
		cases = append(cases, live("frame/"+bad.name, bad.requirement+" ADM-22", bad.about+" ends the session", func(r *run) {
			t := r.open()
			t.SendFrames(bad.frame, peer.Data("never"))
			r.expectFailure(t.Attachment, t.program)
		}).TwinOf(openCase))
	}
	for _, bad := range badFirstFrames {
		cases = append(cases, live("frame/"+bad.name, bad.requirement+" ADM-18 ADM-22", bad.about+" is refused, and gets no PTY", func(r *run) {
			a := r.admit(r.newOpen())
			a.SendFrames(bad.frame, peer.Start(80, 24))
			r.expectFailure(a, nil)
		}).TwinOf(openCase))
	}
	return cases
}
