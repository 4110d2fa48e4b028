// Package hostcases holds the live cases for a host, against which the runner plays server and device.
package hostcases

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
)

// The cases that the others build on.
const (
	pairCase  = "pair/first"
	loginCase = "login/first"
	openCase  = "open/first"
)

// All returns the cases, each after those that it needs.
func All() ([]suite.Case, error) {
	model, err := modelCases()
	screens, screenErr := screenCases()
	return slices.Concat(pairCases(), loginCases(), openCases(),
		offerCases(), patienceCases(), silenceCases(), // the longest waits begin first
		attachCases(), endCases(), admissionCases(), orderCases(), onceCases(), startCases(), channelCases(), controlCases(), closeCodeCases(), model,
		reattachCases(), limitCases(), crashCases(), serverWordCases(), confirmCases(), revokedCases(), earlyCases(), badHelloCases(),
		failedPairingCases(), dialCases(), heartbeatCases(), stormCases(), backoffCases(), tlsCases(), pressureCases(), secretCases(),
		flowCases(), cutCases(), turnCases(), untrueCases(), waitingCases(), edgeCases(), promptCases(), factCases(), execCases(), execRefusalCases(), endedAckCases(), ownLimitCases(), screens,
		lockCases()), errors.Join(err, screenErr)
}

// settings are what the adapter configures the host with.
type settings struct {
	StateDir     string        `json:"state_dir"`
	Profiles     []profile     `json:"profiles"`
	SessionUsers []sessionUser `json:"session_users"`
	IsServerHost bool          `json:"is_server_host"`
	LocalConfirm string        `json:"local_confirm,omitempty"`
	NoExec       bool          `json:"no_exec,omitempty"`
	CA           string        `json:"ca,omitempty"`
	Lock         *lockSettings `json:"lock,omitempty"`

	LocalConfirmTimeoutMS int64 `json:"local_confirm_timeout_ms,omitempty"`
	FirstDelayMS          int64 `json:"first_delay_ms,omitempty"`
	LongestDelayMS        int64 `json:"longest_delay_ms,omitempty"`
}

type profile struct {
	Name    string   `json:"name"`
	Kind    string   `json:"kind"`
	Command []string `json:"command,omitempty"`
}

type sessionUser struct {
	Name     string    `json:"os_user"`
	Workdirs []workdir `json:"workdirs"`
}

type workdir struct {
	Label string `json:"label"`
	Path  string `json:"path"`
}

// A run is one case: a new host and a new server.
type run struct {
	*suite.Env
	server   *peer.HostServer
	gate     *gate
	settings settings
	errors   string // that the adapter has replied with
	dir      string
	service  *adapter.Call
	programs []*program // that have started and that no step has taken
	late     bool       // a program may yet report, after a limit that it was too slow for
}

// bare is a case that begins with a host that is not paired.
func bare(name, requirements, about string, steps func(*run)) suite.Case {
	c := suite.New(name, requirements, about, func(e *suite.Env) {
		r := &run{Env: e, server: peer.NewHostServer(e.Script)}
		r.prepare()
		steps(r)
		if !r.late {
			r.expectNoProgram(r.Rule)
		}
	})
	switch name {
	case pairCase:
	case loginCase:
		c.After = pairCase
	case openCase:
		c.After = loginCase
	default:
		c.After = map[bool]string{true: pairCase, false: openCase}[c.Group() == "pair" || c.Group() == "login"]
	}
	return c
}

// live is a case that begins with a host that has logged in, under the usual settings.
func live(name, requirements, about string, steps func(*run)) suite.Case {
	return bare(name, requirements, about, func(r *run) {
		r.boot()
		steps(r)
	})
}

func (r *run) check(err error) {
	if err != nil {
		r.Abort(err)
	}
}

func (r *run) prepare() {
	self, err := os.Executable()
	r.check(err)
	dir, err := os.MkdirTemp("", "bothy")
	r.check(err)
	r.Finally("stop", func() { os.RemoveAll(dir) })
	r.dir, err = filepath.EvalSymlinks(dir)
	r.check(err)
	address := r.listenForPrograms()
	claude := filepath.Join(r.dir, "claude") // that kind has a program and no arguments
	r.check(os.WriteFile(claude, fmt.Appendf(nil, "#!/bin/sh\nexec '%s' %s %s claude\n", strings.ReplaceAll(self, "'", `'\''`), ProgramCommand, address), 0o700))
	r.settings = settings{StateDir: r.folder("state"), Profiles: []profile{
		{"shell", "command", []string{self, ProgramCommand, address, "shell"}},
		{"other", "command", []string{self, ProgramCommand, address, "other"}},
		{"claude", "claude", []string{claude}},
	}}
	r.settings.SessionUsers = []sessionUser{r.user("ada", "first", "second"), r.user("bob")}
	r.server.SessionUser, r.server.LLMCredentials = "ada", protocol.LLMOrganization
	if r.secure() {
		r.settings.CA = r.CA()
	}
	r.gate = &gate{r: r, mishaps: map[route]mishap{}, met: map[route][]time.Time{}}
	r.Serve(r.gate)
}

func (r *run) folder(name string) string {
	path := filepath.Join(r.dir, name)
	r.check(os.Mkdir(path, 0o700))
	return path
}

func (r *run) user(name string, labels ...string) sessionUser {
	u := sessionUser{name, []workdir{}}
	for _, label := range labels {
		u.Workdirs = append(u.Workdirs, workdir{label, r.folder(name + "-" + label)})
	}
	return u
}

func (r *run) startPairing() *adapter.Call {
	return r.Start("pair", adapter.Members{"server": r.serverURL(), "pairing_code": r.server.PairingCode, "settings": r.settings})
}

// pair returns the fingerprint that the host shows.
func (r *run) pair() string {
	var result struct{ Fingerprint string }
	r.startPairing().Decode("LIF-4", &result)
	return result.Fingerprint
}

func (r *run) launch() {
	r.service = r.Start("run", adapter.Members{"settings": r.settings})
	r.service.Result(r.Rule)
}

// awaitDial waits for a sign of the host's dialling, and fails at once if its service stops.
func (r *run) awaitDial(dialled func() bool) {
	r.Wait(r.Rule, "a control connection", func() bool { return dialled() || r.service.Find("stopped") != nil })
	if stopped := peer.Read(r.Script, func() *adapter.Event { return r.service.Find("stopped") }); stopped != nil {
		r.Fail(r.Rule, "a control connection", "%s", stopped.Text)
	}
}

// login waits for the next control connection, and takes it to its report.
func (r *run) login() *peer.Control {
	r.awaitDial(r.server.Dialled)
	return r.server.Login()
}

// accept returns the next control connection before any hello.
func (r *run) accept() *peer.Control {
	r.awaitDial(r.server.Dialled)
	return r.server.Accept(r.Rule)
}

// blame has a failure in steps cite this requirement. It is for steps that earlier cases have shown to work.
func (r *run) blame(requirement string, steps func()) {
	r.Explain = func(f *peer.Failure) { f.Requirement = requirement }
	steps()
	r.Explain = nil
}

func (r *run) boot() {
	r.pair()
	r.launch()
	r.login()
}

func (r *run) restart() *peer.Control {
	r.Do("stop", nil)
	r.launch()
	return r.login()
}

// redial has the host dial again, and returns its next control connection before any hello.
func (r *run) redial() *peer.Control {
	r.server.Control.Close(protocol.CloseServerRestart, "")
	return r.accept()
}

// relogin brings the host the server's present settings.
func (r *run) relogin() *peer.Control {
	r.server.Control.Close(protocol.CloseServerRestart, "")
	return r.login()
}
