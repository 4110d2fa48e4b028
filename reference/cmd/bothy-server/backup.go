package main

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"bothy.example/terminal/reference/internal/server"
	"bothy.example/terminal/reference/internal/server/config"
)

func backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the database to a new FILE, or with - to standard output",
		Long:  "Copies the database while the server runs. The copy restores into SQLite or PostgreSQL.\nIt does not hold the master secret, and is useless without it.",
		Args:  cobra.ExactArgs(1),
		RunE: withConfig(func(cmd *cobra.Command, args []string, cfg config.Config, log *slog.Logger) error {
			if err := writeNew(args[0], func(w io.Writer) error { return server.Backup(cmd.Context(), cfg, log, w) }); err != nil {
				return err
			}
			cmd.PrintErrf("Backed up. A restore also needs %s; keep a copy of it in another place.\n", cfg.SecretFile())
			return nil
		}),
	}
}

// writeNew gives the file its name only once it is whole, and never replaces one.
func writeNew(path string, write func(io.Writer) error) error {
	if path == "-" {
		if term.IsTerminal(int(os.Stdout.Fd())) {
			return errors.New("standard output is a terminal: redirect it, or name a file")
		}
		return write(os.Stdout)
	}
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists already", path)
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".bothy-backup")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	if err := errors.Join(write(f), f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

func restoreCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "restore FILE",
		Short: "Load a backup into an empty database, with - from standard input",
		Args:  cobra.ExactArgs(1),
		RunE: withConfig(func(cmd *cobra.Command, args []string, cfg config.Config, log *slog.Logger) (err error) {
			in := os.Stdin
			if args[0] != "-" {
				if in, err = os.Open(args[0]); err != nil {
					return err
				}
				defer in.Close()
			}
			taken, err := server.Restore(cmd.Context(), cfg, log, in)
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Restored the state of %s.\n"+
				"All logins, invitations and tokens have ended. People log in again with a passkey or a new invitation.\n"+
				"WARNING: whatever was revoked after that time is back: people, owners, passkeys, group members, grants and hosts.\n"+
				"Revoke it again before others can reach the server.\n", moment(taken))
			return err
		}),
	}
}
