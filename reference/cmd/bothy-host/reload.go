package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"bothy.example/terminal/reference/internal/host/asroot/install"
	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/local"
	"bothy.example/terminal/reference/internal/prompt"
)

func (a *app) reload() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use: "reload", Short: "Apply the configuration, and keep the sessions", Args: cobra.NoArgs, PreRunE: needRoot,
		Long: "Apply the configuration. Only the sessions of accounts that it no longer lists end.\n" +
			"If it has a mistake, or a check would stop the host or end other sessions, the host runs on with the old one.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := config.Load(a.configPath)
			if err != nil {
				return err
			}
			if err := agreeToEnd(cmd.Context(), c.StateDir, unlisted(c, ""), yes); err != nil {
				return err
			}
			if err = a.reloadHost(cmd.Context()); errors.Is(err, install.ErrStopped) || errors.Is(err, install.ErrNoReload) {
				return fmt.Errorf("%w; use bothy-host restart", err)
			}
			return err
		},
	}
	yesFlag(cmd, &yes)
	return cmd
}

// unlisted picks the accounts whose sessions a reload ends, once removed has been taken out of c.
func unlisted(c config.Config, removed string) func(string) bool {
	return func(user string) bool { return user == removed || !slices.Contains(c.SessionUsers, user) }
}

func yesFlag(cmd *cobra.Command, yes *bool) {
	cmd.Flags().BoolVarP(yes, "yes", "y", false, "do not ask before sessions end")
}

func (a *app) reloadHost(ctx context.Context) error {
	err := install.Reload(ctx, a.configPath)
	if _, refused := errors.AsType[local.Refusal](err); refused {
		return fmt.Errorf("the host runs on with its old configuration: %w\nOnce that is mended: bothy-host reload", err)
	} else if err == nil {
		fmt.Fprintln(os.Stderr, "The host has reloaded its configuration.")
	}
	return err
}

// applyChange follows a change of the session users. It restarts only a host that cannot reload.
func (a *app) applyChange(ctx context.Context, yes bool) error {
	c, err := config.Load(a.configPath)
	if err == nil && len(c.SessionUsers) > 0 { // without any, the host stops
		err = a.reloadHost(ctx)
		if err == nil {
			return nil
		}
	}
	if errors.Is(err, install.ErrNoReload) {
		fmt.Fprintf(os.Stderr, "Note: %v, so it has to restart.\n", err)
		err = agreeToEnd(ctx, c.StateDir, nil, yes)
	}
	if err != nil && !errors.Is(err, install.ErrStopped) {
		return fmt.Errorf("the change is made, but %w", err)
	}
	return a.restartIfManaged(ctx)
}

// agreeToEnd says whose sessions are about to end: those of the session users that only picks, or
// all if it is nil. It asks only at a terminal, so that scripts go on working (SUR-3).
func agreeToEnd(ctx context.Context, stateDir string, only func(sessionUser string) bool, yes bool) error {
	status, err := install.Status(ctx, stateDir)
	lines := status.Describe(only)
	switch {
	case errors.Is(err, local.ErrNotRunning), err == nil && len(lines) == 0, err != nil && only != nil:
		return nil
	case err != nil: // a service that hangs must not keep an operator from restarting it
		fmt.Fprintln(os.Stderr, "This ends all sessions on this host. The running service does not say whose they are.")
	default:
		fmt.Fprintln(os.Stderr, "This ends the sessions of:")
		for _, line := range lines {
			fmt.Fprintln(os.Stderr, " ", line)
		}
	}
	if yes || !term.IsTerminal(int(os.Stdin.Fd())) || prompt.Agreed(ctx, "End them?") {
		return nil
	}
	return errors.New("no session was ended; to go ahead without a question, add --yes")
}
