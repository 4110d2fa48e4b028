package server_test

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/device"
	. "bothy.example/terminal/reference/internal/server/servertest"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

type named struct {
	ID   protocol.ID `json:"id"`
	Name string      `json:"name,omitzero"`
}

// tablesOfNames has the lists whose names an owner chooses.
var tablesOfNames = map[string]string{"/users": "users", "/groups": "user_groups", "/hosts": "hosts", "/tokens": "api_tokens"}

func add(d *Device, path, name string) (protocol.ID, error) {
	body := map[string]any{"name": name}
	switch path {
	case "/hosts":
		code, err := device.Call[api.PairingCode](context.Background(), d.Client, device.Request{Method: "POST", Path: path, Body: api.CreateHostRequest{Name: name, Reason: "test"}})
		return code.HostID, err
	case "/tokens":
		body["kind"] = "app"
	}
	var made named
	err := d.Send("POST "+path, body, &made)
	return made.ID, err
}

func rename(d *Device, path string, id protocol.ID, name string) error {
	r := device.Request{Method: "PATCH", Path: path + "/" + id.String(), Body: api.GroupRequest{Name: name}}
	if path == "/hosts" {
		r.Version, r.Body = must.Get(d.Host(context.Background(), id)).Version, api.UpdateHostRequest{Name: &name, Reason: "test"}
	}
	return d.Do(context.Background(), r, nil)
}

func matching(d *Device, path string, typed ...string) (names []string) {
	for _, item := range Call[api.Page[named]](d, "GET "+path+"?"+url.Values{"match": typed}.Encode(), nil).Items {
		names = append(names, item.Name)
	}
	return names
}

func end(id protocol.ID) string { return id.String()[28:] }

// API-17
func TestNewNamesAreNormalizedAndUnique(t *testing.T) {
	EachStarted(t, func(t *testing.T, _ *Server, ann *Device) {
		for path := range tablesOfNames {
			lab, other := must.Get(add(ann, path, " la\u200bb ")), must.Get(add(ann, path, "Jose\u0301"))
			Equal(t, path, matching(ann, path, "lab", "josé"), []string{"lab", "José"})
			for _, name := range []string{"lab", "LAB", " lab ", "lab\u200b", "\ufefflab", "ｌａｂ", "José", "JOSE\u0301"} {
				if _, err := add(ann, path, name); path == "/tokens" {
					OK(t, err)
				} else {
					Refused(t, err, "conflict name_taken")
				}
			}
			if path == "/tokens" {
				Equal(t, path, matching(ann, path, "lab", "lab (2)"), []string{"lab", "lab (2)"})
			}
			_, err := add(ann, path, "\u200b")
			Refused(t, err, "validation_failed")
			if path != "/tokens" {
				Refused(t, rename(ann, path, other, " Lab"), "conflict name_taken")
				OK(t, rename(ann, path, lab, "Lab\u00a0"))
				Equal(t, path, matching(ann, path, "lab"), []string{"Lab"})
			}
		}
	})
}

// API-17
func TestANameIsFreeOnceItsHolderIsGone(t *testing.T) {
	t.Parallel()
	ann := Start(t, Config(t)).Owner(t, "ann")
	host := must.Get(ann.Host(t.Context(), must.Get(add(ann, "/hosts", "lab"))))
	OK(t, ann.Do(t.Context(), device.Request{Method: "POST", Path: "/hosts/" + host.ID.String() + "/state", Version: host.Version,
		Body: api.HostStateRequest{State: api.HostRetired, Reason: "test"}}, nil))
	OK(t, ann.Send("POST /tokens/"+must.Get(add(ann, "/tokens", "lab")).String()+"/revoke", nil, nil))
	must.Get(add(ann, "/hosts", "lab"))
	must.Get(add(ann, "/tokens", "lab"))
	Equal(t, "the token", matching(ann, "/tokens", "lab"), []string{"lab"})
}

// API-17, AUZ-18
func TestConcurrentRequestsMakeOne(t *testing.T) {
	EachStarted(t, func(t *testing.T, s *Server, ann *Device) {
		grant := grantOn(must.Get(add(ann, "/hosts", "shared")), api.SubjectUser, ann.ID())
		nodes := []*Device{ann, ann}
		if s.Config.Database.URL != "" {
			nodes[1] = ann.With(Via(Start(t, s.Config)))
		}
		var all sync.WaitGroup
		for i, name := range []string{"lab", "LAB", " lab", "lab\u200b", "Lab", "lab "} {
			for path := range tablesOfNames {
				all.Go(func() {
					if _, err := add(nodes[i%2], path, name); err != nil && !device.IsProblem(err, api.CodeConflict) {
						t.Error(err)
					}
				})
			}
			all.Go(func() {
				if err := nodes[i%2].Send("POST /grants", grant, nil); err != nil {
					t.Error(err)
				}
			})
		}
		all.Wait()
		for path, want := range map[string]int{"/users": 2, "/groups": 1, "/hosts": 2, "/grants": 1} {
			Equal(t, path, len(matching(ann, path)), want)
		}
		Equal(t, "tokens of that name", len(matching(ann, "/tokens", "lab")), 1)
	})
}

// API-17, API-18
func TestStoredDuplicatesStayUsable(t *testing.T) {
	EachStarted(t, func(t *testing.T, s *Server, ann *Device) {
		db, stored := s.DB(t), []string{"José", "Jose\u0301", "José\u200b"}
		for _, path := range []string{"/users", "/groups", "/hosts"} {
			var ids []protocol.ID
			for i, name := range stored {
				ids = append(ids, must.Get(add(ann, path, fmt.Sprint("n", i))))
				must.Get(db.Exec(t.Context(), `UPDATE `+tablesOfNames[path]+` SET name = $1 WHERE id = $2`, name, ids[i]))
				if path != "/hosts" {
					must.Get(db.Exec(t.Context(), `UPDATE `+tablesOfNames[path]+` SET name_key = $1 WHERE id = $2`, strings.ToLower(name), ids[i]))
				}
			}
			Equal(t, path, matching(ann, path, "JOSÉ"), stored)
			Equal(t, path, matching(ann, path, end(ids[1])), stored[1:2])
			if path == "/users" {
				OK(t, ann.Send("PATCH /users/"+ids[2].String(), api.UpdateUserRequest{Disabled: new(true)}, nil))
				if _, err := s.InviteOwner(t.Context(), " josé", false); err == nil || !strings.Contains(err.Error(), ids[1].String()) {
					t.Errorf("inviting one of three gave %v", err)
				}
				Equal(t, "the owner by name", must.Get(s.InviteOwner(t.Context(), stored[1], false)).UserID, ids[1])
				Equal(t, "the owner by ID", must.Get(s.InviteOwner(t.Context(), ids[0].String(), false)).UserID, ids[0])
			}
			OK(t, rename(ann, path, ids[2], stored[2])) // as a form does that sends every field
			OK(t, rename(ann, path, ids[1], "second"))
			Equal(t, path, matching(ann, path, "josé"), []string{stored[0], stored[2]})
		}
	})
}

// IDN-25
func TestATakenNameLocksNoDeviceOut(t *testing.T) {
	EachStarted(t, func(t *testing.T, s *Server, ann *Device) {
		enrol := func(d *Device, name string) *Device {
			OK(t, d.Enrol(t.Context(), api.EnrolRequest{Code: ann.Invite(ann.ID()), DeviceName: name}))
			return d
		}
		long := strings.Repeat("é", 64)
		second := enrol(s.NewDevice(t), " laptop\u200b")
		for _, name := range []string{"LAPTOP", long, long, "\u200b", "mac \uf8ff"} {
			enrol(s.NewDevice(t), name)
		}
		enrol(second, "laptop")
		ann.Person("bob")
		Equal(t, "devices", matching(ann, "/devices"), []string{"laptop", "laptop (2)", "LAPTOP (3)", long, long[:120] + " (2)", "unnamed", "mac", "laptop"})

		s.Browser(t, ann.Invite(ann.ID()))
		s.Browser(t, ann.Invite(ann.ID()))
		passkeys := matching(ann, "/passkeys")
		Equal(t, "passkeys", passkeys, []string{passkeys[0], passkeys[0] + " (2)"})
		Equal(t, "one passkey", matching(ann, "/passkeys", passkeys[1]), passkeys[1:])
		Equal(t, "one device", matching(ann, "/devices", "laptop (3)"), []string{"LAPTOP (3)"})
	})
}

// API-18
func TestTheServerLooksUpNamesAndIDs(t *testing.T) {
	EachStarted(t, func(t *testing.T, s *Server, ann *Device) {
		bob, host := ann.Person("bob"), connectHost(t, s, ann).id
		open(t, ann, host)
		open(t, ann, host)
		must.Get(add(ann, "/hosts", "lab"))
		for _, person := range []*Device{ann, bob} {
			OK(t, ann.Send("POST /grants", grantOn(host, api.SubjectUser, person.ID()), nil))
		}
		for _, path := range []string{"/hosts", "/users", "/devices", "/grants", "/terminal/sessions"} {
			id := Call[api.Page[named]](ann, "GET "+path, nil).Items[1].ID
			for typed, want := range map[string]int{id.String(): 1, strings.ToUpper(end(id)): 1, end(id)[1:]: 0, "%%%%%%%%": 0, "' OR ''='": 0} {
				Equal(t, path+" "+typed, len(matching(ann, path, typed)), want)
			}
			Refused(t, ann.Send("GET "+path+"?match=a%00b", nil, nil), "validation_failed")
			Refused(t, ann.Send("GET "+path+"?"+strings.Repeat("match=a&", 51), nil, nil), "validation_failed")
		}
		Equal(t, "what bob may not see", len(slices.Concat(matching(bob, "/hosts", "lab"), matching(bob, "/users", "ann"),
			matching(bob, "/devices", ann.Tokens().DeviceID.String()))), 0)
	})
}

func grantOn(host protocol.ID, kind string, subject protocol.ID) api.GrantRequest {
	return api.GrantRequest{SubjectKind: kind, SubjectID: subject, TargetKind: "host", TargetID: host, Capabilities: []string{"terminal"}, Reason: "test"}
}

// AUZ-18
func TestTheSameGrantTwiceMakesOne(t *testing.T) {
	EachStarted(t, func(t *testing.T, _ *Server, ann *Device) {
		host, now := must.Get(add(ann, "/hosts", "lab")), time.Now().UTC().Truncate(time.Second)
		for kind, subject := range map[string]protocol.ID{api.SubjectUser: ann.ID(), api.SubjectGroup: must.Get(add(ann, "/groups", "team"))} {
			grant := func(hours time.Duration, reason string) api.Grant {
				r := grantOn(host, kind, subject)
				if r.Reason = reason; hours != 0 {
					r.ExpiresAt = now.Add(hours * time.Hour)
				}
				return Call[api.Grant](ann, "POST /grants", r)
			}
			lasting, shift := grant(0, "test"), grant(8, "on call")
			Equal(t, "the same again", grant(0, "once more"), lasting)
			Equal(t, "the same end again", grant(8, "on call"), shift)
			shift.ExpiresAt = now.Add(9 * time.Hour)
			Equal(t, "the same, an hour later", grant(9, "on call"), shift)
			Equal(t, "as stored", Call[api.Page[api.Grant]](ann, "GET /grants?match="+end(shift.ID), nil).Items, []api.Grant{shift})
			Equal(t, "a shorter one, or another reason, is the same", grant(1, "on call").ID == shift.ID || grant(10, "a migration").ID == shift.ID, false)
			OK(t, ann.Send("POST /grants/"+lasting.ID.String()+"/revoke", api.ReasonRequest{Reason: "test"}, nil))
			Equal(t, "a revoked one comes back", grant(0, "test").ID == lasting.ID, false)
		}
	})
}
