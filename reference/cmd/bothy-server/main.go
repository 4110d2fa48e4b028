// Command bothy-server decides who may open a terminal, and relays the ciphertext.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"bothy.example/terminal/internal/version"
	"bothy.example/terminal/reference/internal/server"
	"bothy.example/terminal/reference/internal/server/config"
	"bothy.example/terminal/reference/internal/server/store"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the program at once
	if err := newRoot().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "bothy-server:", err)
		os.Exit(1)
	}
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "bothy-server",
		Short:         "The server of Bothy terminal: it decides every opening and relays ciphertext",
		Version:       fmt.Sprintf("%s (database format %d)", version.Version, store.FormatVersion()),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.PersistentFlags().StringP("config", "c", config.DefaultPath,
		"the configuration `file`; variables such as "+config.EnvPrefix+"SERVER_LISTEN override it")
	root.AddCommand(installCommand(), runCommand(), checkCommand(), inviteOwnerCommand(), auditCommand(), keysCommand(), backupCommand(), restoreCommand())
	return root
}

// group makes a command that only holds others, and fails on a mistyped one.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(commands...)
	return cmd
}

// loadConfig does without a file only if none was named and the usual one is absent.
func loadConfig(cmd *cobra.Command) (config.Config, error) {
	flag := cmd.Flag("config")
	path := flag.Value.String()
	if _, err := os.Stat(path); !flag.Changed && errors.Is(err, os.ErrNotExist) {
		path = ""
	}
	return config.Load(path, os.Environ())
}

// withConfig makes the RunE of a command that uses the server's state.
func withConfig(run func(cmd *cobra.Command, args []string, cfg config.Config, log *slog.Logger) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		cfg, err := loadConfig(cmd)
		if err != nil {
			return err
		}
		if err := becomeOwner(cfg.Server.StateDir); err != nil {
			return err
		}
		var level slog.Level
		if err := level.UnmarshalText([]byte(cfg.Server.LogLevel)); err != nil {
			return err
		}
		return run(cmd, args, cfg, slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: level})))
	}
}

// withServer makes the RunE of a command that works on an open instance.
func withServer(run func(cmd *cobra.Command, args []string, s *server.Server) error) func(*cobra.Command, []string) error {
	return withConfig(func(cmd *cobra.Command, args []string, cfg config.Config, log *slog.Logger) error {
		s, err := server.New(cmd.Context(), cfg, log)
		if err != nil {
			return err
		}
		defer s.Close()
		return run(cmd, args, s)
	})
}

// withInstance is withServer for a command that must not mistake a new instance for the real one.
func withInstance(run func(cmd *cobra.Command, args []string, s *server.Server) error) func(*cobra.Command, []string) error {
	return withConfig(func(cmd *cobra.Command, args []string, cfg config.Config, _ *slog.Logger) error {
		files := []string{cfg.SecretFile()}
		if cfg.Database.URL == "" {
			files = append(files, cfg.SQLiteFile())
		}
		for _, file := range files {
			if _, err := os.Stat(file); err != nil {
				return fmt.Errorf("no instance here; is this the server's configuration? %w", err)
			}
		}
		return withServer(run)(cmd, args)
	})
}
