package servercases

import (
	"slices"
	"strings"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

type row struct {
	Action    string         `json:"action"`
	Outcome   string         `json:"outcome"`
	ActorID   protocol.ID    `json:"actor_id,omitzero"`
	SessionID protocol.ID    `json:"session_id,omitzero"`
	Detail    map[string]any `json:"detail"`
}

type detail = map[string]any

func (h *host) audit() []row {
	return ask[struct{ Rows []row }](h.r, "audit", adapter.Members{"host_id": h.id}).Rows
}

// expectRow waits for a row about h that has all that want has.
func (h *host) expectRow(want row) (found row) {
	poll(h.r, "an audit row with "+shown(want), func() ([]row, bool) {
		rows := slices.DeleteFunc(h.audit(), func(got row) bool { return got.Action != want.Action })
		return rows, slices.ContainsFunc(rows, func(got row) bool {
			for name, value := range want.Detail {
				if shown(got.Detail[name]) != shown(value) {
					return false
				}
			}
			found = got
			return got.Outcome == want.Outcome && (want.ActorID.IsZero() || got.ActorID == want.ActorID) && (want.SessionID.IsZero() || got.SessionID == want.SessionID)
		})
	})
	return found
}

// expectNoTrace fails if the host's record, its audit rows or what the server has printed holds a canary, in any spelling.
func (h *host) expectNoTrace(canary string) {
	for place, content := range map[string]string{
		"the host's record": string(h.r.owner.call("GET /hosts/{}", nil, h.id).text), "the audit": shown(h.audit()), "the log": h.r.Adapter.Log.Text(),
	} {
		h.r.require(!peer.Reveals(content, canary), "no "+canary+" in "+place, "it is there, perhaps as hex or base64")
	}
}

func auditCases() []suite.Case {
	const allowed, refused = api.AuditAllowed, api.AuditDenied
	var anyone protocol.ID
	return []suite.Case{
		live("audit/actions", "AUD-1 AUD-3", "a host's life and a session's have their rows, with no token or typed text", func(r *run) {
			h, q := r.newHost(), opening("shell")
			q.PinChanged = true
			grant, _ := h.ordered(r.owner.call(openRoute, q, h.id))
			id := h.started(h.meet(r.owner, grant.Session.ID)).detach()
			h.granted(r.owner.attach(id))
			r.owner.close(id).ok()
			for _, want := range []row{
				{"host.manage", allowed, r.owner.id, anyone, detail{}},
				{"host.pair", allowed, anyone, anyone, detail{"key_generation": h.view().KeyGeneration}},
				{"host.connect", allowed, anyone, anyone, detail{"host_version": "1.0.0"}},
				{"terminal.open", allowed, r.owner.id, id, detail{"profile": "shell", "os_user": "one", "pin_changed": true}},
				{"terminal.attach", allowed, r.owner.id, id, detail{"quick": true}},
				{"terminal.close", allowed, r.owner.id, id, detail{"close_reason": "client_closed"}},
				{"terminal.terminate", allowed, anyone, id, detail{"close_reason": "client_closed", "bytes_in": 2, "bytes_out": 3}},
			} {
				h.expectRow(want)
			}
			r.rule("AUD-3")
			all := shown(h.audit())
			for _, text := range []string{why, h.view().Name, h.pairing.PairingCode, grant.SessionToken, r.owner.AccessToken} {
				r.require(!strings.Contains(all, text), "rows without a credential, or a text that a person typed", all)
			}
		}),
		live("audit/revocation", "AUD-1", "a session that a revocation ends has its row", func(r *run) {
			h, ann, grant := r.admitted()
			id := h.opened(ann)
			r.owner.revoke(grant).ok()
			h.expectRow(row{"terminal.terminate", allowed, anyone, id, detail{"close_reason": "access_revoked"}})
		}),
		live("audit/denials", "AUD-2", "a refused open, change and stream are recorded", func(r *run) {
			h, ann, phone := r.newHost(), r.newPerson(false).stepUp(), r.owner.newDevice()
			h.assign(ann)
			ann.open(h).is(noGrant)
			h.expectRow(row{"terminal.open", refused, ann.id, anyone, detail{"code": "forbidden", "reason": "capability_missing"}})
			r.send(near, to(openRoute, opening("shell"), h.id).with("Authorization", r.bearer("agent"))).is("403")
			h.expectRow(row{"terminal.open", refused, anyone, anyone, detail{"reason": "subject_kind_not_allowed"}})
			h.setState(api.HostActive).is("409")
			h.expectRow(row{"host.manage", refused, r.owner.id, anyone, detail{"code": "invalid_state_transition"}})
			id := h.opened(r.owner)
			phone.stream(id).expectRefusal(4103)
			h.expectRow(row{"terminal.stream", refused, r.owner.id, id, detail{}})
		}),
		live("audit/foreign-assignee", "AUZ-20", "an owner's open and attach on another's host are marked, and the assignee's are not", func(r *run) {
			h, ann, _ := r.admitted()
			own, foreign := h.opened(ann), h.opened(r.owner)
			r.owner.stepUp().attach(foreign).ok()
			h.expectRow(row{"terminal.open", allowed, r.owner.id, foreign, detail{"foreign_assignee": true}})
			h.expectRow(row{"terminal.attach", allowed, r.owner.id, foreign, detail{"foreign_assignee": true}})
			unmarked := h.expectRow(row{"terminal.open", allowed, ann.id, own, detail{}})
			r.require(unmarked.Detail["foreign_assignee"] != true, "no foreign_assignee for the assignee", shown(unmarked))
		}),
	}
}
