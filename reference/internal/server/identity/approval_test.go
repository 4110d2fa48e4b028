package identity_test

import (
	"strings"
	"testing"
	"time"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/internal/server/config"
	. "bothy.example/terminal/reference/internal/server/servertest"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

func askForLogin(t *testing.T, d *Device) api.Approval {
	return must.Get(anonymous[api.Approval](t, d, "/auth/login", api.LoginApprovalRequest{DeviceName: "cli", StepUpJWK: new(must.Get(protocol.NewJWK(d.StepUpKey.Public())))}))
}

func waitForLogin(t *testing.T, d *Device, a api.Approval) (api.ApprovalOutcome, error) {
	return anonymous[api.ApprovalOutcome](t, d, "/auth/login/"+a.ID.String()+"/wait", nil)
}

// IDN-17, IDN-14
func TestLoginByApproval(t *testing.T) {
	Each(t, func(t *testing.T, cfg config.Config) {
		s := Start(t, cfg)
		b, cli := s.Browser(t, must.Get(s.InviteOwner(t.Context(), "ann", false)).Code), s.NewDevice(t)
		if s.Config.Database.URL != "" { // the decision has to wake a wait on another node
			cli = cli.With(Via(Start(t, s.Config)))
		}
		asked, other := askForLogin(t, cli), askForLogin(t, s.NewDevice(t))
		outcomes := make(chan api.ApprovalOutcome, 2)
		for range 2 {
			go func() { outcome, _ := waitForLogin(t, cli, asked); outcomes <- outcome }()
		}

		var shown api.Approval
		path := "/approvals/" + asked.ID.String()
		OK(t, b.Do("GET", path, nil, &shown))
		Equal(t, "the page", []any{shown.Action, shown.DeviceName, shown.Address, shown.AddsStepUpKey, shown.Code, shown.URL},
			[]any{api.ActionLogin, "cli", "127.0.0.1", true, "", s.URL + "/#approve=" + asked.ID.String()})
		Refused(t, b.Approve(asked.ID, ""), "conflict code_mismatch")
		Refused(t, b.Approve(asked.ID, other.Code), "conflict code_mismatch")
		for _, challenge := range []string{"/approvals/" + other.ID.String() + "/challenge", "/auth/step-up/challenge"} {
			a := must.Get(b.Answer(challenge))
			Refused(t, b.Do("POST", path+"/approve", api.ApproveRequest{ChallengeID: a.ChallengeID, Credential: a.Credential, Code: asked.Code}, nil),
				"unauthenticated passkey_refused")
		}
		_, err := waitForLogin(t, s.NewDevice(t), asked)
		Refused(t, err, "not_found")

		OK(t, b.Approve(asked.ID, " "+strings.ToLower(strings.ReplaceAll(asked.Code, "-", " "))+"\n"))
		won, lost := <-outcomes, <-outcomes
		if won.Tokens == nil {
			won, lost = lost, won
		}
		Equal(t, "the other wait", lost, api.ApprovalOutcome{State: api.ApprovalUsed})
		Equal(t, "who is logged in", won.Tokens.UserID, b.Me.User.ID)
		OK(t, cli.SetTokens(*won.Tokens))
		Refused(t, manage(cli.With()), "step_up_required")
		OK(t, cli.StepUp(t.Context(), cli.StepUpKey))
		Refused(t, b.Approve(asked.ID, asked.Code), "invalid_state_transition")
	})
}

// IDN-17, IDN-23
func TestALoginThatIsNotToBe(t *testing.T) {
	t.Parallel()
	s := Start(t, Config(t))
	ann := s.Owner(t, "ann")
	bob, cli := s.Browser(t, ann.Invite(ann.Person("bob").ID())), s.NewDevice(t)
	denied, expired, unfetched := askForLogin(t, cli), askForLogin(t, cli), askForLogin(t, cli)
	OK(t, bob.Do("POST", "/approvals/"+denied.ID.String()+"/deny", nil, nil))
	Refused(t, bob.Approve(denied.ID, denied.Code), "invalid_state_transition")
	Equal(t, "denied", must.Get(waitForLogin(t, cli, denied)), api.ApprovalOutcome{State: api.ApprovalDenied})

	change(t, s, `UPDATE approvals SET expires_at = $1 WHERE id = $2`, time.Now().Add(100*time.Millisecond), expired.ID)
	Equal(t, "expired", must.Get(waitForLogin(t, cli, expired)), api.ApprovalOutcome{State: api.ApprovalExpired})
	Refused(t, bob.Approve(expired.ID, expired.Code), "invalid_state_transition")

	OK(t, bob.Approve(unfetched.ID, unfetched.Code))
	OK(t, update(ann, bob.Me.User.ID, api.UpdateUserRequest{Disabled: new(true)}))
	Equal(t, "of a disabled person", must.Get(waitForLogin(t, cli, unfetched)), api.ApprovalOutcome{State: api.ApprovalDenied})

	Equal(t, "requests that may wait", Race(25, func(int) error {
		_, err := anonymous[any](t, cli, "/auth/login", api.LoginApprovalRequest{DeviceName: "cli"})
		return err
	}), 20)
}

// IDN-18
func TestApprovalOfAnOwnersChanges(t *testing.T) {
	EachStarted(t, func(t *testing.T, s *Server, ann *Device) {
		cli := s.Owner(t, "ann").With()
		request := api.StepUpApprovalRequest{Action: api.ActionManage}
		Refused(t, cli.Send("POST /approvals", request, nil), "conflict passkeys_unavailable")
		b, bob := s.Browser(t, ann.Invite(ann.ID())), s.Browser(t, must.Get(s.InviteOwner(t.Context(), "bob", false)).Code)
		for _, bad := range []api.StepUpApprovalRequest{
			{Action: api.ActionLogin}, {Action: api.ActionManage, TargetID: ann.ID()},
			{Action: api.ActionOpen, TargetID: ann.ID()}, {Action: api.ActionAttach, ClientEphemeralKeyHash: protocol.Random32()},
		} {
			Refused(t, cli.Send("POST /approvals", bad, nil), "validation_failed")
		}
		opening := api.StepUpApprovalRequest{Action: api.ActionOpen, TargetID: protocol.NewID(), ClientEphemeralKeyHash: protocol.Random32()}
		OK(t, b.Approve(Call[api.Approval](cli, "POST /approvals", opening).ID, ""))

		asked := Call[api.Approval](cli, "POST /approvals", request)
		path := "/approvals/" + asked.ID.String()
		var shown api.Approval
		OK(t, b.Do("GET", path, nil, &shown))
		Equal(t, "the page", shown, asked)
		Refused(t, bob.Approve(asked.ID, ""), "not_found")
		Refused(t, bob.Do("POST", path+"/deny", nil, nil), "not_found")
		Refused(t, ann.Send("POST "+path+"/wait", nil, nil), "not_found")
		Refused(t, manage(cli), "step_up_required")

		OK(t, b.Approve(asked.ID, ""))
		Equal(t, "the outcome", Call[api.ApprovalOutcome](cli, "POST "+path+"/wait", nil).State, api.ApprovalApproved)
		OK(t, manage(cli))
		Refused(t, manage(s.Owner(t, "ann").With()), "step_up_required")
		change(t, s, `UPDATE approvals SET decided_at = $1`, time.Now().Add(-5*time.Minute))
		Refused(t, manage(cli), "step_up_required")
	})
}
