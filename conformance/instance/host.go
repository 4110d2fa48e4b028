package instance

import (
	"encoding/json"
	"io"
	"maps"
	"os"
	"os/exec"
	"testing"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// HostOptions describe a single-user host. Its profile "shell" runs /bin/sh with the prompt "$ ".
type HostOptions struct {
	// Name is made up if left out.
	Name string
	// SessionUsers are pretended: each is really the invoking user, and named by BOTHY_SESSION_USER.
	// The default is owner, alice and bob.
	SessionUsers []string
	// Commands are further profiles, by name.
	Commands map[string][]string
	// LoginShell adds the profile "login", which is of the kind that runs commands.
	LoginShell bool
	// Claude, if set, is the program of the profile "claude". Each session user then has one working directory.
	Claude       string
	IsServerHost bool
	// Server replaces the URL with which the host pairs, as to put a proxy in between.
	Server string
	// Assignee is the host's assigned person.
	Assignee *Person
	// Assign gives people their session users. The default gives the first owner the first.
	Assign map[*Person]string
	// Confirm may change the owner's confirmation, as to declare an LLM login.
	Confirm func(*api.ConfirmHostRequest)
	// Wrap changes the command before it starts.
	Wrap func(*exec.Cmd)
}

// A Host is the reference's service in a process of its own, without account isolation.
type Host struct {
	// ID and Fingerprint are those of the latest pairing.
	ID          protocol.ID
	Fingerprint string
	// Options may be changed before the next Run.
	Options        HostOptions
	StateDir, Home string
	// Log holds what every run of the host has printed.
	Log testkit.Buffer

	t        testing.TB
	process  *testkit.Process
	requests io.Writer
	replies  *json.Decoder
}

// NewHost returns a host that is neither paired nor running.
func NewHost(t testing.TB, o HostOptions) *Host {
	if o.SessionUsers == nil {
		o.SessionUsers = []string{OwnerName, "alice", "bob"}
	}
	state, err := os.MkdirTemp("", "host") // t.TempDir is too long for a socket's path
	testkit.Check(t, err)
	t.Cleanup(func() { os.RemoveAll(state) })
	return &Host{Options: o, StateDir: state, Home: t.TempDir(), t: t}
}

func (h *Host) settings() map[string]any {
	profiles := []any{map[string]any{"name": "shell", "kind": "command", "command": []string{"/usr/bin/env", "PS1=$ ", "/bin/sh"}}}
	for name, command := range h.Options.Commands {
		profiles = append(profiles, map[string]any{"name": name, "kind": "command", "command": command})
	}
	if h.Options.LoginShell {
		profiles = append(profiles, map[string]any{"name": "login", "kind": "shell"})
	}
	var users, workdirs []any
	if h.Options.Claude != "" {
		profiles = append(profiles, map[string]any{"name": "claude", "kind": "claude", "command": []string{h.Options.Claude}})
		workdirs = []any{map[string]any{"label": "home", "path": h.Home}}
	}
	for _, name := range h.Options.SessionUsers {
		users = append(users, map[string]any{"os_user": name, "workdirs": workdirs})
	}
	return map[string]any{"state_dir": h.StateDir, "profiles": profiles, "session_users": users, "is_server_host": h.Options.IsServerHost}
}

func (h *Host) spawn() {
	cmd := exec.Command(testkit.Binary(h.t, "reference/cmd/bothy-adapter"))
	cmd.Env = append(os.Environ(), "HOME="+h.Home)
	if h.Options.Wrap != nil {
		h.Options.Wrap(cmd)
	}
	requests, _ := cmd.StdinPipe() // these fail only when the streams are taken
	replies, _ := cmd.StdoutPipe()
	h.process, h.requests, h.replies = testkit.Start(h.t, cmd, &h.Log), requests, json.NewDecoder(replies)
}

type reply struct {
	Event, Error string
	Result       struct{ Fingerprint string }
}

// call makes one request of the adapter protocol.
func (h *Host) call(op string, members map[string]any) (r reply) {
	h.t.Helper()
	if h.process == nil || h.process.Exited() {
		h.spawn()
	}
	request := map[string]any{"id": 1, "op": op}
	maps.Copy(request, members)
	err := json.NewEncoder(h.requests).Encode(request)
	for r.Event = "none yet"; err == nil && r.Event != ""; {
		r = reply{}
		err = h.replies.Decode(&r)
	}
	if err != nil || r.Error != "" {
		h.t.Fatalf("the host's %s: %v %s", op, err, r.Error)
	}
	return r
}

// Pair stops the service if it runs, makes new keys and redeems a code.
func (h *Host) Pair(server, code string) {
	h.t.Helper()
	h.Fingerprint = h.call("pair", map[string]any{"server": server, "pairing_code": code, "settings": h.settings()}).Result.Fingerprint
}

// Run starts the service, in a new process after a Kill. It does not wait for the login.
func (h *Host) Run() {
	h.t.Helper()
	h.call("run", map[string]any{"settings": h.settings()})
}

// Stop ends the service in order, and with it every session.
func (h *Host) Stop() {
	h.t.Helper()
	h.call("stop", nil)
}

// Kill ends the process, as a crash does.
func (h *Host) Kill() { h.process.Stop(os.Kill) }

// Signal sends the process a signal, such as SIGSTOP to make it silent.
func (h *Host) Signal(signal os.Signal) { _ = h.process.Process.Signal(signal) }
