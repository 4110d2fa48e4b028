package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/cli/pipe"
	"bothy.example/terminal/reference/internal/cli/shell"
	"bothy.example/terminal/reference/internal/cli/tty"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

const execHelp = `, with clean input, output and error output.

The words are joined with spaces and given to your login shell there, as ssh does. Flags come before HOST.
The exit code is the command's, and 255 on any other end. Signals are passed on; the same one again
within 2 s closes the session. The command outlasts a broken link, and no byte is lost.`

type execFlags struct {
	openingFlags
	noInput bool
}

func (a *app) execCommand() *cobra.Command {
	var f execFlags
	c := a.command("exec [flags] HOST [--] COMMAND...", "Run one command on a host", func(ctx context.Context, args []string) error {
		return a.exec(ctx, args[0], strings.Join(commandWords(args), " "), f)
	}, hosts.complete)
	c.Long = c.Short + execHelp
	c.Args = func(c *cobra.Command, args []string) error {
		if len(args) < 2 {
			return fmt.Errorf("expected: %s", c.UseLine())
		}
		if args[1] != "--" && strings.HasPrefix(args[1], "-") {
			return fmt.Errorf("%s stands where the command begins: flags come before HOST", args[1])
		}
		return checkCommand(commandWords(args))
	}
	c.Flags().SetInterspersed(false) // rsync puts its own flags behind the host
	c.Flags().BoolVarP(&f.noInput, "no-input", "n", false, "give the command no input, and leave standard input unread")
	a.openingFlags(c, &f.openingFlags)
	c.PreRun = func(*cobra.Command, []string) { a.exitCode = exitNoSession; a.signals.keepIgnored() }
	c.SetFlagErrorFunc(explainSSHFlag)
	return c
}

// sshFlags are those that people, and programs such as rsync, bring along from ssh.
var sshFlags = map[string]string{
	"l": "your account on a host is given to you, so leave out -l and USER@",
	"t": "for a command that needs a terminal, use 'bothy open HOST -- COMMAND'",
	"L": "there is no port forwarding", "R": "there is no port forwarding", "D": "there is no port forwarding",
}

func explainSSHFlag(_ *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && sshFlags[unknown.GetSpecifiedName()] != "" {
		return fmt.Errorf("%w: %s", err, sshFlags[unknown.GetSpecifiedName()])
	}
	return err
}

func commandWords(args []string) []string {
	if args[1] == "--" {
		return args[2:]
	}
	return args[1:]
}

func checkCommand(words []string) error {
	switch line := strings.Join(words, " "); {
	case strings.TrimSpace(line) == "":
		return errors.New("the command is empty")
	case !frame.ValidCommand([]byte(line)):
		return fmt.Errorf("the command has %d bytes, and may have %d", len(line), frame.MaxData)
	}
	return nil
}

func (a *app) exec(ctx context.Context, name, command string, f execFlags) error {
	// Questions and notices go to the person. Only a failure goes to standard error, after this returns.
	standard := a.terminal
	person, done := tty.Controlling()
	a.terminal = person
	defer func() { a.terminal = standard; done() }()

	a.client.PrepareOpen(ctx)
	host, err := hosts.find(ctx, a, name)
	if err != nil {
		return err
	}
	profile, err := chooseProfile(host, f.profile)
	if err != nil {
		return err
	}
	if err := a.checkNameIsFree(ctx, f.name); err != nil {
		return err
	}
	options := device.Options{Host: &host, Profile: profile.Name, Name: f.name}
	if err := a.openUnderLock(ctx, &options, name, profile, f.profile); err != nil {
		return err
	}
	if err := a.warnOfForeignHost(ctx, host, f.foreign); err != nil {
		return err
	}
	p := &pipe.Pipe{In: person.Yielding(standard.In), Out: standard.Out, Err: standard.Err}
	if f.noInput {
		p.In = strings.NewReader("")
	}
	remote, err := a.client.Exec(ctx, host.ID, device.ExecOptions{
		Options: options, Command: command, Environment: os.Environ(),
		OnDeadline: shell.WarnOnce(person),
	})
	if err != nil {
		return a.whyClosed(ctx, protocol.ID{}, err)
	}
	signals, restore := a.signals.divert(pipe.Signals()...)
	code, err := p.Run(ctx, remote, signals)
	restore()
	if closing := remote.Close(context.WithoutCancel(ctx)); closing != nil {
		standard.Say("bothy: The command may still be running: bothy sessions close %s", short(remote.Session.ID))
	}
	return a.finishExec(ctx, remote.Session.ID, p, code, err)
}

func (a *app) finishExec(ctx context.Context, session protocol.ID, p *pipe.Pipe, code int, err error) error {
	if gaveUp, ok := errors.AsType[pipe.GaveUp](err); ok {
		code, err = 128+int(gaveUp), nil
	}
	if err != nil {
		return a.whyClosed(ctx, session, err)
	}
	if 0 <= code && code < exitNoSession { // any other must not wrap around to success
		a.exitCode = code
	}
	if p.Interrupted && code == 128+int(syscall.SIGINT) {
		dieOf(syscall.SIGINT) // a shell leaves its loop only for a child that the signal has ended
	}
	return nil
}
