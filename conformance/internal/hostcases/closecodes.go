package hostcases

import (
	"fmt"
	"time"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/reference/protocol"
)

func closeCodeCases() (cases []suite.Case) {
	onControl := func(code protocol.CloseCode, about string, then func(*terminal)) {
		cases = append(cases, live(fmt.Sprintf("close-code/control-%d", code), "WSC-30", about, func(r *run) {
			t := r.open().detach()
			r.server.Control.Close(code, "")
			then(t)
		}))
	}
	for _, code := range []protocol.CloseCode{1000, 1001, 4000, 4002, 4009, 4013, 4100, 4113, 4999} {
		onControl(code, "the host keeps its PTYs and dials again", func(t *terminal) {
			t.r.expectListed(t.r.login(), t.id)
			t.expectAlive()
		})
	}
	for _, code := range []protocol.CloseCode{4110, 4112, 4114} {
		onControl(code, "the host ends its PTYs and stops dialling", func(t *terminal) {
			t.r.expectStopped()
			t.program.expectEnd(t.r.Rule)
		})
	}
	onControl(protocol.CloseHostDisabled, "the host ends its PTYs, and dials again", func(t *terminal) {
		t.program.expectEnd(t.r.Rule)
		t.r.login()
	})
	cases = append(cases, live("close-code/control-4008", "WSC-30", "the host keeps its PTYs, and waits retry_after seconds", func(r *run) {
		t, since := r.open().detach(), time.Now()
		r.server.Control.Close(protocol.CloseRateLimited, protocol.RetryAfterReason(time.Second))
		r.Wait(r.Rule, "a control connection", r.server.Dialled)
		r.expectNoEarlier("the next dial", since, time.Second)
		r.login()
		t.expectAlive()
	}))
	return append(cases, dataCloseCases()...)
}

func (r *run) expectStopped() {
	r.Wait(r.Rule, "a stopped event", func() bool { return r.service.Find("stopped") != nil || r.server.Dialled() })
	r.expectNoDial("the host stops dialling")
}

func dataCloseCases() (cases []suite.Case) {
	const kept = "the host keeps the PTY when a data connection ends so"
	for _, code := range []protocol.CloseCode{1001, 4000, 4002, 4008, 4009, 4013, 4014, 4102, 4103, 4104, 4110, 4111, 4112, 4113, 4114, 4999} {
		cases = append(cases, live(fmt.Sprintf("close-code/data-%d", code), "WSC-30 LIF-12", kept, func(r *run) {
			t := r.open()
			t.Close(code, "")
			t.AwaitClose(r.Rule, "the answer to a close")
			t.expectAlive()
		}))
	}
	return append(cases,
		live("close-code/data-none", "WSC-30 LIF-12", kept, func(r *run) {
			t := r.open()
			t.Drop()
			t.expectAlive()
		}),
		live("close-code/data-4100", "WSC-30", "the host ends that session's PTY and no other, whatever the reason", func(r *run) {
			t, other := r.open(), r.open()
			t.Close(protocol.CloseSessionClosed, string(protocol.ReasonAccessRevoked))
			t.program.expectEnd(r.Rule)
			other.echo(r.Rule).Close(protocol.CloseSessionClosed, "")
			other.program.expectEnd(r.Rule)
		}),
	)
}
