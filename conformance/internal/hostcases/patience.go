package hostcases

import (
	"time"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
)

// deviceLimit is how long a host waits for a device that resumes (RES-11, RES-21).
const deviceLimit = 30 * time.Second

// patienceCases each have several sessions wait at once, so that they take the time of one.
func patienceCases() []suite.Case {
	return []suite.Case{
		extended("resume/timer/lost-device", "RES-11", "output is kept for a lost device for 30 s, and then the program runs on", lostDevice).Slow(),
		extended("resume/timer/silent-device", "RES-21", "a device that is silent with output unacknowledged gets 1001 after 30 s, and no other does", silentDevice).Slow(),
	}
}

func lostDevice(r *run) {
	const size = 48 * floodBlock
	comesBack, staysAway := r.running(5), r.running(5)
	for _, s := range []*session{comesBack, staysAway} {
		s.flow.Set(peer.AcksLost)
		s.program.tell(order{Flood: size})
		s.flow.Expect("RES-3", floodText(floodBlock)[:5])
	}
	next, flow := r.agree(with(comesBack.newAttach(), claim("dev", comesBack.device)), protocol.ExtResume, protocol.ExtResume)
	since := time.Now()
	comesBack.cut()
	staysAway.cut()
	r.Watch(deviceLimit-deviceLimit/6, never)
	comesBack.Attachment, comesBack.flow = next, flow
	flow.Send(opened.Resume(1), peer.Start(100, 30))
	if got := flow.Position(r.Rule); time.Since(since) < deviceLimit { // else the machine was too slow
		peer.Equal(r.Script, r.Rule, "resumed", opened, got)
	}
	r.Within(deviceLimit/6, r.Rule, "the program runs on", func() bool { return staysAway.program.printed == size })
}

func silentDevice(r *run) {
	silent, idle, slow := r.running(ample), r.running(ample), r.running(ample)
	flooded := r.running(ample)
	flooded.flow.Set(peer.Silent)
	flooded.program.do(r.Rule, order{Chatter: true})
	idle.flow.Set(peer.Silent)
	slow.flow.Set(peer.AcksLost)
	slow.flow.Beat(time.Second)
	slow.print("unacknowledged")
	slow.flow.Expect("RES-3", "unacknowledged")
	silent.flow.Set(peer.Silent)
	since := time.Now()
	silent.print("unacknowledged")
	r.Within(deviceLimit, r.Rule, "close 1001", func() bool { return silent.flow.Over })
	r.expectNoEarlier("the close", since, deviceLimit)
	peer.Equal(r.Script, r.Rule, "the close code", protocol.CloseGoingAway, silent.flow.AwaitClose(r.Rule, "a close").Code)
	r.Wait(r.Rule, "a close, also while the program goes on printing", func() bool { return flooded.flow.Over })
	if r.Watch(settle, func() bool { return idle.flow.Over || slow.flow.Over }) {
		r.Fail(r.Rule, "a device that sends frames, or has nothing to acknowledge, stays", "a close")
	}
	silent.rejoin(opened, ample).expectResumed(r.Rule, opened).flow.Expect(r.Rule, "unacknowledged")
}
