package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"bothy.example/terminal/reference/internal/plan"
	"bothy.example/terminal/reference/internal/server/config"
	"bothy.example/terminal/reference/internal/server/install"
)

func installCommand() *cobra.Command {
	var consent plan.Consent
	var site install.Site
	var noStart bool
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Install or upgrade this binary, with its account and systemd unit, and start it",
		Long: "Installs or upgrades this binary, with its account and systemd unit, and starts it.\n" +
			"With --url, --cert and --key it writes the configuration. Without them, " + config.DefaultPath + " must exist.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case cmd.Flag("config").Changed:
				return errors.New("the service reads " + config.DefaultPath + "; put the file there, and leave out --config")
			case !plan.HasSystemd():
				return errors.New("install needs systemd; without it, have your service manager start bothy-server run")
			case os.Geteuid() != 0:
				return errors.New("install needs root; run it with sudo")
			}
			isNew := !plan.Exists(config.DefaultPath)
			steps, err := install.Install(cmd.Context(), site, !noStart)
			if err != nil {
				return err
			}
			if err := consent.CarryOut(cmd.Context(), steps); err != nil {
				return err
			}
			if isNew && !noStart && !consent.DryRun {
				cmd.Println("\nThe server runs. Next:\n  bothy-server invite-owner NAME")
			}
			return nil
		},
	}
	consent.Register(cmd)
	cmd.Flags().StringVar(&site.URL, "url", "", "the `URL` that people and hosts will use, such as https://terminal.example.org")
	cmd.Flags().StringVar(&site.CertFile, "cert", "", "the `file` with its certificate and chain, PEM")
	cmd.Flags().StringVar(&site.KeyFile, "key", "", "the `file` with the private key, PEM")
	cmd.Flags().BoolVar(&noStart, "no-start", false, "do not start or restart it, as before a restore or on a further node")
	cmd.MarkFlagsRequiredTogether("url", "cert", "key")
	return cmd
}
