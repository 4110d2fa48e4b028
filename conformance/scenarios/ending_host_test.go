package scenarios

import (
	"context"
	"net"
	"net/http"
	"os/exec"
	"strings"

	"github.com/cucumber/godog"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/conformance/sandbox"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

func init() {
	register(func(sc *godog.ScenarioContext, w *world) {
		e := part[ending](w)
		e.w, e.shells = w, map[string]*endingShell{}
		for _, steps := range []func(*godog.ScenarioContext){e.hostSteps, e.shellSteps, e.revocationSteps, e.outageSteps} {
			steps(sc)
		}
	}, "TM-T10", "TM-T16")
}

// An ending is the real bothy-host in a sandbox, with sessions whose end is in question.
// Alice is the first owner, and bob is the host's assignee.
type ending struct {
	*sandbox.Host
	w      *world
	id     protocol.ID
	admin  *device.Client // alice's, through which changes are made
	shells map[string]*endingShell

	grant, group protocol.ID
	dropDevice   func()
}

func (e *ending) hostSteps(sc *godog.ScenarioContext) {
	sc.Step(`^an isolated host$`, e.install)
	sc.Step(`^the isolated host runs$`, func() { e.Supervise(); e.awaitConnected(true) })
	sc.Step(`^the isolated host runs, and delegates a cgroup to bob's helper$`, e.superviseInCgroup)
	sc.Step(`^changes go to a second node, which holds no connection$`, func() {
		address := e.w.instance().AddNode().Settings["server.listen"]
		e.admin = e.person("alice").With(func(c *device.Config) {
			c.Dial = func(ctx context.Context, network, _ string) (net.Conn, error) {
				return new(net.Dialer).DialContext(ctx, network, address)
			}
		})
	})
}

func (e *ending) person(name string) *instance.Person {
	if name == "alice" {
		return e.w.instance().Owner()
	}
	return e.w.instance().Person(name)
}

func (e *ending) install() {
	sandbox.Need(e.w.T)
	options := &part[theServer](e.w).options
	options.Set("limits.per_person", "1000000") // steps poll
	options.Set("terminal.sweep_interval", "500ms")
	alice, bob := e.person("alice"), e.person("bob")
	e.admin, e.Host = alice.Client, sandbox.NewHost(e.w.T, e.w.instance().URL, "alice", "bob")
	code, err := alice.CreateHost(e.w.ctx, api.CreateHostRequest{Name: "host", Reason: "test", AssignedUserID: bob.ID})
	e.w.check(err)
	e.id = code.HostID
	confirmation := api.ConfirmHostRequest{
		FingerprintPrefix: e.Pair(code.PairingCode), LLMCredentials: protocol.LLMNone, Reason: "test",
		SessionUsers: []api.AssignmentRequest{{UserID: alice.ID, OSUser: "alice"}, {UserID: bob.ID, OSUser: "bob"}},
	}
	_, err = alice.ConfirmHost(e.w.ctx, e.view(), confirmation)
	e.w.check(err)
}

// superviseInCgroup does what Delegate= does under systemd. The sandbox sees no cgroup but the test's own.
func (e *ending) superviseInCgroup() {
	inside := e.Command(e.w.ctx, "sh", "-ec", `mkdir -p /sys/fs/cgroup; mount -t cgroup2 sandbox /sys/fs/cgroup; cd /sys/fs/cgroup
		chmod 755 .; chown bob . cgroup.procs; cd /; exec bothy-host supervise`)
	// After nsenter, which would else join the sandbox's cgroup namespace again.
	at := len(inside.Args) - 3
	args := append(append(inside.Args[:at:at], "unshare", "--cgroup"), inside.Args[at:]...)
	cmd := exec.Command("sh", append([]string{"-ec", `echo $$ >"$0/cgroup.procs"; exec "$@"`, testkit.Cgroup(e.w.T)}, args...)...)
	cmd.Env, cmd.Stdout, cmd.Stderr = inside.Env, e.Log, e.Log
	e.w.check(cmd.Start())
	go func() { _ = cmd.Wait() }() // it is killed with the cgroup
	e.awaitConnected(true)
}

func (e *ending) view() api.Host {
	view, err := e.person("alice").Host(e.w.ctx, e.id)
	e.w.check(err)
	return view
}

func (e *ending) awaitConnected(connected bool) {
	testkit.Eventually(e.w.T, "the server to see the host come or go", func() bool { return e.view().Connected == connected })
}

// change has alice make a request, with the host's version if it is about the host.
func (e *ending) change(route string, body, answer any) {
	method, path, _ := strings.Cut(route, " ")
	request := device.Request{Method: method, Path: path, Body: body}
	if rest, ok := strings.CutPrefix(path, "/hosts/{id}"); ok {
		request.Path, request.Version = "/hosts/"+e.id.String()+rest, e.view().Version
	}
	e.w.check(e.admin.Do(e.w.ctx, request, answer))
}

func (e *ending) session(name string) api.Session {
	return instance.Must[api.Session](e.person("alice"), http.MethodGet, "/terminal/sessions/"+e.shells[name].Session.ID.String(), nil)
}
