package modeltest

import (
	"errors"
	"fmt"
	"net/url"
	"testing"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/fakehost"
	"bothy.example/terminal/reference/internal/host"
	hostconfig "bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/link"
	"bothy.example/terminal/reference/internal/host/machine"
	"bothy.example/terminal/reference/internal/host/solo"
	"bothy.example/terminal/reference/internal/host/state"
	"bothy.example/terminal/reference/internal/server/config"
	"bothy.example/terminal/reference/internal/server/servertest"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

const because = "a test"

// An instance is a real server as Authorization.tla begins: Olga owns it, and its one host is assigned to Alice.
type instance struct {
	t           *testing.T
	server      *servertest.Server
	olga, alice *servertest.Device
	host        protocol.ID
	hostConfig  hostconfig.Config
}

func newInstance(t *testing.T, cfg config.Config) *instance {
	// What a test waits for must come by itself, and not by a limit.
	cfg.Terminal.OpenTimeout, cfg.Terminal.SweepInterval, cfg.Terminal.HostHeartbeatInterval = limit/12, limit, limit
	return startInstance(t, cfg)
}

func startInstance(t *testing.T, cfg config.Config) *instance {
	in := &instance{t: t, server: servertest.Start(t, cfg), hostConfig: hostConfig(t)}
	in.olga = in.server.Owner(t, "olga")
	in.alice = in.olga.Person("alice")
	code := must.Get(in.olga.CreateHost(t.Context(), api.CreateHostRequest{Name: "h1", Reason: because, AssignedUserID: in.alice.ID()}))
	in.host = code.HostID
	fingerprint := must.Get(host.Pair(t.Context(), host.PairOptions{Config: in.hostConfig, ServerURL: in.server.URL, Code: code.PairingCode}))
	must.Get(in.olga.ConfirmHost(t.Context(), in.fetchHost(), api.ConfirmHostRequest{FingerprintPrefix: fingerprint, LLMCredentials: protocol.LLMNone, Reason: because}))
	return in
}

func (in *instance) fetchHost() api.Host { return must.Get(in.olga.Host(in.t.Context(), in.host)) }

func (in *instance) awaitHost(connected bool) {
	testkit.Eventually(in.t, fmt.Sprint("the host's connected to be ", connected), func() bool { return in.fetchHost().Connected == connected })
}

// manage changes the host, and like a client tries again when another change came first.
func (in *instance) manage(by *servertest.Device, method, path string, body any) error {
	for {
		err := by.Do(in.t.Context(), device.Request{Method: method, Path: fmt.Sprint("/hosts/", in.host, path), Body: body, Version: in.fetchHost().Version}, nil)
		if !device.IsProblem(err, "version_conflict") {
			return err
		}
	}
}

func (in *instance) assign(by *servertest.Device, person protocol.ID, name string) error {
	return in.manage(by, "PATCH", "", api.UpdateHostRequest{Reason: because, AddSessionUsers: []api.AssignmentRequest{{UserID: person, OSUser: name}}})
}

func (in *instance) grant(by *servertest.Device, kind string, subject protocol.ID) error {
	return by.Send("POST /grants", api.GrantRequest{
		SubjectKind: kind, SubjectID: subject, TargetKind: "host", TargetID: in.host, Capabilities: []string{"terminal"}, Reason: because,
	}, nil)
}

// revoke ends every grant.
func (in *instance) revoke(by *servertest.Device) error {
	grants, err := device.List[api.Grant](in.t.Context(), by.Client, "/grants", nil)
	for _, g := range grants {
		err = errors.Join(err, by.Send(fmt.Sprintf("POST /grants/%s/revoke", g.ID), api.ReasonRequest{Reason: because}, nil))
	}
	return err
}

func (in *instance) admitAlice() {
	check(in.t, in.assign(in.olga, in.alice.ID(), "u2"))
	check(in.t, in.grant(in.olga, "user", in.alice.ID()))
}

// open asks for a session, and goes no further.
func (in *instance) open(by *servertest.Device) (protocol.ID, error) {
	var grant api.SessionGrant
	err := by.Send(fmt.Sprintf("POST /hosts/%s/terminal/sessions", in.host), api.OpenRequest{Profile: "shell", Cols: 80, Rows: 24, ClientEphemeralKeyHash: protocol.Random32()}, &grant)
	return grant.Session.ID, err
}

func (in *instance) session(id protocol.ID) api.Session {
	return must.Get(in.olga.Session(in.t.Context(), id))
}

func (in *instance) hasSession(person protocol.ID) bool {
	for _, s := range must.Get(in.olga.Sessions(in.t.Context(), url.Values{})) {
		if s.UserID == person && s.State != api.SessionClosed {
			return true
		}
	}
	return false
}

// login opens the host's control connection for a test that plays the host.
func (in *instance) login(live ...protocol.ID) *link.Socket {
	dir := must.Get(state.Open(in.hostConfig.StateDir))
	defer dir.Close()
	fake := fakehost.Host{Identity: must.Get(dir.Identity()), Report: solo.Machine{Config: in.hostConfig}.Full(in.t.Context(), machine.Situation{}).Report()}
	control, _, err := fake.Connect(in.t.Context(), live...)
	check(in.t, err)
	in.awaitHost(true)
	return control
}
