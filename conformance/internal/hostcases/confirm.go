package hostcases

import (
	"time"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

// confirming is a case whose host asks for local confirmation, and gets this answer.
func confirming(name, requirements, about, answer string, timeout time.Duration, steps func(*run)) suite.Case {
	return bare(name, requirements, about, func(r *run) {
		r.settings.LocalConfirm, r.settings.LocalConfirmTimeoutMS = answer, timeout.Milliseconds()
		r.boot()
		steps(r)
	}).TwinOf("open/local-confirm").Needs(adapter.Confirm)
}

func confirmCases() []suite.Case {
	waiting := func(r *run) (*peer.Attachment, *peer.Flow) {
		a, flow := r.agree(r.newOpen(), protocol.ExtResume, protocol.ExtResume)
		flow.Send(opened.Resume(ample), peer.Start(80, 24))
		return a, flow
	}
	return []suite.Case{
		confirming("confirm/attach", "HST-16", "an attach needs its own confirmation, and without it gets no replay and types nothing", "once", time.Minute, func(r *run) {
			t := r.open().echo("FRM-6").detach()
			t.expectAttachDenied(t.newAttach())
		}),
		confirming("confirm/attach-same-device", "HST-16", "so does an attach by the device that opened the session", "once", time.Minute, func(r *run) {
			t := r.open().echo("FRM-6").detach()
			t.expectAttachDenied(with(t.newAttach(), claim("dev", t.Attempt.Claims["dev"])))
		}),
		confirming("confirm/second-open-same-device", "HST-16", "so does that device's next open", "once", time.Minute, func(r *run) {
			device := r.open().Attempt.Claims["dev"]
			r.expectDenied(r.admit(with(r.newOpen(), claim("dev", device))))
		}),
		confirming("confirm/second-open", "HST-16", "a confirmation serves one opening", "once", time.Minute, func(r *run) {
			r.open()
			r.expectDenied(r.admit(r.newOpen()))
		}),
		confirming("confirm/unanswered", "HST-16", "no answer within the time is a refusal", "silent", time.Second, func(r *run) {
			a, since := r.admit(r.newOpen()), time.Now()
			r.expectDenied(a)
			r.expectNoEarlier("the refusal", since, time.Second)
		}),
		afterFirstResume(confirming("resume/refuse/attach-not-confirmed", "HST-16", "an attach that continues its turn needs its own confirmation too", "once", time.Minute, func(r *run) {
			s := r.running(ample).exchange().cut().rejoin(echoed, ample)
			r.Wait(r.Rule, "the data connection is closed", func() bool { return s.flow.Over || s.flow.Has(frame.Resumed) })
			if peer.Read(r.Script, func() bool { return s.flow.Has(frame.Resumed) }) {
				r.Fail(r.Rule, "the data connection is closed", "resumed")
			}
			s.expectEnded(protocol.ReasonOpenFailed, protocol.DetailLocalConfirmDenied)
		})).In(protocol.ExtResume),
		afterFirstResume(confirming("resume/flow/signs-while-confirming", "RES-18 RES-4", "a host that waits for a confirmation gives signs of life, twice running", "silent", time.Minute, func(r *run) {
			_, flow := waiting(r)
			for acks := range 2 {
				r.Within(5*time.Second, r.Rule, "an ack", func() bool { return flow.Acks > acks })
			}
		})).Slow(),
		afterFirstResume(confirming("resume/refuse/data-before-resumed", "RES-3 ADM-22", "data that comes before resumed is refused", "silent", time.Minute, func(r *run) {
			a, flow := waiting(r)
			flow.Send(peer.Data("never"))
			r.expectRefused(a, flow, nil)
		})),
		afterFirstResume(confirming("resume/refuse/ack-before-resumed", "RES-3 ADM-22", "so is an ack", "silent", time.Minute, func(r *run) {
			a, flow := waiting(r)
			flow.Send(peer.Ack(0, ample))
			r.expectRefused(a, flow, nil)
		})),
	}
}

func (r *run) expectDenied(a *peer.Attachment) {
	a.SendFrames(peer.Start(80, 24))
	r.server.Control.ExpectEnded(r.Rule, a.Attempt.Session, protocol.ReasonOpenFailed, protocol.DetailLocalConfirmDenied)
}

func (t *terminal) expectAttachDenied(attach *peer.Attempt) {
	r, a := t.r, t.r.admit(attach)
	a.SendFrames(peer.Start(80, 24), peer.Data("never"))
	r.Wait(r.Rule, "the data connection is closed", a.Ready)
	a.Silent(r.Rule, "no replay")
	t.expectEnded(protocol.ReasonOpenFailed, protocol.DetailLocalConfirmDenied)
}
