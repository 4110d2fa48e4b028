package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// EnvPrefix begins each variable that overrides a setting: BOTHYD_SERVER_LISTEN
// overrides server.listen. The commands for people and hosts use other prefixes,
// so a variable with this one that names no setting is a mistake.
const EnvPrefix = "BOTHYD_"

const maxFileSize = 1 << 20

// Load reads the file at path, or none if path is empty, applies the overrides
// in environ and validates the result.
func Load(path string, environ []string) (Config, error) {
	c := Default()
	if path != "" {
		if err := c.applyFile(path); err != nil {
			return Config{}, fmt.Errorf("%s: %w", path, err)
		}
	}
	if err := c.applyEnviron(environ); err != nil {
		return Config{}, err
	}
	return c, c.Validate()
}

func (c *Config) applyFile(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return errors.Unwrap(err) // the caller names the file
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	if err != nil {
		return err
	}
	if len(text) > maxFileSize {
		return fmt.Errorf("larger than %d bytes", maxFileSize)
	}
	var tables map[string]any
	if err := toml.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &tables); err != nil {
		if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := bad.Position()
			return fmt.Errorf("line %d: %w", line, err)
		}
		return err
	}
	return c.applyTable("", tables)
}

func (c *Config) applyTable(prefix string, table map[string]any) error {
	var errs []error
	for _, key := range slices.Sorted(maps.Keys(table)) {
		if inner, ok := table[key].(map[string]any); ok && prefix == "" && c.hasTable(key) {
			errs = append(errs, c.applyTable(key+".", inner))
		} else if s, ok := c.find(func(s setting) bool { return s.name == prefix+key }); ok {
			errs = append(errs, s.set(table[key]))
		} else {
			errs = append(errs, c.unknown(prefix, key))
		}
	}
	return errors.Join(errs...)
}

func (c *Config) hasTable(name string) bool {
	_, ok := c.find(func(s setting) bool { return strings.HasPrefix(s.name, name+".") })
	return ok
}

// unknown points to the right table, since a key under the wrong one looks fine.
func (c *Config) unknown(prefix, key string) error {
	if s, ok := c.find(func(s setting) bool { return strings.HasSuffix(s.name, "."+key) }); ok {
		table, _, _ := strings.Cut(s.name, ".")
		return fmt.Errorf("unknown setting %s%s: %s belongs under [%s]", prefix, key, key, table)
	}
	return fmt.Errorf("unknown setting %s%s", prefix, key)
}

func (c *Config) applyEnviron(environ []string) error {
	var errs []error
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if !strings.HasPrefix(name, EnvPrefix) {
			continue
		}
		if s, ok := c.find(func(s setting) bool { return s.variable() == name }); !ok {
			errs = append(errs, fmt.Errorf("unknown setting in the environment: %s", name))
		} else if err := s.setText(strings.TrimSpace(value)); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", name, err))
		}
	}
	return errors.Join(errs...)
}
