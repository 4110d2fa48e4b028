package scenarios

import (
	"time"

	"github.com/cucumber/godog"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

func (e *ending) revocationSteps(sc *godog.ScenarioContext) {
	bob := func() api.Tokens { return e.person("bob").Tokens() }
	user := func(change api.UpdateUserRequest) { e.change("PATCH /users/"+bob().UserID.String(), change, nil) }
	host := func(change api.UpdateHostRequest) { change.Reason = "test"; e.change("PATCH /hosts/{id}", change, nil) }
	state := func(s api.HostState) {
		e.change("POST /hosts/{id}/state", api.HostStateRequest{State: s, Reason: "test"}, nil)
	}
	reason := api.ReasonRequest{Reason: "test"}
	for text, step := range map[string]func(){
		"bob has a grant":               func() { e.grant = e.grantTo(api.SubjectUser, bob().UserID, time.Time{}) },
		"bob has a grant for his group": func() { e.grantToGroup(time.Time{}) },
		"bob is an owner":               func() { user(api.UpdateUserRequest{Owner: new(true)}) },
		"bob's grant is revoked":        e.revokeGrant,
		"bob's grant expires": func() { // the short grant comes only now, so that a slow start cannot outlast it
			e.grantToGroup(time.Now().Add(3 * time.Second))
			e.revokeGrant()
		},
		"bob leaves the group":             func() { e.change("DELETE "+e.membership(), nil, nil) },
		"bob is no longer an owner":        func() { user(api.UpdateUserRequest{Owner: new(false)}) },
		"bob is disabled":                  func() { user(api.UpdateUserRequest{Disabled: new(true)}) },
		"the host is assigned to alice":    func() { host(api.UpdateHostRequest{AssignedUserID: e.person("alice").ID}) },
		"bob's session user is taken away": func() { host(api.UpdateHostRequest{RevokeSessionUsers: []protocol.ID{bob().UserID}}) },
		"bob's device is revoked":          func() { e.change("POST /devices/"+bob().DeviceID.String()+"/revoke", nil, nil) },
		"bob's login is revoked":           func() { e.change("POST /logins/"+bob().LoginID.String()+"/revoke", nil, nil) },
		"bob logs out":                     func() { e.w.check(e.person("bob").Logout(e.w.ctx)) },
		"the host becomes personal to alice": func() {
			e.change("PUT /hosts/{id}/llm-credentials", api.LLMCredentialsRequest{
				LLMCredentials: protocol.LLMPersonal, CredentialHolderID: e.person("alice").ID, Reason: "test",
			}, nil)
		},
		"the host is disabled":              func() { state(api.HostDisabled) },
		"the host is retired":               func() { state(api.HostRetired) },
		"the host gets a new pairing code":  func() { e.change("POST /hosts/{id}/pairing-code", reason, nil) },
		"root removes the session user bob": func() { e.Sh("bothy-host session-user remove bob") },
	} {
		sc.Step("^"+text+"$", step)
	}
}

func (e *ending) grantTo(kind string, subject protocol.ID, expires time.Time) protocol.ID {
	var grant api.Grant
	e.change("POST /grants", api.GrantRequest{
		SubjectKind: kind, SubjectID: subject, TargetKind: api.TargetHost, TargetID: e.id,
		Capabilities: []string{api.CapabilityTerminal}, Reason: "test", ExpiresAt: expires,
	}, &grant)
	return grant.ID
}

func (e *ending) grantToGroup(expires time.Time) {
	var group api.Group
	e.change("POST /groups", api.GroupRequest{Name: "crew"}, &group)
	e.group = group.ID
	e.change("PUT "+e.membership(), nil, nil)
	e.grantTo(api.SubjectGroup, group.ID, expires)
}

func (e *ending) membership() string {
	return "/groups/" + e.group.String() + "/members/" + e.person("bob").ID.String()
}

func (e *ending) revokeGrant() {
	e.change("POST /grants/"+e.grant.String()+"/revoke", api.ReasonRequest{Reason: "test"}, nil)
}
