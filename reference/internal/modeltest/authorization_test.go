package modeltest

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"bothy.example/terminal/reference/internal/server/authz"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

func offeringHost() authz.Host {
	return authz.Host{
		State: api.HostActive, Connected: true, LLM: protocol.LLMNone,
		Profiles:     []message.Profile{{Name: "shell", Kind: protocol.KindShell}},
		SessionUsers: []message.SessionUser{{OSUser: "u1"}, {OSUser: "u2"}, {OSUser: "u3"}},
	}
}

// standing and request are those of Rules.tla.
type (
	standing struct {
		Owner, Granted, Assignee, ServerHost, Active bool
		Holder, User                                 string
	}
	request struct {
		Caller, Full, Attach       string
		StepUp, Connected, Profile bool
		Rule                       authz.Rule
		Revoked                    protocol.CloseReason
	}
)

func (s standing) facts() (authz.Person, authz.Host) {
	p := authz.Person{ID: id("self"), Owner: s.Owner, Granted: s.Granted, SessionUser: map[string]string{"reported": "u1", "unreported": "gone"}[s.User]}
	h := offeringHost()
	h.ServerHost, h.Assignee = s.ServerHost, id("other")
	if s.Assignee {
		h.Assignee = p.ID
	}
	if !s.Active {
		h.State = api.HostDisabled
	}
	if s.Holder != "none" {
		h.LLM, h.Holder = protocol.LLMPersonal, id(s.Holder)
	}
	return p, h
}

// AUZ-1, AUZ-2, AUZ-3, AUZ-4, AUZ-5, AUZ-6, AUZ-7, AUZ-8, AUZ-9, AUZ-10, AUZ-11, AUZ-12, AUZ-13, AUZ-14, AUZ-19
func TestAuthorizeFollowsEveryRule(t *testing.T) {
	t.Parallel()
	limits := authz.Limits{SessionsPerPerson: 2, SessionsPerHost: 3, QuickReattach: limit}
	origin := authz.Origin{Device: id("device"), Login: id("login")}
	attaches := map[string]*authz.Session{
		"foreign": {Person: id("other"), State: api.SessionActive},
		"closed":  {Person: id("self"), Origin: origin, State: api.SessionClosed},
		"own":     {Person: id("self"), Origin: origin, State: api.SessionDetached, DetachedAt: epoch.Add(-limit)},
		"quick":   {Person: id("self"), Origin: origin, State: api.SessionDetached, DetachedAt: epoch.Add(time.Nanosecond - limit)},
	}
	eachEdge(t, "edges-rules", func(s standing, r request, _ standing) error {
		person, host := s.facts()
		host.Connected = r.Connected
		counts := map[string][2]int{"none": {1, 2}, "person": {2, 2}, "host": {1, 3}}[r.Full]
		rule := authz.Authorize(authz.Request{
			Authenticated: r.Caller != "nobody", IsPerson: r.Caller == "person", StepUp: r.StepUp, Origin: origin,
			Person: person, Host: host, Attach: attaches[r.Attach], PersonSessions: counts[0], HostSessions: counts[1],
			Profile: map[bool]string{true: "shell", false: "unknown"}[r.Profile],
		}, epoch, limits)
		revoked := authz.Revoked(authz.Standing{Person: person, Host: host, SessionUser: person.SessionUser})
		return cmp.Or(differs("the rule", rule, r.Rule), differs("the reason to end a session", revoked, r.Revoked))
	})
}

// database is Node of Authorization.tla.
type database struct {
	Holder, Assignee      string
	Grants, Team, StepUps []string
	Users                 []struct {
		Who, Name string
		Live      bool
	}
	Sessions map[string][]string
	Limits   [2]int
}

// transaction is a step of Authorization.tla.
type transaction struct {
	Do, Node, Op, Who, Name string
	OK                      bool
	Rule                    authz.Rule
}

func (d database) facts(who string) (authz.Person, authz.Host) {
	p := authz.Person{ID: id(who), Owner: who == "olga"}
	p.Granted = slices.Contains(d.Grants, who) || slices.Contains(d.Grants, "team") && slices.Contains(d.Team, who)
	for _, u := range d.Users {
		if u.Live && u.Who == who {
			p.SessionUser = u.Name
		}
	}
	h := offeringHost()
	if h.Assignee = id(d.Assignee); d.Holder != "none" {
		h.LLM, h.Holder = protocol.LLMPersonal, id(d.Holder)
	}
	return p, h
}

func (d database) authorize(who string) authz.Rule {
	person, host := d.facts(who)
	return authz.Authorize(authz.Request{
		Authenticated: true, IsPerson: true, StepUp: slices.Contains(d.StepUps, who), Person: person, Host: host, Profile: "shell",
		PersonSessions: len(d.Sessions[who]), HostSessions: len(d.Sessions["olga"]) + len(d.Sessions["alice"]),
	}, epoch, authz.Limits{SessionsPerPerson: d.Limits[0], SessionsPerHost: d.Limits[1]})
}

func (d database) keepsI6() bool {
	var grants []authz.Subject
	for _, g := range d.Grants {
		grants = append(grants, authz.Subject{Group: g == "team", ID: id(g)})
	}
	_, host := d.facts("")
	return authz.I6(host.LLM, host.Holder, grants)
}

// staying counts the sessions of a person that may go on under d.
func (d database) staying(who string, sessions []string) (n int) {
	person, host := d.facts(who)
	for _, name := range sessions {
		if authz.Revoked(authz.Standing{Person: person, Host: host, SessionUser: name}) == "" {
			n++
		}
	}
	return n
}

// AUZ-5, AUZ-8, AUZ-10, AUZ-16, AUZ-19
func TestAuthorizeFollowsEveryTransaction(t *testing.T) {
	t.Parallel()
	for _, config := range []string{"authorization-rights", "authorization-users", "authorization-limits", "authorization-once"} {
		eachEdge(t, config, func(from database, s transaction, to database) (err error) {
			switch {
			case s.Do == "Begin" && s.Op == "Open":
				return differs("the rule", from.authorize(s.Who), s.Rule)
			case s.Do == "Begin" && s.Op == "Declare":
				from.Holder = s.Who
				return differs("I6", from.keepsI6(), s.OK)
			case s.Do == "Begin" && s.Op == "Grant":
				from.Grants = append(slices.DeleteFunc(slices.Clone(from.Grants), func(g string) bool { return g == s.Who }), s.Who)
				return differs("I6", from.keepsI6(), s.OK)
			case s.Do == "Commit" && s.Op != "Open" && s.Op != "Close":
				for who, before := range from.Sessions {
					err = cmp.Or(err, differs("the count of "+who+"'s sessions", to.staying(who, before), len(to.Sessions[who])))
				}
			}
			return err
		})
	}
}
