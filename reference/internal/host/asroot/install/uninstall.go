package install

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"bothy.example/terminal/reference/internal/host/account"
	"bothy.example/terminal/reference/internal/host/layout"
	"bothy.example/terminal/reference/internal/host/location"
	"bothy.example/terminal/reference/internal/plan"
)

// Uninstall plans the removal. The configuration, the state and the service's
// account go only with purge; session users and their homes always stay.
func Uninstall(configPath string, purge bool) (plan.Plan, error) {
	var p plan.Plan
	if underSystemd() {
		removeUnits(&p)
	} else if plan.Exists(layout.ManagerSocket) {
		return nil, errors.New("stop bothy-host supervise first; if it is not running, remove " + layout.ManagerSocket)
	}
	p.Remove(layout.RunDir)
	p.Remove(layout.SysctlFile)
	p.Remove(layout.NeedrestartFile)
	if purge {
		if err := planPurge(&p, configPath); err != nil {
			return nil, err
		}
	}
	p.Remove(layout.Program) // last, so that a failed run can be repeated
	return p, nil
}

func planPurge(p *plan.Plan, configPath string) error {
	c, err := loadOrDefault(configPath)
	if err != nil {
		return err
	}
	if service, err := account.Lookup(layout.ServiceUser); err == nil {
		// A folder of anyone else's was not made by install.
		if n, err := (location.System{}).Lstat(c.StateDir); err == nil && n.UID == service.UID {
			p.Remove(c.StateDir)
		}
		p.Run("/usr/sbin/userdel", layout.ServiceUser)
	}
	p.Remove(configPath)
	p.Remove(lastIDPath(configPath))
	p.Remove(filepath.Join(filepath.Dir(configPath), lockFile))
	if dir := filepath.Dir(configPath); filepath.Base(dir) == "bothy-host" && plan.Exists(configPath) {
		p.Add(func(context.Context) error {
			_ = os.Remove(dir) // it stays if it holds the operator's own files
			return nil
		}, "remove %s, if that leaves it empty", dir)
	}
	return nil
}
