package scenarios

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/conformance/sandbox"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

func init() {
	register(func(sc stepper, w *world) {
		h := theIsolatedHost(w)
		for _, steps := range []func(stepper){h.setUpSteps, h.operatorSteps, h.reportSteps, h.sessionSteps, h.agentSteps, h.processSteps} {
			steps(sc)
		}
	}, "TM-T10", "TM-T13", "TM-T16", "TM-T21", "TM-T22", "TM-T24", "TM-T25", "TM-T26", "TM-T27", "TM-T28", "TM-T29")
}

// An isolatedHost is the real bothy-host under supervise, in a sandbox. Each person has the
// session user of the same name. Bob is the host's assignee, with a grant; the others are owners.
type isolatedHost struct {
	*sandbox.Host
	w  *world
	id protocol.ID

	declaration protocol.LLMCredentials
	users       []string
	unassigned  []string
	settings    map[string]string
	tables      string
	workdirs    map[string][]string

	admitBob     func()      // in place of his own grant
	grant, group protocol.ID // bob's
	owners       []string

	logins, starts int // before the operator's latest action
	output         string
	exitCode       int
	sessions       map[string]*isolatedSession
}

func theIsolatedHost(w *world) *isolatedHost {
	h := part[isolatedHost](w)
	h.w = w
	return h
}

func (h *isolatedHost) setUpSteps(sc stepper) {
	sc.Step(`^a host (?:declared (none|personal|organization)|without an agent), with the session users alice and bob$`, func(declaration string) {
		sandbox.Need(h.w.T)
		if h.install(h.w.instance().URL); declaration != "" {
			h.installAgent(protocol.LLMCredentials(declaration))
		}
	})
	sc.Step(`^the host's (\w+) is (".+")$`, func(name, value string) { h.settings[name] = value })
	sc.Step(`^the host has no claude_bin$`, func() { delete(h.settings, "claude_bin") })
	sc.Step(`^the configuration lists the session users (.*)$`, func(list string) { h.users = strings.Fields(strings.ReplaceAll(list, "(none)", "")) })
	sc.Step(`^(\w+)'s working directories are (.+)$`, func(user, list string) { h.workdirs[user] = strings.Split(list, ", ") })
	sc.Step(`^the profile (\w+) runs (\S+)$`, func(name, path string) {
		h.tables += fmt.Sprintf("[[host_service.profiles]]\nname = %q\nkind = 'command'\ncommand = [%q]\n", name, path)
	})
	sc.Step(`^(\S+) holds millions of entries$`, func(dir string) {
		h.Sh(`mkdir -p "$1/tree/files"; cd "$1/tree"; (cd files; seq 10000 | xargs touch)
			for i in $(seq 11); do mkdir $i; mount --rbind . $i; done`, dir) // each round doubles them
	})
	sc.Step(`^(\w+) is installed$`, func(tool string) { sandbox.Need(h.w.T, tool) })
	sc.Step(`^utempter is set up$`, func() { h.InstallUtempter() })
	sc.Step(`^(\w+) is not assigned a session user$`, func(name string) { h.unassigned = append(h.unassigned, name) })
	sc.Step(`^the host is paired$`, h.pair)
	sc.Step(`^the host is started$`, h.start)
	sc.Step(`^the host is running$`, func() { h.start(); h.awaitLogin() })
}

func (h *isolatedHost) install(serverURL string) {
	h.declaration, h.users, h.sessions = protocol.LLMNone, []string{"alice", "bob"}, map[string]*isolatedSession{}
	h.settings, h.tables = map[string]string{}, "[[host_service.profiles]]\nname = 'shell'\nkind = 'shell'\n"
	h.Host = sandbox.NewHost(h.w.T, serverURL, h.users...)
}

func (h *isolatedHost) installAgent(declaration protocol.LLMCredentials) {
	h.declaration, h.settings["claude_bin"] = declaration, `"`+sandbox.Agent+`"`
	h.tables += "[[host_service.profiles]]\nname = 'claude'\nkind = 'claude'\n"
	h.workdirs = map[string][]string{"alice": {"/srv/a/work"}, "bob": {"/srv/b/work"}}
	h.InstallAgent()
	h.Sh(`install -d -m 700 -o alice /srv/a/work; install -d -m 700 -o bob /srv/b/work; echo CANARY-API-KEY | bothy-host api-key set`)
}

func (h *isolatedHost) configure(users []string) {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(h.settings)) {
		fmt.Fprintf(&text, "%s = %s\n", name, h.settings[name])
	}
	text.WriteString(h.tables)
	for user, dirs := range h.workdirs {
		for i, dir := range dirs {
			fmt.Fprintf(&text, "[[host_service.claude_workdirs.%s]]\nlabel = 'entry %d'\npath = %q\n", user, i+1, dir)
		}
	}
	h.Configure(users, text.String())
}

// pair offers alice and bob, so that a faulty list of session users is first seen at the start.
func (h *isolatedHost) pair() {
	bob := h.person("bob")
	code := ask[api.PairingCode](h.w, "POST /hosts", api.CreateHostRequest{Name: "host", Reason: "test", AssignedUserID: bob.ID})
	h.id = code.HostID
	h.configure([]string{"alice", "bob"})
	confirmation := api.ConfirmHostRequest{FingerprintPrefix: h.Pair(code.PairingCode)[:9], LLMCredentials: h.declaration, Reason: "test"}
	h.configure(h.users)
	if h.declaration == protocol.LLMPersonal {
		confirmation.CredentialHolderID = bob.ID
	}
	for _, name := range []string{"alice", "bob"} {
		if !slices.Contains(h.unassigned, name) {
			confirmation.SessionUsers = append(confirmation.SessionUsers, api.AssignmentRequest{UserID: h.person(name).ID, OSUser: name})
		}
	}
	h.w.check(h.w.changeHost(h.id, "POST /confirm", confirmation))
	if h.admitBob != nil {
		h.admitBob()
		return
	}
	h.grant = ask[api.Grant](h.w, "POST /grants", grant(api.SubjectUser, bob.ID, h.id)).ID
}

func (h *isolatedHost) person(name string) *instance.Person {
	p := h.w.instance().Person(name)
	if name != "bob" && !slices.Contains(h.owners, name) {
		h.w.setOwner(p.ID, true)
		h.owners = append(h.owners, name)
	}
	return p
}

func (h *isolatedHost) start() {
	if h.id == (protocol.ID{}) {
		h.pair()
	}
	h.mark()
	h.Supervise()
}

func (h *isolatedHost) view() api.Host { return h.w.view(h.id) }

func (h *isolatedHost) update(change api.UpdateHostRequest) error {
	change.Reason = "test"
	return h.w.changeHost(h.id, "PATCH", change)
}

// mark notes the counts from which the next start is judged.
func (h *isolatedHost) mark() { h.logins, h.starts = h.loginCount(), h.startCount() }

func (h *isolatedHost) loginCount() int { return len(h.w.instance().Audit("host.connect")) }

func (h *isolatedHost) startCount() int { return strings.Count(h.Log.String(), "started the service") }

// refused reports whether the service manager has given up on the latest start.
func (h *isolatedHost) refused() bool {
	log := h.Log.String()
	return strings.LastIndex(log, "is not started again") > strings.LastIndex(log, "started the service")
}

func (h *isolatedHost) awaitLogin() {
	testkit.Eventually(h.w.T, "the host to log in", func() bool {
		if h.startCount() > h.starts && h.refused() {
			h.w.T.Fatal("the start was refused")
		}
		return h.loginCount() > h.logins && h.view().Connected
	})
}
