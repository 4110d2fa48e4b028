package devicecases

import (
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol/frame"
)

func channelCases() (cases []suite.Case) {
	for _, fault := range peer.ChannelFaults() {
		twin := "open/echo"
		if fault.Requirement == "CHN-9" {
			twin = "output/largest-frame"
		}
		cases = append(cases, hardened("channel/"+fault.Name, fault.Requirement+" CHN-11 DEV-14", fault.About+" fails the channel, and nothing more is delivered", twin, func(r *run) {
			a := r.open().establish()
			good := a.stream.Seal(peer.Data("good"))
			a.stream.SendBinary(good)
			a.expectOutput("FRM-6", "good")
			fault.Commit(&a.stream.Channel, good)
			a.expectRefusal("good")
		})...)
	}
	return append(cases, live("channel/good-before-bad", "DEV-16 DEV-14", "a frame that arrives just before a bad message is still delivered", func(r *run) {
		a := r.open().establish()
		a.stream.SendFrames(peer.Data("good"))
		a.stream.SendBinary(peer.Flip(-1)(a.stream.Seal(peer.Data("bad"))))
		a.expectRefusal("good")
	}).TwinOf("open/echo"))
}

var badFrames = []struct {
	name, requirement, about, twin string
	frames                         [][]byte
}{
	{"empty", "FRM-2", "an empty frame", "open/echo", [][]byte{{}}},
	{"unknown-type", "FRM-2", "the type 0x08", "open/echo", [][]byte{{0x08}}},
	{"type-zero", "FRM-2", "the type 0x00", "open/echo", [][]byte{{0x00, 'x'}}},
	{"type-top-bit", "FRM-2", "the type of data with its top bit set", "open/echo", [][]byte{{0x82, 'x'}}},
	{"start-from-host", "FRM-3", "start from the host", "open/echo", [][]byte{peer.Start(80, 24)}},
	{"resize-from-host", "FRM-3", "resize from the host", "open/echo", [][]byte{peer.Resize(80, 24)}},
	{"close-from-host", "FRM-3", "close from the host", "open/echo", [][]byte{peer.Bare(frame.Close)}},
	{"empty-data", "FRM-4", "data with no bytes", "open/echo", [][]byte{peer.Data("")}},
	{"short-exit", "FRM-4", "exit with 3 bytes", "end/exit", [][]byte{peer.Exit(0)[:4]}},
	{"long-exit", "FRM-4", "exit with 5 bytes", "end/exit", [][]byte{append(peer.Exit(0), 0)}},
	{"replay-begin-with-body", "FRM-4", "replay_begin with a body", "output/replay", [][]byte{append(peer.Bare(frame.ReplayBegin), 0)}},
	{"replay-end-with-body", "FRM-4", "replay_end with a body", "output/replay", [][]byte{peer.Bare(frame.ReplayBegin), append(peer.Bare(frame.ReplayEnd), 0)}},
	{"second-replay", "FRM-11", "a replay after the replay", "output/replay", [][]byte{peer.Bare(frame.ReplayBegin), peer.Bare(frame.ReplayEnd), peer.Bare(frame.ReplayBegin)}},
	{"replay-end-alone", "FRM-11", "replay_end with no replay open", "output/replay", [][]byte{peer.Bare(frame.ReplayEnd)}},
	{"exit-inside-replay", "FRM-11", "exit before replay_end", "output/replay", [][]byte{peer.Bare(frame.ReplayBegin), peer.Exit(0)}},
	{"replay-begin-twice", "FRM-11", "a second replay_begin", "output/replay", [][]byte{peer.Bare(frame.ReplayBegin), peer.Bare(frame.ReplayBegin)}},
}

func frameCases() (cases []suite.Case) {
	for _, bad := range badFrames {
		cases = append(cases, hardened("frame/"+bad.name, bad.requirement+" DEV-14", bad.about+" is refused, and nothing more is delivered", bad.twin, func(r *run) {
			a := r.attach(r.server.AddSession(r.host)).establish()
			a.stream.SendFrames(append(bad.frames, peer.Data("never"))...)
			a.expectRefusal("")
		})...)
	}
	return append(cases, live("frame/replay-after-output", "FRM-11 DEV-14", "replay_begin after live output is refused", func(r *run) {
		a := r.attach(r.server.AddSession(r.host)).establish().echo()
		a.stream.SendFrames(peer.Bare(frame.ReplayBegin), peer.Data("never"))
		a.expectRefusal("pong")
	}).TwinOf("output/replay"))
}
