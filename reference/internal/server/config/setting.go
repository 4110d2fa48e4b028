package config

import (
	"fmt"
	"net/netip"
	"reflect"
	"strconv"
	"strings"
	"time"

	"bothy.example/terminal/internal/duration"
)

// A setting is one field of a Config under its name.
type setting struct {
	name  string
	field reflect.Value
}

func (c *Config) settings() []setting {
	var all []setting
	for table, tableValue := range reflect.ValueOf(c).Elem().Fields() {
		for key, field := range tableValue.Fields() {
			all = append(all, setting{table.Tag.Get("toml") + "." + key.Tag.Get("toml"), field})
		}
	}
	return all
}

func (c *Config) find(match func(setting) bool) (setting, bool) {
	for _, s := range c.settings() {
		if match(s) {
			return s, true
		}
	}
	return setting{}, false
}

func (s setting) variable() string {
	return EnvPrefix + strings.ToUpper(strings.ReplaceAll(s.name, ".", "_"))
}

// set stores a value as the TOML decoder gives it. No error repeats a string
// setting's value, which may hold a password.
func (s setting) set(value any) error {
	text, isText := value.(string)
	switch field := s.field.Addr().Interface().(type) {
	case *string:
		if !isText {
			return s.want("text in quotes")
		}
		*field = text
	case *time.Duration:
		d, err := duration.Parse(text)
		if err != nil {
			return s.want(`a duration with its unit, such as "90s", "15m", "12h" or "7d"`)
		}
		*field = d
	case *[]netip.Prefix:
		var ok bool
		if *field, ok = networks(value); !ok {
			return s.want(`a list of addresses or networks, such as ["127.0.0.1", "10.0.0.0/24"]`)
		}
	default:
		n, ok := value.(int64)
		if !ok || n != int64(int32(n)) {
			return s.want("a whole number below 2147483648")
		}
		s.field.SetInt(n)
	}
	return nil
}

// setText stores the value of an environment variable.
func (s setting) setText(text string) error {
	if s.field.Kind() == reflect.Slice {
		list := []any{}
		for item := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
			list = append(list, item)
		}
		return s.set(list)
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && s.field.Kind() == reflect.Int {
		return s.set(n)
	}
	return s.set(text)
}

func (s setting) want(what string) error { return fmt.Errorf("%s must be %s", s.name, what) }

func networks(value any) ([]netip.Prefix, bool) {
	list, ok := value.([]any)
	var all []netip.Prefix
	for _, item := range list {
		text, _ := item.(string)
		if addr, err := netip.ParseAddr(text); err == nil {
			all = append(all, netip.PrefixFrom(addr.Unmap(), addr.Unmap().BitLen()))
		} else if network, err := netip.ParsePrefix(text); err == nil {
			all = append(all, network)
		} else {
			return nil, false
		}
	}
	return all, ok
}
