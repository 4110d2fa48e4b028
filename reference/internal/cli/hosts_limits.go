package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"bothy.example/terminal/internal/duration"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/cli/shell"
	"bothy.example/terminal/reference/protocol/api"
)

const (
	longJobsUsage = "raise the three limits to the server's ceilings, and let output count as activity"
	notFollowing  = "This host's bothy-host knows no limits of its own. Until it is upgraded, the idle and detach limits cannot exceed the defaults, and output does not count."
)

var errNoHostLimits = errors.New("this server has no limits for single hosts: its operator sets them for all, or upgrades it")

// A limitFlag is a time, or "default".
type limitFlag struct {
	given bool
	ms    *int64
}

func (f *limitFlag) Type() string   { return "time" }
func (f *limitFlag) String() string { return "" }

func (f *limitFlag) Set(text string) error {
	f.given, f.ms = true, nil
	if text = strings.ToLower(strings.TrimSpace(text)); text == "default" {
		return nil
	}
	d, err := duration.Parse(text)
	if err != nil || d < time.Second {
		return errors.New(`give a time of at least 1s, such as 90m, 12h or 7d, or "default"`)
	}
	f.ms = new(d.Milliseconds())
	return nil
}

// apply changes a limit if the flag was given. One that stays is cut to its ceiling, which the operator may have lowered.
func (f *limitFlag) apply(name string, limit **int64, ceiling int64) error {
	switch {
	case f.given && f.ms != nil && *f.ms > ceiling:
		return fmt.Errorf("%s may be at most %s: the server's operator sets that ceiling", name, duration.Format(api.Millis(ceiling)))
	case f.given:
		*limit = f.ms
	case *limit != nil:
		*limit = new(min(**limit, ceiling))
	}
	return nil
}

func forLongJobs(ceilings api.SessionLimits) api.ChosenLimits {
	return api.ChosenLimits{IdleTimeoutMS: &ceilings.IdleTimeoutMS, DetachGraceMS: &ceilings.DetachGraceMS,
		MaxSessionDurationMS: &ceilings.MaxSessionDurationMS, OutputCounts: ceilings.OutputCounts}
}

func (a *app) limitsCommand() *cobra.Command {
	var idle, detach, longest limitFlag
	var longJobs, defaults, outputCounts bool
	var c *cobra.Command
	c = a.change("limits HOST", "Show or set how long a host's sessions may last, the running ones too", func(ctx context.Context, args []string) error {
		host, err := hosts.find(ctx, a, args[0])
		if err != nil {
			return err
		}
		l, err := a.hostLimits(ctx, host)
		if err != nil {
			return err
		}
		chosen, setsOutput := l.Chosen, c.Flags().Changed("output-counts")
		switch {
		case longJobs:
			chosen = forLongJobs(l.Ceilings)
		case defaults:
			chosen = api.ChosenLimits{}
		case !idle.given && !detach.given && !longest.given && !setsOutput:
			return a.showLimits(l)
		}
		if setsOutput {
			chosen.OutputCounts = outputCounts
		}
		for _, err := range []error{idle.apply("--idle", &chosen.IdleTimeoutMS, l.Ceilings.IdleTimeoutMS),
			detach.apply("--detach", &chosen.DetachGraceMS, l.Ceilings.DetachGraceMS), longest.apply("--max", &chosen.MaxSessionDurationMS, l.Ceilings.MaxSessionDurationMS)} {
			if err != nil {
				return err
			}
		}
		if l, err = a.setLimits(ctx, host, l.Version, chosen); err != nil {
			return err
		}
		if host.State == api.HostActive && !host.Connected {
			a.terminal.Say("%s is offline. Until it is back, it ends sessions by its earlier limits too.", host.Name)
		}
		return a.showLimits(l)
	}, hosts.complete)
	flags := c.Flags()
	flags.Var(&idle, "idle", `end a session after this long without activity, as in 8h or 7d, or "default"`)
	flags.Var(&detach, "detach", "end a session that has been detached for this long")
	flags.Var(&longest, "max", "end a session this long after it was opened")
	flags.BoolVar(&outputCounts, "output-counts", false, "count output as activity; --output-counts=false undoes it")
	flags.BoolVar(&longJobs, "long-jobs", false, longJobsUsage)
	flags.BoolVar(&defaults, "defaults", false, "return to the server's defaults")
	c.MarkFlagsMutuallyExclusive("long-jobs", "defaults")
	return a.ending(c)
}

// hostLimits is for a host that has just been found, so not_found is about the route.
func (a *app) hostLimits(ctx context.Context, host api.Host) (api.HostLimits, error) {
	l, err := a.client.HostLimits(ctx, host.ID)
	if device.IsProblem(err, api.CodeNotFound) {
		err = errNoHostLimits
	}
	return l, err
}

func (a *app) setLimits(ctx context.Context, host api.Host, version int64, chosen api.ChosenLimits) (l api.HostLimits, err error) {
	err = a.send(ctx, device.Request{Method: http.MethodPut, Path: hosts.at(host) + "/limits", Version: version,
		Body: api.HostLimitsRequest{Limits: chosen, Reason: a.reason}}, &l)
	return l, err
}

func (a *app) showLimits(l api.HostLimits) error {
	text := func(ms int64) string { return duration.Format(api.Millis(ms)) }
	row := func(name string, chosen *int64, inForce, usual, ceiling int64) []string {
		var set string
		if chosen != nil {
			set = text(*chosen)
		}
		return []string{name, text(inForce), set, text(usual), text(ceiling)}
	}
	err := a.show(l, []string{"LIMIT", "IN-FORCE", "SET", "DEFAULT", "CEILING"},
		row("idle", l.Chosen.IdleTimeoutMS, l.InForce.IdleTimeoutMS, l.Defaults.IdleTimeoutMS, l.Ceilings.IdleTimeoutMS),
		row("detach", l.Chosen.DetachGraceMS, l.InForce.DetachGraceMS, l.Defaults.DetachGraceMS, l.Ceilings.DetachGraceMS),
		row("max", l.Chosen.MaxSessionDurationMS, l.InForce.MaxSessionDurationMS, l.Defaults.MaxSessionDurationMS, l.Ceilings.MaxSessionDurationMS),
		[]string{"output-counts", either(l.InForce.OutputCounts, "yes", "no"), either(l.Chosen.OutputCounts, "yes", ""), "no", ""})
	if !l.HostFollows {
		a.terminal.Say(notFollowing)
	}
	return err
}

// confirmForLongJobs asks for the ceilings first, so that a server without them confirms nothing.
func (a *app) confirmForLongJobs(ctx context.Context, name string, r api.ConfirmHostRequest) error {
	host, err := hosts.find(ctx, a, name)
	if err != nil {
		return err
	}
	l, err := a.hostLimits(ctx, host)
	if err != nil {
		return err
	}
	if host, err = a.client.ConfirmHost(ctx, host, r); err != nil {
		return err
	}
	if l, err = a.setLimits(ctx, host, host.Version, forLongJobs(l.Ceilings)); err != nil {
		a.terminal.Say("bothy: %s is active, with its earlier limits. Try again with: bothy hosts limits %s --long-jobs", host.Name, short(host.ID))
		return err
	}
	if host.Version = l.Version; !l.HostFollows {
		a.terminal.Say(notFollowing)
	}
	return a.done(host, "%s is active. Its limits are %s.", host.Name, shell.Limits(l.InForce))
}
