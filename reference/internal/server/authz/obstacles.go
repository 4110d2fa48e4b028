package authz

import (
	"slices"
	"time"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

// Obstacles returns every rule that keeps the open r from succeeding with any profile, though it had a step-up.
// It has no rules of its own: it asks Authorize, mends what that refuses, and asks again.
func Obstacles(r Request, l Limits) (rules []Rule) {
	r.StepUp = true
	profiles := r.Host.Profiles
	for {
		rule := Authorize(r, time.Time{}, l) // only an attach depends on the time
		if rule == Profile && len(profiles) > 0 {
			r.Profile, profiles = profiles[0].Name, profiles[1:]
			continue
		}
		if rule == Visibility { // it hides the lack of a grant
			rule = Capability
		}
		if rule == Allowed || slices.Contains(rules, rule) {
			return rules
		}
		rules = append(rules, rule)
		r.mend(rule)
	}
}

// mend changes the facts for which rule refuses r, as far as anyone could.
func (r *Request) mend(rule Rule) {
	switch rule {
	case Credential:
		r.Authenticated = true
	case Capability:
		r.Person.Granted = true
	case ServerHost:
		r.Host.ServerHost = false
	case Assignee:
		r.Host.Assignee = r.Person.ID
	case HolderOnly:
		r.Host.LLM = protocol.LLMOrganization
	case SessionUser:
		r.Host.SessionUsers = []message.SessionUser{{OSUser: r.Person.SessionUser, Workdirs: []string{""}}}
	case SessionLimit:
		r.PersonSessions, r.HostSessions = 0, 0
	case HostAvailable:
		r.Host.State, r.Host.Connected = api.HostActive, true
	default:
	}
}
