package cli

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/demo"
)

type demoFlags struct {
	terminalFlags
	serve string
	proxy string
	web   bool
}

func (a *app) demoCommand() *cobra.Command {
	var f demoFlags
	c := a.offline("demo [COMMAND...]", "Try it: a server, a host and a device on this machine, with throwaway state", func(ctx context.Context, args []string) error {
		return a.demo(ctx, args, f)
	})
	c.Use = "demo [flags] [-- COMMAND...]"
	c.Flags().SetInterspersed(false)
	c.Flags().StringVar(&f.serve, "serve", "", "open no terminal: stay up, and write the URL, host ID and device credentials to `file` as JSON")
	c.Flags().BoolVar(&f.web, "web", false, "also print a one-time link to the web console")
	c.Flags().StringVar(&f.proxy, "proxy", "", "open no terminal: stay up, and show the development server at `url` on the demo's origin; implies --web")
	return a.terminalCommand(c, &f.terminalFlags)
}

func (a *app) demo(ctx context.Context, command []string, f demoFlags) error {
	say := func(format string, args ...any) { a.terminal.Say("demo: "+format, args...) }
	f.web = f.web || f.proxy != ""
	d, err := demo.Start(ctx, demo.Options{Command: command, Passkeys: f.web, Proxy: f.proxy, Step: say})
	if err != nil {
		return err
	}
	defer d.Close()
	a.client = d.Client
	say("the shell runs as you, without the account isolation of a real host")
	if f.web {
		link, err := d.ConsoleLink(ctx)
		if err != nil {
			return err
		}
		say("the console, by a link that works once: %s", link)
	}
	if f.proxy != "" {
		say("your page, which is logged in once the console is: %s", d.PageLink())
	}
	defer func() {
		if bytes, err := d.Relayed(); err == nil {
			say("the relay carried %d bytes of ciphertext", bytes)
		}
	}()
	// With --web and nobody at this terminal, the browser is the only way in.
	if f.serve != "" || f.proxy != "" || f.web && len(command) == 0 && !a.terminal.Interactive() {
		return a.serveDemo(ctx, d, f.serve)
	}
	if err := a.hold(); err != nil {
		return err
	}
	s := a.shell(f.terminalFlags, nil)
	s.Options.Profile = demo.Profile
	code, err := s.Open(ctx, d.HostID)
	if errors.Is(err, device.ErrDetached) && ctx.Err() == nil { // nothing is left to return to
		err = device.ErrClosed
	}
	return a.finish(ctx, s, code, err)
}

func (a *app) serveDemo(ctx context.Context, d *demo.Demo, file string) error {
	if file != "" {
		if err := d.WriteCredentials(file); err != nil {
			return err
		}
		defer os.Remove(file)
		a.terminal.Say("demo: a client finds the URL, host and credentials in %s", file)
	}
	a.terminal.Say("demo: serving until Ctrl-C")
	<-ctx.Done()
	a.exitCode = 0
	return nil
}
