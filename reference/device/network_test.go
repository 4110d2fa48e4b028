package device_test

import (
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// granting answers every attach with a grant, and leaves its stream to the test.
func granting(session protocol.ID, stream http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			stream(w, r)
			return
		}
		reply(w, http.StatusOK, api.SessionGrant{
			Session: api.Session{ID: session}, StreamPath: api.StreamPath(session), NoiseProtocol: protocol.Noise, PrologueVersion: protocol.Name,
		})
	}
}

func TestAStreamGoesThroughTheProxy(t *testing.T) {
	session := protocol.NewID()
	server := httptest.NewTLSServer(granting(session, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTeapot) }))
	defer server.Close()
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	_, key, _ := ed25519.GenerateKey(nil)
	for name, c := range map[string]struct {
		newProxy func(http.Handler) *httptest.Server
		tunnels  int32
		want     string
	}{
		"http":     {httptest.NewServer, 2, "http_418"},
		"https":    {httptest.NewTLSServer, 2, "http_418"},
		"refusing": {httptest.NewServer, 1, "HTTP 403"},
	} {
		t.Run(name, func(t *testing.T) {
			var tunnels atomic.Int32
			proxy := c.newProxy(new(testkit.Network).Proxy(server.Listener.Addr().String(), func(*http.Request) int {
				if tunnels.Add(1) > c.tunnels {
					return http.StatusForbidden
				}
				return http.StatusOK
			}))
			defer proxy.Close()
			for name, value := range map[string]string{"HTTPS_PROXY": proxy.URL, "https_proxy": proxy.URL, "NO_PROXY": "", "no_proxy": ""} {
				t.Setenv(name, value)
			}
			// The name is the certificate's, since loopback bypasses a proxy. Only the proxy is ever dialled.
			client, err := device.New(device.Config{
				Server: "https://example.com", Key: key, Tokens: api.Tokens{AccessToken: "a"}, TLS: &tls.Config{RootCAs: roots},
				Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
					if address != proxy.Listener.Addr().String() {
						return nil, errors.New("the proxy was bypassed")
					}
					return new(net.Dialer).DialContext(ctx, network, address)
				},
			})
			testkit.Check(t, err)
			defer client.Close()
			if _, err := client.Attach(t.Context(), session, device.Options{Cols: 1, Rows: 1}); !strings.Contains(fmt.Sprint(err), c.want) {
				t.Errorf("got %v, want %s", err, c.want)
			}
		})
	}
}

func TestCancellingEndsAnUpgradeThatHangs(t *testing.T) {
	session := protocol.NewID()
	ctx, cancel := context.WithCancel(t.Context())
	c := clientOf(t, httptest.NewServer(granting(session, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		select {
		case <-r.Context().Done():
		case <-time.After(min(testkit.Patience, 30*time.Second)): // less than the handshake's own limit
			t.Error("the device is still waiting")
		}
	})))
	_, err := c.Attach(ctx, session, device.Options{Cols: 1, Rows: 1})
	if reaction, _ := device.React(err); reaction != device.Stop {
		t.Errorf("got %v, and the reaction %s", err, reaction)
	}
}

func TestAnAnswerThatBreaksOffIsWorthAnotherTry(t *testing.T) {
	_, err := clientOf(t, httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		fmt.Fprint(w, "{")
	}))).Hosts(t.Context())
	if reaction, _ := device.React(err); reaction != device.ReattachLater {
		t.Errorf("got %v, and the reaction %s", err, reaction)
	}
}

func TestAMistypedProxyIsNeitherBypassedNorRepeated(t *testing.T) {
	_, key, _ := ed25519.GenerateKey(nil)
	t.Setenv("NO_PROXY", "direct.example.org")
	t.Setenv("no_proxy", "direct.example.org")
	for proxy, usable := range map[string]bool{
		"proxy.example.org:3128": true, " http://proxy.example.org:3128/\r": true, "http://a:secret%25@proxy.example.org": true,
		"http://a:secret%@proxy.example.org": false, "http://a:1/secret@proxy.example.org": false, "proxy example": false, "http://": false,
	} {
		t.Setenv("HTTPS_PROXY", proxy)
		t.Setenv("https_proxy", proxy)
		var dialled string
		config := device.Config{Server: "https://example.com", Key: key, Tokens: api.Tokens{AccessToken: "a"},
			Dial: func(_ context.Context, _, address string) (net.Conn, error) {
				dialled = address
				return nil, errors.New("nothing is dialled")
			}}
		client, err := device.New(config)
		if err == nil {
			_, err = client.Hosts(t.Context())
		}
		if usable && !strings.HasPrefix(dialled, "proxy.example.org:") || !usable && client != nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: dialled %q: %v", proxy, dialled, err)
		}
		config.Server = "https://direct.example.org"
		if _, err := device.New(config); err != nil {
			t.Errorf("%q is not used, and gives %v", proxy, err)
		}
	}
}

// DEV-4
func TestEveryFailureOfAForwarderIsWorthAnotherTry(t *testing.T) {
	for _, answer := range []string{"", "no backend\r\n\r\n", "HTTP/1.1 200 OK\r\nbroken\r\n\r\n", "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nxyz\r\n",
		"HTTP/1.1 502 Bad Gateway\r\n\r\n<html>", "HTTP/1.1 503 Unavailable\r\n\r\n{}", "HTTP/1.1 504 Timeout\r\n\r\n"} {
		_, err := clientOf(t, httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			fmt.Fprint(conn, answer)
			conn.Close()
		}))).Hosts(t.Context())
		if reaction, _ := device.React(err); reaction != device.ReattachLater {
			t.Errorf("%q: got %v, and the reaction %s", answer, err, reaction)
		}
	}
	// The transport does not export this error, and gives it only when the close wins a race with the request.
	if reaction, _ := device.React(&url.Error{Op: "Post", Err: errors.New("http: server closed idle connection")}); reaction != device.ReattachLater {
		t.Errorf("a connection closed at once has the reaction %s", reaction)
	}
}

func TestTheTimeoutEndsEachStepThatHangs(t *testing.T) {
	session := protocol.NewID()
	hang := func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}
	for _, handler := range []http.HandlerFunc{hang, granting(session, hang)} {
		ctx, cancel := context.WithTimeout(t.Context(), testkit.Patience)
		_, err := clientOf(t, httptest.NewServer(handler)).Attach(ctx, session, device.Options{Cols: 1, Rows: 1, Timeout: 200 * time.Millisecond})
		if reaction, _ := device.React(err); ctx.Err() != nil || reaction != device.Reattach && reaction != device.ReattachLater {
			t.Errorf("got %v, and the reaction %s", err, reaction)
		}
		cancel()
	}
}
