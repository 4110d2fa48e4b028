package scenarios

import (
	"time"

	"bothy.example/terminal/reference/protocol/api"
)

func init() { register(revocationSteps, "TM-T10") }

func revocationSteps(sc stepper, w *world) {
	h := theIsolatedHost(w)
	bob := func() api.Tokens { return h.person("bob").Tokens() }
	change := func(route string, body any) { w.check(w.changeHost(h.id, route, body)) }
	grantToGroup := func(expires time.Time) {
		h.group = w.groupOf(bob().UserID)
		request := grant(api.SubjectGroup, h.group, h.id)
		request.ExpiresAt = expires
		w.tell("POST /grants", request)
	}
	sc.Step(`^bob comes in (by his grant|by his group|as an owner)$`, func(how string) {
		h.admitBob = map[string]func(){
			"by his group": func() { grantToGroup(time.Time{}) },
			"as an owner":  func() { w.setOwner(bob().UserID, true) },
		}[how]
	})
	for text, step := range map[string]func(){
		"bob's grant is revoked": func() { w.revokeGrant(h.grant) },
		"bob's grant expires": func() { // the short grant comes only now, so that a slow start cannot outlast it
			grantToGroup(time.Now().Add(3 * time.Second))
			w.revokeGrant(h.grant)
		},
		"bob leaves the group":               func() { w.tell("DELETE "+membership(h.group, bob().UserID), nil) },
		"bob is no longer an owner":          func() { w.setOwner(bob().UserID, false) },
		"bob is disabled":                    func() { w.tell("PATCH /users/"+bob().UserID.String(), api.UpdateUserRequest{Disabled: new(true)}) },
		"bob's device is revoked":            func() { w.tell("POST /devices/"+bob().DeviceID.String()+"/revoke", nil) },
		"bob's login is revoked":             func() { w.tell("POST /logins/"+bob().LoginID.String()+"/revoke", nil) },
		"bob logs out":                       func() { w.check(w.changer(h.person("bob")).Logout(w.ctx)) },
		"the host is assigned to alice":      func() { w.check(h.update(api.UpdateHostRequest{AssignedUserID: h.person("alice").ID})) },
		"the host becomes personal to alice": func() { change("PUT /llm-credentials", personalTo(h.person("alice").ID)) },
		"the host is disabled":               func() { change("POST /state", api.HostStateRequest{State: api.HostDisabled, Reason: "test"}) },
		"the host is retired":                func() { change("POST /state", api.HostStateRequest{State: api.HostRetired, Reason: "test"}) },
		"the host gets a new pairing code":   func() { change("POST /pairing-code", withReason) },
	} {
		sc.Step("^"+text+"$", step)
	}
}
