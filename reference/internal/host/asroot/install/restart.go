package install

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"syscall"

	"bothy.example/terminal/reference/internal/host/asroot/manage"
	"bothy.example/terminal/reference/internal/host/boundary/manager"
	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/layout"
	"bothy.example/terminal/reference/internal/plan"
	"bothy.example/terminal/reference/protocol"
)

// These say that the host does not run because it is not yet set up.
var (
	ErrNoManager = errors.New("no service manager runs this host; start bothy-host supervise, or run bothy-host install under systemd")
	ErrUnpaired  = errors.New("the host starts once it is paired")
	ErrNoUsers   = errors.New("the host starts once it has a session user")
)

// Restart ends all sessions, and starts the service and the helpers that the
// configuration now lists (HST-9). If that cannot be read, nothing changes.
// It returns when the service has started, or with the reason why it has not.
func Restart(ctx context.Context, configPath string) error {
	c, err := config.Load(configPath)
	if err != nil {
		return err
	}
	if underSystemd() {
		err = restartUnits(ctx, c)
	} else if err = (manager.Client{}).Restart(ctx); errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		return ErrNoManager
	}
	_, refused := errors.AsType[manager.Refusal](err)
	switch {
	case err != nil && !refused:
		return fmt.Errorf("the restart failed: %w", err)
	case !paired(c):
		return ErrUnpaired
	case len(c.SessionUsers) == 0:
		return ErrNoUsers
	case refused:
		return fmt.Errorf("the host did not start: %w", err)
	}
	return nil
}

// restartStep ends an installation, after which the host may still lack a pairing or a session user.
func restartStep(configPath string) func(context.Context) error {
	return func(ctx context.Context) error {
		if err := Restart(ctx, configPath); !errors.Is(err, ErrUnpaired) && !errors.Is(err, ErrNoUsers) {
			return err
		}
		return nil
	}
}

func restartUnits(ctx context.Context, c config.Config) error {
	var wanted []string
	for _, user := range c.SessionUsers {
		if protocol.ValidSessionUser(user) { // HD1 reports the others
			wanted = append(wanted, layout.HelperSocketUnit(user))
		}
	}
	var p plan.Plan
	p.Run("systemctl", "stop", layout.ServiceUnit)
	p.Run("systemctl", "stop", layout.ManagerUnit, layout.HelperUnit("*"))
	if stale := slices.DeleteFunc(enabledSockets(), func(unit string) bool { return slices.Contains(wanted, unit) }); len(stale) > 0 {
		p.Run(append([]string{"systemctl", "disable", "--now"}, stale...)...)
	}
	if enabled := enabledSockets(); slices.ContainsFunc(wanted, func(unit string) bool { return !slices.Contains(enabled, unit) }) {
		p.Run(append([]string{"systemctl", "enable"}, wanted...)...)
	}
	p.Run(append([]string{"systemctl", "restart", layout.ManagerSocketUnit}, wanted...)...)
	if err := p.Apply(ctx); err != nil || !paired(c) {
		return err
	}
	return startUnit(ctx, "start")
}

// startUnit waits, since the unit's type is notify.
func startUnit(ctx context.Context, verb string) error {
	_, err := manage.Systemctl(ctx, verb, layout.ServiceUnit)
	if err != nil {
		if why, _ := manage.Systemctl(ctx, "show", "--property=StatusText", "--value", layout.ServiceUnit); why != "" {
			return manager.Refusal(why)
		}
	}
	return err
}
