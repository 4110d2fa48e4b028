package host_test

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/internal/host"
	"bothy.example/terminal/reference/internal/host/local"
	"bothy.example/terminal/reference/internal/host/machine"
	"bothy.example/terminal/reference/internal/host/state"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/message"
	"bothy.example/terminal/reference/protocol/token"
)

func failing(code string, consequence func(*machine.Verdict)) func(*machine.Verdict, machine.Situation) {
	return func(v *machine.Verdict, _ machine.Situation) {
		v.Findings[0].OK, v.Findings[0].Code = false, code
		consequence(v)
	}
}

func (r *rig) expectReport(code string) {
	peer.Take(r.Control, "WSC-12", "a report with "+code, func(m *message.Report) bool { return m.Doctor[0].Code == code })
}

// HST-17, HST-29
func TestBlockedUserAloneLosesSessionsUntilMended(t *testing.T) {
	t.Parallel()
	script(t, func(r *rig) {
		r.options.Config.CredentialCheckInterval.Duration = 20 * time.Millisecond
		r.start()
		r.Login()
		a, b := r.open("term-a"), r.open("term-b")
		r.find(failing("shared_location", func(v *machine.Verdict) { v.Blocked = map[string]protocol.CloseDetail{"term-b": "shared_location"} }))
		r.expectReport("shared_location")
		r.Control.ExpectEnded("WSC-23", b.id, protocol.ReasonHostPolicyViolation, protocol.DetailSharedLocation)
		r.expectGone(b)
		r.Control.ExpectEnded("WSC-22", r.ask(protocol.NewID(), token.Open, "term-b").id, protocol.ReasonOpenFailed, protocol.DetailSharedLocation)
		a.echoes()
		r.find(nil)
		r.expectReport("single_user")
		r.open("term-b").echoes()
	})
}

// HST-17
func TestChecksRunBeforeEveryPTY(t *testing.T) {
	t.Parallel()
	script(t, func(r *rig) {
		r.start()
		r.Login()
		a := r.open("term-a")
		r.find(failing("subscription_login_detected", func(v *machine.Verdict) { v.Halt, v.NoStart = "subscription_login_detected", true }))
		b := r.ask(protocol.NewID(), token.Open, "term-b")
		r.Control.ExpectEnded("WSC-22", b.id, protocol.ReasonOpenFailed, protocol.DetailSubscriptionLoginDetected)
		r.Control.ExpectEnded("WSC-23", a.id, protocol.ReasonHostPolicyViolation, protocol.DetailSubscriptionLoginDetected)
		r.expectGone(a)
		bound, err := state.EverBound(r.options.Config.StateDir)
		r.check(err)
		peer.Equal(r.s, "ADM-21", "the bound accounts", "term-a", strings.Join(bound, " "))
		r.find(nil) // NoStart does not stop a service that runs
		r.open("term-b").echoes()
	})
}

// stalling is the rig's checks, whose first run for an opening lasts until it is cancelled.
type stalling struct {
	*rig
	began chan context.Context
	once  sync.Once
}

func (c *stalling) Quick(ctx context.Context, s machine.Situation) machine.Verdict {
	v := c.rig.Quick(ctx, s)
	c.once.Do(func() {
		c.began <- ctx
		<-ctx.Done()
		v.Halt = protocol.DetailHelperUntrusted // as when the call to a helper is cut short
	})
	return v
}

// HST-17
func TestAnOpeningsChecksAreBoundedAndEndWithIt(t *testing.T) {
	t.Parallel()
	script(t, func(r *rig) {
		checks := &stalling{rig: r, began: make(chan context.Context, 1)}
		r.options.Checks = checks
		r.start()
		r.Login()
		abandoned := r.ask(protocol.NewID(), token.Open, "term-a")
		ctx := <-checks.began
		if deadline, bounded := ctx.Deadline(); !bounded || time.Until(deadline) > 15*time.Second {
			t.Errorf("the checks may go on until %v", deadline)
		}
		r.Control.Send(message.SessionClose{SessionID: abandoned.id, CloseReason: protocol.ReasonClientClosed})
		r.open("term-b").echoes()
		if !errors.Is(ctx.Err(), context.Canceled) || strings.Contains(r.logged(), "helper_untrusted") {
			t.Errorf("the abandoned checks ended with %v", ctx.Err())
		}
	})
}

// HST-41
func TestRefusedStartReportsOnceAndWritesNothing(t *testing.T) {
	t.Parallel()
	script(t, func(r *rig) {
		r.LLMCredentials = protocol.LLMOrganization
		r.options.Config.SessionUsers = []string{"term-a", "term-a", "not a name"}
		r.find(failing("session_user_duplicate", func(v *machine.Verdict) { v.NoStart = true }))
		r.start()
		peer.Equal(r.s, "WSC-12", "the finding", "session_user_duplicate", r.Login().Report.Doctor[0].Code)
		if err := r.expectStop(host.ErrRefused); !strings.Contains(err.Error(), "hd1_user: session_user_duplicate") {
			t.Errorf("the error does not name the finding: %v", err)
		}
		files, _ := os.ReadDir(r.options.Config.StateDir)
		if dials := peer.Read(r.s, func() int { return len(r.Dials) }); dials != 1 || len(files) != 3 {
			t.Errorf("%d logins, and the state directory holds %v", dials, files)
		}
	})
}

// HST-41
func TestRefusedStartDoesNotWaitForEverForTheServer(t *testing.T) {
	t.Parallel()
	script(t, func(r *rig) {
		r.options.MaxBackoff = 50 * time.Millisecond
		r.find(failing("privileged_user", func(v *machine.Verdict) { v.NoStart = true }))
		r.start() // the script sends no hello
		if err := r.expectStop(host.ErrRefused); !strings.Contains(err.Error(), "the server could not be told") {
			t.Errorf("got %v", err)
		}
	})
}

func TestStartIsJudgedByTheServersDeclaration(t *testing.T) {
	t.Parallel()
	script(t, func(r *rig) {
		r.LLMCredentials = protocol.LLMPersonal
		r.find(func(v *machine.Verdict, s machine.Situation) {
			if s.LLMCredentials != protocol.LLMPersonal {
				v.NoStart, v.Halt = true, "subscription_login_detected"
			}
		})
		r.start()
		r.Login()
		a := r.open("term-a")
		stored, err := state.Situation(r.options.Config.StateDir)
		r.check(err)
		peer.Equal(r.s, "WSC-12", "the stored declaration", protocol.LLMPersonal, stored.LLMCredentials)
		r.LLMCredentials = protocol.LLMOrganization
		r.Control.Ask()
		r.Control.ExpectEnded("WSC-23", a.id, protocol.ReasonHostPolicyViolation, protocol.DetailSubscriptionLoginDetected)
	})
}

// HST-39, HST-41
func TestDoctorRunsInTheServiceAndMayStopIt(t *testing.T) {
	t.Parallel()
	script(t, func(r *rig) {
		r.options.Config.StateDir += "/" + strings.Repeat("long", 40) // beyond a socket's address
		doctor := func(full bool) string {
			text, err := local.Doctor(t.Context(), r.options.Config.StateDir, full)
			r.check(err)
			return string(text)
		}
		r.start()
		r.Login()
		a := r.open("term-a")
		if got := []string{doctor(false), doctor(true)}; !slices.Equal(got, []string{"full none, quick none", "full none, quick none, full none"}) {
			t.Errorf("the runs were %q", got)
		}
		a.echoes()
		r.find(failing("forbidden_group", func(v *machine.Verdict) { v.NoStart, v.Fatal, v.Local = true, true, []byte("mend it") }))
		peer.Equal(r.s, "WSC-12", "what doctor hears", "mend it", doctor(true))
		r.expectReport("forbidden_group")
		_ = r.expectStop(host.ErrRefused)
		if _, err := local.Doctor(t.Context(), r.options.Config.StateDir, true); !errors.Is(err, local.ErrNotRunning) || !a.gone() {
			t.Errorf("after the stop: %v, and the program is gone: %v", err, a.gone())
		}
	})
}
