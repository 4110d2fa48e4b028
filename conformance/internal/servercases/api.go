package servercases

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// ownersChanges returns every request that changes a host or its grants. Each would succeed, or fail for the host's state alone.
func (h *host) ownersChanges(grant protocol.ID) []request {
	return append(h.versionedChanges(),
		to("POST /hosts", api.CreateHostRequest{Name: newName(), Reason: why}), to("POST /hosts/{}/pairing-code", because, h.id),
		to("POST /grants", grantTo("user", h.r.owner.id, h.id)), to("POST /grants/{}/revoke", because, grant))
}

// versionedChanges are the routes that are marked M.
func (h *host) versionedChanges() []request {
	return []request{
		h.change("POST /hosts/{}/confirm", h.confirmation()),
		h.change("PATCH /hosts/{}", api.UpdateHostRequest{Name: new(newName()), Reason: why}),
		h.change(declareRoute, declaration("none", nil)),
		h.change("POST /hosts/{}/state", api.HostStateRequest{State: api.HostRetired, Reason: why}),
	}
}

// everyRoute returns a request for each route of hosts, grants and sessions that takes a credential.
func (h *host) everyRoute(grant, session protocol.ID) []request {
	return append(h.ownersChanges(grant), to("GET /hosts", nil), to("GET /hosts/{}", nil, h.id), to("GET /grants", nil),
		to(openRoute, opening("shell"), h.id), to(attachRoute, attaching(), session), to("POST /terminal/sessions/{}/close", because, session),
		to("GET /terminal/sessions", nil), to("GET /terminal/sessions/{}", nil, session))
}

type named struct {
	ID   protocol.ID `json:"id"`
	Name string      `json:"name"`
}

func idsOf(p *person, path string) (ids []protocol.ID) {
	for _, item := range list[named](p, path) {
		ids = append(ids, item.ID)
	}
	return ids
}

// expectList fails unless p gets these items in a list, each once, and no others.
func (p *person) expectList(path string, want ...protocol.ID) {
	sorted := func(ids []protocol.ID) string {
		return fmt.Sprint(slices.SortedFunc(slices.Values(ids), func(a, b protocol.ID) int { return slices.Compare(a[:], b[:]) }))
	}
	equal(p.r, "the items of "+path, sorted(want), sorted(idsOf(p, path)))
}

func apiCases() []suite.Case {
	return []suite.Case{
		live("api/every-route", "API-12 API-3 API-4", "each operation answers as openapi.yaml says, with no null and with no-store", func(r *run) {
			r.strict = true
			h, ann := r.newHost(), r.newPerson(false)
			grant := h.admit(ann)
			h.declare("personal", ann).ok()
			id := h.run(ann).detach()
			ends := h.rejoin(ann, ann.attach(id))
			h.control.send(exited(id, 0))
			r.awaitClosed(ends.id, "process_exited", "")
			ann.close(h.opened(ann)).ok()
			for _, path := range []string{"/hosts", "/grants", "/terminal/sessions"} {
				list[named](ann, path)
			}
			r.owner.revoke(grant).ok()
			ann.expectList("/grants")
			h.setState(api.HostDisabled).ok()
			h.rekey().view()
		}),
		live("api/problems", "API-8 API-3 API-4", "refusals of each status are problems, without the request's credential", func(r *run) {
			r.strict = true
			h := r.createHost()
			r.send(near, to("GET /hosts", nil)).is("401")
			r.owner.prove(func(v *proving) { v.token += "x" }).is("401")
			r.owner.prove(func(v *proving) { v.bound.Method = "PUT" }).is("401")
			r.owner.call("POST /hosts", "{").is("400")
			r.owner.call("POST /hosts", "{}").is("400")
			r.owner.open(h).is("403", "409")
			r.owner.call("GET /hosts/{}", nil, protocol.NewID()).is("404")
			r.owner.call("GET /no-such-route", nil).is("404 not_found")
			h.confirm(h.confirmation()).is("409")
			r.owner.call("PATCH /hosts/{}", because, h.id).is("428")
		}),
		live("api/malformed-body", "API-5", "a body that is not strict JSON, or not of the type application/json", func(r *run) {
			right := `{"name":"` + newName() + `","reason":"a test"}`
			for _, text := range []string{
				"", "[]", right[:20], right + "{}", "\ufeff" + right, `{"reason":"twice",` + right[1:], `{"re\u0061son":"twice",` + right[1:],
				strings.Replace(right, "a test", "\xff", 1), strings.Replace(right, "a test", `\ud800`, 1),
				`{"deep":` + strings.Repeat("[", 32) + strings.Repeat("]", 32) + "," + right[1:],
			} {
				r.owner.call("POST /hosts", text).is("400 malformed_request")
			}
			r.owner.do(to("POST /hosts", right).with("Content-Type", "text/plain")).is("400 malformed_request")
			r.owner.call("POST /hosts", right).ok()
		}),
		live("api/wrong-shape", "API-5", "a member that is unknown, missing, null, of another type or not allowed is pointed to", func(r *run) {
			h, right := r.newHost(), members(opening("shell"))
			for _, c := range []struct {
				member string
				value  any
			}{
				{"colour", "red"}, {"rows", missing{}}, {"pin_changed", nil}, {"cols", "80"}, {"cols", 80.5}, {"cols", 0}, {"rows", 0}, {"rows", 65536},
				{"client_ephemeral_key_hash", protocol.Random32().String() + "="}, {"client_ephemeral_key_hash", protocol.EncodeBase64(make([]byte, 31))},
			} {
				r.owner.call(openRoute, shown(edited(right, c.member, c.value)), h.id).is("400 validation_failed /" + c.member)
			}
			r.owner.call(openRoute, shown(right), h.id).ok()
		}),
		live("api/wrong-value", "API-5", "a state, a declaration or an assignee that cannot be", func(r *run) {
			h := r.createHost().activate()
			h.setState("asleep").is("400 validation_failed /state")
			h.declare("borrowed", nil).is("400 validation_failed /llm_credentials")
			h.declare("personal", nil).is("400 validation_failed /credential_holder_id")
			h.declare("none", r.owner).is("400 validation_failed /credential_holder_id")
			h.update(api.UpdateHostRequest{AssignedUserID: protocol.NewID()}).is("400 validation_failed /assigned_user_id", "404 not_found")
		}),
		live("api/large-body", "API-6", "a body of 1 MiB is read, and one with a byte more is refused", func(r *run) {
			right := `{"name":"` + newName() + `","reason":"a test"}`
			longest := right + strings.Repeat(" ", protocol.MaxJSON-len(right))
			r.owner.call("POST /hosts", longest).ok()
			r.owner.call("POST /hosts", longest+" ").is("413 payload_too_large")
		}),
		live("api/not-found", "API-9 AUZ-3", "an ID that is malformed, unknown or hidden gets the same answer", func(r *run) {
			h, ann := r.newHost(), r.newPerson(false).stepUp()
			session := h.opened(r.owner)
			for _, c := range []struct {
				route  string
				body   any
				hidden protocol.ID
			}{
				{"GET /hosts/{}", nil, h.id}, {openRoute, opening("shell"), h.id}, {"GET /terminal/sessions/{}", nil, session},
				{attachRoute, attaching(), session}, {"POST /terminal/sessions/{}/close", because, session},
			} {
				unknown := ann.call(c.route, c.body, protocol.NewID()).is("404 not_found")
				ann.call(strings.Replace(c.route, "{}", "no-id", 1), c.body).sameProblem(unknown)
				ann.call(c.route, c.body, c.hidden).sameProblem(unknown)
			}
		}),
		live("api/paging", "API-10", "pages of two give each item once, also when an earlier one leaves the list", func(r *run) {
			h, ann := r.newHost(), r.newPerson(false)
			hosts, grants, sessions := []protocol.ID{h.id}, []protocol.ID{h.admit(ann)}, []protocol.ID{h.opened(ann)}
			for range 3 {
				other := r.createHost()
				hosts, grants, sessions = append(hosts, other.id), append(grants, other.grant(ann)), append(sessions, h.opened(ann))
			}
			for path, want := range map[string][]protocol.ID{"/hosts": hosts, "/grants": grants, "/terminal/sessions": sessions} {
				ann.expectList(path+"?limit=2", want...)
				equal(r, "the length of a page of "+path, 2, len(body[api.Page[named]](ann.call("GET "+path+"?limit=2", nil)).Items))
			}
			page := body[api.Page[named]](ann.call("GET /grants?limit=2", nil))
			r.owner.revoke(page.Items[0].ID).ok()
			rest := body[api.Page[named]](ann.call("GET /grants?cursor="+url.QueryEscape(page.NextCursor), nil))
			equal(r, "the items after the first page", 2, len(rest.Items))
		}),
		live("api/if-match", "API-11", "each route marked M needs the host's present version", func(r *run) {
			h := r.createHost().pair()
			stale := h.versionedChanges()
			h.update(api.UpdateHostRequest{Name: new(newName())}).ok()
			before := shown(h.view())
			for _, q := range stale {
				r.owner.do(q.with("If-Match")).is("428 precondition_required")
				r.owner.do(q).is("412 version_conflict")
				r.owner.do(q.with("If-Match", fmt.Sprint(h.view().Version))).is("412 version_conflict")
			}
			equal(r, "the host after the refusals", before, shown(h.view()))
			for i := range stale {
				r.owner.do(h.versionedChanges()[i]).ok()
			}
		}),
	}
}

// missing stands for a member that is left out.
type missing struct{}

// edited returns a copy of an object with one member changed.
func edited(object map[string]any, member string, value any) map[string]any {
	object = maps.Clone(object)
	if object[member] = value; value == (missing{}) {
		delete(object, member)
	}
	return object
}

func nameCases() []suite.Case {
	create := func(r *run, name, reason string) *answer {
		return r.owner.call("POST /hosts", api.CreateHostRequest{Name: name, Reason: reason})
	}
	return []suite.Case{
		live("name/unfit-text", "API-7", "a name or a reason that is blank, too long, or can break or turn its line", func(r *run) {
			for _, text := range []string{" ", strings.Repeat("x", 501), "a\x00b", "a\x1b[2Jb", "a\nb", "a\u0085b", "a\u2028b", "a\u2029b", "a\u202eb"} {
				create(r, text, why).is("400 validation_failed /name")
				create(r, newName(), text).is("400 validation_failed /reason")
			}
			create(r, newName()+" o'clock; -- <b>", strings.Repeat("é", 500)).ok()
		}),
		live("name/normal-form", "API-17", "a host's name is stored in normal form, and is taken until the host is retired", func(r *run) {
			name := newName()
			h := &host{r: r, id: body[api.PairingCode](create(r, " Jose\u0301  \u200b"+name+" ", why)).HostID}
			equal(r, "the name", "José "+name, h.view().Name)
			create(r, "JOSÉ "+strings.ToLower(name), why).is("409 conflict name_taken")
			r.createHost().update(api.UpdateHostRequest{Name: new("ｊosé " + name)}).is("409 conflict name_taken")
			create(r, "\u200b", why).is("400 validation_failed")
			h.setState(api.HostRetired).ok()
			create(r, "José "+name, why).ok()
		}),
		live("name/match", "API-18", "match finds an item by its name or the end of its ID, among those that the caller can see", func(r *run) {
			h, other, ann := r.newHost(), r.createHost(), r.newPerson(false)
			grant, session := h.admit(ann), h.opened(ann)
			h.opened(ann)
			h.grant(r.owner)
			end := func(id protocol.ID) string { return strings.ToUpper(id.String()[28:]) }
			r.owner.expectList("/hosts?match="+strings.ToLower(h.view().Name)+"&match="+end(other.id), h.id, other.id)
			r.owner.expectList("/hosts?match=" + end(other.id)[1:])
			r.owner.expectList("/grants?match="+end(grant), grant)
			r.owner.expectList("/terminal/sessions?match="+end(session), session)
			ann.expectList("/hosts?match=" + end(other.id))
		}),
	}
}
