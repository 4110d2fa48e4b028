// Package link is how a host reaches its server: through a proxy if there is
// one, with a private CA if there is one, and over WebSockets that it logs in on.
package link

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"bothy.example/terminal/internal/direct"
	"bothy.example/terminal/internal/serverurl"
	"bothy.example/terminal/internal/tunnel"
	"bothy.example/terminal/internal/wsconn"
)

// DialTimeout bounds a request, and the login of a WebSocket.
const DialTimeout = 20 * time.Second

// A DialFunc opens a TCP connection.
type DialFunc func(ctx context.Context, network, address string) (net.Conn, error)

// A Network is the way to one server.
type Network struct {
	Server *url.URL
	proxy  *url.URL // nil for none
	tls    atomic.Pointer[tls.Config]
	tcp    DialFunc
	spares *wsconn.Spares // nil without TLS
}

// NewNetwork reads the proxy from HTTPS_PROXY and NO_PROXY, and trusts the
// roots in caFile, if named, beside the system's. The dial function may be nil.
func NewNetwork(server, caFile string, dial DialFunc) (*Network, error) {
	n := &Network{tcp: dial}
	n.tls.Store(&tls.Config{ClientSessionCache: tls.NewLRUClientSessionCache(4)})
	if dial == nil {
		n.tcp = direct.Dial(&net.Dialer{Control: limitUnsent})
	}
	var err error
	if n.Server, err = serverurl.Parse(server); err != nil {
		return nil, err
	}
	if n.proxy, err = tunnel.ProxyFor(n.Server); err != nil {
		return nil, err
	}
	if n.proxy != nil && !tunnel.Speaks(n.proxy) {
		return nil, errors.New("HTTPS_PROXY must be an http:// or https:// URL")
	}
	if caFile != "" {
		if n.tls.Load().RootCAs, err = roots(caFile); err != nil {
			return nil, fmt.Errorf("host_service.ca_file: %w", err)
		}
	}
	if n.Server.Scheme == "https" {
		n.spares = wsconn.NewSpares(n.Server, n.dial)
	}
	return n, nil
}

// TrustLike has later connections trust the roots of other.
func (n *Network) TrustLike(other *Network) { n.tls.Store(other.tls.Load()) }

// Prepare makes a connection ready for a data dial that is likely to come within seconds.
func (n *Network) Prepare() {
	if n.spares != nil {
		n.spares.Prepare(n.tls.Load())
	}
}

func roots(caFile string) (*x509.CertPool, error) {
	text, err := os.ReadFile(caFile)
	if err != nil {
		return nil, err
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	if !pool.AppendCertsFromPEM([]byte(strings.TrimPrefix(string(text), "\uFEFF"))) {
		return nil, fmt.Errorf("%s holds no certificate in PEM form", caFile)
	}
	return pool, nil
}

// HTTP returns a client that follows no redirect and keeps no connection.
func (n *Network) HTTP() *http.Client {
	return &http.Client{
		Timeout:       DialTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport:     &http.Transport{DialContext: n.dial, TLSClientConfig: n.tls.Load().Clone(), DisableKeepAlives: true},
	}
}

func (n *Network) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if n.proxy == nil {
		return n.tcp(ctx, network, address)
	}
	return tunnel.Through(n.proxy, n.tls.Load(), n.tcp)(ctx, network, address)
}

// Explain adds the likely remedy to an error of TLS.
func Explain(err error) error {
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return fmt.Errorf("%w; for a private CA, set host_service.ca_file", err)
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return fmt.Errorf("%w; if the certificate is current, this machine's clock is wrong", err)
	}
	return err
}
