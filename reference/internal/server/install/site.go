package install

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"bothy.example/terminal/internal/serverurl"
	"bothy.example/terminal/reference/internal/plan"
	"bothy.example/terminal/reference/internal/server/config"
)

// A Site is the address and the certificate of a server that ends TLS itself.
type Site struct{ URL, CertFile, KeyFile string }

const firstConfig = `# Read at start only: try a change with bothy-server check, and apply it with systemctl restart bothy-server.
[server]
public_url = %q
listen = %q
tls_cert_file = %q
tls_key_file = %q
`

// configure plans the site's files. It never replaces a configuration.
func (s Site) configure(p *plan.Plan) (config.Config, error) {
	cfg, err := s.config()
	if err != nil {
		return cfg, fmt.Errorf("--url: %w", err)
	}
	cert, key, err := s.readPair(cfg.Hostname())
	if err != nil {
		return cfg, fmt.Errorf("--cert and --key: %w", err)
	}
	want := cfg.Server
	if !plan.Exists(config.DefaultPath) {
		if err := cfg.ValidateName(); err != nil {
			return cfg, fmt.Errorf("--url: %w", err)
		}
		p.Write(config.DefaultPath, fmt.Appendf(nil, firstConfig, cfg.BaseURL(), want.Listen, want.TLSCertFile, want.TLSKeyFile), 0o640)
	} else if old, err := config.Load(config.DefaultPath, nil); err != nil {
		return cfg, err
	} else if old.BaseURL() != cfg.BaseURL() || old.Server.TLSCertFile != want.TLSCertFile || old.Server.TLSKeyFile != want.TLSKeyFile {
		return cfg, fmt.Errorf("%s has another URL or other certificate files: edit it and run systemctl restart bothy-server, or leave out --url, --cert and --key", config.DefaultPath)
	}
	p.Write(want.TLSCertFile, cert, 0o640)
	p.Write(want.TLSKeyFile, key, 0o640)
	return cfg, nil
}

func (s Site) config() (config.Config, error) {
	cfg := config.Default()
	u := serverurl.Normalize(s.URL)
	if u.Scheme != "https" {
		return cfg, errors.New("it must be a URL such as https://terminal.example.org")
	}
	cfg.Server.PublicURL, cfg.Server.Listen = s.URL, ":"+cmp.Or(u.Port(), "443")
	cfg.Server.TLSCertFile, cfg.Server.TLSKeyFile = filepath.Join(configDir, "fullchain.pem"), filepath.Join(configDir, "privkey.pem")
	return cfg, cfg.Validate()
}

// readPair refuses a certificate that every browser and host would.
func (s Site) readPair(name string) (cert, key []byte, err error) {
	cert, certErr := os.ReadFile(s.CertFile)
	key, keyErr := os.ReadFile(s.KeyFile)
	if err := errors.Join(certErr, keyErr); err != nil {
		return nil, nil, err
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return nil, nil, err
	}
	if end := pair.Leaf.NotAfter; end.Before(time.Now()) {
		return nil, nil, fmt.Errorf("the certificate expired on %s", end.Format(time.DateOnly))
	}
	return cert, key, pair.Leaf.VerifyHostname(name)
}
