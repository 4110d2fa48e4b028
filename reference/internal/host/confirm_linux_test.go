package host_test

import (
	"errors"
	"testing"
	"time"

	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/local"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
	"bothy.example/terminal/reference/protocol/token"
)

func (r *rig) awaitRequests(n int) (requests []local.Request) {
	testkit.Eventually(r.t, "the requests for confirmation", func() bool {
		var err error
		requests, err = local.Pending(r.t.Context(), r.options.Config.StateDir)
		r.check(err)
		return len(requests) == n
	})
	return requests
}

func (r *rig) answer(id protocol.ID, allow bool) {
	r.awaitRequests(1)
	r.check(local.Answer(r.t.Context(), r.options.Config.StateDir, id, allow))
}

// HST-16
func TestLocalConfirmationPrecedesOpenAndAttach(t *testing.T) {
	t.Parallel()
	script(t, func(r *rig) {
		r.options.Config.RequireLocalConfirm = true
		r.options.Config.Profiles = []config.Profile{command("echo", "exec cat >/dev/null")} // the terminal echoes
		r.start()
		peer.Equal(r.s, "WSC-12", "require_local_confirm", true, r.Login().Report.RequireLocalConfirm)
		first := r.ask(protocol.NewID(), token.Open, "term-a")
		first.SendFrames(peer.Data("typed "), peer.Data("ahead"))
		first.Ping("WSC-22")
		if got := r.awaitRequests(1)[0]; got.Session != first.id || got.Person != r.Person || got.SessionUser != "term-a" || got.Profile != "echo" || got.Attach {
			t.Errorf("the request is %+v", got)
		}
		r.Control.ExpectNoNews("WSC-21", first.id)
		r.answer(first.id, true)
		r.Control.ExpectStarted(first.id)
		first.ExpectData("FRM-6", "typed ahead")

		second := r.ask(first.id, token.Attach, "term-a")
		second.SendFrames(peer.Data("!"))
		r.awaitRequests(1)
		first.echoes()
		r.answer(first.id, true)
		second.expectReplay("typed aheadping")
		second.ExpectData("FRM-6", "!")
		first.ExpectClose("ADM-18", protocol.CloseNormal)

		third := r.ask(first.id, token.Attach, "term-a")
		r.answer(first.id, false)
		third.ExpectClose("WSC-22", protocol.CloseNormal)
		r.Control.ExpectEnded("WSC-22", first.id, protocol.ReasonOpenFailed, protocol.DetailLocalConfirmDenied)
	})
}

// HST-16
func TestUnansweredRequestIsDenied(t *testing.T) {
	t.Parallel()
	script(t, func(r *rig) {
		r.options.Config.RequireLocalConfirm, r.options.Config.LocalConfirmTimeout.Duration = true, 50*time.Millisecond
		r.start()
		r.Login()
		id := r.ask(protocol.NewID(), token.Open, "term-a").id
		r.Control.ExpectEnded("WSC-22", id, protocol.ReasonOpenFailed, protocol.DetailLocalConfirmDenied)
		if err := local.Answer(t.Context(), r.options.Config.StateDir, id, true); !errors.Is(err, local.ErrNoRequest) {
			t.Errorf("a late answer: %v", err)
		}
	})
}

func TestRequestGoesWithItsDevice(t *testing.T) {
	t.Parallel()
	script(t, func(r *rig) {
		r.options.Config.RequireLocalConfirm = true
		r.start()
		r.Login()
		sh := r.ask(protocol.NewID(), token.Open, "term-a")
		r.awaitRequests(1)
		sh.paste(200_000) // LIF-21
		sh.Drop()
		r.awaitRequests(0)
		r.Control.ExpectNoNews("WSC-22", sh.id)
		r.ask(sh.id, token.Open, "term-a").SendFrames(peer.Bare(frame.Close))
		r.Control.ExpectEnded("FRM-8", sh.id, protocol.ReasonClientClosed, "")
		r.awaitRequests(0)
	})
}
