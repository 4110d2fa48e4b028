package main

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os/signal"
	"syscall"

	systemd "github.com/coreos/go-systemd/v22/daemon"
	"github.com/spf13/cobra"

	"bothy.example/terminal/internal/version"
	"bothy.example/terminal/reference/internal/server"
	"bothy.example/terminal/reference/internal/server/config"
	"bothy.example/terminal/reference/internal/server/console"
)

func runCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "run",
		Short: "Serve until SIGTERM, which tells hosts and devices to come back",
		Args:  cobra.NoArgs,
		RunE: withConfig(func(cmd *cobra.Command, _ []string, cfg config.Config, log *slog.Logger) error {
			signal.Ignore(syscall.SIGHUP) // renewal hooks send it, and certificates reload by themselves
			if err := server.CheckCertificate(cfg); err != nil {
				return err
			}
			s, err := server.New(cmd.Context(), cfg, log)
			if err != nil {
				return err
			}
			defer s.Close()
			listener, err := net.Listen("tcp", cfg.Server.Listen)
			if err != nil {
				return fmt.Errorf("server.listen: %w", err)
			}
			for _, advice := range s.Advice(cmd.Context()) {
				log.Warn(advice)
			}
			log.Info("serving", "url", cfg.BaseURL(), "listen", listener.Addr(), "version", version.Version, "console", console.Built())
			defer log.Info("stopped")
			// This lets systemctl start return, so that a start that fails is seen to.
			if _, err := systemd.SdNotify(false, systemd.SdNotifyReady); err != nil {
				log.Warn("could not tell systemd of the start", "error", err)
			}
			return s.Serve(cmd.Context(), listener)
		}),
	}
}

func checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check",
		Short: "Check the configuration and the certificate, without touching the database",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := loadConfig(cmd)
			if err != nil {
				return err
			}
			if err := becomeOwner(cfg.Server.StateDir); err != nil { // root can read files that the service cannot
				return err
			}
			if _, err := loadConfig(cmd); err != nil && !cmd.Flag("config").Changed { // a draft may lie anywhere
				return err
			}
			if err := errors.Join(server.CheckCertificate(cfg), cfg.ValidateName()); err != nil {
				return err
			}
			if err := cfg.Passkeys(); err != nil {
				cmd.PrintErrln("Warning:", err)
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "The configuration is valid: %s, listening on %s.\n", cfg.BaseURL(), cfg.Server.Listen)
			return err
		},
	}
}
