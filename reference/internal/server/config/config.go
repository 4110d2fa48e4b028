// Package config holds the server's settings: their defaults, the file and
// environment they are read from, and what makes them valid.
package config

import (
	"net/netip"
	"net/url"
	"path/filepath"
	"time"

	"bothy.example/terminal/internal/serverurl"
)

// DefaultPath is where bothy-server looks for its configuration.
const DefaultPath = "/etc/bothy-server/config.toml"

// Config is the whole configuration. A setting's name is its table and key,
// as in terminal.idle_timeout.
type Config struct {
	Server   Server   `toml:"server"`
	Database Database `toml:"database"`
	Auth     Auth     `toml:"auth"`
	Limits   Limits   `toml:"limits"`
	Terminal Terminal `toml:"terminal"`
}

// Server says where the server is reached and where it keeps its files.
type Server struct {
	PublicURL        string         `toml:"public_url"`
	Listen           string         `toml:"listen"`
	MetricsListen    string         `toml:"metrics_listen"`
	TLSCertFile      string         `toml:"tls_cert_file"`
	TLSKeyFile       string         `toml:"tls_key_file"`
	TrustedProxies   []netip.Prefix `toml:"trusted_proxies"`
	StateDir         string         `toml:"state_dir"`
	MasterSecretFile string         `toml:"master_secret_file"`
	ShutdownTimeout  time.Duration  `toml:"shutdown_timeout"`
	LogLevel         string         `toml:"log_level"`
}

// Database selects PostgreSQL. Without a URL the server uses an SQLite file.
type Database struct {
	URL            string `toml:"url"`
	MaxConnections int    `toml:"max_connections"`
}

// Auth holds the lifetimes of credentials.
type Auth struct {
	ClockLeeway       time.Duration `toml:"clock_leeway"`
	AccessTokenTTL    time.Duration `toml:"access_token_ttl"`
	LoginTTL          time.Duration `toml:"login_ttl"`
	ConsoleLoginTTL   time.Duration `toml:"console_login_ttl"`
	InvitationTTL     time.Duration `toml:"invitation_ttl"`
	ChallengeTTL      time.Duration `toml:"challenge_ttl"`
	ApprovalTTL       time.Duration `toml:"approval_ttl"`
	OwnerStepUpMaxAge time.Duration `toml:"owner_step_up_max_age"`
}

// Limits holds the rate limits, each counted on one node.
type Limits struct {
	PerPerson    PerMinute `toml:"per_person"`
	PerHost      PerMinute `toml:"per_host"`
	PerAddress   PerMinute `toml:"per_address"`
	AuditDenials int       `toml:"audit_denials_per_day"`
}

// PerMinute is a token bucket that holds this many calls and refills in a minute.
type PerMinute int

// Terminal holds the settings that the specification names.
type Terminal struct {
	PairingCodeTTL            time.Duration `toml:"pairing_code_ttl"`
	FingerprintConfirmChars   int           `toml:"fingerprint_confirm_chars"`
	FingerprintMaxAttempts    int           `toml:"fingerprint_max_attempts"`
	StepUpMaxAge              time.Duration `toml:"step_up_max_age"`
	SessionTokenTTL           time.Duration `toml:"session_token_ttl"`
	OpenTimeout               time.Duration `toml:"open_timeout"`
	DetachGrace               time.Duration `toml:"detach_grace"`
	QuickReattachWindow       time.Duration `toml:"quick_reattach_window"`
	SweepInterval             time.Duration `toml:"sweep_interval"`
	RelayStallTimeout         time.Duration `toml:"relay_stall_timeout"`
	IdleTimeout               time.Duration `toml:"idle_timeout"`
	IdleGrace                 time.Duration `toml:"idle_grace"`
	MaxSessionDuration        time.Duration `toml:"max_session_duration"`
	IdleTimeoutCeiling        time.Duration `toml:"idle_timeout_ceiling"`
	DetachGraceCeiling        time.Duration `toml:"detach_grace_ceiling"`
	MaxSessionDurationCeiling time.Duration `toml:"max_session_duration_ceiling"`
	MaxSessionsPerPerson      int           `toml:"max_sessions_per_person"`
	MaxSessionsPerHost        int           `toml:"max_sessions_per_host"`
	RelayBufferMaxBytes       int           `toml:"relay_buffer_max_bytes"`
	HostHeartbeatInterval     time.Duration `toml:"host_heartbeat_interval"`
	HostHeartbeatMissLimit    int           `toml:"host_heartbeat_miss_limit"`
	HostAuthTimeout           time.Duration `toml:"host_auth_timeout"`
	HostDuplicateProbeTimeout time.Duration `toml:"host_duplicate_probe_timeout"`
}

// Default returns the configuration that an empty file gives.
func Default() Config {
	const day = 24 * time.Hour
	return Config{
		Server: Server{
			PublicURL:       "http://localhost:8420",
			Listen:          "127.0.0.1:8420",
			StateDir:        "/var/lib/bothy-server",
			ShutdownTimeout: 10 * time.Second,
			LogLevel:        "info",
		},
		Database: Database{MaxConnections: 16},
		Auth: Auth{
			ClockLeeway:       30 * time.Second,
			AccessTokenTTL:    10 * time.Minute,
			LoginTTL:          90 * day,
			ConsoleLoginTTL:   day,
			InvitationTTL:     day,
			ChallengeTTL:      2 * time.Minute,
			ApprovalTTL:       5 * time.Minute,
			OwnerStepUpMaxAge: 5 * time.Minute,
		},
		Limits: Limits{PerPerson: 600, PerHost: 600, PerAddress: 120, AuditDenials: 10000},
		Terminal: Terminal{
			PairingCodeTTL:            15 * time.Minute,
			FingerprintConfirmChars:   8,
			FingerprintMaxAttempts:    3,
			StepUpMaxAge:              time.Minute,
			SessionTokenTTL:           30 * time.Second,
			OpenTimeout:               20 * time.Second,
			DetachGrace:               15 * time.Minute,
			QuickReattachWindow:       time.Minute,
			SweepInterval:             30 * time.Second,
			RelayStallTimeout:         30 * time.Second,
			IdleTimeout:               30 * time.Minute,
			IdleGrace:                 2 * time.Minute,
			MaxSessionDuration:        12 * time.Hour,
			IdleTimeoutCeiling:        7 * day,
			DetachGraceCeiling:        7 * day,
			MaxSessionDurationCeiling: 30 * day,
			MaxSessionsPerPerson:      5,
			MaxSessionsPerHost:        10,
			RelayBufferMaxBytes:       256 << 10,
			HostHeartbeatInterval:     20 * time.Second,
			HostHeartbeatMissLimit:    3,
			HostAuthTimeout:           10 * time.Second,
			HostDuplicateProbeTimeout: 5 * time.Second,
		},
	}
}

// Origin returns the public URL's origin as a browser writes it.
func (c Config) Origin() string {
	u := c.publicURL()
	return u.Scheme + "://" + u.Host
}

// Hostname returns the public URL's host without its port.
func (c Config) Hostname() string { return c.publicURL().Hostname() }

// Prefix returns the path under which the server lives: empty, or like "/term".
func (c Config) Prefix() string { return c.publicURL().Path }

// BaseURL returns the public URL without a final slash.
func (c Config) BaseURL() string { return c.Origin() + c.Prefix() }

// Secure reports whether people reach the server over TLS.
func (c Config) Secure() bool { return c.publicURL().Scheme == "https" }

// SQLiteFile returns the database that is used when there is no database.url.
func (c Config) SQLiteFile() string { return filepath.Join(c.Server.StateDir, "bothy.db") }

// SecretFile returns the file that holds the master secret.
func (c Config) SecretFile() string {
	if c.Server.MasterSecretFile != "" {
		return c.Server.MasterSecretFile
	}
	return filepath.Join(c.Server.StateDir, "master-secret")
}

// publicURL is empty if the setting is malformed, which Validate refuses.
func (c Config) publicURL() *url.URL { return serverurl.Normalize(c.Server.PublicURL) }
