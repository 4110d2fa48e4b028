package identity_test

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/server/config"
	. "bothy.example/terminal/reference/internal/server/servertest"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

func update(by *Device, person protocol.ID, r api.UpdateUserRequest) error {
	return by.Send("PATCH /users/"+person.String(), r, nil)
}

// IDN-16
func TestTheLastOwnerStays(t *testing.T) {
	Each(t, func(t *testing.T, cfg config.Config) {
		s := Start(t, cfg)
		owners := []*Device{s.Owner(t, "ann")}
		Refused(t, update(owners[0], owners[0].ID(), api.UpdateUserRequest{Owner: new(false)}), "conflict last_owner")
		Refused(t, update(owners[0], owners[0].ID(), api.UpdateUserRequest{Disabled: new(true)}), "conflict last_owner")

		other := s
		if s.Config.Database.URL != "" {
			other = Start(t, s.Config)
		}
		for _, name := range []string{"bob", "cy", "di"} {
			d := s.Owner(t, name)
			owners = append(owners, d.With(Via(other), func(c *device.Config) { c.StepUp = device.KeyStepUp(d.StepUpKey) }))
		}
		Equal(t, "owners who stepped down", Race(4, func(i int) error { return update(owners[i], owners[i].ID(), api.UpdateUserRequest{Owner: new(false)}) }), 3)
	})
}

// IDN-16
func TestTheOperatorRecoversAnOwner(t *testing.T) {
	EachStarted(t, func(t *testing.T, s *Server, ann *Device) {
		id, stolen, spare := ann.ID(), s.Browser(t, ann.Invite(ann.ID())), ann.Invite(ann.ID())
		again := s.Owner(t, "ANN")
		Equal(t, "the person", again.ID(), id)
		OK(t, ann.Send("GET /me", nil, nil))

		recovered := s.Enrolled(t, must.Get(s.InviteOwner(t.Context(), "ann", true)).Code)
		Refused(t, ann.Send("GET /me", nil, nil), "session_revoked")
		Refused(t, stolen.Do("GET", "/me", nil, nil), "session_revoked")
		Refused(t, stolen.Login(), "unauthenticated passkey_refused")
		Refused(t, s.NewDevice(t).Redeem(spare), "unauthenticated code_unusable")

		OK(t, update(s.Owner(t, "usurper"), id, api.UpdateUserRequest{Owner: new(false), Disabled: new(true)}))
		Refused(t, manage(recovered), "session_revoked")
		OK(t, manage(s.Owner(t, "ann")))
		Equal(t, "the actor", s.Audited(t, "owner.invite")[0].ActorKind, "operator")
	})
}

// IDN-23
func TestWhatAFormerOwnerMadeStopsWorking(t *testing.T) {
	EachStarted(t, func(t *testing.T, s *Server, ann *Device) {
		bob := s.Owner(t, "bob")
		id, b := bob.ID(), s.Browser(t, bob.Invite(bob.ID()))
		backDoor, forBob := bob.Invite(ann.ID()), ann.Invite(id)
		token := Call[api.APIToken](bob, "POST /tokens", api.APITokenRequest{Kind: "app", Name: "x"})

		OK(t, update(ann, id, api.UpdateUserRequest{Owner: new(false)}))
		Refused(t, manage(bob), "forbidden owner_required")
		Refused(t, s.NewDevice(t).Redeem(backDoor), "unauthenticated code_unusable")
		Refused(t, Raw(t, "GET", s.URL+"/api/v1/me", "", "Authorization", "Bearer "+token.Token).Err, "unauthenticated")
		Equal(t, "invitations left", len(list[api.Invitation](ann, "/invitations")), 1)

		OK(t, update(ann, id, api.UpdateUserRequest{Disabled: new(true)}))
		Refused(t, b.Login(), "unauthenticated user_disabled")
		Refused(t, ann.Send("POST /invitations", api.InvitationRequest{UserID: id}, nil), "conflict user_disabled")
		OK(t, update(ann, id, api.UpdateUserRequest{Disabled: new(false)}))
		Refused(t, bob.Send("GET /me", nil, nil), "session_revoked")
		Refused(t, s.NewDevice(t).Redeem(forBob), "unauthenticated code_unusable")
		OK(t, b.Login())
	})
}

// IDN-19, API-9
func TestOthersSeeOnlyThemselves(t *testing.T) {
	EachStarted(t, func(t *testing.T, s *Server, ann *Device) {
		bob := ann.Person("bob")
		s.Browser(t, ann.Invite(ann.ID()))
		for path, want := range map[string][2]int{"/users": {2, 1}, "/users?name=ann": {1, 0}, "/devices": {3, 1}, "/logins": {3, 1}, "/passkeys": {1, 0}} {
			Equal(t, path, [2]int{len(list[any](ann, path)), len(list[any](bob, path))}, want)
		}
		group := Call[api.Group](ann, "POST /groups", api.GroupRequest{Name: "ops"})
		for _, path := range []string{"/groups", "/groups/" + group.ID.String(), "/invitations", "/tokens", "/audit", "/devices?user_id=" + ann.ID().String()} {
			OK(t, ann.Send("GET "+path, nil, nil))
			Refused(t, bob.Send("GET "+path, nil, nil), "forbidden owner_required")
		}
		for _, id := range []string{ann.ID().String(), protocol.NewID().String(), "ann", strings.ToUpper(bob.ID().String())} {
			Equal(t, "the detail", Refused(t, bob.Send("GET /users/"+id, nil, nil), "not_found").Detail, "")
		}
		OK(t, bob.Send("GET /users/"+bob.ID().String(), nil, nil))
	})
}

// API-7
func TestNamesStayText(t *testing.T) {
	EachStarted(t, func(t *testing.T, _ *Server, ann *Device) {
		for _, path := range []string{"/users", "/groups"} {
			add := func(name string) error { return ann.Send("POST "+path, api.GroupRequest{Name: name}, nil) }
			for _, name := range []string{`O'Brien"); DROP TABLE users; --`, "<b>&amp;</b> 100%_", "Zoë 山田", strings.Repeat("é", 64)} {
				OK(t, add(name))
				found := list[map[string]any](ann, path+"?name="+url.QueryEscape(strings.ToUpper(name)))
				Equal(t, "found", []any{len(found), found[0]["name"]}, []any{1, name})
				Refused(t, add(strings.ToUpper(name)), "conflict name_taken")
			}
			for _, name := range []string{"", " ", "\u200b", "a\x00b", "a\nb", "a\x1b[2Jb", "a\u009bb", "a\u202eb", "a\u2028b", strings.Repeat("x", 65), protocol.NewID().String()} {
				Equal(t, "the pointer", Refused(t, add(name), "validation_failed").Errors[0].Pointer, "/name")
			}
			Refused(t, ann.Send("GET "+path+"?name=a%00b", nil, nil), "validation_failed")
			Refused(t, ann.Send("GET "+path+"?name=%ff", nil, nil), "validation_failed")
		}
	})
}

// API-10
func TestGroupsAndPaging(t *testing.T) {
	EachStarted(t, func(t *testing.T, _ *Server, ann *Device) {
		members := []protocol.ID{ann.ID(), ann.Person("bob").ID()}
		var want []api.Group
		for i := range 6 {
			g := Call[api.Group](ann, "POST /groups", api.GroupRequest{Name: fmt.Sprint("g", i)})
			for _, member := range members[:i%3] {
				route := "PUT /groups/" + g.ID.String() + "/members/" + member.String()
				OK(t, errors.Join(ann.Send(route, nil, nil), ann.Send(route, nil, nil)))
				g.MemberIDs = append(g.MemberIDs, member)
			}
			want = append(want, g)
		}
		for _, limit := range []string{"1", "2", "4", "6", "7"} {
			Equal(t, "groups in pages of "+limit, must.Get(device.List[api.Group](t.Context(), ann.Client, "/groups", url.Values{"limit": {limit}})), want)
		}
		Equal(t, "the cursor of a full last page", Call[api.Page[any]](ann, "GET /groups?limit=6", nil).NextCursor, "")
		for _, query := range []string{"limit=0", "limit=1001", "limit=x", "cursor=x"} {
			Refused(t, ann.Send("GET /groups?"+query, nil, nil), "validation_failed")
		}

		last := "/groups/" + want[5].ID.String()
		Refused(t, ann.Send("PUT "+last+"/members/"+protocol.NewID().String(), nil, nil), "not_found")
		Refused(t, ann.Send("PATCH "+last, api.GroupRequest{Name: "G0"}, nil), "conflict name_taken")
		OK(t, ann.Send("DELETE "+last+"/members/"+ann.ID().String(), nil, nil))
		Equal(t, "members", Call[api.Group](ann, "GET "+last, nil).MemberIDs, members[1:])
		OK(t, ann.Send("DELETE "+last, nil, nil))
		Refused(t, ann.Send("PUT "+last+"/members/"+ann.ID().String(), nil, nil), "not_found")
		OK(t, ann.Send("POST /groups", api.GroupRequest{Name: "g5"}, nil))
	})
}
