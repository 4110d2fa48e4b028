package servercases

import (
	"slices"
	"time"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

const i6 = "409 i6_violation"

func grantCases() []suite.Case {
	return []suite.Case{
		live("grant/wrong-value", "AUZ-18 API-5", "a grant has the one capability, on one host, for one person or group", func(r *run) {
			h, ann := r.createHost(), r.newPerson(false)
			for _, spoil := range []func(*api.GrantRequest){
				func(q *api.GrantRequest) { q.SubjectKind = "agent" },
				func(q *api.GrantRequest) { q.SubjectKind = "group" },
				func(q *api.GrantRequest) { q.SubjectID = protocol.NewID() },
				func(q *api.GrantRequest) { q.TargetKind = "user" },
				func(q *api.GrantRequest) { q.TargetID = ann.id },
				func(q *api.GrantRequest) { q.Capabilities = nil },
				func(q *api.GrantRequest) { q.Capabilities = []string{"files"} },
				func(q *api.GrantRequest) { q.Capabilities = []string{"terminal", "files"} },
			} {
				q := grantTo("user", ann.id, h.id)
				spoil(&q)
				r.owner.grant(q).is("400 validation_failed", hidden)
			}
			ann.expectList("/grants")
			lasting := grantTo("user", ann.id, h.id)
			lasting.ExpiresAt = time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC)
			ann.expectList("/grants", body[api.Grant](r.owner.grant(lasting)).ID)
		}),
		live("grant/one-of-several", "AUZ-18 AUZ-19", "a person keeps the right, and the session, while one grant is in force", func(r *run) {
			h, ann, own := r.admitted()
			group := r.newGroup(ann)
			r.owner.grant(grantTo("group", group, h.id)).ok()
			ends := h.run(ann)
			r.owner.revoke(own).ok()
			r.expectState(ends.id, api.SessionActive)
			ends.exchange()
			r.Do("delete_group", adapter.Members{"group_id": group})
			ann.stepUp().open(h).is(noGrant)
		}),
		live("i6/grant", "AUZ-16", "a personal host takes one grant, to its holder in person, and a revoked one does not count", func(r *run) {
			h, ann := r.createHost().activate(), r.newPerson(false)
			h.declare("personal", ann).ok()
			r.owner.grant(grantTo("user", r.owner.id, h.id)).is(i6)
			r.owner.grant(grantTo("group", r.newGroup(ann), h.id)).is(i6)
			ann.expectList("/grants")
			r.owner.revoke(h.grant(ann)).ok()
			held, second := h.grant(ann), grantTo("user", ann.id, h.id)
			second.ExpiresAt, second.Reason = time.Now().Add(time.Hour), "another"
			r.owner.grant(second).is(i6)
			ann.expectList("/grants", held)
		}),
		live("i6/declaration", "AUZ-16", "a host with another's grant, a group's or two is not declared personal", func(r *run) {
			h, ann, own := r.admitted()
			ends := h.run(r.owner)
			h.declare("personal", r.owner).is(i6)
			ofGroup := body[api.Grant](r.owner.grant(grantTo("group", r.newGroup(ann), h.id))).ID
			h.declare("personal", ann).is(i6)
			r.owner.revoke(own).ok()
			h.declare("personal", ann).is(i6)
			equal(r, "llm_credentials", "organization", h.view().LLMCredentials)
			ends.exchange()
			r.owner.revoke(ofGroup).ok()
			h.grant(ann)
			h.declare("personal", ann).ok()
			h.declare("personal", r.owner).is(i6)
			equal(r, "the holder", ann.id, h.view().CredentialHolderID)
		}),
		live("i6/confirmation", "AUZ-16", "a confirmation that would break I6 changes nothing", func(r *run) {
			h, ann := r.createHost().activate(), r.newPerson(false)
			h.grant(ann)
			q := h.rekey().pair().confirmation()
			q.LLMCredentials, q.CredentialHolderID, q.SessionUsers = "personal", r.owner.id, nil
			h.confirm(q).is(i6)
			equal(r, "the state", api.HostConfirming, h.view().State)
			q.CredentialHolderID = ann.id
			h.confirm(q).ok()
		}),
	}
}

func seeingCases() []suite.Case {
	return []suite.Case{
		live("seeing/own", "AUZ-22", "someone who is no owner sees the hosts of rule 3, and their own grants and sessions", func(r *run) {
			h, ann, own := r.admitted()
			assigned, granted, other := r.createHost(), r.createHost(), r.createHost()
			assigned.update(api.UpdateHostRequest{AssignedUserID: ann.id}).ok()
			second := granted.grant(ann)
			h.grant(r.owner)
			session, foreign := h.opened(ann), h.opened(r.owner)
			ann.expectList("/hosts", h.id, assigned.id, granted.id)
			ann.expectList("/grants", own, second)
			ann.expectList("/terminal/sessions", session)
			ann.expectList("/terminal/sessions?host_id="+h.id.String(), session)
			ann.call("GET /hosts/{}", nil, other.id).is(hidden)
			ann.call("GET /terminal/sessions/{}", nil, foreign).is(hidden)
		}),
		live("seeing/owner", "AUZ-22 API-12", "an owner sees what others have made, and the filters of sessions work", func(r *run) {
			h, ann, grant := r.admitted()
			closed, opening, boss := h.opened(ann), h.opened(ann), r.newPerson(true)
			r.require(slices.Contains(idsOf(boss, "/hosts"), h.id), "the host in the list", "a list without it")
			r.require(slices.Contains(idsOf(boss, "/grants"), grant), "the grant in the list", "a list without it")
			r.newHost().opened(r.owner)
			ann.close(closed).ok()
			boss.expectList("/terminal/sessions?host_id="+h.id.String(), closed, opening)
			r.rule("API-12")
			ann.expectList("/terminal/sessions?state=closed", closed)
		}),
		live("change/no-owner", "AUZ-23 AUZ-18 IDN-15", "the assignee, and a former owner, can change no host and no grant", func(r *run) {
			h, ann, grant := r.admitted()
			former := r.newPerson(true).stepUp()
			h.grant(former)
			r.Do("set_owner", adapter.Members{"user_id": former.id, "owner": false})
			for _, q := range h.ownersChanges(grant) {
				ann.do(q).is("403 forbidden")
				former.do(q).is("403 forbidden")
			}
			ann.close(h.opened(r.owner)).is(hidden, "403 forbidden")
		}),
		live("change/no-step-up", "AUZ-23 IDN-15", "an owner's change needs a step-up, and a spent one serves", func(r *run) {
			h, ann, grant := r.admitted()
			phone, session := r.owner.newDevice(), h.opened(ann)
			for _, q := range append(h.ownersChanges(grant), to("POST /terminal/sessions/{}/close", because, session)) {
				phone.do(q).is(noStepUp)
			}
			r.rule("IDN-15")
			h.opened(phone)
			phone.close(session).ok()
		}),
		live("change/own-session", "AUZ-23", "people close their own sessions without a step-up", func(r *run) {
			h, ann, _ := r.admitted()
			for _, p := range []*person{ann, r.owner} {
				equal(r, "close_reason", "client_closed", body[api.Session](p.newDevice().close(h.opened(p))).CloseReason)
			}
		}),
	}
}
