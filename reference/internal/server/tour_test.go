package server_test

import (
	"crypto/ed25519"
	"slices"
	"strings"
	"testing"
	"time"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/server/config"
	. "bothy.example/terminal/reference/internal/server/servertest"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/lock"
	"bothy.example/terminal/spec/openapi"
)

// API-12: the server has the document's routes, and each succeeds as the document says.
func TestEveryOperationOfOpenAPI(t *testing.T) {
	Each(t, func(t *testing.T, cfg config.Config) {
		s := Start(t, cfg)
		if have, want := slices.Sorted(slices.Values(s.Routes())), openapi.Routes(); !slices.Equal(have, want) {
			t.Errorf("the server has\n%q\nand openapi.yaml\n%q", have, want)
		}
		owner := s.Owner(t, "ann")
		tourPeople(t, owner)
		tourBrowser(t, s, owner)
		tourTerminal(t, s, owner)
		tourLock(t, owner)
		Call[api.Page[api.AuditEntry]](owner, "GET /audit?limit=1000", nil)
		OK(t, owner.Refresh(t.Context()))
		OK(t, owner.Logout(t.Context()))
		for _, route := range openapi.Routes() {
			if !s.Succeeded(route) {
				t.Errorf("the tour does not reach %s", route)
			}
		}
	})
}

func tourLock(t *testing.T, owner *Device) {
	_, key, _ := ed25519.GenerateKey(nil)
	first := lock.Act{AddKey: &lock.Key{Code: must.Get(lock.KeyCode.OfKey(key)), Name: "ann"}}
	log := must.Get(lock.Trust{}.Sign(key, first, time.Now())).Log
	OK(t, owner.Send("POST "+api.LockPath, api.LockAppendRequest{Statements: log, Reason: "tour"}, nil))
	OK(t, owner.Send("GET "+api.LockPath+"?after=0", nil, nil))
}

func tourPeople(t *testing.T, owner *Device) {
	bob := owner.Person("bob")
	user := "/users/" + bob.ID().String()
	group := "/groups/" + Call[api.Group](owner, "POST /groups", api.GroupRequest{Name: "ops"}).ID.String()
	invitation := Call[api.Invitation](owner, "POST /invitations", api.InvitationRequest{UserID: bob.ID()})
	agent := Call[api.APIToken](owner, "POST /tokens", api.APITokenRequest{Kind: "agent", Name: "ci", ExpiresAt: time.Now().Add(time.Hour)})
	OK(t, owner.Send("PATCH "+user, api.UpdateUserRequest{Name: new("Bob")}, nil))
	OK(t, owner.Send("PATCH "+group, api.GroupRequest{Name: "dev"}, nil))
	for _, route := range []string{
		"PUT " + group + "/members/" + bob.ID().String(),
		"GET /me", "GET /users?name=bob", "GET " + user, "GET /groups", "GET " + group, "GET /invitations", "GET /tokens",
		"DELETE " + group + "/members/" + bob.ID().String(), "DELETE " + group,
		"POST /invitations/" + invitation.ID.String() + "/revoke", "POST /tokens/" + agent.ID.String() + "/revoke",
		"POST /logins/" + bob.Tokens().LoginID.String() + "/revoke", "POST /devices/" + bob.Tokens().DeviceID.String() + "/revoke",
		"GET /devices?all=true", "GET /logins?all=true&limit=1",
	} {
		OK(t, owner.Send(route, nil, nil))
	}
}

func tourBrowser(t *testing.T, s *Server, owner *Device) {
	b := s.Browser(t, owner.Invite(owner.ID()))
	OK(t, b.Login())
	OK(t, b.StepUp())
	var ch api.PasskeyChallenge
	var added api.Passkey
	OK(t, b.Do("POST", "/passkeys/challenge", nil, &ch))
	credential := must.Get(s.Browser(t, "").Passkey.Create(ch.PasskeyOptions))
	OK(t, b.Do("POST", "/passkeys", api.AddPasskeyRequest{ChallengeID: ch.ChallengeID, Credential: credential, PasskeyName: "spare"}, &added))
	OK(t, b.Do("GET", "/passkeys", nil, nil))
	OK(t, b.Do("POST", "/passkeys/"+added.ID.String()+"/revoke", nil, nil))

	cli := s.NewDevice(t)
	login := must.Get(device.Call[api.Approval](t.Context(), cli.Client,
		device.Request{Method: "POST", Path: "/auth/login", Body: api.LoginApprovalRequest{DeviceName: "cli"}, Anonymous: true}))

	OK(t, b.Do("GET", "/approvals/"+login.ID.String(), nil, nil))
	OK(t, b.Approve(login.ID, login.Code))
	OK(t, cli.Do(t.Context(), device.Request{Method: "POST", Path: "/auth/login/" + login.ID.String() + "/wait", Anonymous: true}, nil))
	stepUp := "/approvals/" + Call[api.Approval](owner, "POST /approvals", api.StepUpApprovalRequest{Action: api.ActionManage}).ID.String()
	OK(t, b.Do("POST", stepUp+"/deny", nil, nil))
	OK(t, owner.Send("POST "+stepUp+"/wait", nil, nil))
}

func tourTerminal(t *testing.T, s *Server, owner *Device) {
	host, why := connectHost(t, s, owner), api.ReasonRequest{Reason: "tour"}
	path := "/hosts/" + host.id.String()
	session := "/terminal/sessions/" + open(t, owner, host.id).Session.ID.String()
	OK(t, owner.Send("POST "+session+"/attach", api.AttachRequest{Cols: 80, Rows: 24, ClientEphemeralKeyHash: protocol.Random32()}, nil))
	dial(t, s, session+"/stream")
	dial(t, s, strings.Replace(session, "terminal", "hosts", 1)+"/stream")
	OK(t, owner.Send("PUT "+session+"/name", api.SessionNameRequest{Name: new("build")}, nil))
	OK(t, owner.Send("POST /preview", api.PreviewRequest{Method: "POST", Path: "/auth/logout"}, nil))
	OK(t, owner.Send("POST "+session+"/close", why, nil))
	grant := Call[api.Grant](owner, "POST /grants", api.GrantRequest{SubjectKind: "user", SubjectID: owner.ID(), TargetKind: "host",
		TargetID: host.id, Capabilities: []string{"terminal"}, Reason: "tour", ExpiresAt: time.Now().Add(time.Hour)})
	for _, route := range []string{"GET /hosts", "GET /grants", "GET /terminal/sessions?state=closed&host_id=" + host.id.String(), "GET " + session, "GET " + path + "/limits",
		"GET /access", "GET " + path + "/free-accounts"} {
		OK(t, owner.Send(route, nil, nil))
	}
	OK(t, owner.Send("POST /grants/"+grant.ID.String()+"/revoke", why, nil))
	for _, r := range []device.Request{
		{Method: "PATCH", Path: path, Body: api.UpdateHostRequest{Reason: "tour", AssignedUserID: owner.ID()}},
		{Method: "PUT", Path: path + "/llm-credentials", Body: api.LLMCredentialsRequest{LLMCredentials: "personal", CredentialHolderID: owner.ID(), Reason: "tour"}},
		{Method: "PUT", Path: path + "/limits", Body: api.HostLimitsRequest{Limits: api.ChosenLimits{IdleTimeoutMS: new(int64(60_000))}, Reason: "tour"}},
		{Method: "POST", Path: path + "/state", Body: api.HostStateRequest{State: api.HostDisabled, Reason: "tour"}},
	} {
		Refused(t, owner.Do(t.Context(), r, nil), "precondition_required") // API-11
		r.Version = must.Get(owner.Host(t.Context(), host.id)).Version
		OK(t, owner.Do(t.Context(), r, nil))
		Refused(t, owner.Do(t.Context(), r, nil), "version_conflict")
	}
	OK(t, owner.Send("POST "+path+"/pairing-code", why, nil))
}
