// Package launch says what each kind of profile starts on a host that keeps accounts apart.
package launch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bothy.example/terminal/reference/internal/host/boundary/probe"
	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/location"
	"bothy.example/terminal/reference/internal/host/machine"
	"bothy.example/terminal/reference/internal/host/shell"
	"bothy.example/terminal/reference/internal/host/state"
	"bothy.example/terminal/reference/protocol"
)

const (
	errShared = machine.Refusal(protocol.DetailSharedLocation)
	// keyEndLength is how much of an API key the agent keeps in order to know it again.
	keyEndLength = 20
)

// Checks is what a launcher needs to know beyond the verdict.
type Checks interface {
	// Scanned reports whether user's entry scan has finished and found nothing.
	Scanned(ctx context.Context, user string) bool
	// LoginFree fails unless user's own agent has said that it holds no subscription, where HD6 asks it.
	LoginFree(ctx context.Context, user string) error
	// ExpiryKnown fails if the latest run could not find out whether user's account has expired.
	ExpiryKnown(user string) error
	// Others returns the other session users.
	Others(user string) []location.User
}

// Helpers is what a launcher needs of the pool of helpers.
type Helpers interface {
	machine.Caller
	// Hold counts as a session of user's until release is called.
	Hold(user string) (release func())
}

// Launcher implements [machine.Launcher].
type Launcher struct {
	Config  config.Config
	Checks  Checks
	Helpers Helpers
}

// Command implements [machine.Launcher].
func (l Launcher) Command(ctx context.Context, o machine.Opening) (machine.Command, error) {
	if err := l.Checks.ExpiryKnown(o.SessionUser); err != nil { // HST-47
		return machine.Command{}, err
	}
	if err := l.Checks.LoginFree(ctx, o.SessionUser); err != nil { // HST-44
		return machine.Command{}, err
	}
	switch {
	case !l.Checks.Scanned(ctx, o.SessionUser): // HST-35
		return machine.Command{}, errShared
	case !slices.ContainsFunc(o.Verdict.Profiles, func(p config.Profile) bool { return p.Name == o.Profile.Name }):
		// The checks before this PTY have dropped what was admitted a moment ago.
		return machine.Command{}, machine.Refusal(protocol.DetailProfileUnknown)
	case o.Profile.Kind == protocol.KindShell: // HST-11
		return machine.Command{}, nil
	case o.Profile.Kind == protocol.KindCommand:
		return machine.Command{Path: o.Profile.Command[0], Args: o.Profile.Command[1:]}, nil
	case o.LLMCredentials == protocol.LLMPersonal:
		return l.throughLoginShell(ctx, o)
	}
	return l.withAPIKey(ctx, o)
}

func (l Launcher) prepare(ctx context.Context, o machine.Opening, request probe.PrepareRequest) (probe.Preparation, error) {
	request.Workdir, request.Others = o.Workdir, l.Checks.Others(o.SessionUser)
	ready, err := probe.Prepare.Ask(ctx, l.Helpers, o.SessionUser, request)
	if err == nil && ready.Shared {
		err = errShared
	}
	return ready, err
}

// throughLoginShell sets the folders after the start-up files, which may have changed since they were asked (HST-13).
func (l Launcher) throughLoginShell(ctx context.Context, o machine.Opening) (machine.Command, error) {
	// The start-up files are about to run, and no session may follow whose end clears up (HST-7).
	defer l.Helpers.Hold(o.SessionUser)()
	ready, err := l.prepare(ctx, o, probe.PrepareRequest{Personal: true})
	if err != nil {
		return machine.Command{}, err
	}
	setting := []string{"-u", "CLAUDE_CONFIG_DIR"}
	if ready.ConfigDir != "" {
		setting = []string{"CLAUDE_CONFIG_DIR=" + ready.ConfigDir}
	}
	script := fmt.Sprintf("cd %s && exec /usr/bin/env %s claude", shell.Quote(ready.Workdir), shell.Quote(setting...))
	return machine.Command{Args: []string{"-l", "-c", script}, Dir: ready.Workdir}, nil
}

// withAPIKey needs to remove no OAuth variable, as the helper's allow-list holds none (HST-12).
func (l Launcher) withAPIKey(ctx context.Context, o machine.Opening) (machine.Command, error) {
	if o.Verdict.ClaudeBin == "" { // an empty path would start the shell
		return machine.Command{}, errors.New("claude_bin does not resolve")
	}
	key, err := state.ReadAPIKey(l.Config.StateDir)
	if key == "" {
		return machine.Command{}, errors.Join(errors.New("no API key is stored"), err)
	}
	ready, err := l.prepare(ctx, o, probe.PrepareRequest{KeyEnd: key[max(0, len(key)-keyEndLength):], CAFile: l.Config.ClaudeCAFile})
	if err != nil {
		return machine.Command{}, err
	}
	path := o.Verdict.SearchPath
	if !slices.Contains(path, "/usr/local/bin") {
		path = append(slices.Clone(path), "/usr/local/bin")
	}
	env := []string{"ANTHROPIC_API_KEY=" + key, "CLAUDE_CONFIG_DIR=" + ready.ConfigDir, "PATH=" + strings.Join(path, ":")}
	return machine.Command{Path: o.Verdict.ClaudeBin, Dir: ready.Workdir, Env: append(env, l.network()...)}, nil
}

// network returns the agent's way out. The tools that it runs differ in which spelling they read.
func (l Launcher) network() (env []string) {
	set := func(value string, names ...string) {
		for _, name := range names {
			if value != "" {
				env = append(env, name+"="+value)
			}
		}
	}
	set(l.Config.ClaudeProxy, "HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy")
	set(l.Config.ClaudeNoProxy, "NO_PROXY", "no_proxy")
	set(l.Config.ClaudeCAFile, "NODE_EXTRA_CA_CERTS")
	return env
}
