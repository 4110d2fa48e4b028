package server_test

import (
	"testing"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/device"
	. "bothy.example/terminal/reference/internal/server/servertest"
	"bothy.example/terminal/reference/protocol/api"
)

// AUD-9
func TestAuditRowsSayWhatChanged(t *testing.T) {
	t.Parallel()
	s := Start(t, Config(t))
	ann := s.Owner(t, "ann")
	bob, team, lab, token := ann.Person("bob"), must.Get(add(ann, "/groups", "team")), must.Get(add(ann, "/hosts", "lab")), must.Get(add(ann, "/tokens", "ci"))
	grant := Call[api.Grant](ann, "POST /grants", grantOn(lab, api.SubjectUser, bob.ID()))
	last := func() (detail map[string]any) {
		return Call[api.Page[struct {
			Detail map[string]any `json:"detail"`
		}]](ann, "GET /audit?limit=1", nil).Items[0].Detail
	}
	send := func(route string, body any) func() error { return func() error { return ann.Send(route, body, nil) } }
	onHost := func(method, route string, body any) func() error {
		return func() error {
			return ann.Do(t.Context(), device.Request{Method: method, Path: "/hosts/" + lab.String() + route, Version: must.Get(ann.Host(t.Context(), lab)).Version, Body: body}, nil)
		}
	}
	user, member := "PATCH /users/"+bob.ID().String(), " /groups/"+team.String()+"/members/"+bob.ID().String()
	for i, c := range []struct {
		change func() error
		says   string // the first time only
	}{
		{send(user, api.UpdateUserRequest{Name: new("rob")}), "renamed"},
		{send(user, api.UpdateUserRequest{Name: new("rob"), Owner: new(true)}), "owner"},
		{send("PATCH /groups/"+team.String(), api.GroupRequest{Name: " crew"}), "renamed"},
		{onHost("PATCH", "", api.UpdateHostRequest{Name: new(" shop"), Reason: "test"}), "renamed"},
		{onHost("PATCH", "", api.UpdateHostRequest{Name: new("shop"), AssignedUserID: bob.ID(), Reason: "test"}), "assigned_user_id"},
		{onHost("PATCH", "", api.UpdateHostRequest{ClearAssignedUser: true, Reason: "test"}), "clear_assigned_user"},
		{onHost("PUT", "/llm-credentials", api.LLMCredentialsRequest{LLMCredentials: "organization", Reason: "test"}), ""},
		{send("PUT"+member, nil), ""},
		{send("DELETE"+member, nil), ""},
		{send("POST /grants", grantOn(lab, api.SubjectGroup, team)), ""},
		{send("POST /grants/"+grant.ID.String()+"/revoke", api.ReasonRequest{Reason: "test"}), ""},
		{send("POST /tokens/"+token.String()+"/revoke", nil), ""},
		{send("POST /logins/"+bob.Tokens().LoginID.String()+"/revoke", nil), ""},
		{send("POST /devices/"+bob.Tokens().DeviceID.String()+"/revoke", nil), ""},
		{send(user, api.UpdateUserRequest{Disabled: new(true)}), "disabled"},
	} {
		for _, again := range []bool{false, true} {
			OK(t, c.change())
			detail := last()
			has := func(name string) bool { return detail[name] != nil && detail[name] != false }
			if has("unchanged") != again || has("renamed") != (c.says == "renamed" && !again) || c.says != "" && has(c.says) == again {
				t.Errorf("change %d, repeated %v: %v", i, again, detail)
			}
		}
	}
	Refused(t, send(user, api.UpdateUserRequest{Name: new("ann")})(), "conflict name_taken")
	Equal(t, "renamed, though refused", last()["renamed"] == true, false)
	Refused(t, send("PATCH /users/"+ann.ID().String(), api.UpdateUserRequest{Name: new("anna"), Owner: new(false)})(), "conflict last_owner")
	Equal(t, "renamed, though rolled back", last()["renamed"] == true, false)
}

// AUD-10
func TestTheAuditNamesWhatIsGone(t *testing.T) {
	EachStarted(t, func(t *testing.T, s *Server, ann *Device) {
		bob, team, token := ann.Person("bob"), must.Get(add(ann, "/groups", "Zoë's team")), must.Get(add(ann, "/tokens", "ci"))
		lab := must.Get(add(ann, "/hosts", "lab"))
		OK(t, ann.Send("POST /grants", grantOn(lab, api.SubjectGroup, team), nil))
		OK(t, ann.Send("DELETE /groups/"+team.String(), nil, nil))
		OK(t, ann.Send("POST /tokens/"+token.String()+"/revoke", nil, nil))
		OK(t, ann.Send("POST /devices/"+bob.Tokens().DeviceID.String()+"/revoke", nil, nil))
		type page = api.Page[struct {
			Names  map[string]string `json:"names,omitzero"`
			Detail map[string]any    `json:"detail"`
		}]
		for action, want := range map[string]map[string]string{
			"group.delete":  {team.String(): "Zoë's team"},
			"grant.create":  {team.String(): "Zoë's team", lab.String(): "lab"},
			"token.revoke":  {token.String(): "ci"},
			"device.revoke": {bob.Tokens().DeviceID.String(): "laptop", bob.ID().String(): "bob"},
		} {
			want[ann.ID().String()], want[ann.Tokens().DeviceID.String()] = "ann", "laptop"
			Equal(t, action, Call[page](ann, "GET /audit?names=true&action="+action, nil).Items[0].Names, want)
			Equal(t, "names, unasked", len(Call[page](ann, "GET /audit?action="+action, nil).Items[0].Names), 0)
		}

		s.Browser(t, ann.Invite(bob.ID()))
		OK(t, ann.Send("POST /passkeys/"+Call[api.Page[named]](ann, "GET /passkeys", nil).Items[0].ID.String()+"/revoke", nil, nil))
		Equal(t, "whose passkey it was", Call[page](ann, "GET /audit?action=passkey.revoke", nil).Items[0].Detail["user_id"], any(bob.ID().String()))
	})
}
