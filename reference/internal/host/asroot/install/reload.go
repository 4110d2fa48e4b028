package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bothy.example/terminal/reference/internal/host/account"
	"bothy.example/terminal/reference/internal/host/asroot/manage"
	"bothy.example/terminal/reference/internal/host/boundary/manager"
	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/layout"
	"bothy.example/terminal/reference/internal/host/local"
	"bothy.example/terminal/reference/internal/host/location"
	"bothy.example/terminal/reference/protocol"
)

// These say why only a restart can apply the configuration.
var (
	ErrStopped  = errors.New("the host is not running")
	ErrNoReload = errors.New("the running host is of a release that cannot reload")
)

var errElsewhere = errors.New("the running service does not answer in state_dir; a new state_dir needs bothy-host restart")

// Status asks the running service for its sessions, and waits for one that is
// being replaced. It fails with [local.ErrNotRunning] only if no session can be alive.
func Status(ctx context.Context, stateDir string) (local.Status, error) {
	const pause, triesOnceThere = 100 * time.Millisecond, 50
	for tries, deadline := 0, time.Now().Add(2*layout.MaxGap); ; time.Sleep(pause) {
		status, err := local.StatusOf(ctx, stateDir)
		if !errors.Is(err, local.ErrNotRunning) || ctx.Err() != nil {
			return status, err
		}
		switch (manager.Client{}).Presence(ctx) {
		case manager.Absent:
			return status, err
		case manager.Present:
			tries++
		}
		if tries > triesOnceThere || time.Now().After(deadline) {
			return status, errElsewhere
		}
	}
}

// Reload has the running host take over the configuration, which ends only the
// sessions of accounts that are no longer listed. A [local.Refusal] leaves all as it was (SUR-1).
func Reload(ctx context.Context, configPath string) error {
	c, err := config.Load(configPath)
	if err != nil {
		return err
	}
	switch _, err := Status(ctx, c.StateDir); {
	case errors.Is(err, local.ErrNotRunning):
		return ErrStopped
	case errors.Is(err, local.ErrOlder):
		return ErrNoReload
	case err != nil:
		return err
	}
	before := socketUsers()
	added := slices.DeleteFunc(slices.Clone(c.SessionUsers), func(user string) bool {
		return slices.Contains(before, user) || !protocol.ValidSessionUser(user) // HD1 refuses the latter
	})
	if err = setSockets(ctx, true, added); err == nil {
		err = local.Reload(ctx, c.StateDir)
	}
	if _, refused := errors.AsType[local.Refusal](err); refused {
		return errors.Join(err, setSockets(ctx, false, added))
	} else if err != nil {
		return err
	}
	return setSockets(ctx, false, slices.DeleteFunc(before, func(user string) bool { return isSessionUser(c, user) }))
}

// DropHelper ends all that runs under user's helper, and lets no other start, whatever the service makes of it.
func DropHelper(ctx context.Context, user string) error {
	if !slices.Contains(socketUsers(), user) {
		removeRuntimeDirs(user)
		return nil
	}
	return setSockets(ctx, false, []string{user})
}

// removeRuntimeDirs clears up after a helper that was killed and has no successor. RemoveAll follows no link.
func removeRuntimeDirs(user string) {
	a, missing := account.Lookup(user)
	paths, _ := filepath.Glob(layout.RuntimeDirs)
	for _, path := range paths {
		if n, err := (location.System{}).Lstat(path); missing == nil && err == nil && n.UID == a.UID {
			_ = os.RemoveAll(path)
		}
	}
}

func socketUsers() []string {
	users, _ := filepath.Glob(layout.HelperSocket("*"))
	for i, path := range users {
		users[i] = strings.TrimSuffix(filepath.Base(path), ".sock")
	}
	return users
}

// setSockets opens or closes the sockets of these users' helpers. A helper ends with its socket.
func setSockets(ctx context.Context, open bool, users []string) error {
	for _, user := range users {
		var err error
		switch {
		case underSystemd() && open:
			_, err = manage.Systemctl(ctx, "enable", "--now", layout.HelperSocketUnit(user))
		case underSystemd():
			if _, err = manage.Systemctl(ctx, "disable", "--now", layout.HelperSocketUnit(user)); err == nil {
				err = manage.Systemd{}.Reset(ctx, user)
			}
		default:
			if err = (manager.Client{}).SetSocket(ctx, user, open); errors.Is(err, manager.ErrNotAllowed) {
				return ErrNoReload // supervise has run since before an upgrade
			}
		}
		if err != nil {
			return fmt.Errorf("the socket of %s: %w", user, err)
		}
		if !open {
			removeRuntimeDirs(user)
		}
	}
	return nil
}
