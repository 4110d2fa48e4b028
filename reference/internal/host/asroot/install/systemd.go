package install

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"text/template"
	"unicode"

	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/layout"
	"bothy.example/terminal/reference/internal/host/state"
	"bothy.example/terminal/reference/internal/plan"
)

//go:embed units
var unitFiles embed.FS

//go:embed needrestart.conf
var needrestart []byte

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
		"MaxParked": layout.MaxParked, "ExitReplaced": layout.ExitReplaced,
		"EnvironmentFile": layout.EnvironmentFile, "LocaleFile": layout.LocaleFile,
	})
	return text.Bytes(), err
}

func installUnits(ctx context.Context, p *plan.Plan, configPath string, c config.Config) error {
	for _, name := range layout.Units() {
		text, err := renderUnit(name, configPath, c.StateDir)
		if err != nil {
			return err
		}
		p.Write(unitPath(name), text, 0o644)
	}
	current := len(*p) == 0 && plan.Exists(unitPath("multi-user.target.wants/"+layout.ServiceUnit))
	p.Write(layout.NeedrestartFile, needrestart, 0o644) // also where needrestart may be installed later
	if current {
		return nil
	}
	p.Run("systemctl", "enable", layout.ServiceUnit, layout.ManagerSocketUnit) // also reloads the units
	applyInstallation(ctx, p, configPath, c)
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
