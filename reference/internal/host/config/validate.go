package config

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/message"
)

const (
	maxScrollback = 256 << 20
	maxNameLength = 64
)

// Validate names every setting whose value cannot be used. The list of session
// users is left to check HD1, so that the server hears what is wrong with it.
func (c Config) Validate() error {
	var p problems
	p.need(filepath.IsAbs(c.StateDir), "state_dir", "must be an absolute path")
	p.need(c.CAFile == "" || filepath.IsAbs(c.CAFile), "ca_file", "must be an absolute path")
	p.need(c.ClaudeBin == "" || filepath.IsAbs(c.ClaudeBin), "claude_bin", "must be an absolute path")
	p.need(c.ClaudeCAFile == "" || filepath.IsAbs(c.ClaudeCAFile), "claude_ca_file", "must be an absolute path")
	p.need(c.ClaudeProxy == "" || isProxy(c.ClaudeProxy), "claude_proxy", "must look like http://proxy.example.org:3128, or the same with https")
	p.need(!strings.ContainsFunc(c.ClaudeNoProxy, unicode.IsControl), "claude_no_proxy", "must be a list on one line, with commas")
	p.need(c.ScrollbackBytes >= 0 && c.ScrollbackBytes <= maxScrollback, "scrollback_bytes", fmt.Sprint("must be from 0 to ", maxScrollback))
	p.need(slices.Contains([]string{"", Halt, Block}, c.OnSubscriptionLogin), "on_subscription_login", `must be "halt" or "block"`)
	p.need(c.Lock == "" || c.LockCode() != "", "lock", "must be a lock code, as bothy lock status shows it to an owner")
	p.need(c.Lock != "" || !c.LockAllowsConsole, "lock_allows_console", "is only for a host with the setting lock")
	p.duration("credential_check_interval", c.CredentialCheckInterval)
	p.duration("entry_scan_timeout", c.EntryScanTimeout)
	p.duration("local_confirm_timeout", c.LocalConfirmTimeout)
	p.atMost("profiles", len(c.Profiles), message.MaxProfiles)
	p.atMost("session_users", len(c.SessionUsers), message.MaxSessionUsers)
	p.profiles(c.Profiles)
	for user, dirs := range c.ClaudeWorkdirs {
		p.atMost("claude_workdirs."+user, len(dirs), message.MaxWorkdirs)
		for i, dir := range dirs {
			key := fmt.Sprintf("claude_workdirs.%s[%d]", user, i)
			p.label(key+".label", dir.Label)
			p.need(filepath.IsAbs(dir.Path), key+".path", "must be an absolute path")
		}
	}
	return errors.Join(p...)
}

func isProxy(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}

type problems []error

func (p *problems) need(ok bool, key, rule string) {
	if !ok {
		*p = append(*p, fmt.Errorf("host_service.%s %s", key, rule))
	}
}

func (p *problems) atMost(key string, entries, limit int) {
	p.need(entries <= limit, key, fmt.Sprintf("has more than %d entries", limit))
}

func (p *problems) duration(key string, d Duration) {
	p.need(d.Duration > 0, key, `must be a positive duration with a unit, such as "60s"`)
}

func (p *problems) label(key, text string) {
	p.need(text != "" && len(text) <= maxNameLength && !strings.ContainsFunc(text, unicode.IsControl),
		key, fmt.Sprintf("must be 1 to %d bytes of text on one line", maxNameLength))
}

func (p *problems) profiles(profiles []Profile) {
	seen := map[string]bool{}
	for i, profile := range profiles {
		key := fmt.Sprintf("profiles[%d]", i)
		p.need(protocol.ValidProfileName(profile.Name),
			key+".name", fmt.Sprintf("must be at most %d lower-case letters, digits, - and _, and begin with a letter or digit", protocol.MaxName))
		p.need(!seen[profile.Name], key+".name", "is the name of an earlier profile")
		seen[profile.Name] = true
		p.label(key+".display_name", profile.DisplayName)
		switch profile.Kind {
		case protocol.KindCommand:
			p.need(len(profile.Command) > 0 && filepath.IsAbs(profile.Command[0]), key+".command", "must begin with an absolute path")
		case protocol.KindShell, protocol.KindClaude:
			p.need(len(profile.Command) == 0, key+".command", `is only for the kind "command"`)
		default:
			p.need(false, key+".kind", `must be "shell", "command" or "claude"`)
		}
	}
}
