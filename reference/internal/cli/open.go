package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

// openingFlags belong to every command that starts a session.
type openingFlags struct {
	profile, name string
	foreign       bool
}

func (a *app) openingFlags(c *cobra.Command, f *openingFlags) {
	c.Flags().StringVarP(&f.profile, "profile", "p", "", "start this `profile` (default: the host's first shell)")
	c.Flags().BoolVar(&f.foreign, "foreign", false, "agree beforehand to open on a host that is assigned to another person")
	c.Flags().StringVar(&f.name, "name", "", "give the session a `name`, by which to find it later")
	a.acceptKeyFlag(c)
}

type openFlags struct {
	terminalFlags
	openingFlags
	workdir string
}

func (a *app) openCommand() *cobra.Command {
	var f openFlags
	c := a.command("open HOST [-- COMMAND...]", "Open a terminal on a host", func(ctx context.Context, args []string) error {
		return a.open(ctx, args[0], strings.Join(args[1:], " "), f)
	}, hosts.complete)
	c.Args = func(c *cobra.Command, args []string) error {
		if dash := c.ArgsLenAtDash(); len(args) == 0 || len(args) > 1 && dash != 1 || len(args) == 1 && dash == 1 {
			return fmt.Errorf("expected: %s", c.UseLine())
		} else if len(args) == 1 {
			return nil
		}
		return checkCommand(args[1:])
	}
	a.openingFlags(c, &f.openingFlags)
	c.Flags().StringVarP(&f.workdir, "workdir", "w", "", "start a claude profile in the working directory with this `label`")
	return a.terminalCommand(c, &f.terminalFlags)
}

func (a *app) open(ctx context.Context, name, command string, f openFlags) error {
	if err := a.hold(); err != nil {
		return err
	}
	a.client.PrepareOpen(ctx)
	host, err := hosts.find(ctx, a, name)
	if err != nil {
		return err
	}
	s := a.shell(f.terminalFlags, &host)
	me := a.client.Tokens().UserID
	profile, err := chooseProfile(host, f.profile)
	if err != nil {
		return err
	}
	s.Options.Profile, s.Command = profile.Name, command
	if err := a.openUnderLock(ctx, &s.Options, name, profile, f.profile); err != nil {
		return err
	}
	if s.Options.WorkdirIndex, err = chooseWorkdir(workdirsOf(host, me), profile, f.workdir); err != nil {
		return err
	}
	s.Options.Name = f.name
	if err := a.checkNameIsFree(ctx, f.name); err != nil {
		return err
	}
	if err := a.warnOfForeignHost(ctx, host, f.foreign); err != nil {
		return err
	}
	code, err := s.Open(ctx, host.ID)
	return a.finish(ctx, s, code, err)
}

// chooseProfile leaves a host that reports none to the server, whose refusal says why.
func chooseProfile(host api.Host, name string) (message.Profile, error) {
	if len(host.Profiles) == 0 {
		return message.Profile{Name: cmp.Or(name, "shell")}, nil
	}
	i := slices.IndexFunc(host.Profiles, func(p message.Profile) bool {
		return strings.EqualFold(p.Name, name) || name == "" && (p.Kind == protocol.KindShell || len(host.Profiles) == 1)
	})
	if i < 0 {
		return message.Profile{}, fmt.Errorf("%s offers these for --profile: %s", host.Name, join(host.Profiles, profileName))
	}
	return host.Profiles[i], nil
}

func profileName(p message.Profile) string { return p.Name }

// workdirsOf returns nil for a person who has no reported session user.
func workdirsOf(host api.Host, person protocol.ID) []string {
	for _, assigned := range host.SessionUsers {
		for _, reported := range host.ReportedSessionUsers {
			if assigned.UserID == person && assigned.OSUser == reported.OSUser {
				return reported.Workdirs
			}
		}
	}
	return nil
}

func chooseWorkdir(labels []string, profile message.Profile, label string) (*int, error) {
	switch i := slices.Index(labels, label); {
	case profile.Kind != protocol.KindClaude && label != "":
		return nil, errors.New("--workdir is for profiles of kind claude")
	case profile.Kind != protocol.KindClaude:
		return nil, nil
	case i >= 0:
		return &i, nil
	case labels == nil, label == "" && len(labels) == 1:
		return new(0), nil
	case len(labels) == 0:
		return nil, errors.New("the host has no working directory for you: its operator lists them in claude_workdirs")
	}
	return nil, fmt.Errorf("choose a --workdir of: %s", join(labels, strconv.Quote))
}

// warnOfForeignHost comes before the step-up. Anyone but an owner is refused by the server anyway.
func (a *app) warnOfForeignHost(ctx context.Context, host api.Host, agreed bool) error {
	if host.AssignedUserID.IsZero() || host.AssignedUserID == a.client.Tokens().UserID {
		return nil
	}
	me, err := a.me(ctx)
	if err != nil || !me.User.Owner {
		return err
	}
	a.terminal.Say("Warning: %s is assigned to %s. The audit log will show that you opened on another person's host.",
		host.Name, people.namer(ctx, a)(host.AssignedUserID))
	if !agreed && !a.terminal.Confirm(ctx, "Open it all the same?") {
		return errors.New("nothing was opened; --foreign agrees beforehand")
	}
	return nil
}

// confirmKey gives the hard warning of DEV-23.
func (a *app) confirmKey(ctx context.Context, change device.KeyChange) bool {
	defer a.terminal.Aside()()
	a.terminal.Say(`
WARNING: THE HOST'S KEY HAS CHANGED.
An owner may have paired it anew. If not, someone is posing as the host and would read all you type.
  Pinned on this device:  %s
  Offered by the server:  %s
%s`, change.Pinned.KeyFingerprint, change.Offered.KeyFingerprint, either(change.Computed, // CHN-15
		"Compare the offered fingerprint with the one that bothy-host fingerprint shows on the host itself.",
		"That fingerprint is only the server's word, so a match with the host's proves nothing, and --accept-key does not apply.\n"+
			"The server is too old to give both of the host's keys, or it hides one."))
	offered := protocol.NormalizeFingerprint(change.Offered.KeyFingerprint)
	if offered == protocol.NormalizeFingerprint(change.Pinned.KeyFingerprint) {
		a.terminal.Say("The key differs and its fingerprint does not, which no honest server says.")
		return false
	}
	if a.acceptKey != "" {
		return change.Computed && protocol.NormalizeFingerprint(a.acceptKey) == offered
	}
	return a.terminal.Confirm(ctx, "Trust the new key?")
}
