package install

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"bothy.example/terminal/reference/internal/host/account"
	"bothy.example/terminal/reference/internal/host/layout"
	"bothy.example/terminal/reference/internal/host/location"
)

// Uninstall plans the removal. The configuration, the state and the service's
// account go only with purge; session users and their homes always stay.
func Uninstall(configPath string, purge bool) (Plan, error) {
	var p Plan
	if underSystemd() {
		p.removeUnits()
	} else if exists(layout.ManagerSocket) {
		return nil, errors.New("stop bothy-host supervise first; if it is not running, remove " + layout.ManagerSocket)
	}
	p.remove(layout.RunDir)
	p.remove(layout.SysctlFile)
	if purge {
		if err := p.purge(configPath); err != nil {
			return nil, err
		}
	}
	p.remove(layout.Program) // last, so that a failed run can be repeated
	return p, nil
}

func (p *Plan) purge(configPath string) error {
	c, err := loadOrDefault(configPath)
	if err != nil {
		return err
	}
	if service, err := account.Lookup(layout.ServiceUser); err == nil {
		// A folder of anyone else's was not made by install.
		if n, err := (location.System{}).Lstat(c.StateDir); err == nil && n.UID == service.UID {
			p.remove(c.StateDir)
		}
		p.run("/usr/sbin/userdel", layout.ServiceUser)
	}
	p.remove(configPath)
	p.remove(lastIDPath(configPath))
	p.remove(filepath.Join(filepath.Dir(configPath), lockFile))
	if dir := filepath.Dir(configPath); filepath.Base(dir) == "bothy-host" && exists(configPath) {
		p.add(func(context.Context) error {
			_ = os.Remove(dir) // it stays if it holds the operator's own files
			return nil
		}, "remove %s, if that leaves it empty", dir)
	}
	return nil
}
