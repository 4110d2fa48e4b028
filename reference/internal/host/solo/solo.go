// Package solo runs a host as one user, with no isolation between accounts:
// every session user is really the invoking user. It is for the demo and for
// tests, and bothy-host never imports it.
package solo

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"runtime"
	"strings"

	"bothy.example/terminal/reference/internal/host"
	"bothy.example/terminal/reference/internal/host/asuser/ptyhelper"
	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/helper"
	"bothy.example/terminal/reference/internal/host/machine"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/message"
)

var errPlatform = errors.New("the host runs on Linux only")

// Run is [host.Run], with a [Machine] for the checks and the launcher that o
// leaves out, and with helpers inside this process.
func Run(ctx context.Context, o host.Options) error {
	if runtime.GOOS != "linux" {
		return errPlatform
	}
	if o.Checks == nil {
		o.Checks = Machine{Config: o.Config}
	}
	if o.Launcher == nil {
		o.Launcher = Machine{Config: o.Config}
	}
	o.Helpers = helper.NewPool(&Manager{}, cmp.Or(o.Log, slog.New(slog.DiscardHandler)))
	defer o.Helpers.Close()
	return host.Run(ctx, o)
}

// A Machine checks nothing, and says so in every finding.
type Machine struct {
	Config       config.Config
	IsServerHost bool
	Env          []string // NAME=value, for every program
}

// Full implements [machine.Checks].
func (m Machine) Full(_ context.Context, s machine.Situation) machine.Verdict {
	v := machine.Verdict{IsServerHost: m.IsServerHost, ClaudeBin: m.Config.ClaudeBin}
	for _, check := range message.Checks() {
		v.Findings = append(v.Findings, message.Finding{Check: check, OK: true, Code: "single_user"})
	}
	for _, p := range m.Config.Profiles {
		if p.Kind != protocol.KindClaude || v.ClaudeBin != "" && s.LLMCredentials != protocol.LLMNone {
			v.Profiles = append(v.Profiles, p)
		}
	}
	for _, name := range m.Config.SessionUsers {
		v.SessionUsers = append(v.SessionUsers, machine.SessionUser{Name: name, Workdirs: m.Config.ClaudeWorkdirs[name]})
	}
	return v
}

// Quick implements [machine.Checks].
func (m Machine) Quick(ctx context.Context, s machine.Situation) machine.Verdict {
	return m.Full(ctx, s)
}

// Command implements [machine.Launcher]. BOTHY_SESSION_USER names the account that is pretended.
func (m Machine) Command(_ context.Context, o machine.Opening) (machine.Command, error) {
	c := machine.Command{Env: append([]string{"BOTHY_SESSION_USER=" + o.SessionUser}, m.Env...)}
	switch o.Profile.Kind {
	case protocol.KindCommand:
		c.Path, c.Args = o.Profile.Command[0], o.Profile.Command[1:]
	case protocol.KindClaude:
		c.Path, c.Dir = o.Verdict.ClaudeBin, o.Workdir
	}
	return c, nil
}

// account is the invoking user as their environment describes them.
func account() ptyhelper.Account {
	listed, _ := ptyhelper.CurrentAccount() // a container may run as a user that is not listed
	a := ptyhelper.Account{Name: cmp.Or(os.Getenv("USER"), listed.Name), Home: cmp.Or(os.Getenv("HOME"), listed.Home), Shell: os.Getenv("SHELL")}
	if !strings.HasPrefix(a.Shell, "/") {
		a.Shell = cmp.Or(listed.Shell, "/bin/sh")
	}
	if info, err := os.Stat(a.Home); err != nil || !info.IsDir() {
		a.Home = "/"
	}
	return a
}
