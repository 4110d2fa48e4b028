// Package device is a native client of bothy-terminal/1.
//
// A [Client] calls the HTTP API with DPoP, and renews its access token and
// steps up when the server asks. It heeds HTTPS_PROXY and NO_PROXY.
//
// [Client.OpenTerminal] and [Client.AttachTerminal] give a [Terminal], which
// reads and writes a session across any number of broken connections.
// [Client.Open] and [Client.Attach] give an [Attachment], which is one connection
// and no more. The package hands output on unchanged: whoever shows it must treat
// it as hostile (DEV-25 to DEV-28).
package device

import (
	"context"
	"crypto"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"bothy.example/terminal/internal/direct"
	"bothy.example/terminal/internal/serverurl"
	"bothy.example/terminal/internal/tunnel"
	"bothy.example/terminal/internal/wsconn"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/lock"
)

const requestTimeout = 60 * time.Second // DEV-35

// Config says who a [Client] is. Server and Key are required.
type Config struct {
	// Server is the base URL. Plain http is refused unless it is on loopback (DEV-30).
	Server string
	// Key signs DPoP proofs. It is Ed25519 or P-256.
	Key crypto.Signer
	// Tokens are those of an earlier login, as SaveTokens was told them.
	Tokens api.Tokens
	// SaveTokens is told of new tokens, and of none when the login has ended. It must not call the client.
	SaveTokens func(api.Tokens) error
	// StepUp shows that the person is present. Without it, the server's demand is an error.
	StepUp StepUpFunc
	// Pins keeps the hosts' keys. The default keeps them in memory only.
	Pins Pins
	// Lock keeps the lock that the device joins with [Client.JoinLock]. Once it has, pins are not used.
	Lock LockStore
	// ConfirmKey shows the hard warning for a changed host key, and reports
	// whether the person agrees (DEV-23). Without it, nobody does.
	ConfirmKey func(context.Context, KeyChange) bool
	// OnRateLimit, if set, makes every request wait out a rate limit as [List]
	// does, and is told of each wait. Without it, other requests return the refusal.
	OnRateLimit func(wait time.Duration)
	// TLS may name a private certificate authority.
	TLS *tls.Config
	// Dial replaces the making of TCP connections.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// A Client is one login on one server. Its methods may be called concurrently.
type Client struct {
	config Config
	http   *http.Client
	proxy  *url.URL       // nil for none
	spares *wsconn.Spares // nil with a proxy, or without TLS

	me        early[api.Me]
	challenge early[api.StepUpChallenge]

	lockReader lock.Reader

	renewing sync.Mutex // held across a refresh, so that concurrent requests share one
	mu       sync.Mutex
	tokens   api.Tokens
	nonce    string
}

// New returns a client. It makes no connection.
func New(config Config) (*Client, error) {
	var err error
	if config.Server, err = BaseURL(config.Server); err != nil {
		return nil, err
	}
	if config.Key == nil {
		return nil, errors.New("the device has no DPoP key")
	}
	if _, err := protocol.NewJWK(config.Key.Public()); err != nil {
		return nil, fmt.Errorf("the DPoP key: %w", err)
	}
	if config.Pins == nil {
		config.Pins = &memoryPins{}
	}
	if config.Dial == nil {
		// With a dialler of its own the transport keeps to HTTP/1.1, which drops a
		// connection when a request times out. HTTP/2 would go on using the dead one.
		config.Dial = direct.Dial(new(net.Dialer))
	}
	server, _ := url.Parse(config.Server) // BaseURL has parsed it
	proxy, err := tunnel.ProxyFor(server)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{
		Proxy:               http.ProxyURL(proxy),
		DialContext:         config.Dial,
		TLSClientConfig:     config.TLS.Clone(),
		IdleConnTimeout:     30 * time.Second,
		MaxIdleConnsPerHost: 3, // as many as PrepareOpen and its caller use at once
	}
	var spares *wsconn.Spares
	if proxy == nil && server.Scheme == "https" {
		spares = wsconn.NewSpares(server, config.Dial)
		transport.DialTLSContext = spares.DialTLS(transport.TLSClientConfig)
	}
	return &Client{config: config, proxy: proxy, spares: spares, tokens: config.Tokens, http: &http.Client{
		Timeout: requestTimeout,
		// A redirect would carry the request to a place that the person did not name (DEV-38).
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport:     transport,
	}}, nil
}

// BaseURL checks a server's URL as a person types it, and returns it without a final slash.
func BaseURL(typed string) (string, error) {
	u, err := serverurl.Parse(typed)
	if err != nil {
		return "", err
	}
	return u.Scheme + "://" + u.Host + u.EscapedPath(), nil
}

// Server returns the server's base URL.
func (c *Client) Server() string { return c.config.Server }

// Close drops the client's idle connections. Attachments are not affected.
func (c *Client) Close() {
	if c.http.CloseIdleConnections(); c.spares != nil {
		c.spares.Close()
	}
}
