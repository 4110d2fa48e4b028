package config

import (
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"bothy.example/terminal/internal/testkit"
)

func load(t *testing.T, text string, environ ...string) (Config, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.toml")
	testkit.Check(t, os.WriteFile(path, []byte(text), 0o600))
	return Load(path, environ)
}

func TestTheSameSettingsHoweverTheyAreWritten(t *testing.T) {
	want := Default()
	want.Server.TrustedProxies = []netip.Prefix{netip.MustParsePrefix("10.0.0.1/32"), netip.MustParsePrefix("fd00::/8")}
	want.Terminal.IdleTimeout, want.Terminal.MaxSessionsPerHost = 90*time.Second, 7
	const clean = "[server]\ntrusted_proxies = [\"10.0.0.1\", \"fd00::/8\"]\n[terminal]\nidle_timeout = \"90s\"\nmax_sessions_per_host = 7\n"
	for name, c := range map[string]struct {
		text    string
		environ []string
	}{
		"clean":        {text: clean},
		"from Notepad": {text: "\uFEFF" + strings.ReplaceAll(clean, "\n", "  # a note\r\n\r\n\t")},
		"dotted":       {text: "server.trusted_proxies = ['10.0.0.1', 'fd00::/8']\nterminal = {idle_timeout = '1m30s', max_sessions_per_host = 7}"},
		"overridden": {"[terminal]\nidle_timeout = '1h'", []string{"PATH=/bin", "BOTHY_SERVER=x",
			"BOTHYD_SERVER_TRUSTED_PROXIES=10.0.0.1, fd00::/8", "BOTHYD_TERMINAL_IDLE_TIMEOUT=90s\r", "BOTHYD_TERMINAL_MAX_SESSIONS_PER_HOST= 7"}},
	} {
		if got, err := load(t, c.text, c.environ...); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

// API-2, API-14
func TestAFaultIsRefusedByName(t *testing.T) {
	for text, want := range map[string]string{
		"[terminal]\nidle_timeot = '1m'":                 "unknown setting terminal.idle_timeot",
		"[termnal]\nidle_timeout = '1m'":                 "unknown setting termnal",
		"listen = ':1'":                                  "listen belongs under [server]",
		"[terminal]\nidle_timeout = 60":                  "terminal.idle_timeout must be a duration",
		"[terminal]\nidle_timeout = '60'":                "terminal.idle_timeout must be a duration",
		"[terminal]\nidle_timeout = '0s'":                "terminal.idle_timeout must be at least",
		"[terminal]\nmax_sessions_per_host = '3'":        "terminal.max_sessions_per_host must be a whole number",
		"[terminal]\nmax_sessions_per_host = -1":         "terminal.max_sessions_per_host must be at least 1",
		"[terminal]\nsession_token_ttl = '1500ms'":       "terminal.session_token_ttl must be whole seconds",
		"[terminal]\nfingerprint_confirm_chars = 4":      "terminal.fingerprint_confirm_chars",
		"[terminal]\nmax_sessions_per_person = 200":      "limits.per_person must be at least",
		"[auth]\nclock_leeway = '-1s'":                   "auth.clock_leeway must not be negative",
		"[server]\n\nlisten = :80":                       "line 3",
		"[server]\nlisten = 'localhost'":                 "server.listen must be an address and port",
		"[server]\nlisten = ':8420'":                     "would serve plain HTTP",
		"[server]\ntrusted_proxies = ['proxy']":          "server.trusted_proxies must be a list",
		"[server]\ntrusted_proxies = ['0.0.0.0/0']":      "not every address",
		"[server]\ntls_key_file = 'k'":                   "must be set together",
		"[server]\npublic_url = 'example.org'":           "server.public_url must be a URL",
		"[server]\npublic_url = 'http://example.org'":    "must begin with https://",
		"[server]\npublic_url = 'https://example.org'":   "nothing provides TLS",
		"[server]\npublic_url = 'http://localhost/a/..'": "each part of the path",
		"[server]\npublic_url = 'http://localhost/{a}'":  "each part of the path",
		"[server]\npublic_url = 'http://localhost/?a'":   "no user, query or fragment",
		"[database]\nurl = 'mysql://u:hunter2@db'":       "database.url must begin with postgres://",
		"BOTHYD_SERVER_LISTN=:1":                         "unknown setting in the environment: BOTHYD_SERVER_LISTN",
		"BOTHYD_LIMITS_PER_HOST=many":                    "BOTHYD_LIMITS_PER_HOST: limits.per_host must be a whole number",
	} {
		_, err := load(t, text)
		if strings.HasPrefix(text, EnvPrefix) {
			_, err = load(t, "", text)
		}
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestThePublicURLHasOneSpelling(t *testing.T) {
	for typed, want := range map[string]string{
		"https://Term.Example.org:443/": "https://term.example.org",
		"HTTPS://example.org:8443/term": "https://example.org:8443/term",
		"https://example.org/a/b/":      "https://example.org/a/b",
		" HTTP://LOCALHOST:8420/a// ":   "http://localhost:8420/a",
		"http://[::1]:80":               "http://[::1]",
	} {
		c, err := load(t, "[server]\ntrusted_proxies = ['::1']\npublic_url = '"+typed+"'")
		if err != nil || c.BaseURL() != want {
			t.Errorf("%s: got %s, %v", typed, c.BaseURL(), err)
		}
	}
}

func TestTheManualListsEverySettingWithItsDefault(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(testkit.Root(t), "reference/docs/server-configuration.md"))
	testkit.Check(t, err)
	var environ []string
	rows := regexp.MustCompile("(?m)^\\| `(\\w+\\.\\w+)` \\| (?:`([^`]+)`|[^`|]*) \\|").FindAllStringSubmatch(string(manual), -1)
	for _, row := range rows {
		environ = append(environ, setting{name: row[1]}.variable()+"="+row[2])
	}
	var got Config
	if err := got.applyEnviron(environ); err != nil || !reflect.DeepEqual(got, Default()) || len(rows) != len(got.settings()) {
		t.Errorf("the manual's %d settings give %+v, %v", len(rows), got, err)
	}
}
