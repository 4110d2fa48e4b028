package config

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	webauthn "github.com/go-webauthn/webauthn/protocol"
)

// callsPerOpening is what one opening costs a person: a challenge, a step-up,
// the opening itself, its stream, and a look at the host.
const callsPerOpening = 5

var (
	prefixForm   = regexp.MustCompile(`^(/[A-Za-z0-9_~-][A-Za-z0-9._~-]*)*/?$`)
	hostnameForm = regexp.MustCompile(`^[a-z0-9_.:-]+$`)

	mayBeZero = []string{"auth.clock_leeway", "terminal.quick_reattach_window", "terminal.idle_grace"}
)

// Validate returns every fault, each under its setting's name.
func (c Config) Validate() error {
	var errs []error
	require := func(ok bool, format string, args ...any) {
		if !ok {
			errs = append(errs, fmt.Errorf(format, args...))
		}
	}
	for _, s := range c.settings() {
		if !s.field.CanInt() {
			continue
		}
		if slices.Contains(mayBeZero, s.name) {
			require(s.field.Int() >= 0, "%s must not be negative", s.name)
		} else if d, ok := s.field.Interface().(time.Duration); ok {
			require(d >= time.Millisecond, "%s must be at least 1ms", s.name)
		} else {
			require(s.field.Int() > 0, "%s must be at least 1", s.name)
		}
	}
	t := c.Terminal
	require(t.SessionTokenTTL%time.Second == 0, "terminal.session_token_ttl must be whole seconds")
	require(c.Auth.AccessTokenTTL%time.Second == 0, "auth.access_token_ttl must be whole seconds")
	require(t.FingerprintConfirmChars >= 8 && t.FingerprintConfirmChars <= 52,
		"terminal.fingerprint_confirm_chars must be from 8 to 52")
	require(t.RelayBufferMaxBytes >= 65535, "terminal.relay_buffer_max_bytes must be at least 65535, the largest message")
	require(int(c.Limits.PerPerson) >= callsPerOpening*t.MaxSessionsPerPerson, // API-14
		"limits.per_person must be at least %d times terminal.max_sessions_per_person, so that a person can open all their sessions in a row",
		callsPerOpening)
	require(c.Database.MaxConnections >= 2, "database.max_connections must be at least 2")
	require(c.Database.URL == "" || strings.HasPrefix(c.Database.URL, "postgres://") || strings.HasPrefix(c.Database.URL, "postgresql://"),
		"database.url must begin with postgres://; leave it out to use SQLite")
	require(c.Server.StateDir != "", "server.state_dir must not be empty")
	require(slices.Contains([]string{"debug", "info", "warn", "error"}, c.Server.LogLevel),
		"server.log_level must be debug, info, warn or error")
	require(c.Server.MetricsListen == "" || isAddress(c.Server.MetricsListen),
		`server.metrics_listen must be an address and port, such as "127.0.0.1:9420"`)
	return errors.Join(append(errs, c.validateURL(), c.validateTransport())...)
}

func (c Config) validateURL() error {
	u := c.publicURL()
	switch {
	case u.Scheme != "http" && u.Scheme != "https" || !hostnameForm.MatchString(c.Hostname()):
		return errors.New(`server.public_url must be a URL in ASCII, such as "https://term.example.org"`)
	case u.User != nil || strings.ContainsAny(c.Server.PublicURL, "?#"):
		return errors.New("server.public_url must have no user, query or fragment")
	case !prefixForm.MatchString(u.EscapedPath()):
		return errors.New("server.public_url: each part of the path must be letters, digits and . _ ~ -, and not begin with a dot")
	case u.Scheme == "http" && !isLoopback(c.Hostname()): // API-2
		return errors.New("server.public_url must begin with https:// unless it names this machine's loopback")
	}
	return nil
}

// Passkeys returns why the public URL cannot have passkeys, or nil if it can.
// A server runs without them, for devices that step up with a key.
func (c Config) Passkeys() error {
	if err := webauthn.ValidateRPID(c.Hostname()); err != nil {
		return fmt.Errorf("passkeys and the console cannot work with %s in server.public_url: they need localhost or a full name, such as term.example.org", c.Hostname())
	}
	return nil
}

// ValidateName refuses a name that cannot have passkeys, since it looks as if it could. An address is a known choice.
func (c Config) ValidateName() error {
	if net.ParseIP(c.Hostname()) != nil {
		return nil
	}
	return c.Passkeys()
}

// validateTransport keeps plain HTTP off the network (API-2).
func (c Config) validateTransport() error {
	s := c.Server
	host, _, _ := net.SplitHostPort(s.Listen)
	hasTLS, proxied := s.TLSCertFile != "", len(s.TrustedProxies) > 0
	switch {
	case !isAddress(s.Listen):
		return errors.New(`server.listen must be an address and port, such as ":443" or "127.0.0.1:8420"`)
	case hasTLS != (s.TLSKeyFile != ""):
		return errors.New("server.tls_cert_file and server.tls_key_file must be set together")
	case slices.ContainsFunc(s.TrustedProxies, func(p netip.Prefix) bool { return p.Bits() == 0 }):
		return errors.New("server.trusted_proxies must name the proxies, not every address")
	case hasTLS && !c.Secure():
		return errors.New("server.public_url must begin with https:// when server.tls_cert_file is set")
	case !hasTLS && !proxied && !isLoopback(host):
		return errors.New("server.listen is not on loopback, and would serve plain HTTP: set server.tls_cert_file and server.tls_key_file, or server.trusted_proxies")
	case !hasTLS && !proxied && c.Secure():
		return errors.New("server.public_url begins with https://, but nothing provides TLS: set server.tls_cert_file and server.tls_key_file, or server.trusted_proxies")
	}
	return nil
}

func isAddress(text string) bool {
	_, port, err := net.SplitHostPort(text)
	_, portErr := strconv.ParseUint(port, 10, 16)
	return err == nil && portErr == nil
}

func isLoopback(host string) bool {
	addr, _ := netip.ParseAddr(host)
	return host == "localhost" || addr.IsLoopback()
}
