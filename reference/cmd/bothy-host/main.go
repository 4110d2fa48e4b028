// Command bothy-host runs shells for a Bothy server, each person's in an account of their own.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"bothy.example/terminal/internal/version"
	"bothy.example/terminal/reference/internal/host/asuser/ptyhelper"
	"bothy.example/terminal/reference/internal/host/config"
)

// An exit ends the command with a code of its own. Without err, all has been said.
type exit struct {
	code int
	err  error
}

func (e exit) Error() string { return fmt.Sprint(e.err) }

// app holds what all subcommands share.
type app struct {
	configPath string
	log        *slog.Logger
}

func main() {
	ptyhelper.ReapIfAsked()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := newRoot().ExecuteContext(ctx)
	stop()
	if err == nil {
		return
	}
	end := exit{1, err}
	errors.As(err, &end)
	if end.err != nil {
		fmt.Fprintln(os.Stderr, "bothy-host:", end.err)
	}
	os.Exit(end.code)
}

func newRoot() *cobra.Command {
	a := &app{log: slog.New(slog.NewTextHandler(os.Stderr, nil))}
	root := &cobra.Command{
		Use: "bothy-host", Version: version.Version, SilenceErrors: true,
		Short: "Run shells for a Bothy server, each person's in an account of their own",
		Example: `  sudo bothy-host install
  sudo bothy-host session-user add alice
  sudo bothy-host pair https://terminal.example.org
  sudo bothy-host doctor`,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) (err error) {
			cmd.SilenceUsage = true // the arguments were right
			a.configPath, err = filepath.Abs(a.configPath)
			return err
		},
	}
	root.PersistentFlags().StringVar(&a.configPath, "config", config.DefaultPath, "the configuration `file`")
	root.AddCommand(
		a.install(), a.uninstall(), a.sessionUser(), a.reload(), a.restart(), a.pair(), a.fingerprint(), a.apiKey(), a.doctor(), a.removeLogin(), a.confirm(),
		a.lock(), a.unlock(),
		a.run(), a.supervise(), ptyHelper(), keepHelper(), manageUnits(),
	)
	return root
}

// group makes a command that only holds others, and fails on a word that is none of them.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(commands...)
	return cmd
}
