package host_test

import (
	"strings"
	"testing"
	"time"

	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/host"
	"bothy.example/terminal/reference/internal/host/state"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

// WSC-30
func TestDismissalEndsSessionsAndSaysWhatToDo(t *testing.T) {
	t.Parallel()
	for code, advice := range map[protocol.CloseCode]string{4110: "pair again", 4112: "find the copy", 4114: "upgrade"} {
		script(t, func(r *rig) {
			r.start()
			r.Login()
			sh := r.open("term-a")
			r.Control.Close(code, "")
			if err := r.expectStop(host.ErrDismissed); !strings.Contains(err.Error(), advice) || !sh.gone() {
				t.Errorf("%d: %v; the program is gone: %v", code, err, sh.gone())
			}
		})
	}
}

// WSC-3, WSC-25, WSC-30
func TestOtherEndsKeepSessions(t *testing.T) {
	t.Parallel()
	script(t, func(r *rig) {
		r.options.MaxBackoff = 50 * time.Millisecond
		r.start()
		r.Login()
		sh := r.open("term-a")
		for _, end := range []func(*peer.Control){
			func(c *peer.Control) { c.Close(protocol.CloseServerRestart, "") },
			func(c *peer.Control) { c.Close(protocol.CloseSessionClosed, "") },
			func(c *peer.Control) {
				c.SendText(`{"op":"new","d":{}}`)
				c.ExpectClose("WSC-3", protocol.CloseDecodeError)
			},
			func(c *peer.Control) {
				c.SendText(strings.Repeat(" ", 2*message.MaxSize))
				c.ExpectClose("WSC-3", protocol.CloseDecodeError)
			},
			func(c *peer.Control) { c.SendBinary([]byte{1}); c.ExpectClose("WSC-4", protocol.CloseDecodeError) },
		} {
			end(r.Control)
			peer.Equal(r.s, "WSC-25", "live sessions", 1, len(r.Login().Identify.LiveSessions))
			sh.echoes()
		}
		r.Control.Close(protocol.CloseHostDisabled, "")
		r.expectGone(sh)
		peer.Equal(r.s, "WSC-30", "live sessions", 0, len(r.Login().Identify.LiveSessions))
	})
}

// WSC-16
func TestSilentServerIsDialledAgain(t *testing.T) {
	t.Parallel()
	script(t, func(r *rig) {
		r.Settings.HeartbeatIntervalMS = 10
		r.start()
		silent := r.Accept("WSC-25")
		silent.Send(r.Hello())
		r.s.Wait("WSC-16", "a heartbeat", func() bool { return silent.Acks > 0 })
		release := r.stall() // the script now answers nothing
		testkit.Eventually(t, "the host to give up", func() bool { return strings.Contains(r.logged(), "does not answer heartbeats") })
		release()
		r.Accept("WSC-16")
	})
}

// stall holds the script's lock.
func (r *rig) stall() (release func()) {
	held, released := make(chan struct{}), make(chan struct{})
	go r.s.Update(func() { close(held); <-released })
	<-held
	return func() { close(released) }
}

// WSC-29
func TestSecondServiceOnTheSameKeysDoesNotDial(t *testing.T) {
	t.Parallel()
	script(t, func(r *rig) {
		r.start()
		r.Login()
		r.start()
		_ = r.expectStop(state.ErrLocked)
		r.open("term-a")
		peer.Equal(r.s, "WSC-29", "another control connection", false, peer.Read(r.s, r.Dialled))
	})
}

// LIF-4
func TestPairing(t *testing.T) {
	t.Parallel()
	script(t, func(r *rig) {
		r.web.Start()
		r.start()
		_ = r.expectStop(state.ErrUnpaired)
		for want, spoil := range map[string]func(*peer.Answer){
			"do not confirm": func(a *peer.Answer) { p := a.Body.(api.Paired); p.KeyFingerprint = "0000"; a.Body = p },
			"used, expired":  func(a *peer.Answer) { *a = *peer.Problem(401, api.CodeUnauthenticated, "") },
			"check the URL":  func(a *peer.Answer) { a.Status, a.Body = 200, "<html>" },
			"HTTP 307": func(a *peer.Answer) {
				a.Status, a.Body, a.Header = 307, "", map[string][]string{"Location": {"/elsewhere"}}
			},
			`"rate_limited (\`: func(a *peer.Answer) { *a = *peer.Problem(429, api.CodeRateLimited, "\x1b[2J") },
		} {
			r.s.Update(func() { r.PairAnswer = spoil })
			if _, err := r.pair(r.web.URL); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
		r.start()
		_ = r.expectStop(state.ErrUnpaired)

		r.s.Update(func() { r.PairAnswer = nil })
		fingerprint, err := host.Pair(t.Context(), host.PairOptions{Config: r.options.Config, ServerURL: " " + strings.Replace(r.web.URL, "http://127.0.0.1", "HTTP://LOCALHOST", 1) + "/\r\n", Code: " " + r.PairingCode + "\r\n"})
		r.check(err)
		peer.Equal(r.s, "LIF-4", "the fingerprint", protocol.Fingerprint(r.Paired.NoisePublicKey, r.Paired.AuthPublicJWK.X), fingerprint)
		r.start()
		r.Login()
	})
}
