package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"bothy.example/terminal/reference/internal/host/account"
	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/layout"
	"bothy.example/terminal/reference/internal/host/state"
	"bothy.example/terminal/reference/internal/plan"
	"bothy.example/terminal/reference/protocol"
)

const lockFile = ".bothy-host.lock"

func isSessionUser(c config.Config, name string) bool { return slices.Contains(c.SessionUsers, name) }

// AddUser makes an account, or takes over an existing one if that is asked
// for, and lists it in the configuration. The caller reloads the host.
func AddUser(ctx context.Context, configPath, name string, existing bool) error {
	return changeConfig(configPath, func(c config.Config, text []byte) ([]byte, error) {
		if err := vetName(c, name); err != nil {
			return nil, err
		}
		text, err := withUser(text, name)
		if err != nil {
			return nil, err
		}
		last, err := readLastID(configPath)
		if err != nil {
			return nil, err
		}
		a, err := account.Lookup(name)
		switch {
		case err == nil && (a.UID == 0 || name == layout.ServiceUser):
			return nil, fmt.Errorf("%s is root or the service's own account", name)
		case err == nil && !existing:
			return nil, fmt.Errorf("the account %s exists; to hand it and its files to a person, add --existing", name)
		case err != nil && existing:
			return nil, err
		case err != nil:
			if a, err = makeAccount(ctx, name, last); err != nil {
				return nil, fmt.Errorf("making the account: %w", err)
			}
		}
		return text, errors.Join(spendIDs(configPath, a), closeHome(a, 0o077))
	})
}

func vetName(c config.Config, name string) error {
	bound, err := state.EverBound(c.StateDir)
	switch {
	case !protocol.ValidSessionUser(name) || strings.Trim(name, "0123456789") == "": // systemd takes digits for a user ID
		return fmt.Errorf("%q is no name for a session user: use at most 64 letters, digits, _ . and -, beginning with a letter", name)
	case isSessionUser(c, name):
		return fmt.Errorf("%s is a session user already", name)
	case slices.Contains(bound, name): // HST-10
		return fmt.Errorf("%s was once tied to a person and is never used again; choose another name", name)
	}
	return err
}

func makeAccount(ctx context.Context, name string, lastID uint32) (account.Account, error) {
	loginShell := "/bin/bash"
	if !plan.Exists(loginShell) {
		loginShell = "/bin/sh"
	}
	command := []string{"/usr/sbin/useradd", "--create-home", "--user-group", "--key", "HOME_MODE=0700", "--shell", loginShell}
	if lastID != 0 {
		command = append(command, "--key", fmt.Sprint("UID_MIN=", lastID+1), "--key", fmt.Sprint("GID_MIN=", lastID+1))
	}
	if err := plan.Run(ctx, append(command, "--", name)...); err != nil {
		return account.Account{}, err
	}
	return account.Lookup(name)
}

// RemoveUser takes a session user and their working directories out of the
// configuration, and closes the home (HST-10). The caller reloads the host.
func RemoveUser(configPath, name string) error {
	return changeConfig(configPath, func(c config.Config, text []byte) ([]byte, error) {
		if !isSessionUser(c, name) {
			return nil, fmt.Errorf("%q is not a session user", name)
		}
		text, err := withoutUser(text, name)
		a, missing := account.Lookup(name)
		if err == nil && missing == nil {
			err = spendIDs(configPath, a) // it may have been listed by hand
		}
		if err == nil {
			_, err = CloseFormerHome(name)
		}
		return text, err
	})
}

// EndUserServices ends what systemd runs for a removed session user, and keeps it from starting at boot (HST-10).
func EndUserServices(ctx context.Context, name string) error {
	if a, missing := account.Lookup(name); missing == nil && a.UID != 0 && plan.HasSystemd() {
		unit := fmt.Sprintf("user@%d.service", a.UID)
		// A service could hold up a stop for minutes, and turn linger on again meanwhile. This fails if none runs.
		_ = plan.Run(ctx, "systemctl", "kill", "--signal=KILL", unit)
		var p plan.Plan
		if a.Lingers() {
			p.Run("loginctl", "disable-linger", fmt.Sprint(a.UID))
		}
		p.Run("systemctl", "stop", unit)
		err := p.Apply(ctx)
		_ = plan.Run(ctx, "systemctl", "reset-failed", unit) // the kill counts as a failure
		return err
	}
	return nil
}

// CloseFormerHome closes the home of a removed session user, and reports whether it was open.
// A home that is not the account's own, or is root's, is not ours to close; HD9 judges it.
func CloseFormerHome(name string) (wasOpen bool, err error) {
	if a, missing := account.Lookup(name); missing == nil && a.UID != 0 && ownsHome(a) {
		home, err := os.Stat(a.Home)
		if err != nil {
			return false, err
		}
		return home.Mode()&0o077 != 0, closeHome(a, 0o077)
	}
	return false, nil
}

func changeConfig(path string, change func(config.Config, []byte) ([]byte, error)) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return fmt.Errorf("%w; run bothy-host install first", err)
	}
	lock := flock.New(filepath.Join(filepath.Dir(path), lockFile)) // only root can open it, so only root can hold it
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	c, err := config.Load(path)
	if err != nil {
		return err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if text, err = change(c, text); err != nil {
		return err
	}
	return plan.WriteFile(path, text, 0o644)
}
