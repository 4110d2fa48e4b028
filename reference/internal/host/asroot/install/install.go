// Package install changes the machine for a host: it installs and removes the
// service, and adds and removes session users. All of it needs root.
package install

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"bothy.example/terminal/reference/internal/host/account"
	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/layout"
	"bothy.example/terminal/reference/internal/host/location"
	"bothy.example/terminal/reference/internal/plan"
)

// programMode lets others run the binary but not read it. The kernel then
// makes a helper non-dumpable from its first instruction on.
const programMode = 0o711

//go:embed config.toml
var firstConfig []byte

// Install plans the installation, or the upgrade, of the running binary.
func Install(ctx context.Context, configPath string, systemd bool) (plan.Plan, error) {
	c, err := loadOrDefault(configPath)
	if err != nil {
		return nil, err
	}
	program, err := os.ReadFile("/proc/self/exe")
	if err != nil {
		return nil, err
	}
	var p plan.Plan
	if _, err := account.Lookup(layout.ServiceUser); err != nil {
		group := "--user-group"
		if _, err := user.LookupGroup(layout.ServiceUser); err == nil {
			group = "--gid=" + layout.ServiceUser
		}
		p.Run("/usr/sbin/useradd", "--system", group, "--home-dir", "/nonexistent", "--no-create-home", "--shell", "/usr/sbin/nologin", layout.ServiceUser)
	}
	p.Write(layout.Program, program, programMode)
	if !plan.Exists(configPath) {
		p.Write(configPath, firstConfig, 0o644)
	}
	if !plan.Exists(c.StateDir) { // one that exists may be a mistyped setting, so it is left for HD4
		p.Add(func(context.Context) error { return makeStateDir(c.StateDir) }, "make %s, for %s alone", c.StateDir, layout.ServiceUser)
	}
	if systemd {
		err = installUnits(ctx, &p, configPath, c)
	} else if len(p) > 0 && plan.Exists(layout.ManagerSocket) { // an old service must not meet new helpers
		applyInstallation(ctx, &p, configPath, c)
	}
	return p, err
}

func loadOrDefault(path string) (config.Config, error) {
	c, err := config.Load(path)
	if errors.Is(err, fs.ErrNotExist) {
		return config.Default(), nil
	}
	return c, err
}

func makeStateDir(dir string) error {
	service, err := account.Lookup(layout.ServiceUser)
	if err != nil {
		return err
	}
	return errors.Join(plan.MakeFolder(filepath.Dir(dir)), os.Mkdir(dir, 0o700), os.Chown(dir, int(service.UID), int(service.GID)))
}

// Fixes plans the changes to stock settings that a check would refuse.
func Fixes(ctx context.Context, configPath string) (plan.Plan, error) {
	c, err := loadOrDefault(configPath)
	if err != nil {
		return nil, err
	}
	all, err := account.All(ctx)
	if err != nil {
		return nil, err
	}
	var p plan.Plan
	for _, a := range all {
		home, err := os.Stat(a.Home)
		if err == nil && a.HasOwnHome() && home.Mode()&0o004 != 0 && !isSessionUser(c, a.Name) && ownsHome(a) {
			p.Add(func(context.Context) error { return closeHome(a, 0o007) },
				"close the home of %s to other accounts (HD9): chmod o= %q", a.Name, a.Home)
		}
	}
	if scope, _ := os.ReadFile(layout.PtraceScopeFile); strings.TrimSpace(string(scope)) == "0" {
		p.Add(func(context.Context) error {
			return errors.Join(plan.WriteFile(layout.SysctlFile, []byte("kernel.yama.ptrace_scope = 1\n"), 0o644),
				os.WriteFile(layout.PtraceScopeFile, []byte("1\n"), 0))
		}, "set kernel.yama.ptrace_scope to 1 (HD10), now and in %s", layout.SysctlFile)
	}
	return p, nil
}

func ownsHome(a account.Account) bool {
	path, _ := filepath.EvalSymlinks(a.Home)
	n, err := location.System{}.Lstat(path)
	return err == nil && n.UID == a.UID
}

// closeHome takes rights away from a's home. With the group's bits go those of
// any ACL. It holds the folder open, as a link on the way may be a's to change.
func closeHome(a account.Account, rights fs.FileMode) error {
	dir, err := os.Open(a.Home + "/")
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer dir.Close()
	n, err := location.System{}.Lstat(fmt.Sprintf("/proc/self/fd/%d/.", dir.Fd()))
	if err != nil || n.UID != a.UID {
		return errors.Join(fmt.Errorf("%s does not belong to %s, and is left as it is", a.Home, a.Name), err)
	}
	return dir.Chmod(n.Mode &^ rights)
}
