package authz

import (
	"net/http"

	"bothy.example/terminal/reference/protocol/api"
)

// A Rule is the outcome of Authorize. Rules 1 to 12 are AUZ-1 to AUZ-12.
type Rule int

// The outcomes.
const (
	Allowed Rule = iota
	Credential
	SubjectKind
	Visibility
	Capability
	StepUp
	ServerHost
	Assignee
	HolderOnly
	SessionUser
	SessionLimit
	HostAvailable
	Profile
	SessionClosed // an attach to one's own closed session
	NoShell       // a command under a profile of another kind
	ExecMismatch  // an attach of another kind than its session
)

// Problem returns the refusal for a rule, with what would change it.
func (r Rule) Problem() *api.Problem {
	p := refusals[r]
	return &p
}

var refusals = map[Rule]api.Problem{
	Credential: {Status: http.StatusUnauthorized, Code: api.CodeUnauthenticated},
	SubjectKind: {Status: http.StatusForbidden, Code: api.CodeForbidden, Reason: api.ReasonSubjectKindNotAllowed,
		Detail: "Terminals are for people, not for agents or apps."},
	Visibility: {Status: http.StatusNotFound, Code: api.CodeNotFound},
	Capability: {Status: http.StatusForbidden, Code: api.CodeForbidden, Reason: api.ReasonCapabilityMissing,
		Detail: "You have no terminal grant on this host.", Hint: "Ask an owner for a grant."},
	StepUp: {Status: http.StatusUnauthorized, Code: api.CodeStepUpRequired},
	ServerHost: denied(api.ReasonServerHostOwnerOnly,
		"This host is the server's own machine, where only owners may open a terminal.", "Use another host."),
	Assignee: denied(api.ReasonNotHostAssignee,
		"This host is not assigned to you.", "Ask an owner to assign it to you."),
	HolderOnly: denied(api.ReasonI6HolderOnly,
		"This host holds another person's LLM subscription, which may serve that person only.",
		"Once that login is removed from the host, an owner can change its llm_credentials."),
	SessionUser: denied(api.ReasonNoSessionUser,
		"You have no session user on this host, or the host no longer reports it.",
		"Ask an owner to assign you one of the accounts that the host reports."),
	SessionLimit: denied(api.ReasonSessionLimit,
		"You, or this host, have as many sessions as the server allows.", "Close a session. Detached ones count too."),
	HostAvailable: {Status: http.StatusConflict, Code: api.CodeHostUnavailable,
		Detail: "The host is not active, or not connected.", Hint: "Check its state, and that bothy-host is running on it."},
	Profile: denied(api.ReasonProfileUnknown,
		"The host does not offer this profile or working directory.", "Choose one that the host lists."),
	SessionClosed: {Status: http.StatusConflict, Code: api.CodeInvalidStateTransition,
		Detail: "The session is closed.", Hint: "Open a new one."},
	NoShell: denied(api.ReasonProfileUnknown,
		"Only a profile of the kind shell runs commands.", "Choose one, if the host lists any."),
	ExecMismatch: denied(api.ReasonExecMismatch,
		"A command's session is taken up only by the program that started it.", "You can close the session."),
}

func denied(reason, detail, hint string) api.Problem {
	return api.Problem{Status: http.StatusForbidden, Code: api.CodeTerminalDenied, Reason: reason, Detail: detail, Hint: hint}
}
