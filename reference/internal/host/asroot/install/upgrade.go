package install

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"bothy.example/terminal/reference/internal/host/asroot/manage"
	"bothy.example/terminal/reference/internal/host/boundary/manager"
	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/layout"
	"bothy.example/terminal/reference/internal/host/local"
	"bothy.example/terminal/reference/internal/plan"
)

// applyInstallation has the host run what p installs. A service that can leave its sessions
// to this release does so (SUR-4). Otherwise the plan says whose sessions end (SUR-3).
func applyInstallation(ctx context.Context, p *plan.Plan, configPath string, c config.Config) {
	status, err := Status(ctx, c.StateDir)
	switch {
	case !paired(c) && plan.HasSystemd():
		p.Add(restartStep(configPath), "start the host's sockets")
	case errors.Is(err, local.ErrNotRunning):
		p.Add(restartStep(configPath), "start the host")
	case err != nil || status.Format != layout.ParkedFormat:
		p.Add(restartStep(configPath), "restart the host, which ends all sessions, since the running one cannot hand them to this release%s", whose(status, nil))
	default:
		// The new service would exit on a configuration that fails a check, and the sessions would end. The old one refuses it, and runs on.
		var first plan.Plan
		first.Add(func(ctx context.Context) error { return vet(ctx, configPath) }, "check and reload the configuration%s",
			whose(status, func(user string) bool { return !isSessionUser(c, user) }))
		*p = slices.Concat(first, *p)
		p.Add(replace, "have a new service take over the sessions")
	}
}

func whose(status local.Status, only func(string) bool) (text string) {
	for _, line := range status.Describe(only) {
		text += "\n      ends the sessions of " + line
	}
	return text
}

func vet(ctx context.Context, configPath string) error {
	if err := Reload(ctx, configPath); err != nil {
		return fmt.Errorf("%w; nothing is installed, and the host runs on", err)
	}
	return nil
}

// replace returns when the new service has started, or with the reason why it has not.
func replace(ctx context.Context) (err error) {
	if !underSystemd() {
		err = manager.Client{}.Replace(ctx)
	} else if _, err = manage.Systemctl(ctx, "restart", layout.ManagerUnit); err == nil {
		err = startUnit(ctx, "restart") // by RestartKillSignal
	}
	if err != nil {
		return fmt.Errorf("the host did not start: %w", err)
	}
	return nil
}
