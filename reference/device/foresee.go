package device

import (
	"context"
	"net/http"
	"slices"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

// foresee returns the refusal that would follow a step-up, as far as the server
// shows the facts, or else the error that kept it from looking. The server asks
// for the step-up before it applies most of its rules (AUZ-13).
func (c *Client) foresee(ctx context.Context, a attempt) (*api.Problem, error) {
	ctx, cancel := a.bound(ctx)
	defer cancel()
	if c.looksAllowed(ctx, a) {
		return nil, nil
	}
	hostID := a.target
	if a.action == api.ActionAttach {
		session, err := look[api.Session](ctx, c, sessionPath(a.target))
		if session == nil {
			return nil, err
		}
		hostID, a.Profile, a.WorkdirIndex = session.HostID, session.Profile, nil
	}
	host, err := look[api.Host](ctx, c, hostPath(hostID))
	if host == nil {
		if IsProblem(err, api.CodeNotFound) { // AUZ-3
			return &api.Problem{Status: http.StatusNotFound, Code: api.CodeNotFound, Detail: "There is no such host, or you cannot see it."}, nil
		}
		return nil, err
	}
	// The device's chapter does not oblige a server to say who is asking.
	me, _ := look[api.Me](ctx, c, "/me")
	return c.refusalOf(ctx, a, host, me), nil
}

// refusalOf takes nil for a person who is not known.
func (c *Client) refusalOf(ctx context.Context, a attempt, host *api.Host, me *api.Me) *api.Problem {
	if host.Lock.Code != "" && a.lock == nil { // LCK-21: the server says so before it asks for a step-up
		return denied(api.ReasonHostLocked, "This host is locked.", "Join its lock.")
	}
	known := me != nil && me.User != nil
	if known && !me.User.Owner {
		grants, _ := look[api.Page[api.Grant]](ctx, c, "/grants")
		if grants != nil && grants.NextCursor == "" && !slices.ContainsFunc(grants.Items, func(g api.Grant) bool { return g.TargetID == host.ID }) { // AUZ-4
			return &api.Problem{Status: http.StatusForbidden, Code: api.CodeForbidden, Reason: api.ReasonCapabilityMissing,
				Detail: "You have no terminal grant on this host.", Hint: "Ask an owner for a grant."}
		}
	}
	if known {
		if problem := refusalOfPerson(host, me.User); problem != nil {
			return problem
		}
	}
	switch {
	case host.State != api.HostActive || !host.Connected: // AUZ-11
		return &api.Problem{Status: http.StatusConflict, Code: api.CodeHostUnavailable,
			Detail: "The host is not active, or not connected.", Hint: "Check its state, and that bothy-host is running on it."}
	case known && !a.offered(host, me.User.ID): // AUZ-12
		return denied(api.ReasonProfileUnknown, "The host does not offer this profile or working directory.", "Choose one that the host lists.")
	}
	return nil
}

func look[T any](ctx context.Context, c *Client, path string) (*T, error) {
	answer := new(T)
	if err := c.call(ctx, Request{Method: http.MethodGet, Path: path}, answer); err != nil {
		return nil, err
	}
	return answer, nil
}

func refusalOfPerson(h *api.Host, person *api.User) *api.Problem {
	switch {
	case !person.Owner && (h.DeclaredServerHost || h.ReportedIsServerHost != nil && *h.ReportedIsServerHost): // AUZ-6
		return denied(api.ReasonServerHostOwnerOnly, "This host is the server's own machine, where only owners may open a terminal.", "Use another host.")
	case !person.Owner && h.AssignedUserID != person.ID: // AUZ-7
		return denied(api.ReasonNotHostAssignee, "This host is not assigned to you.", "Ask an owner to assign it to you.")
	case h.LLMCredentials == protocol.LLMPersonal && h.CredentialHolderID != person.ID: // AUZ-8
		return denied(api.ReasonI6HolderOnly, "This host holds another person's LLM subscription, which may serve that person only.",
			"Once that login is removed from the host, an owner can change its llm_credentials.")
	case account(h, person.ID) == nil: // AUZ-9
		return denied(api.ReasonNoSessionUser, "You have no session user on this host, or the host no longer reports it.",
			"Ask an owner to assign you one of the accounts that the host reports.")
	}
	return nil
}

func account(h *api.Host, person protocol.ID) *message.SessionUser {
	for _, assigned := range h.SessionUsers {
		for _, reported := range h.ReportedSessionUsers {
			if assigned.UserID == person && assigned.OSUser == reported.OSUser && !reported.OwnerAccount {
				return &reported
			}
		}
	}
	return nil
}

func (a attempt) offered(h *api.Host, person protocol.ID) bool {
	i := slices.IndexFunc(h.Profiles, func(p message.Profile) bool { return p.Name == a.Profile })
	if i < 0 {
		return false
	}
	claude, workdirs := h.Profiles[i].Kind == protocol.KindClaude, len(account(h, person).Workdirs)
	switch {
	case claude && h.LLMCredentials == protocol.LLMNone:
		return false
	case a.WorkdirIndex != nil:
		return *a.WorkdirIndex < workdirs
	}
	return !claude || a.action == api.ActionAttach || workdirs > 0
}

func denied(reason, detail, hint string) *api.Problem {
	return &api.Problem{Status: http.StatusForbidden, Code: api.CodeTerminalDenied, Reason: reason, Detail: detail, Hint: hint}
}
