package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"bothy.example/terminal/reference/internal/host/asroot/install"
	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/plan"
	"bothy.example/terminal/reference/internal/prompt"
)

func (a *app) install() *cobra.Command {
	var c plan.Consent
	var fix, noSystemd bool
	cmd := &cobra.Command{
		Use: "install", Short: "Install or upgrade this binary, with its account, folders and systemd units", Args: cobra.NoArgs, PreRunE: needRoot,
		RunE: func(cmd *cobra.Command, _ []string) error {
			systemd, isNew := plan.HasSystemd() && !noSystemd, !plan.Exists(a.configPath)
			steps, err := install.Install(cmd.Context(), a.configPath, systemd)
			if err != nil {
				return err
			}
			if err := c.CarryOut(cmd.Context(), steps); err != nil {
				return err
			}
			if err := a.offerFixes(cmd.Context(), c, fix); err != nil || c.DryRun || !isNew {
				return err
			}
			fmt.Println("\nNext:\n  bothy-host session-user add NAME\n  bothy-host pair SERVER_URL")
			if !systemd {
				fmt.Println("  bothy-host supervise    # keep it running: no systemd unit was written")
			}
			return nil
		},
	}
	c.Register(cmd)
	cmd.Flags().BoolVar(&fix, "fix", false, "also change the machine's settings that a check would refuse")
	cmd.Flags().BoolVar(&noSystemd, "no-systemd", false, "write no units, although systemd runs")
	return cmd
}

// offerFixes asks apart, because these settings are not the host's own.
func (a *app) offerFixes(ctx context.Context, c plan.Consent, fix bool) error {
	fixes, err := install.Fixes(ctx, a.configPath)
	if err != nil || len(fixes) == 0 {
		return err
	}
	fmt.Println("\nSettings of this machine would keep the host from starting. The fix is to:")
	fixes.Print(os.Stdout)
	if c.DryRun || !fix && (c.Yes || !prompt.Agreed(ctx, "Make these changes too?")) {
		fmt.Println("They are unchanged. To change them: bothy-host install --fix")
		return nil
	}
	if err := fixes.Apply(ctx); err != nil {
		return err
	}
	fmt.Println("Done.")
	return nil
}

func (a *app) uninstall() *cobra.Command {
	var c plan.Consent
	var purge bool
	cmd := &cobra.Command{
		Use: "uninstall", Short: "Stop the host, and remove its units and binary", Args: cobra.NoArgs, PreRunE: needRoot,
		Long: "Stop the host, and remove its units and binary. Session users and their homes always stay.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			steps, err := install.Uninstall(a.configPath, purge)
			if err != nil {
				return err
			}
			if conf, err := config.Load(a.configPath); err == nil { // a broken file must not keep the host installed
				_ = agreeToEnd(cmd.Context(), conf.StateDir, nil, true) // it only says whose, as the plan has its own question
			}
			if !purge {
				fmt.Println("The configuration, the keys and the service's account stay; --purge removes them too.")
			}
			return c.CarryOut(cmd.Context(), steps)
		},
	}
	c.Register(cmd)
	cmd.Flags().BoolVar(&purge, "purge", false, "also remove the configuration, the keys and the service's account")
	return cmd
}

func (a *app) restart() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use: "restart", Short: "End all sessions, and start the host anew", Args: cobra.NoArgs, PreRunE: needRoot,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := config.Load(a.configPath)
			if err == nil {
				err = agreeToEnd(cmd.Context(), c.StateDir, nil, yes)
			}
			if err != nil {
				return err
			}
			return a.restartHost(cmd.Context())
		},
	}
	yesFlag(cmd, &yes)
	return cmd
}

// restartHost succeeds without a start only before the pairing, which will start the host.
func (a *app) restartHost(ctx context.Context) error {
	switch err := install.Restart(ctx, a.configPath); {
	case errors.Is(err, install.ErrUnpaired):
		fmt.Fprintf(os.Stderr, "Note: %v.\n", err)
	case err != nil:
		return err
	default:
		fmt.Fprintln(os.Stderr, "The host was restarted. To see its checks: bothy-host doctor")
	}
	return nil
}

// restartIfManaged follows a change, which may be one of several that the host needs before it can run.
func (a *app) restartIfManaged(ctx context.Context) error {
	switch err := a.restartHost(ctx); {
	case errors.Is(err, install.ErrNoManager):
		fmt.Fprintln(os.Stderr, "This takes effect when bothy-host supervise starts.")
	case errors.Is(err, install.ErrNoUsers):
		fmt.Fprintf(os.Stderr, "Note: %v.\n", err)
	case err != nil:
		return fmt.Errorf("the change is made, but %w", err)
	}
	return nil
}
