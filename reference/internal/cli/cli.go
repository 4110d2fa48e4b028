// Package cli holds the commands of bothy, the program for people and owners.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"bothy.example/terminal/internal/version"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/cli/shell"
	"bothy.example/terminal/reference/internal/cli/tty"
)

// The exit codes, beside that of a session's program.
const (
	exitFailed    = 1
	exitUsage     = 2
	exitNoSession = 255 // as ssh: apart from the codes that programs commonly use
)

// An app is one run of the program.
type app struct {
	terminal  *tty.Terminal
	interrupt func()
	signals   *signals

	home           string
	passphraseFile string
	json           bool
	passkey        bool
	reason         string
	acceptKey      string
	yes            bool
	mayEnd         bool // the command's change may end sessions

	client          *device.Client    // set for the commands that need a login
	stepUp          device.StepUpFunc // the client's
	typedPassphrase *string           // set by a command that needs the passphrase twice, to ask once
	started         bool              // the command line was understood
	exitCode        int
}

// Main runs the command in the process's arguments, and returns the exit code.
func Main() int {
	a := &app{terminal: tty.Standard()}
	a.signals = new(signals)
	ctx, stop := a.signals.until(a.terminal.ReleaseNow)
	defer stop(nil)
	defer a.terminal.ReleaseNow() // for a panic
	a.interrupt = func() { stop(errCtrlC) }
	command, err := a.root().ExecuteContextC(ctx)
	a.release(ctx, err)
	if received, ok := errors.AsType[signalled](context.Cause(ctx)); ok && err != nil {
		return 128 + int(received)
	}
	switch {
	case err == nil:
		return a.exitCode
	case !a.started:
		a.terminal.Say("bothy: %s\nRun '%s --help' for its use.", strings.Join(strings.Fields(err.Error()), " "), command.CommandPath())
		return exitUsage
	case !errors.Is(err, context.Canceled):
		a.terminal.Say("bothy: %s", shell.Explain(err))
	}
	return max(a.exitCode, exitFailed)
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:           "bothy",
		Short:         "A remote terminal whose server decides every opening and cannot read it",
		Version:       version.Version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	flags := root.PersistentFlags()
	flags.StringVar(&a.home, "home", os.Getenv("BOTHY_HOME"), "keep this device's login and pins in `folder` (also BOTHY_HOME)")
	flags.StringVar(&a.passphraseFile, "passphrase-file", os.Getenv("BOTHY_PASSPHRASE_FILE"), "read the step-up key's passphrase from `file` (also BOTHY_PASSPHRASE_FILE)")
	flags.BoolVar(&a.passkey, "passkey", false, "step up with a passkey in the browser, though this device has a step-up key")
	flags.BoolVar(&a.json, "json", false, "print results as JSON")

	add := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, c := range commands {
			c.GroupID = title
			root.AddCommand(c)
		}
	}
	add("Terminals:", a.openCommand(), a.execCommand(), a.attachCommand(), a.sessionsCommand(), a.demoCommand())
	add("Your login:", a.loginCommand(), a.enrolCommand(), a.logoutCommand(), a.whoamiCommand(), a.devicesCommand(), a.passkeysCommand())
	add("The instance:", a.hostsCommand(), a.peopleCommand(), a.groupsCommand(), a.grantsCommand(), a.tokensCommand(), a.auditCommand(), a.lockCommand())
	return root
}

type action func(ctx context.Context, args []string) error

// offline makes a command that needs no login. Its number of arguments is read
// from use: NAME is required, and [NAME] optional.
func (a *app) offline(use, short string, run action) *cobra.Command {
	words := len(strings.Fields(use)) - 1
	c := &cobra.Command{Use: use, Short: short, ValidArgsFunction: cobra.NoFileCompletions}
	c.Args = func(c *cobra.Command, args []string) error {
		if len(args) < words-strings.Count(use, "[") || len(args) > words && !strings.Contains(use, "...") {
			return fmt.Errorf("expected: %s", c.UseLine())
		}
		return nil
	}
	c.RunE = func(c *cobra.Command, args []string) error {
		a.started = true
		return run(c.Context(), args)
	}
	return c
}

// command makes a command that runs under the device's login, and completes its arguments in turn.
func (a *app) command(use, short string, run action, complete ...completer) *cobra.Command {
	c := a.offline(use, short, func(ctx context.Context, args []string) error {
		if err := a.connect(); err != nil {
			return err
		}
		return run(ctx, args)
	})
	c.ValidArgsFunction = func(c *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) >= len(complete) || complete[len(args)] == nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return a.completion(complete[len(args)])(c, args, typed)
	}
	return c
}

// change is command for a change whose reason the server keeps.
func (a *app) change(use, short string, run action, complete ...completer) *cobra.Command {
	c := a.command(use, short, run, complete...)
	c.Flags().StringVar(&a.reason, "reason", "from the command line", "why, for the record")
	return c
}

// topic makes a command that lists things, with the commands that act on them below it.
func (a *app) topic(name, short string, list func(use string) *cobra.Command, commands ...*cobra.Command) *cobra.Command {
	c := list(name)
	c.Short, c.Args = short, cobra.NoArgs
	c.AddCommand(append(commands, list("list"))...)
	return c
}
