package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"strings"

	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/spf13/cobra"

	"bothy.example/terminal/reference/internal/host"
	"bothy.example/terminal/reference/internal/host/asroot/manage"
	"bothy.example/terminal/reference/internal/host/asroot/supervise"
	"bothy.example/terminal/reference/internal/host/asuser/observe"
	"bothy.example/terminal/reference/internal/host/asuser/ptyhelper"
	"bothy.example/terminal/reference/internal/host/boundary/manager"
	"bothy.example/terminal/reference/internal/host/boundary/wire"
	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/helper"
	"bothy.example/terminal/reference/internal/host/launch"
	"bothy.example/terminal/reference/internal/host/layout"
	"bothy.example/terminal/reference/internal/host/parked"
	"bothy.example/terminal/reference/internal/host/state"
)

func (a *app) run() *cobra.Command {
	return &cobra.Command{
		Use: "run", Short: "Run the service (started by the service manager)", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			err := a.serve(cmd.Context())
			if err != nil {
				a.notify("STATUS=" + strings.ReplaceAll(err.Error(), "\n", "; "))
			}
			for _, final := range []error{host.ErrRefused, host.ErrDismissed, state.ErrUnpaired, state.ErrDamaged, fs.ErrPermission, fs.ErrNotExist} {
				if errors.Is(err, final) { // HST-41
					return exit{layout.ExitRefused, err}
				}
			}
			return err
		},
	}
}

// notify tells the service manager, which passes it on to a command that waits for the start.
func (a *app) notify(state string) {
	if _, err := daemon.SdNotify(false, state); err != nil {
		a.log.Warn("could not notify the service manager", "error", err)
	}
}

func (a *app) serve(ctx context.Context) error {
	store := parked.Inherit()
	leaveOnSignal()
	c, err := config.Load(a.configPath)
	if runtime.GOOS != "linux" { // HST-42
		err = errPlatform
	}
	if err != nil {
		return exit{layout.ExitRefused, err}
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	leave := func() {}
	defer func() { leave() }() // once the helpers have ended
	pool := helper.NewPool(manager.Client{}, a.log)
	defer pool.Close()
	setup := func(c config.Config) host.Setup {
		checks := a.newDoctor(c, program, pool)
		return host.Setup{Config: c, Checks: checks, Launcher: launch.Launcher{Config: c, Checks: checks, Helpers: pool}}
	}
	first, started := setup(c), make(chan struct{})
	return host.Run(ctx, host.Options{
		Config: c, Checks: first.Checks, Launcher: first.Launcher, Helpers: pool, Log: a.log, Store: store,
		Started: func() { close(started); a.notify(daemon.SdNotifyReady) }, InCharge: func() { leave = manager.Client{}.Attend(started) },
		Reload: func() (host.Setup, error) {
			c, err := config.Load(a.configPath)
			return setup(c), err
		},
	})
}

func (a *app) supervise() *cobra.Command {
	return &cobra.Command{
		Use: "supervise", Short: "Be the service manager where there is no systemd, as in a container", Args: cobra.NoArgs, PreRunE: needRoot,
		RunE: func(cmd *cobra.Command, _ []string) error {
			program, err := os.Executable()
			if err != nil {
				return err
			}
			return supervise.Run(cmd.Context(), supervise.Options{Program: program, ConfigPath: a.configPath, Log: a.log})
		},
	}
}

func ptyHelper() *cobra.Command {
	return &cobra.Command{
		Use: "pty-helper", Short: "Start one session user's shells (started by the service manager)", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			listener, err := wire.Inherited()
			if err != nil {
				return err
			}
			service, err := serviceAccount()
			if err != nil {
				return err
			}
			self, err := ptyhelper.CurrentAccount()
			if err != nil {
				return err
			}
			return ptyhelper.Run(cmd.Context(), listener, int(service.UID), ptyhelper.Options{
				Account: self, Cgroup: ptyhelper.DelegatedCgroup(), Handlers: observe.Handlers(self), Login: ptyhelper.NewLogin(),
			})
		},
	}
}

func keepHelper() *cobra.Command {
	return &cobra.Command{
		Use: supervise.KeeperCommand + " USER", Hidden: true, Args: cobra.ExactArgs(1), PreRunE: needRoot,
		RunE: func(_ *cobra.Command, args []string) error {
			program, err := os.Executable()
			if err != nil {
				return err
			}
			return supervise.Keep(program, args[0])
		},
	}
}

func manageUnits() *cobra.Command {
	return &cobra.Command{
		Use: "manage-units", Hidden: true, Args: cobra.NoArgs, PreRunE: needRoot,
		RunE: func(cmd *cobra.Command, _ []string) error {
			listener, err := wire.Inherited()
			if err != nil {
				return err
			}
			service, err := serviceAccount()
			if err != nil {
				return err
			}
			return manage.Serve(cmd.Context(), listener, int(service.UID), manage.Systemd{})
		},
	}
}
