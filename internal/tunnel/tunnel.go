// Package tunnel makes connections through an HTTP proxy. The WebSocket library
// refuses an https:// proxy, and panics on a refusal that has no reason phrase.
package tunnel

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
)

const maxAnswer = 64 << 10

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// A DialFunc opens a TCP connection.
type DialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// Speaks reports whether proxy is an http:// or https:// one.
func Speaks(proxy *url.URL) bool { return proxy != nil && defaultPorts[proxy.Scheme] != "" }

// Through returns a way to dial by proxy, which tcp reaches. An https:// proxy
// is checked against the authorities of trust, which may be nil.
func Through(proxy *url.URL, trust *tls.Config, tcp DialFunc) DialFunc {
	config := &tls.Config{ServerName: proxy.Hostname()}
	if trust != nil {
		config.RootCAs = trust.RootCAs
	}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := tcp(ctx, network, net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), defaultPorts[proxy.Scheme])))
		if err == nil {
			conn, err = connect(ctx, conn, proxy, config, address)
		}
		if err != nil {
			return nil, fmt.Errorf("the proxy %s: %w", proxy.Host, err)
		}
		return conn, nil
	}
}

func connect(ctx context.Context, raw net.Conn, proxy *url.URL, config *tls.Config, address string) (net.Conn, error) {
	defer context.AfterFunc(ctx, func() { raw.Close() })()
	conn := raw
	if proxy.Scheme == "https" {
		conn = tls.Client(raw, config)
	}
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if user := proxy.User; user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	var response *http.Response
	err := request.Write(conn)
	if err == nil { // the server speaks only when spoken to, so the buffer swallows nothing
		response, err = http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxAnswer)), request)
	}
	if err == nil && response.StatusCode/100 != 2 {
		err = fmt.Errorf("it answered CONNECT with HTTP %d", response.StatusCode)
	}
	if err != nil {
		raw.Close()
		return nil, err
	}
	return conn, nil
}
