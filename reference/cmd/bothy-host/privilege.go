package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"

	"github.com/spf13/cobra"

	"bothy.example/terminal/reference/internal/host/account"
	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/layout"
)

var errPlatform = errors.New("bothy-host keeps accounts apart on Linux only (peer_check_unavailable)")

func needRoot(cmd *cobra.Command, _ []string) error {
	switch {
	case runtime.GOOS != "linux":
		return errPlatform
	case os.Geteuid() != 0:
		return fmt.Errorf("%s needs root; run it with sudo", cmd.CommandPath())
	}
	return nil
}

func serviceAccount() (account.Account, error) {
	service, err := account.Lookup(layout.ServiceUser)
	if err != nil {
		return service, fmt.Errorf("%w; run bothy-host install first", err)
	}
	if service.UID == 0 {
		return service, fmt.Errorf("the account %s is root", layout.ServiceUser)
	}
	return service, nil
}

// asService runs work in the service's account, so that root leaves no file of
// its own in the state directory. Under root, the whole command runs again there.
func (a *app) asService(work func(*cobra.Command, config.Config, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if runtime.GOOS != "linux" {
			return errPlatform
		}
		service, err := serviceAccount()
		switch {
		case err != nil:
			return err
		case os.Geteuid() == 0:
			return again(cmd.Context(), service)
		case os.Geteuid() != int(service.UID):
			return needRoot(cmd, args)
		}
		c, err := config.Load(a.configPath)
		if err != nil {
			return err
		}
		return work(cmd, c, args)
	}
}

func again(ctx context.Context, as account.Account) error {
	child := exec.CommandContext(ctx, "/proc/self/exe", os.Args[1:]...)
	child.Args[0] = os.Args[0]
	child.Stdin, child.Stdout, child.Stderr = os.Stdin, os.Stdout, os.Stderr
	child.Cancel = func() error { return child.Process.Signal(os.Interrupt) }
	as.Own(child)
	err := child.Run()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit{code: max(1, failed.ExitCode())}
	} else if err != nil {
		return fmt.Errorf("running as %s: %w", as.Name, err)
	}
	return nil
}
