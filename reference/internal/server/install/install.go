// Package install sets the server up under systemd. It needs root.
package install

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"

	"bothy.example/terminal/reference/internal/plan"
	"bothy.example/terminal/reference/internal/server"
	"bothy.example/terminal/reference/internal/server/config"
)

// The unit names these too.
const (
	service  = "bothy-server" // the unit, its account and its group
	program  = "/usr/local/bin/bothy-server"
	unitFile = "/etc/systemd/system/bothy-server.service"
)

//go:embed bothy-server.service
var unit []byte

var configDir = filepath.Dir(config.DefaultPath)

// Install plans the installation, or the upgrade, of the running binary.
// With an empty site it takes the configuration that is there.
func Install(ctx context.Context, site Site, start bool) (plan.Plan, error) {
	var p plan.Plan
	stateDir := config.Default().Server.StateDir
	if _, err := user.Lookup(service); err != nil {
		group := "--user-group"
		if _, err := user.LookupGroup(service); err == nil {
			group = "--gid=" + service
		}
		p.Run("/usr/sbin/useradd", "--system", group, "--home-dir", stateDir, "--no-create-home", "--shell", "/usr/sbin/nologin", service)
	}
	if !plan.Exists(stateDir) { // systemd would make it too late for a master secret from elsewhere
		p.Run("install", "-d", "-m", "700", "-o", service, "-g", service, stateDir)
	}
	var cfg config.Config
	var err error
	if site == (Site{}) {
		cfg, err = existingConfig()
	} else {
		cfg, err = site.configure(&p)
	}
	if err != nil {
		return nil, err
	}
	self, err := os.ReadFile("/proc/self/exe")
	if err != nil {
		return nil, err
	}
	p.Write(program, self, 0o755)
	p.Write(unitFile, unit, 0o644)
	if len(p) == 0 && (!start || runsProgram(ctx)) {
		return nil, nil
	}
	// These hold the TLS key, and may hold the database's password. A master secret beside them keeps its mode.
	shared := []string{configDir, config.DefaultPath}
	for _, file := range []string{cfg.Server.TLSCertFile, cfg.Server.TLSKeyFile} {
		if filepath.Dir(file) == configDir {
			shared = append(shared, file)
		}
	}
	p.Run(append([]string{"chgrp", service}, shared...)...)
	p.Run(append([]string{"chmod", "g=rX,o="}, shared...)...)
	p.Run("systemctl", "enable", service) // also reloads the unit
	if start {
		p.Add(restart, "start or restart the server")
	}
	return p, nil
}

// runsProgram reports whether the service runs, and from the installed file.
func runsProgram(ctx context.Context) bool {
	pid, _ := exec.CommandContext(ctx, "systemctl", "show", "--property=MainPID", "--value", service).Output()
	running, _ := os.Readlink("/proc/" + strings.TrimSpace(string(pid)) + "/exe") // a replaced file has " (deleted)" added
	return running == program
}

func existingConfig() (config.Config, error) {
	if !plan.Exists(config.DefaultPath) {
		return config.Config{}, fmt.Errorf("there is no %s yet: add --url, --cert and --key, or write it first", config.DefaultPath)
	}
	cfg, err := config.Load(config.DefaultPath, nil)
	if err != nil {
		return cfg, err
	}
	return cfg, server.CheckCertificate(cfg)
}

// restart returns once the server listens, or with the reason why it does not.
func restart(ctx context.Context) error {
	if err := plan.Run(ctx, "systemctl", "restart", service); err != nil {
		_ = plan.Run(ctx, "journalctl", "--sync") // without it the last line may be missing
		log, _ := exec.CommandContext(ctx, "journalctl", "--identifier", service, "--lines=1", "--output=cat").Output()
		return fmt.Errorf("%w\nIts log ends with:\n  %s", err, strings.TrimSpace(string(log)))
	}
	return nil
}
