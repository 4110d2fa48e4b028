package host_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/state"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
	"bothy.example/terminal/reference/protocol/token"
)

func TestSpentTokensAndBindingsOutliveARestart(t *testing.T) {
	t.Parallel()
	script(t, func(r *rig) {
		r.start()
		r.Login()
		sh := r.open("term-a")
		refused := r.NewAttempt(protocol.NewID(), token.Attach) // the last, so that no later token has it saved
		refused.Expect("ADM-6", "4104 token_invalid")
		r.cancel()
		_ = r.expectStop(nil)
		peer.Equal(r.s, "LIF-20", "the program is gone", true, sh.gone())
		r.start()
		peer.Equal(r.s, "WSC-25", "live sessions", 0, len(r.Login().Identify.LiveSessions))
		sh.Attempt.Expect("ADM-16", "4101 token_replayed")
		refused.Expect("ADM-4", "4101 token_replayed")
		r.Person = protocol.NewID()
		r.NewAttempt(protocol.NewID(), token.Open).Expect("ADM-21", "4104 session_user_mismatch")
		r.open("term-b")
	})
}

// ADM-17
func TestFloorOutlivesARestart(t *testing.T) {
	t.Parallel()
	script(t, func(r *rig) {
		var ahead atomic.Int64
		r.options.Now = func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }
		setClocks := func(offset time.Duration) {
			ahead.Store(int64(offset))
			r.s.Update(func() { r.Clock = r.options.Now() })
		}
		r.start()
		r.Login()
		forgotten := r.NewAttempt(protocol.NewID(), token.Open)
		forgotten.Expect("ADM-14", peer.Admitted)
		setClocks(time.Hour)
		r.NewAttempt(protocol.NewID(), token.Open).Expect("ADM-14", peer.Admitted)
		r.cancel()
		_ = r.expectStop(nil)
		setClocks(0)
		r.start()
		r.Login()
		forgotten.Expect("ADM-17", "4101 token_expired")
	})
}

func TestNothingStartsUnlessItIsOnDisk(t *testing.T) {
	t.Parallel()
	script(t, func(r *rig) {
		r.start()
		r.Login()
		obstruct := func(file string) (clear func()) {
			path := filepath.Join(r.options.Config.StateDir, file)
			_ = os.Remove(path) // it may not exist yet
			r.check(os.MkdirAll(path+"/full", 0o700))
			return func() { r.check(os.RemoveAll(path)) }
		}
		mend := obstruct("spent.json")
		opening := r.NewAttempt(protocol.NewID(), token.Open)
		_, outcome := opening.Present()
		peer.Equal(r.s, "ADM-16", "the answer to message 1", "1000", strings.TrimSpace(outcome))
		r.Control.ExpectEnded("ADM-16", opening.Session, protocol.ReasonOpenFailed, protocol.DetailPTYFailed)
		mend()
		mend = obstruct("bindings.json")
		r.Control.ExpectEnded("ADM-21", r.ask(protocol.NewID(), token.Open, "term-a").id, protocol.ReasonOpenFailed, protocol.DetailPTYFailed)
		mend()
		sh := r.open("term-a")
		obstruct("spent.json")
		_, outcome = r.NewAttempt(sh.id, token.Attach).Present()
		peer.Equal(r.s, "ADM-16", "the answer to an attach", "4000", strings.TrimSpace(outcome))
		sh.echoes()
	})
}

func TestWaitingHandshakesAreCheckedAgainAtStart(t *testing.T) {
	t.Parallel()
	script(t, func(r *rig) {
		r.start()
		r.Login()
		id := protocol.NewID()
		twin, stranger := r.NewAttempt(id, token.Open).Expect("ADM-6", peer.Admitted), r.NewAttempt(protocol.NewID(), token.Open)
		stranger.Claims["sub"] = protocol.NewID()
		waiting := stranger.Expect("ADM-9", peer.Admitted)
		first := r.ask(id, token.Open, "term-a")
		r.Control.ExpectStarted(id)

		twin.SendFrames(peer.Start(80, 24))
		peer.Equal(r.s, "ADM-20", "the reason", "token_invalid", twin.ExpectClose("ADM-20", protocol.CloseHandshakeFailed).Reason)
		waiting.SendFrames(peer.Start(80, 24))
		r.Control.ExpectEnded("ADM-20", stranger.Session, protocol.ReasonOpenFailed, protocol.DetailSessionUserMismatch)

		first.SendFrames(peer.Bare(frame.Close))
		r.Control.ExpectEnded("FRM-8", id, protocol.ReasonClientClosed, "")
		r.ask(id, token.Open, "term-a").ExpectClose("ADM-20", protocol.CloseHandshakeFailed)
		r.Control.ExpectNoNews("ADM-20", id)
	})
}

func TestOpeningDeadlineIsOnTheServersClock(t *testing.T) {
	t.Parallel()
	script(t, func(r *rig) {
		r.start()
		r.Login()
		sh := r.open("term-a")
		r.s.Update(func() { r.Clock = time.Now().Add(20 * time.Second) })
		for _, attempt := range []*peer.Attempt{r.NewAttempt(sh.id, token.Attach), r.NewAttempt(protocol.NewID(), token.Open)} {
			attempt.Timeout = 50 * time.Millisecond
			a := attempt.Ask()
			a.Greet()
			a.ExpectClose("ADM-19", protocol.CloseNormal)
			if attempt.Session != sh.id {
				r.Control.ExpectEnded("ADM-19", attempt.Session, protocol.ReasonOpenFailed, protocol.DetailOpenTimeout)
			}
		}
		r.Control.ExpectNoNews("ADM-19", sh.id)
		sh.echoes()
	})
}

func TestLimitsHoldWhileTheServerIsAway(t *testing.T) {
	t.Parallel()
	script(t, func(r *rig) {
		r.Settings.DetachGraceMS = 50
		r.start()
		r.Login()
		detached, attached := r.open("term-a"), r.open("term-a")
		r.Control.Drop()
		next := r.Accept("WSC-25")
		detached.Drop()
		r.expectGone(detached) // LIF-14
		attached.echoes()

		r.Settings.IdleTimeoutMS = 50
		hello := r.Hello()
		next.Send(hello)
		next.ExpectIdentify(hello)
		peer.Equal(r.s, "WSC-25", "live sessions", 2, len(next.Identify.LiveSessions))
		next.Ask()
		next.ExpectEnded("LIF-14", detached.id, protocol.ReasonDetachExpired, "")
		next.ExpectEnded("LIF-13", attached.id, protocol.ReasonIdleTimeout, "")
		r.expectGone(attached)
	})
}

// FRM-10, LIF-12
func TestReplayTurnsIntoLiveOutputWithoutAGap(t *testing.T) {
	t.Parallel()
	script(t, func(r *rig) {
		r.options.Config.ScrollbackBytes = 50_000
		r.options.Config.Profiles = []config.Profile{command("echo", `i=0; while :; do echo $((i=i+1)); done`)}
		r.start()
		r.Login()
		sh := r.ask(protocol.NewID(), token.Open, "term-a")
		r.Control.ExpectStarted(sh.id)
		for range 5 {
			sh = r.ask(sh.id, token.Attach, "term-a")
			var output []byte
			for live := -1; live < 0 || len(output) < live+10_000; {
				f := sh.NextFrame("FRM-10", "output")
				if output = append(output, f.Data...); f.Type == frame.ReplayEnd {
					live = len(output)
				}
			}
			lines := strings.Split(string(output), "\r\n")
			first, _ := strconv.Atoi(lines[1])
			for i, line := range lines[1 : len(lines)-1] {
				peer.Equal(r.s, "FRM-10", "the next line", strconv.Itoa(first+i), line)
			}
		}
	})
}

func TestProgramThatCannotStart(t *testing.T) {
	t.Parallel()
	script(t, func(r *rig) {
		r.options.Config.Profiles[0].Command = []string{"/no/such/program"}
		r.start()
		r.Login()
		r.Control.ExpectEnded("WSC-22", r.ask(protocol.NewID(), token.Open, "term-a").id, protocol.ReasonOpenFailed, protocol.DetailPTYFailed)
		peer.Equal(r.s, "WSC-22", "the log names the program", true, strings.Contains(r.logged(), "/no/such/program"))
	})
}

// FRM-9: the host gives a slow reader minutes to take the end, unless it is itself asked to stop.
func TestStopDoesNotWaitForASlowReader(t *testing.T) {
	t.Parallel()
	script(t, func(r *rig) {
		r.start()
		r.Login()
		sh := r.open("term-a")
		pid, err := strconv.Atoi(strings.TrimSuffix(sh.pid, "."))
		r.check(err)
		defer r.stall()() // so nobody answers the host's close
		r.check(syscall.Kill(pid, syscall.SIGTERM))
		testkit.Eventually(t, "the session's end", func() bool { return strings.Contains(r.logged(), "process_exited") })
		r.cancel()
		testkit.Eventually(t, "the service to let go of its state", func() bool {
			dir, err := state.Open(r.options.Config.StateDir)
			return err == nil && dir.Close() == nil
		})
	})
}
