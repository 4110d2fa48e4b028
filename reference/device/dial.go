package device

import (
	"context"
	"net/http"
	"net/url"
	"sync"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/internal/tunnel"
	"bothy.example/terminal/internal/wsconn"
	"bothy.example/terminal/reference/protocol"
)

var writeBuffers sync.Pool

// upgrade dials a WebSocket, and gives up as soon as ctx ends.
func (c *Client) upgrade(ctx context.Context, url string) (*websocket.Conn, *http.Response, error) {
	dial, proxy := c.route()
	dialer := websocket.Dialer{
		NetDialContext: dial, Proxy: http.ProxyURL(proxy), TLSClientConfig: c.config.TLS,
		WriteBufferSize: protocol.MaxNoiseMessage, WriteBufferPool: &writeBuffers,
	}
	if c.spares != nil {
		dialer.NetDialTLSContext = c.spares.DialTLS(dialer.TLSClientConfig)
	}
	return wsconn.Dial(ctx, dialer, url, nil)
}

// route returns how to dial, and the proxy that is left to the library, such as a SOCKS one.
func (c *Client) route() (tunnel.DialFunc, *url.URL) {
	if tunnel.Speaks(c.proxy) {
		return tunnel.Through(c.proxy, c.config.TLS, c.config.Dial), nil
	}
	return c.config.Dial, c.proxy
}
