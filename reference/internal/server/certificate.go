package server

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"os"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"bothy.example/terminal/reference/internal/server/config"
)

// A certificate follows its two files, so that a renewal needs no restart.
type certificate struct {
	certFile, keyFile string
	log               *slog.Logger
	expiry            prometheus.Gauge

	mu      sync.Mutex
	seen    string // the files' state at the last attempt
	current *tls.Certificate
}

func loadCertificate(cfg config.Server, log *slog.Logger, metrics prometheus.Registerer) (*certificate, error) {
	c := &certificate{certFile: cfg.TLSCertFile, keyFile: cfg.TLSKeyFile, log: log, expiry: promauto.With(metrics).NewGauge(prometheus.GaugeOpts{
		Name: "bothy_tls_certificate_expiry_seconds", Help: "When the certificate in use expires, in seconds since 1970.",
	})}
	c.seen = c.state()
	return c, c.load()
}

// CheckCertificate reports whether the configured certificate, if there is one, can be used.
func CheckCertificate(cfg config.Config) error {
	if cfg.Server.TLSCertFile == "" {
		return nil
	}
	_, err := loadCertificate(cfg.Server, nil, nil)
	return err
}

func (c *certificate) load() error {
	pair, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
	if err != nil {
		return fmt.Errorf("server.tls_cert_file and server.tls_key_file: %w", err)
	}
	c.current = &pair
	c.expiry.Set(float64(pair.Leaf.NotAfter.Unix()))
	return nil
}

func (c *certificate) state() (state string) {
	for _, file := range []string{c.certFile, c.keyFile} {
		// Opening shows a change of owner or mode too, which may be what mends a failed load.
		if f, err := os.Open(file); err == nil {
			if info, err := f.Stat(); err == nil {
				state += fmt.Sprintln(info.ModTime().UnixNano(), info.Size())
			}
			f.Close()
		}
	}
	return state
}

// get keeps the old pair while the new one is unusable, as it is between the two writes.
func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if state := c.state(); state != c.seen {
		c.seen = state
		if err := c.load(); err != nil {
			c.log.Warn("the certificate's files changed, but the old one stays in use", "error", err)
		} else {
			c.log.Info("loaded a new certificate", "expires", c.current.Leaf.NotAfter)
		}
	}
	return c.current, nil
}
