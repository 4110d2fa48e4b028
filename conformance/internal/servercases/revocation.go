package servercases

import (
	"slices"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// A scene is a host, and a person who may open there by a grant, a group or as an owner.
type scene struct {
	*host
	ann          *person
	grant, group protocol.ID
}

func byGrant(s *scene) { s.grant = s.host.grant(s.ann) }

func byGroup(s *scene) {
	s.group = s.r.newGroup(s.ann)
	s.r.owner.grant(grantTo("group", s.group, s.id)).ok()
}

func asOwner(s *scene) { s.setOwner(true) }

func (s *scene) setOwner(owner bool) {
	s.r.Do("set_owner", adapter.Members{"user_id": s.ann.id, "owner": owner})
}

func byOp(op string) func(*scene) { return func(s *scene) { s.ann.end(op) } }

var revocations = []struct {
	name          string
	admit, revoke func(*scene)
	reason        protocol.CloseReason
	control       []protocol.CloseCode // with which the host's connection may end
}{
	{"person-disabled", byGrant, byOp("disable_person"), "user_disabled", nil},
	{"device-revoked", byGrant, byOp("revoke_device"), "device_revoked", nil},
	{"login-revoked", byGrant, byOp("revoke_login"), "session_revoked", nil},
	{"logout", byGrant, byOp("logout"), "logout", nil},
	{"host-disabled", byGrant, func(s *scene) { s.setState(api.HostDisabled).ok() }, "host_disabled", []protocol.CloseCode{4111}},
	{"host-retired", byGrant, func(s *scene) { s.setState(api.HostRetired).ok() }, "host_retired", []protocol.CloseCode{4111}},
	{"host-rekeyed", byGrant, func(s *scene) { s.rekey() }, "host_rekeyed", []protocol.CloseCode{4110, 4111}},
	{"grant-revoked", byGrant, func(s *scene) { s.r.owner.revoke(s.grant).ok() }, "access_revoked", nil},
	{"group-left", byGroup, func(s *scene) {
		s.r.Do("set_member", adapter.Members{"group_id": s.group, "user_id": s.ann.id, "member": false})
	}, "access_revoked", nil},
	{"group-deleted", byGroup, func(s *scene) { s.r.Do("delete_group", adapter.Members{"group_id": s.group}) }, "access_revoked", nil},
	{"owner-no-more", asOwner, func(s *scene) { s.setOwner(false) }, "access_revoked", nil},
	{"server-host", byGrant, func(s *scene) { s.reportServerHost(true) }, "access_revoked", nil},
	{"other-assignee", byGrant, func(s *scene) { s.update(api.UpdateHostRequest{AssignedUserID: s.r.owner.id}).ok() }, "access_revoked", nil},
	{"others-personal-host", asOwner, func(s *scene) { s.declare("personal", s.r.owner).ok() }, "i6_violation", nil},
	{"assignment-ended", byGrant, func(s *scene) {
		s.update(api.UpdateHostRequest{RevokeSessionUsers: []protocol.ID{s.ann.id}}).ok()
	}, "access_revoked", nil},
	{"other-account", byGrant, func(s *scene) { s.addSessionUser(s.ann, "three", s.ann.id).ok() }, "access_revoked", nil},
	{"account-not-reported", byGrant, func(s *scene) { s.reportWithout("two") }, "access_revoked", nil},
}

func revocationCases() (cases []suite.Case) {
	for _, c := range revocations {
		requirements := map[bool]string{true: "AUZ-19 RLY-12 LIF-19", false: "AUZ-19 LIF-7 RLY-12"}[c.control == nil]
		about := "an active, a detached and an opening session end with " + string(c.reason) + ", and another person's goes on"
		cases = append(cases, live("revocation/"+c.name, requirements, about, func(r *run) {
			r.owner = r.owner.via(far) // which does not have the streams
			s := &scene{host: r.newHost(), ann: r.newPerson(false)}
			s.assign(s.ann)
			c.admit(s)
			neighbour := s.host
			if c.control != nil {
				neighbour = r.newHost()
			}
			bystander, active := neighbour.run(r.owner), s.run(s.ann)
			all := []protocol.ID{active.id, s.run(s.ann).detach(), s.opened(s.ann)}
			c.revoke(s)
			for _, id := range all {
				r.awaitClosed(id, c.reason, "")
			}
			active.expectEnd(c.reason)
			bystander.exchange()
			r.rule("LIF-19")
			for _, id := range all {
				s.expectSessionClose(id, c.reason)
			}
			if r.rule("LIF-7"); c.control != nil {
				closing := s.control.skip().closing
				r.require(slices.Contains(c.control, closing.Code), "a close of the control connection with one of "+shown(c.control), closing)
			}
		}))
	}
	return append(cases,
		live("revocation/no-llm-login", "AUZ-19", "declaring none ends a session of the kind claude, and no shell", func(r *run) {
			h := r.newHost()
			agent, shell := h.started(h.meet(r.owner, h.granted(r.owner.openAgent(h, nil)))), h.run(r.owner)
			h.declare("none", nil).ok()
			r.awaitClosed(agent.id, "access_revoked", "")
			agent.expectEnd("access_revoked")
			shell.exchange()
		}),
		live("revocation/latest-device", "AUZ-19", "the device that counts is that of the latest session grant", func(r *run) {
			h, laptop, phone := r.newHost(), r.owner.newDevice(), r.owner.newDevice()
			ends := h.rejoin(phone, phone.stepUp().attach(h.run(laptop).id))
			laptop.end("revoke_device")
			r.expectState(ends.id, api.SessionActive)
			ends.exchange()
			phone.end("revoke_login")
			ends.expectEnd("session_revoked")
		}),
		live("revocation/host-offline", "AUZ-19 RLY-12", "the stream is cut though the host has no control connection", func(r *run) {
			h, ann, grant := r.admitted()
			ends := h.run(ann)
			h.disconnect()
			r.owner.revoke(grant).ok()
			ends.expectEnd("access_revoked")
		}),
	)
}
