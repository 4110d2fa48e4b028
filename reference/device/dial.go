package device

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"sync"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/internal/tcpqueue"
	"bothy.example/terminal/internal/tunnel"
	"bothy.example/terminal/reference/protocol"
)

var writeBuffers sync.Pool

// upgrade dials a WebSocket, and gives up as soon as ctx ends. The library
// heeds only a deadline while it waits for the server's answer.
func (c *Client) upgrade(ctx context.Context, url string) (*websocket.Conn, *http.Response, error) {
	dial, proxy := c.route()
	keep := func() bool { return true }
	dialer := websocket.Dialer{
		Proxy: http.ProxyURL(proxy), TLSClientConfig: c.config.TLS,
		WriteBufferSize: protocol.MaxNoiseMessage, WriteBufferPool: &writeBuffers,
		NetDialContext: func(dialling context.Context, network, address string) (net.Conn, error) {
			conn, err := dial(dialling, network, address)
			if err == nil {
				keep = context.AfterFunc(ctx, func() { _ = conn.Close() })
			}
			return conn, err
		},
	}
	conn, response, err := dialer.DialContext(ctx, url, nil)
	if !keep() {
		return nil, nil, ctx.Err()
	}
	if err == nil {
		tcpqueue.Shorten(conn.NetConn())
	}
	return conn, response, err
}

// route returns how to dial, and the proxy that is left to the library, such as a SOCKS one.
func (c *Client) route() (tunnel.DialFunc, *url.URL) {
	if tunnel.Speaks(c.proxy) {
		return tunnel.Through(c.proxy, c.config.TLS, c.config.Dial), nil
	}
	return c.config.Dial, c.proxy
}
