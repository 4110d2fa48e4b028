package terminaltest

import (
	"flag"
	"maps"
	"net/url"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "6") // many tests wait out a limit
	_ = flag.Set("rapid.checks", "6")  // -rapid.checks=500 makes the state machine thorough
	os.Exit(m.Run())
}

const machineLimit = 3

// A machine changes rights at random, on either node, and holds the server to a
// model that is written from the specification and shares no code with it.
type machine struct {
	h      *host
	owners []*person // one login, on both nodes
	people []*person // the first is that owner
	group  protocol.ID

	grants   map[protocol.ID]protocol.ID // to its person or group
	members  map[protocol.ID]bool
	assignee protocol.ID
	holder   protocol.ID
	accounts map[protocol.ID]string
	used     map[string]bool
	sessions map[protocol.ID]int // that are open, with the index of their person
}

// AUZ-13, AUZ-16, AUZ-17, AUZ-19
func TestAnyHistoryOfRights(t *testing.T) {
	each(t, func(w *world) {
		people, owners := []*person{w.owner, w.newPerson(false), w.newPerson(false).via(w.far)}, w.owner.onBoth()
		rapid.Check(w.TB, func(t *rapid.T) {
			m := newMachine(w, owners, people)
			defer m.h.control.drop()
			t.Repeat(rapid.StateMachineActions(m))
		})
	}, terminal(func(l *limits) { l.MaxSessionsPerHost = machineLimit }))
}

// onBoth returns one login on each node.
func (p *person) onBoth() []*person { return []*person{p.via(p.w.near), p.via(p.w.far)} }

// newMachine starts where two of the three people may open.
func newMachine(w *world, owners, people []*person) *machine {
	w.owner.stepUp()
	h, ann := w.newHost(), people[1]
	h.Report.SessionUsers = append(h.Report.SessionUsers, message.SessionUser{OSUser: "four"}, message.SessionUser{OSUser: "five"})
	h.report()
	go func() {
		for range h.control.inbox { // the orders are not looked at
		}
	}()
	return &machine{h: h, owners: owners, people: people,
		group:  must.Get(call[api.Group](w.owner, "POST /groups", api.GroupRequest{Name: "g" + h.id.String()})).ID,
		grants: map[protocol.ID]protocol.ID{h.admit(ann).ID: ann.id}, assignee: ann.id,
		accounts: map[protocol.ID]string{w.owner.id: "one", ann.id: "two"}, used: map[string]bool{"one": true, "two": true},
		members: map[protocol.ID]bool{}, sessions: map[protocol.ID]int{}}
}

func (m *machine) owner(t *rapid.T) *person { return m.owners[rapid.IntRange(0, 1).Draw(t, "node")] }
func (m *machine) pick(t *rapid.T) int      { return rapid.IntRange(0, len(m.people)-1).Draw(t, "person") }

func pickKey[V any](t *rapid.T, from map[protocol.ID]V) protocol.ID {
	if len(from) == 0 {
		t.Skip("there is none")
	}
	keys := slices.SortedFunc(maps.Keys(from), func(a, b protocol.ID) int { return slices.Compare(a[:], b[:]) })
	return keys[rapid.IntRange(0, len(keys)-1).Draw(t, "which")]
}

// expect reports whether the answer, which has to be want, is a success.
func expect(t *rapid.T, err error, want string) bool {
	if got := outcome(err); got != want {
		t.Fatalf("the answer is %q, want %q", got, want)
	}
	return err == nil
}

func i6(holder protocol.ID, subjects []protocol.ID) string {
	if holder.IsZero() || len(subjects) == 0 || slices.Equal(subjects, []protocol.ID{holder}) {
		return "ok"
	}
	return "409 i6_violation"
}

func (m *machine) subjects() []protocol.ID { return slices.Collect(maps.Values(m.grants)) }

func (m *machine) right(i int) string {
	id, owner := m.people[i].id, i == 0
	granted := owner || slices.Contains(m.subjects(), id) || m.members[id] && slices.Contains(m.subjects(), m.group)
	switch {
	case !granted && id != m.assignee:
		return "404 not_found"
	case !granted:
		return "403 forbidden capability_missing"
	case !owner && id != m.assignee:
		return "403 terminal_denied not_host_assignee"
	case !m.holder.IsZero() && id != m.holder:
		return "403 terminal_denied i6_holder_only"
	case m.accounts[id] == "":
		return "403 terminal_denied no_session_user"
	}
	return "ok"
}

func (m *machine) Open(t *rapid.T) {
	for i, p := range m.people {
		want := m.right(i)
		if want == "ok" && len(m.sessions) == machineLimit {
			want = "403 terminal_denied session_limit"
		}
		if grant, err := p.stepUp().open(m.h.id); expect(t, err, want) {
			m.sessions[grant.Session.ID] = i
		}
	}
}

func (m *machine) Close(t *rapid.T) {
	id := pickKey(t, m.sessions)
	expect(t, errOf(m.owner(t).CloseSession(t.Context(), id, "a test")), "ok")
	delete(m.sessions, id)
}

func (m *machine) Grant(t *rapid.T) {
	r := grantTo("group", m.group, m.h.id)
	if rapid.Bool().Draw(t, "in person") {
		r = grantTo("user", m.people[m.pick(t)].id, m.h.id)
	}
	after := m.subjects()
	if !slices.Contains(after, r.SubjectID) { // the same grant twice makes one (AUZ-18)
		after = append(after, r.SubjectID)
	}
	if grant, err := m.owner(t).grant(r); expect(t, err, i6(m.holder, after)) {
		m.grants[grant.ID] = r.SubjectID
	}
}

func (m *machine) Revoke(t *rapid.T) {
	id := pickKey(t, m.grants)
	expect(t, m.owner(t).do("POST /grants/{}/revoke", because, id), "ok")
	delete(m.grants, id)
}

func (m *machine) JoinOrLeave(t *rapid.T) {
	id := m.people[m.pick(t)].id
	m.members[id] = !m.members[id]
	expect(t, m.owner(t).do(map[bool]string{true: "PUT", false: "DELETE"}[m.members[id]]+" /groups/{}/members/{}", nil, m.group, id), "ok")
}

func (m *machine) Declare(t *rapid.T) {
	llm, holder := protocol.LLMOrganization, protocol.ID{}
	if rapid.Bool().Draw(t, "personal") {
		llm, holder = protocol.LLMPersonal, m.people[m.pick(t)].id
	}
	if expect(t, m.h.declare(llm, holder), i6(holder, m.subjects())) {
		m.holder = holder
	}
}

func (m *machine) Assign(t *rapid.T) {
	m.assignee = m.people[m.pick(t)].id
	expect(t, m.h.update(api.UpdateHostRequest{AssignedUserID: m.assignee}), "ok")
}

// Move gives a person another account, in one request.
func (m *machine) Move(t *rapid.T) {
	i, name := m.pick(t), rapid.SampledFrom([]string{"three", "four", "five", "two"}).Draw(t, "account")
	id, want := m.people[i].id, "ok"
	r := api.UpdateHostRequest{AddSessionUsers: []api.AssignmentRequest{{UserID: id, OSUser: name}}}
	if m.accounts[id] != "" {
		r.RevokeSessionUsers = []protocol.ID{id}
	}
	if m.used[name] {
		want = "409 conflict session_user_taken"
	}
	if expect(t, m.h.update(r), want) {
		m.accounts[id], m.used[name] = name, true
		maps.DeleteFunc(m.sessions, func(_ protocol.ID, person int) bool { return person == i })
	}
}

// Check runs after every step: exactly the sessions that keep their right are open.
func (m *machine) Check(t *rapid.T) {
	maps.DeleteFunc(m.sessions, func(_ protocol.ID, person int) bool { return m.right(person) != "ok" })
	listed, err := m.owners[0].Sessions(t.Context(), url.Values{"host_id": {m.h.id.String()}, "state": {"opening"}})
	expect(t, err, "ok")
	open := map[protocol.ID]int{}
	for _, s := range listed {
		open[s.ID] = slices.IndexFunc(m.people, func(p *person) bool { return p.id == s.UserID })
	}
	if !maps.Equal(open, m.sessions) {
		t.Fatalf("open are %v, want %v", open, m.sessions)
	}
}
