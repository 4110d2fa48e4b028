// Package launch says what each kind of profile starts on a host that keeps accounts apart.
package launch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/location"
	"bothy.example/terminal/reference/internal/host/machine"
	"bothy.example/terminal/reference/internal/host/probe"
	"bothy.example/terminal/reference/internal/host/shell"
	"bothy.example/terminal/reference/internal/host/state"
	"bothy.example/terminal/reference/protocol"
)

const errShared = machine.Refusal(protocol.DetailSharedLocation)

// Checks is what a launcher needs to know beyond the verdict.
type Checks interface {
	// Scanned reports whether user's entry scan has finished and found nothing.
	Scanned(ctx context.Context, user string) bool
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
	StateDir string
	Checks   Checks
	Helpers  Helpers
}

// Command implements [machine.Launcher].
func (l Launcher) Command(ctx context.Context, o machine.Opening) (machine.Command, error) {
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
	}
	personal := o.LLMCredentials == protocol.LLMPersonal
	if personal { // the start-up files are about to run, and no session may follow whose end clears up (HST-7)
		defer l.Helpers.Hold(o.SessionUser)()
	}
	ready, err := probe.Prepare.Ask(ctx, l.Helpers, o.SessionUser, probe.PrepareRequest{
		Workdir: o.Workdir, Personal: personal, Others: l.Checks.Others(o.SessionUser),
	})
	switch {
	case err != nil:
		return machine.Command{}, err
	case ready.Shared:
		return machine.Command{}, errShared
	case personal:
		return throughLoginShell(ready), nil
	}
	return l.withAPIKey(ready, o.Verdict)
}

// throughLoginShell sets the folders after the start-up files, which may have changed since they were asked (HST-13).
func throughLoginShell(ready probe.Preparation) machine.Command {
	setting := []string{"-u", "CLAUDE_CONFIG_DIR"}
	if ready.ConfigDir != "" {
		setting = []string{"CLAUDE_CONFIG_DIR=" + ready.ConfigDir}
	}
	script := fmt.Sprintf("cd %s && exec /usr/bin/env %s claude", shell.Quote(ready.Workdir), shell.Quote(setting...))
	return machine.Command{Args: []string{"-l", "-c", script}, Dir: ready.Workdir}
}

// withAPIKey needs to remove no OAuth variable, as the helper's allow-list holds none (HST-12).
func (l Launcher) withAPIKey(ready probe.Preparation, v machine.Verdict) (machine.Command, error) {
	if v.ClaudeBin == "" { // an empty path would start the shell
		return machine.Command{}, errors.New("claude_bin does not resolve")
	}
	key, err := state.ReadAPIKey(l.StateDir)
	if key == "" {
		return machine.Command{}, errors.Join(errors.New("no API key is stored"), err)
	}
	path := v.SearchPath
	if !slices.Contains(path, "/usr/local/bin") {
		path = append(slices.Clone(path), "/usr/local/bin")
	}
	return machine.Command{Path: v.ClaudeBin, Dir: ready.Workdir, Env: []string{
		"ANTHROPIC_API_KEY=" + key, "CLAUDE_CONFIG_DIR=" + ready.ConfigDir, "PATH=" + strings.Join(path, ":"),
	}}, nil
}
