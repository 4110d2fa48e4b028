package install

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"text/template"
	"unicode"

	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/layout"
	"bothy.example/terminal/reference/internal/host/manager"
	"bothy.example/terminal/reference/internal/host/state"
	"bothy.example/terminal/reference/internal/plan"
	"bothy.example/terminal/reference/protocol"
)

// ErrNoManager says that there is nothing to restart.
var ErrNoManager = errors.New("no service manager runs this host; start bothy-host supervise, or run bothy-host install under systemd")

//go:embed units
var unitFiles embed.FS

func underSystemd() bool { return plan.HasSystemd() && plan.Exists(unitPath(layout.ServiceUnit)) }

func unitPath(name string) string { return filepath.Join(layout.UnitDir, name) }

func renderUnit(name, configPath, stateDir string) ([]byte, error) {
	if strings.ContainsFunc(configPath+stateDir, unicode.IsControl) {
		return nil, errors.New("a unit file cannot hold a path with a control character")
	}
	word := func(s string) string {
		return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%").Replace(s) + `"`
	}
	unit, err := template.New(name).Funcs(template.FuncMap{
		"word": word, "argument": func(s string) string { return word(strings.ReplaceAll(s, "$", "$$")) },
	}).ParseFS(unitFiles, "units/"+name)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = unit.Execute(&text, map[string]any{
		"User": layout.ServiceUser, "Program": layout.Program, "ConfigPath": configPath, "StateDir": stateDir,
		"ExitRefused": layout.ExitRefused, "ManagerSocket": layout.ManagerSocket, "HelperSocket": layout.HelperSocket("%i"),
		"EnvironmentFile": layout.EnvironmentFile, "LocaleFile": layout.LocaleFile,
	})
	return text.Bytes(), err
}

func installUnits(p *plan.Plan, configPath string, c config.Config) error {
	for _, name := range layout.Units() {
		text, err := renderUnit(name, configPath, c.StateDir)
		if err != nil {
			return err
		}
		p.Write(unitPath(name), text, 0o644)
	}
	if len(*p) == 0 && plan.Exists(unitPath("multi-user.target.wants/"+layout.ServiceUnit)) {
		return nil
	}
	p.Run("systemctl", "enable", layout.ServiceUnit, layout.ManagerSocketUnit) // also reloads the units
	what := "start the host's sockets"
	if paired(c) {
		what = "restart the host, which ends all sessions"
	}
	p.Add(func(ctx context.Context) error { return restartUnits(ctx, c) }, "%s", what)
	return nil
}

func removeUnits(p *plan.Plan) {
	p.Run("systemctl", "disable", "--now", layout.ServiceUnit)
	p.Run(slices.Concat([]string{"systemctl", "disable", "--now", layout.ManagerSocketUnit}, enabledSockets())...)
	p.Run("systemctl", "stop", layout.ManagerUnit, layout.HelperUnit("*"))
	for _, name := range layout.Units() {
		p.Remove(unitPath(name))
	}
	p.Run("systemctl", "daemon-reload")
	p.Run("systemctl", "reset-failed", "bothy-host*")
}

func paired(c config.Config) bool { return plan.Exists(filepath.Join(c.StateDir, state.KeyFile)) }

func enabledSockets() []string {
	links, _ := filepath.Glob(unitPath("sockets.target.wants/" + layout.HelperSocketUnit("*")))
	for i, link := range links {
		links[i] = filepath.Base(link)
	}
	return links
}

// Restart ends all sessions, and starts the service and the helpers that the
// configuration now lists (HST-9). If that cannot be read, nothing changes.
func Restart(ctx context.Context, configPath string) error {
	c, err := config.Load(configPath)
	if err != nil {
		return err
	}
	if underSystemd() {
		return restartUnits(ctx, c)
	}
	err = manager.Client{}.Restart(ctx)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		return ErrNoManager
	}
	return err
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
	if paired(c) {
		p.Run("systemctl", "start", layout.ServiceUnit)
	}
	return p.Apply(ctx)
}
