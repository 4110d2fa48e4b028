// Package config reads the host's configuration file. It checks the form of
// each setting; whether accounts and paths exist and are safe is for the
// checks to say.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"bothy.example/terminal/internal/duration"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/lock"
)

// DefaultPath is where bothy-host looks for its configuration.
const DefaultPath = "/etc/bothy-host/config.toml"

const maxFileSize = 1 << 20

// The values of on_subscription_login: the whole host halts, or the account with the login is blocked (HST-45).
const (
	Halt  = "halt"
	Block = "block"
)

// Config is the table host_service of the configuration file.
type Config struct {
	StateDir                string               `toml:"state_dir"`
	CAFile                  string               `toml:"ca_file,omitempty"` // PEM roots, trusted beside the system's
	SessionUsers            []string             `toml:"session_users"`
	Profiles                []Profile            `toml:"profiles"`
	ClaudeBin               string               `toml:"claude_bin,omitempty"`
	ClaudeWorkdirs          map[string][]Workdir `toml:"claude_workdirs,omitempty"` // by session user
	ClaudeProxy             string               `toml:"claude_proxy,omitempty"`    // these three are for the agent of an organization's host
	ClaudeNoProxy           string               `toml:"claude_no_proxy,omitempty"`
	ClaudeCAFile            string               `toml:"claude_ca_file,omitempty"`
	ExtraForbiddenGroups    []string             `toml:"extra_forbidden_groups,omitempty"`
	CredentialCheckInterval Duration             `toml:"credential_check_interval"`
	OnSubscriptionLogin     string               `toml:"on_subscription_login,omitempty"`
	EntryScanTimeout        Duration             `toml:"entry_scan_timeout"`
	ScrollbackBytes         int                  `toml:"scrollback_bytes"`
	AllowExec               bool                 `toml:"allow_exec"`
	RequireLocalConfirm     bool                 `toml:"require_local_confirm"`
	LocalConfirmTimeout     Duration             `toml:"local_confirm_timeout"`
	Lock                    string               `toml:"lock,omitempty"` // a lock code; a release without the lock refuses the setting, and so the start
	LockAllowsConsole       bool                 `toml:"lock_allows_console,omitempty"`
}

// LockCode returns the code to which root has locked the host, or none.
func (c Config) LockCode() lock.Code {
	code, _ := lock.LockCode.Parse(c.Lock) // Validate refuses any other text but the empty one
	return code
}

// A Profile is something a session can run. Command never leaves the host.
type Profile struct {
	Name        string               `toml:"name"`
	DisplayName string               `toml:"display_name,omitempty"` // Name, if left out
	Kind        protocol.ProfileKind `toml:"kind"`
	Command     []string             `toml:"command,omitempty"` // for the kind command: an absolute path, then arguments
}

// A Workdir is a folder in which a claude profile can start. Path never leaves the host.
type Workdir struct {
	Label string `toml:"label"`
	Path  string `toml:"path"`
}

// A Duration is written with its unit, such as "90s".
type Duration struct{ time.Duration }

// MarshalText implements [encoding.TextMarshaler].
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler]. Text that is no duration
// becomes zero, which Validate refuses under the setting's name.
func (d *Duration) UnmarshalText(text []byte) error {
	d.Duration, _ = duration.Parse(string(text))
	return nil
}

type file struct {
	HostService Config `toml:"host_service"`
}

// Default returns the configuration that an empty file gives.
func Default() Config {
	return Config{
		StateDir:                "/var/lib/bothy-host",
		Profiles:                []Profile{{Name: "shell", DisplayName: "Shell", Kind: protocol.KindShell}},
		CredentialCheckInterval: Duration{time.Minute},
		OnSubscriptionLogin:     Halt,
		EntryScanTimeout:        Duration{10 * time.Minute},
		ScrollbackBytes:         1 << 20,
		AllowExec:               true,
		LocalConfirmTimeout:     Duration{time.Minute},
	}
}

// Load reads and validates the file at path.
func Load(path string) (Config, error) {
	f, err := os.Open(path)
	if err != nil {
		return Config{}, fmt.Errorf("reading the configuration: %w", err)
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	if err != nil {
		return Config{}, fmt.Errorf("reading the configuration: %w", err)
	}
	c, err := Parse(text)
	if err != nil {
		return Config{}, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

// Parse decodes and validates the text of a configuration file.
func Parse(text []byte) (Config, error) {
	if len(text) > maxFileSize {
		return Config{}, fmt.Errorf("larger than %d bytes", maxFileSize)
	}
	f := file{Default()}
	f.HostService.Profiles = nil // listed profiles replace the default one
	decoder := toml.NewDecoder(bytes.NewReader(bytes.TrimPrefix(text, []byte("\uFEFF"))))
	if err := decoder.DisallowUnknownFields().Decode(&f); err != nil {
		return Config{}, explain(err)
	}
	c := f.HostService
	if c.Profiles == nil {
		c.Profiles = Default().Profiles
	}
	c.OnSubscriptionLogin = strings.ToLower(strings.TrimSpace(c.OnSubscriptionLogin))
	for i, p := range c.Profiles {
		if p.DisplayName == "" {
			c.Profiles[i].DisplayName = p.Name
		}
	}
	return c, c.Validate()
}

// Encode returns a file that Parse reads back as c.
func (c Config) Encode() ([]byte, error) { return toml.Marshal(file{c}) }

// explain adds the line and the setting's name, which the library leaves out.
func explain(err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		first := unknown.Errors[0]
		line, _ := first.Position()
		return fmt.Errorf("line %d: unknown setting %s", line, strings.Join(first.Key(), "."))
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		if key := bad.Key(); len(key) > 0 {
			return fmt.Errorf("line %d: %s: %w", line, strings.Join(key, "."), err)
		}
		return fmt.Errorf("line %d: %w", line, err)
	}
	return err
}
