package hosts

import (
	"errors"
	"fmt"
	"net/http"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/bus"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/identity"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

func (s *Service) update(w http.ResponseWriter, r *http.Request, c identity.Caller, req api.UpdateHostRequest) error {
	if req.ClearAssignedUser && !req.AssignedUserID.IsZero() {
		return httpx.Explain(httpx.Invalid("/clear_assigned_user", protocol.FieldInvalid), "it cannot go with assigned_user_id")
	}
	h, err := s.manage(r, c, "update", req.Reason, func(e edit) error { return e.update(req) })
	return s.reply(w, r, c, h, err)
}

func (e edit) update(req api.UpdateHostRequest) (err error) {
	e.tx.RightsChanged()
	name, assignee := e.Name, e.Assignee
	if req.Name != nil {
		if e.Name, err = notRetired.Claim(e.ctx, e.tx, e.ID, name, *req.Name, maxName); err != nil {
			return err
		}
	}
	if e.Name != name {
		e.event.Set("renamed", true)
	}
	if req.ClearAssignedUser && !assignee.IsZero() {
		e.Assignee = protocol.ID{}
		e.event.Set("clear_assigned_user", true)
	}
	if err := e.assignTo(req.AssignedUserID); err != nil {
		return err
	}
	e.event.Changed(e.Name != name || e.Assignee != assignee || len(req.RevokeSessionUsers)+len(req.AddSessionUsers) > 0)
	if err := e.revokeSessionUsers(req.RevokeSessionUsers); err != nil {
		return err
	}
	return e.addSessionUsers("/add_session_users", req.AddSessionUsers, false)
}

func (e edit) assignTo(person protocol.ID) error {
	if person.IsZero() {
		return nil
	}
	if person != e.Assignee {
		e.Assignee = person
		e.event.Set("assigned_user_id", person)
	}
	return checkPerson(e.ctx, e.tx, "/assigned_user_id", person)
}

func (e edit) revokeSessionUsers(people []protocol.ID) error {
	for i, person := range people {
		name, err := store.Column[string](e.tx.Row(e.ctx, `UPDATE assignments SET ended_at = $1
			WHERE host_id = $2 AND user_id = $3 AND ended_at IS NULL RETURNING os_user`, e.tx.Now, e.ID, person))
		if errors.Is(err, store.ErrNotFound) {
			return httpx.Explain(httpx.Invalid(fmt.Sprintf("/revoke_session_users/%d", i), "not_found"), "this person has no session user on the host")
		} else if err != nil {
			return err
		}
		if err := e.record("revoke_session_user", person, name); err != nil {
			return err
		}
	}
	return nil
}

// addSessionUsers may pass over an assignment that stands already, as when a
// host is confirmed again after a new pairing (AUZ-17).
func (e edit) addSessionUsers(pointer string, wanted []api.AssignmentRequest, mayStand bool) error {
	for i, a := range wanted {
		at := fmt.Sprintf("%s/%d", pointer, i)
		if err := checkPerson(e.ctx, e.tx, at+"/user_id", a.UserID); err != nil {
			return err
		}
		if !protocol.ValidSessionUser(a.OSUser) {
			return httpx.Invalid(at+"/os_user", protocol.FieldInvalid)
		}
		stands, err := store.Column[bool](e.tx.Row(e.ctx, `SELECT os_user = $2 AND user_id = $3 AND ended_at IS NULL FROM assignments
			WHERE host_id = $1 AND (os_user = $2 OR user_id = $3 AND ended_at IS NULL)`, e.ID, a.OSUser, a.UserID))
		switch {
		case errors.Is(err, store.ErrNotFound):
			err = e.addSessionUser(at, a)
		case err == nil && (!stands || !mayStand):
			err = &api.Problem{Status: http.StatusConflict, Code: api.CodeConflict, Reason: api.ReasonSessionUserTaken,
				Detail: "A person has one session user on a host, and an account serves one assignment, ever.",
				Hint:   "Add a new account with `bothy-host session-user add`, and revoke the person's present one."}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e edit) addSessionUser(pointer string, a api.AssignmentRequest) error {
	if _, reported := e.Facts().Account(a.OSUser); !reported {
		return httpx.Explain(httpx.Invalid(pointer+"/os_user", api.FieldSessionUserNotOnHost), "the host does not report this session user")
	}
	if _, err := e.tx.Exec(e.ctx, `INSERT INTO assignments (host_id, os_user, user_id, created_at) VALUES ($1, $2, $3, $4)`,
		e.ID, a.OSUser, a.UserID, e.tx.Now); err != nil {
		return err
	}
	return e.record("add_session_user", a.UserID, a.OSUser)
}

// record gives an assignment an audit row of its own, since one request can hold many.
func (e edit) record(op string, person protocol.ID, name string) error {
	return e.s.Audit.Append(e.ctx, e.tx, audit.Event{Action: e.event.Action, Actor: e.event.Actor, Host: e.ID, Target: person,
		Detail: map[string]any{"op": op, "os_user": audit.Name(name)}})
}

func (s *Service) declare(w http.ResponseWriter, r *http.Request, c identity.Caller, req api.LLMCredentialsRequest) error {
	h, err := s.manage(r, c, "llm_credentials", req.Reason, func(e edit) error {
		e.event.Changed(e.LLM != req.LLMCredentials || e.Holder != req.CredentialHolderID)
		return e.declare(req.LLMCredentials, req.CredentialHolderID)
	})
	return s.reply(w, r, c, h, err)
}

func (e edit) declare(llm protocol.LLMCredentials, holder protocol.ID) error {
	const pointer = "/credential_holder_id"
	switch personal := llm == protocol.LLMPersonal; {
	case !llm.Valid():
		return httpx.Explain(httpx.Invalid("/llm_credentials", protocol.FieldInvalid), "it is none, personal or organization")
	case personal && holder.IsZero():
		return httpx.Explain(httpx.Invalid(pointer, protocol.FieldRequired), "a personal login has a holder")
	case !personal && !holder.IsZero():
		return httpx.Explain(httpx.Invalid(pointer, protocol.FieldInvalid), "only a personal login has a holder")
	case personal:
		if err := checkPerson(e.ctx, e.tx, pointer, holder); err != nil {
			return err
		}
	}
	e.LLM, e.Holder = llm, holder
	e.event.Set("llm_credentials", llm)
	e.event.Set("credential_holder_id", holder)
	e.tx.RightsChanged()
	e.s.Bus.Publish(e.tx, bus.Note{Topic: bus.HostChanged, Host: e.ID}) // WSC-11
	return checkI6(e.ctx, e.tx, e.Host)
}

func (s *Service) setState(w http.ResponseWriter, r *http.Request, c identity.Caller, req api.HostStateRequest) error {
	// An owner cannot ask for the first two, so they stand for no event.
	event, known := map[api.HostState]Event{api.HostPairing: 0, api.HostConfirming: 0,
		api.HostActive: Enabled, api.HostDisabled: Disabled, api.HostRetired: Retired}[req.State]
	if !known {
		return httpx.Explain(httpx.Invalid("/state", protocol.FieldInvalid), "it is active, disabled or retired")
	}
	h, err := s.manage(r, c, "state", req.Reason, func(e edit) error { return e.step(event) })
	return s.reply(w, r, c, h, err)
}
