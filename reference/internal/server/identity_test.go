package server_test

import (
	"testing"
	"time"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/server/config"
	. "bothy.example/terminal/reference/internal/server/servertest"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// IDN-18
func TestAnApprovalServesOneOpeningAndNoOther(t *testing.T) {
	Each(t, func(t *testing.T, cfg config.Config) {
		cfg.Terminal.MaxSessionsPerPerson = 20
		s := Start(t, cfg)
		ann := s.Owner(t, "ann")
		host, otherHost := connectHost(t, s, ann).id, connectHost(t, s, ann).id
		b, cli, otherLogin := s.Browser(t, ann.Invite(ann.ID())), s.Owner(t, "ann").With(), s.Owner(t, "ann").With()
		request := openRequest()
		ask := func(action api.Action, target protocol.ID) protocol.ID {
			return Call[api.Approval](cli, "POST /approvals", api.StepUpApprovalRequest{Action: action, TargetID: target, ClientEphemeralKeyHash: request.ClientEphemeralKeyHash}).ID
		}
		opening := func(int) error { return cli.Send(openRoute(host), request, nil) }

		OK(t, b.Approve(Call[api.Approval](cli, "POST /approvals", api.StepUpApprovalRequest{Action: api.ActionManage}).ID, ""))
		OK(t, b.Approve(ask(api.ActionAttach, host), ""))
		pending := ask(api.ActionOpen, host)
		Refused(t, opening(0), "step_up_required")
		OK(t, b.Approve(pending, ""))
		Refused(t, cli.Send(openRoute(host), openRequest(), nil), "step_up_required")
		Refused(t, cli.Send(openRoute(otherHost), request, nil), "step_up_required")
		Refused(t, otherLogin.Send(openRoute(host), request, nil), "step_up_required")
		Equal(t, "openings", Race(5, opening), 1)

		session := open(t, ann, host).Session.ID
		attach := func() error {
			return cli.Send("POST /terminal/sessions/"+session.String()+"/attach",
				api.AttachRequest{Cols: 80, Rows: 24, ClientEphemeralKeyHash: request.ClientEphemeralKeyHash}, nil)
		}
		Refused(t, attach(), "step_up_required")
		OK(t, b.Approve(ask(api.ActionAttach, session), ""))
		OK(t, attach())

		OK(t, b.Approve(ask(api.ActionOpen, host), ""))
		must.Get(s.DB(t).Exec(t.Context(), `UPDATE approvals SET decided_at = $1`, time.Now().Add(-cfg.Terminal.StepUpMaxAge)))
		Refused(t, opening(0), "step_up_required")
	})
}

// IDN-10, IDN-23, AUD-1
func TestAChangeOfIdentityEndsSessionsBeforeItIsAnswered(t *testing.T) {
	EachStarted(t, func(t *testing.T, s *Server, ann *Device) {
		boss := s.Owner(t, "boss")
		host, user := connectHost(t, s, ann).id, "PATCH /users/"+ann.ID().String()
		for want, end := range map[protocol.CloseReason]func(*Device) error{
			"logout": func(d *Device) error { return d.Logout(t.Context()) },
			"session_revoked": func(d *Device) error {
				return boss.Send("POST /logins/"+d.Tokens().LoginID.String()+"/revoke", nil, nil)
			},
			"device_revoked": func(*Device) error { _, err := s.InviteOwner(t.Context(), "ann", true); return err },
			"user_disabled":  func(*Device) error { return boss.Send(user, api.UpdateUserRequest{Disabled: new(true)}, nil) },
			"access_revoked": func(*Device) error { return boss.Send(user, api.UpdateUserRequest{Owner: new(false)}, nil) },
		} {
			d := s.Owner(t, "ann")
			session := open(t, d, host).Session.ID
			OK(t, end(d))
			Equal(t, "the reason", must.Get(boss.Session(t.Context(), session)).CloseReason, want)
		}
		Equal(t, "recorded ends", len(s.Audited(t, "terminal.terminate")), 5)
	})
}

// API-13, API-14
func TestRateLimits(t *testing.T) {
	t.Parallel()
	cfg := Config(t)
	cfg.Limits = config.Default().Limits
	cfg.Limits.PerPerson, cfg.Limits.PerAddress, cfg.Server.TrustedProxies = 25, 20, Loopback
	s := Start(t, cfg)
	ann, bob := s.Owner(t, "ann"), s.Owner(t, "bob")
	host := connectHost(t, s, ann).id
	OK(t, ann.Do(t.Context(), device.Request{Method: "PATCH", Path: "/hosts/" + host.String(), Version: must.Get(ann.Host(t.Context(), host)).Version,
		Body: api.UpdateHostRequest{Reason: "test", AddSessionUsers: []api.AssignmentRequest{{UserID: bob.ID(), OSUser: "u2"}}}}, nil))
	for range cfg.Terminal.MaxSessionsPerPerson { // the least limit that the configuration accepts
		open(t, bob, host)
	}
	untilLimited := func(try func() error) {
		t.Helper()
		testkit.Eventually(t, "the limit", func() bool { return device.IsProblem(try(), api.CodeRateLimited) })
	}
	untilLimited(func() error { return bob.Send("GET /me", nil, nil) })

	from := func(address, method, path string) Answer {
		return Raw(t, method, "http://"+s.Direct+api.Prefix+path, "", "X-Forwarded-For", address)
	}
	for address, route := range map[string][2]string{"192.0.2.1": {"POST", "/auth/console/challenge"}, "127.0.0.1": {"GET", "/me"}} {
		testkit.Eventually(t, "the limit", func() bool {
			a := from(address, route[0], route[1])
			return a.StatusCode == 429 && a.Header.Get("Retry-After") != ""
		})
	}
	OK(t, from("192.0.2.2", "POST", "/auth/console/challenge").Err)
	OK(t, ann.Send("GET /me", nil, nil)) // from the address that is over its limit
}

// API-13: whoever has stolen a device can use up its person's limit.
func TestAnExhaustedLimitDoesNotKeepADeviceFromBeingRevoked(t *testing.T) {
	t.Parallel()
	cfg := Config(t)
	cfg.Limits.PerPerson = 25
	s := Start(t, cfg)
	ann := s.Owner(t, "ann")
	stolen := s.Enrolled(t, ann.Invite(ann.ID()))
	for _, route := range []string{"GET /devices", "GET /hosts"} {
		testkit.Eventually(t, "the limit", func() bool { return device.IsProblem(stolen.Send(route, nil, nil), api.CodeRateLimited) })
	}
	OK(t, ann.Send("GET /devices", nil, nil))
	OK(t, ann.Send("POST /devices/"+stolen.Tokens().DeviceID.String()+"/revoke", nil, nil))
	Refused(t, stolen.Send("GET /me", nil, nil), api.CodeSessionRevoked)
}
