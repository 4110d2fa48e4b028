// Package authz decides who may open a terminal, and whose terminal may stay
// open. Its functions are pure: the caller gathers the facts in one transaction.
package authz

import (
	"slices"
	"time"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

// Host is what the rules need of a host.
type Host struct {
	State        api.HostState // empty if there is no such host
	Connected    bool
	ServerHost   bool // declared or reported
	Assignee     protocol.ID
	LLM          protocol.LLMCredentials
	Holder       protocol.ID
	Profiles     []message.Profile
	SessionUsers []message.SessionUser
}

// Person is someone's standing on one host.
type Person struct {
	ID          protocol.ID
	Owner       bool
	Granted     bool   // a grant is in force, in person or through a group
	SessionUser string // empty without an assignment
}

// Origin is where a request comes from.
type Origin struct{ Device, Login protocol.ID }

// Session is what the rules need of the session of an attach.
type Session struct {
	Person     protocol.ID
	Origin     Origin // of its latest session grant
	State      api.SessionState
	DetachedAt time.Time
}

// Request is an open or an attach, with every fact that bears on it.
type Request struct {
	Authenticated bool
	IsPerson      bool // not an agent or app
	Console       bool
	StepUp        bool // fresh and unspent
	Origin        Origin
	Person        Person
	Host          Host
	Attach        *Session // nil for an open

	Profile        string
	WorkdirIndex   *int
	PersonSessions int // not closed
	HostSessions   int

	// The kind of the session, and the kind that the request asks for. For an open they are one (EXE-5).
	Kind, AskedKind protocol.Extensions
}

// Limits are the settings that the rules use.
type Limits struct {
	SessionsPerPerson int
	SessionsPerHost   int
	QuickReattach     time.Duration
}

// Authorize returns the first rule that refuses r, or Allowed.
func Authorize(r Request, now time.Time, l Limits) Rule {
	p, h := r.Person, r.Host
	switch {
	case !r.Authenticated: // AUZ-1
		return Credential
	case !r.IsPerson: // AUZ-2
		return SubjectKind
	case r.Attach != nil && r.Attach.Person != p.ID: // AUZ-3
		return Visibility
	case r.Attach != nil && r.Attach.State == api.SessionClosed: // LIF-10
		return SessionClosed
	case !Visible(p, h): // AUZ-3
		return Visibility
	case !p.Owner && !p.Granted: // AUZ-4
		return Capability
	case !r.StepUp && !r.quickReattach(now, l): // AUZ-5
		return StepUp
	}
	if rule := belongs(p, h); rule != Allowed {
		return rule
	}
	switch {
	case r.Attach == nil && (r.PersonSessions >= l.SessionsPerPerson || r.HostSessions >= l.SessionsPerHost): // AUZ-10
		return SessionLimit
	case h.State != api.HostActive || !h.Connected: // AUZ-11
		return HostAvailable
	case !r.offered(): // AUZ-12
		return Profile
	case r.Starts() && r.Kind != "" && h.kind(r.Profile) != protocol.KindShell: // EXE-5
		return NoShell
	case !r.kindFits(): // EXE-6
		return ExecMismatch
	}
	return Allowed
}

// Visible reports whether p may know that h exists.
func Visible(p Person, h Host) bool {
	return h.State != "" && (p.Owner || p.Granted || p.ID == h.Assignee)
}

// belongs applies the rules that say whose host h is.
func belongs(p Person, h Host) Rule {
	_, reported := h.Account(p.SessionUser)
	switch {
	case h.ServerHost && !p.Owner: // AUZ-6
		return ServerHost
	case !p.Owner && p.ID != h.Assignee: // AUZ-7
		return Assignee
	case h.LLM == protocol.LLMPersonal && p.ID != h.Holder: // AUZ-8
		return HolderOnly
	case !reported: // AUZ-9
		return SessionUser
	}
	return Allowed
}

// Account returns the reported session user of this name, if it can be assigned.
func (h Host) Account(name string) (message.SessionUser, bool) {
	i := slices.IndexFunc(h.SessionUsers, func(u message.SessionUser) bool { return u.OSUser == name })
	if i < 0 || h.SessionUsers[i].OwnerAccount {
		return message.SessionUser{}, false
	}
	return h.SessionUsers[i], true
}

// Resumes reports whether r comes from the native device and login that hold
// its session. Only such an attach can do without a step-up.
func (r Request) Resumes() bool {
	return r.Attach != nil && !r.Console && r.Attach.Origin == r.Origin
}

// AUZ-14
func (r Request) quickReattach(now time.Time, l Limits) bool {
	return r.Resumes() && r.Attach.State == api.SessionDetached && now.Sub(r.Attach.DetachedAt) < l.QuickReattach
}

// Starts reports whether r asks for a new PTY (LIF-11).
func (r Request) Starts() bool { return r.Attach == nil || r.Attach.State == api.SessionOpening }

// Workdir returns the wdi of r's token (TOK-4).
func (r Request) Workdir() *int {
	switch {
	case !r.Starts() || r.Host.kind(r.Profile) != protocol.KindClaude:
		return nil
	case r.WorkdirIndex == nil:
		return new(0)
	}
	return r.WorkdirIndex
}

// kind is empty for a profile that h does not report.
func (h Host) kind(profile string) protocol.ProfileKind {
	for _, p := range h.Profiles {
		if p.Name == profile {
			return p.Kind
		}
	}
	return ""
}

// barred reports whether the profile needs an LLM login that h is declared not to have.
func (h Host) barred(profile string) bool {
	return h.LLM == protocol.LLMNone && h.kind(profile) == protocol.KindClaude
}

func (r Request) offered() bool {
	account, _ := r.Host.Account(r.Person.SessionUser)
	listed := func(i *int) bool { return i == nil || *i >= 0 && *i < len(account.Workdirs) }
	return r.Host.kind(r.Profile) != "" && !r.Host.barred(r.Profile) &&
		listed(r.Workdir()) && (!r.Starts() || listed(r.WorkdirIndex))
}

// kindFits keeps a terminal from a command's data, and a shell from starting in place of a command.
func (r Request) kindFits() bool {
	switch {
	case r.Attach == nil:
		return true
	case r.Kind == protocol.ExtExec && r.Attach.Origin.Device != r.Origin.Device:
		return false
	}
	return r.AskedKind == r.Kind || r.AskedKind == "" && r.Kind == protocol.ExtExecPTY && !r.Starts()
}
