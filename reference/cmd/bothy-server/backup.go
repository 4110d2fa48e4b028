package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"bothy.example/terminal/internal/interrupt"
	"bothy.example/terminal/reference/internal/atomicfile"
	"bothy.example/terminal/reference/internal/server"
	"bothy.example/terminal/reference/internal/server/config"
)

func backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the database to a new FILE, or with - to standard output",
		Long:  "Copies the database while the server runs. The copy restores into SQLite or PostgreSQL.\nIt does not hold the master secret, and is useless without it.",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if args[0] != "-" {
				ctx, stop := interrupt.Context(cmd.Context()) // a hangup must not leave half a copy
				defer stop()
				cmd.SetContext(ctx)
				return writeNew(args[0], func(f *os.File) error { return backUpInChild(cmd, f) })
			}
			if term.IsTerminal(int(os.Stdout.Fd())) {
				return errors.New("standard output is a terminal: redirect it, or name a file")
			}
			return withConfig(backUp)(cmd, args)
		},
	}
}

func backUp(cmd *cobra.Command, _ []string, cfg config.Config, log *slog.Logger) error {
	if err := server.Backup(cmd.Context(), cfg, log, os.Stdout); err != nil {
		return err
	}
	cmd.PrintErrf("A restore also needs %s; keep a copy of it in another place.\n", cfg.SecretFile())
	return nil
}

// backUpInChild leaves this process its rights to the file, which becomeOwner would give up.
func backUpInChild(cmd *cobra.Command, to *os.File) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	child := exec.CommandContext(cmd.Context(), program, "backup", "-")
	if flag := cmd.Flag("config"); flag.Changed {
		child.Args = append(child.Args, "--config", flag.Value.String())
	}
	child.Stdout, child.Stderr = to, os.Stderr
	if err := child.Run(); err != nil {
		return fmt.Errorf("no backup was written: %w", err)
	}
	return nil
}

// writeNew gives the file its name only once it is whole, and never replaces one.
func writeNew(path string, write func(*os.File) error) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists already", path)
	}
	return atomicfile.Publish(path, write, os.Rename) // a backup's medium may have no hard links
}

func restoreCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "restore FILE",
		Short: "Load a backup into an empty database, with - from standard input",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if args[0] != "-" {
				in, err := os.Open(args[0]) // before root gives up its rights
				if err != nil {
					return err
				}
				defer in.Close()
				cmd.SetIn(in)
			}
			return withConfig(restore)(cmd, args)
		},
	}
}

func restore(cmd *cobra.Command, _ []string, cfg config.Config, log *slog.Logger) error {
	taken, err := server.Restore(cmd.Context(), cfg, log, cmd.InOrStdin())
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "Restored the state of %s.\n"+
		"All logins, invitations and tokens have ended. People log in again with a passkey or a new invitation.\n"+
		"WARNING: whatever was revoked after that time is back: people, owners, passkeys, group members, grants and hosts.\n"+
		"Revoke it again before others can reach the server.\n", moment(taken))
	return err
}
