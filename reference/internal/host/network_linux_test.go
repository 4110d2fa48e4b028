package host_test

import (
	"context"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"bothy.example/terminal/internal/testkit"
)

// serverName is in the test certificate. Nothing resolves it: loopback would bypass the proxy.
const serverName = "example.com"

// loopbackOnly keeps a host that ignores its proxy from leaving this machine.
func loopbackOnly(ctx context.Context, network, address string) (net.Conn, error) {
	if !strings.HasPrefix(address, "127.0.0.1:") {
		return nil, fmt.Errorf("a direct connection to %s", address)
	}
	return new(net.Dialer).DialContext(ctx, network, address)
}

func (r *rig) trustWeb() {
	r.options.Config.CAFile = filepath.Join(r.t.TempDir(), "ca.pem")
	text := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.web.Certificate().Raw}))
	r.check(os.WriteFile(r.options.Config.CAFile, []byte("\uFEFF"+strings.ReplaceAll(text, "\n", "\r\n")), 0o600))
}

// tunnelTo is a proxy that leads every CONNECT to the server of the test.
func tunnelTo(server string, tunnels *atomic.Int32) http.HandlerFunc {
	return new(testkit.Network).Proxy(server, func(request *http.Request) int {
		if request.Host != serverName+":443" || request.Header.Get("Proxy-Authorization") != "Basic dXNlcjpwQHNz" {
			return http.StatusProxyAuthRequired
		}
		tunnels.Add(1)
		return http.StatusOK
	})
}

func TestThroughProxyWithPrivateCA(t *testing.T) {
	t.Setenv("NO_PROXY", "")
	t.Setenv("no_proxy", "")
	for scheme, newProxy := range map[string]func(http.Handler) *httptest.Server{"http": httptest.NewServer, "https": httptest.NewTLSServer} {
		script(t, func(r *rig) {
			r.web.StartTLS()
			var tunnels atomic.Int32
			proxy := newProxy(tunnelTo(r.web.Listener.Addr().String(), &tunnels))
			defer proxy.Close()
			r.options.Dial = loopbackOnly
			pair := func(user, want string) {
				for _, name := range []string{"HTTPS_PROXY", "https_proxy"} {
					t.Setenv(name, scheme+"://"+user+"@"+proxy.Listener.Addr().String())
				}
				if _, err := r.pair("https://" + serverName); !strings.Contains(fmt.Sprint(err), want) || strings.Contains(fmt.Sprint(err), "secret") {
					t.Errorf("%s: got %v, want %s", scheme, err, want)
				}
			}
			pair("user:p%40ss", "set host_service.ca_file")
			r.trustWeb()
			pair("user:secret", "HTTP 407")
			tunnels.Store(0)
			pair("user:p%40ss", "<nil>")
			r.start()
			r.Login()
			r.open("term-a").echoes()
			if n := tunnels.Load(); n != 3 {
				t.Errorf("%s: %d tunnels for pairing, control and data", scheme, n)
			}
		})
	}
}

func TestServerUnderAPath(t *testing.T) {
	t.Parallel()
	script(t, func(r *rig) {
		r.web.Config.Handler = http.StripPrefix("/term", r.HostServer)
		r.web.Start()
		_, err := r.pair(r.web.URL + "/term/")
		r.check(err)
		r.start()
		r.Login()
		r.open("term-a").echoes()
	})
}

func TestUnusableServerURLs(t *testing.T) {
	t.Parallel()
	script(t, func(r *rig) {
		r.options.Dial = loopbackOnly
		for url, want := range map[string]string{
			"terminal.example.org": "must look like", "wss://terminal.example.org": "must look like", "https://a:b@terminal.example.org": "must look like",
			"https://terminal.example.org/?x": "must look like", "http://terminal.example.org": "must begin with https://",
		} {
			if _, err := r.pair(url); !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%s: got %v, want %q", url, err, want)
			}
		}
	})
}
