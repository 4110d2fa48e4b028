package authz

import (
	"fmt"
	"testing"
	"time"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

var (
	ann, bob = protocol.ID{1}, protocol.ID{2}
	laptop   = Origin{protocol.ID{3}, protocol.ID{4}}
	now      = time.Unix(1_800_000_000, 0)
	limits   = Limits{SessionsPerPerson: 5, SessionsPerHost: 10, QuickReattach: time.Minute}
)

// allowed is Ann, no owner, opening a shell on her own host.
func allowed() Request {
	return Request{
		Authenticated: true, IsPerson: true, StepUp: true, Origin: laptop, Profile: "shell",
		Person:         Person{ID: ann, Granted: true, SessionUser: "ann"},
		PersonSessions: 4, HostSessions: 9,
		Host: Host{
			State: api.HostActive, Connected: true, Assignee: ann, LLM: protocol.LLMOrganization,
			Profiles:     []message.Profile{{Name: "shell", Kind: protocol.KindShell}, {Name: "agent", Kind: protocol.KindClaude}},
			SessionUsers: []message.SessionUser{{OSUser: "ann", Workdirs: []string{"a", "b"}}, {OSUser: "bare"}, {OSUser: "boss", OwnerAccount: true}},
		},
	}
}

type change func(*Request)

func owner(r *Request)    { r.Person.Owner, r.Person.Granted = true, false }
func noStepUp(r *Request) { r.StepUp = false }
func noLLM(r *Request)    { r.Host.LLM = protocol.LLMNone }
func agent(r *Request)    { r.Profile = "agent" }

func workdir(i int) change { return func(r *Request) { r.WorkdirIndex = &i } }

func personal(holder protocol.ID) change {
	return func(r *Request) { r.Host.LLM, r.Host.Holder = protocol.LLMPersonal, holder }
}

func attach(state api.SessionState, ago time.Duration) change {
	return func(r *Request) { r.Attach = &Session{ann, laptop, state, now.Add(-ago)} }
}

// breaks holds, for each rule, the least change that makes it refuse.
var breaks = map[Rule]change{
	Credential:    func(r *Request) { r.Authenticated = false },                        // AUZ-1
	SubjectKind:   func(r *Request) { r.IsPerson = false },                             // AUZ-2
	Visibility:    func(r *Request) { r.Person.Granted, r.Host.Assignee = false, bob }, // AUZ-3
	Capability:    func(r *Request) { r.Person.Granted = false },                       // AUZ-4
	StepUp:        noStepUp,                                                            // AUZ-5
	ServerHost:    func(r *Request) { r.Host.ServerHost = true },                       // AUZ-6
	Assignee:      func(r *Request) { r.Host.Assignee = bob },                          // AUZ-7
	HolderOnly:    personal(bob),                                                       // AUZ-8
	SessionUser:   func(r *Request) { r.Person.SessionUser = "" },                      // AUZ-9
	SessionLimit:  func(r *Request) { r.PersonSessions++ },                             // AUZ-10
	HostAvailable: func(r *Request) { r.Host.Connected = false },                       // AUZ-11
	Profile:       func(r *Request) { r.Profile = "other" },                            // AUZ-12
}

func with(changes ...change) Request {
	r := allowed()
	for _, c := range changes {
		c(&r)
	}
	return r
}

// AUZ-13
func TestEachRuleRefusesBeforeEveryLaterOne(t *testing.T) {
	for first := Credential; first <= Profile; first++ {
		for second := first; second <= Profile; second++ {
			want := first
			if first == Capability && second == Assignee {
				want = Visibility // neither grant holder nor assignee
			}
			t.Run(fmt.Sprintf("%d+%d", first, second), func(t *testing.T) {
				if got := Authorize(with(breaks[first], breaks[second]), now, limits); got != want {
					t.Errorf("refused by rule %d, want %d", got, want)
				}
			})
		}
	}
}

func TestAuthorize(t *testing.T) {
	detached := attach(api.SessionDetached, time.Minute-1)
	for name, c := range map[string]struct {
		want    Rule
		changes []change
	}{
		"the assignee with a grant":       {Allowed, nil},
		"an owner without a grant":        {Allowed, []change{owner}},
		"an owner on another's host":      {Allowed, []change{owner, breaks[Assignee]}},
		"an owner on the server":          {Allowed, []change{owner, breaks[ServerHost]}},
		"an owner on no host":             {Visibility, []change{owner, func(r *Request) { r.Host = Host{} }}},
		"an unassigned host":              {Assignee, []change{func(r *Request) { r.Host.Assignee = protocol.ID{} }}},
		"the holder":                      {Allowed, []change{personal(ann)}},
		"an owner who is not the holder":  {HolderOnly, []change{owner, personal(bob)}},
		"an owner without a session user": {SessionUser, []change{owner, breaks[SessionUser]}},
		"a name no longer reported":       {SessionUser, []change{func(r *Request) { r.Person.SessionUser = "gone" }}},
		"an owner_account":                {SessionUser, []change{func(r *Request) { r.Person.SessionUser = "boss" }}},
		"a full host":                     {SessionLimit, []change{func(r *Request) { r.HostSessions++ }}},
		"a disabled host":                 {HostAvailable, []change{func(r *Request) { r.Host.State = api.HostDisabled }}},
		"an unconfirmed host":             {HostAvailable, []change{func(r *Request) { r.Host.State = api.HostConfirming }}},

		"the last working directory": {Allowed, []change{agent, workdir(1)}},
		"an agent, no LLM login":     {Profile, []change{agent, noLLM}},
		"one past it":                {Profile, []change{agent, workdir(2)}},
		"one before the first":       {Profile, []change{agent, workdir(-1)}},
		"none to default to":         {Profile, []change{agent, func(r *Request) { r.Person.SessionUser = "bare" }}},
		"a shell with a bad index":   {Profile, []change{workdir(2)}},
		"an attach, index now gone":  {Allowed, []change{agent, workdir(2), detached}},
		"an attach while opening":    {Profile, []change{agent, workdir(2), attach(api.SessionOpening, 0)}},

		"an attach at the limit":        {Allowed, []change{detached, breaks[SessionLimit]}},
		"an owner on another's session": {Visibility, []change{owner, detached, func(r *Request) { r.Attach.Person = bob }}},
		"another's closed session":      {Visibility, []change{attach(api.SessionClosed, 0), func(r *Request) { r.Attach.Person = bob }}},
		"one's closed session":          {SessionClosed, []change{attach(api.SessionClosed, 0), breaks[Visibility], noStepUp}},

		// AUZ-14
		"quick, in the window": {Allowed, []change{noStepUp, detached}},
		"quick, at its end":    {StepUp, []change{noStepUp, attach(api.SessionDetached, time.Minute)}},
		"quick, while active":  {StepUp, []change{noStepUp, attach(api.SessionActive, 0)}},
		"quick, while opening": {StepUp, []change{noStepUp, attach(api.SessionOpening, 0)}},
		"quick, other device":  {StepUp, []change{noStepUp, detached, func(r *Request) { r.Origin.Device = bob }}},
		"quick, other login":   {StepUp, []change{noStepUp, detached, func(r *Request) { r.Origin.Login = bob }}},
		"quick, the console":   {StepUp, []change{noStepUp, detached, func(r *Request) { r.Console = true }}},
		"quick, grant lost":    {Capability, []change{noStepUp, detached, breaks[Capability]}},
	} {
		if got := Authorize(with(c.changes...), now, limits); got != c.want {
			t.Errorf("%s: rule %d, want %d", name, got, c.want)
		}
	}
}

// TOK-4
func TestWorkdir(t *testing.T) {
	for name, c := range map[string]struct {
		want    int
		changes []change
	}{
		"a shell":                 {-1, []change{workdir(1)}},
		"an agent":                {1, []change{agent, workdir(1)}},
		"an agent, by default":    {0, []change{agent}},
		"an attach while opening": {1, []change{agent, workdir(1), attach(api.SessionOpening, 0)}},
		"an attach":               {-1, []change{agent, workdir(1), attach(api.SessionDetached, 0)}},
	} {
		got := -1
		if wdi := with(c.changes...).Workdir(); wdi != nil {
			got = *wdi
		}
		if got != c.want {
			t.Errorf("%s: wdi %d, want %d (-1 is none)", name, got, c.want)
		}
	}
}

// AUZ-19
func TestRevoked(t *testing.T) {
	state := func(s api.HostState) change { return func(r *Request) { r.Host.State = s } }
	for name, c := range map[string]struct {
		want     protocol.CloseReason
		standing Standing
		changes  []change
	}{
		"nothing":             {},
		"an owner, no grant":  {changes: []change{owner, breaks[Assignee], breaks[ServerHost]}},
		"only for openings":   {changes: []change{noStepUp, breaks[SessionLimit], breaks[HostAvailable], breaks[Profile]}},
		"grant":               {want: "access_revoked", changes: []change{breaks[Capability]}},
		"server's machine":    {want: "access_revoked", changes: []change{breaks[ServerHost]}},
		"assignee":            {want: "access_revoked", changes: []change{breaks[Assignee]}},
		"assignment":          {want: "access_revoked", changes: []change{breaks[SessionUser]}},
		"another assignment":  {want: "access_revoked", changes: []change{func(r *Request) { r.Person.SessionUser = "bare" }}},
		"name not reported":   {want: "access_revoked", changes: []change{func(r *Request) { r.Host.SessionUsers = nil }}},
		"another's host":      {want: "i6_violation", changes: []change{owner, personal(bob)}},
		"disabled":            {want: "host_disabled", changes: []change{state(api.HostDisabled)}},
		"retired":             {want: "host_retired", changes: []change{state(api.HostRetired)}},
		"paired anew":         {want: "host_rekeyed", changes: []change{state(api.HostPairing), breaks[SessionUser]}},
		"logout":              {want: "logout", standing: Standing{LoginEnded: "logout"}},
		"device before login": {want: "device_revoked", standing: Standing{DeviceRevoked: true, LoginEnded: "logout"}},
		"person before both":  {want: "user_disabled", standing: Standing{UserDisabled: true, DeviceRevoked: true, LoginEnded: "logout"}},
	} {
		r, s := with(c.changes...), c.standing
		s.Person, s.Host, s.SessionUser = r.Person, r.Host, "ann"
		if got := Revoked(s); got != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}

// AUZ-16
func TestI6(t *testing.T) {
	holder := Subject{ID: ann}
	for name, c := range map[string]struct {
		holds  bool
		grants []Subject
	}{
		"no grant":                     {true, nil},
		"the holder":                   {true, []Subject{holder}},
		"the holder twice":             {false, []Subject{holder, holder}},
		"another person":               {false, []Subject{{ID: bob}}},
		"the holder and another":       {false, []Subject{holder, {ID: bob}}},
		"a group with the holder's ID": {false, []Subject{{Group: true, ID: ann}}},
	} {
		if I6(protocol.LLMPersonal, ann, c.grants) != c.holds {
			t.Errorf("%s: want %v", name, c.holds)
		}
		if !I6(protocol.LLMOrganization, protocol.ID{}, c.grants) || !I6(protocol.LLMNone, protocol.ID{}, c.grants) {
			t.Errorf("%s: refused on a host that is not personal", name)
		}
	}
}
