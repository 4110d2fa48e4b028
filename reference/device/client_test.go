package device_test

import (
	"crypto/ed25519"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/host/asuser/ptyhelper"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// The conformance suite covers the duties of a device. These are the library's own.

func clientOf(t *testing.T, server *httptest.Server) *device.Client {
	t.Cleanup(server.Close)
	_, key, _ := ed25519.GenerateKey(nil)
	c, err := device.New(device.Config{Server: server.URL, Key: key, Tokens: api.Tokens{AccessToken: "old", RefreshToken: "r"}})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func reply(w http.ResponseWriter, status int, body any) {
	text, _ := protocol.EncodeJSON(body)
	w.WriteHeader(status)
	_, _ = w.Write(text)
}

// DEV-30
func TestBaseURL(t *testing.T) {
	for typed, want := range map[string]string{
		" HTTPS://Bothy.example.org/term/ \n": "https://bothy.example.org/term",
		"https://bothy.example.org:443":       "https://bothy.example.org",
		"http://localhost:443":                "http://localhost:443",
		"http://localhost:1":                  "http://localhost:1",
		"http://[::1]:1/":                     "http://[::1]:1",
		"http://bothy.example.org":            "",
		"http://localhost.example.org":        "",
		"bothy.example.org":                   "",
		"https://a:b@bothy.example.org":       "",
		"https://bothy.example.org/?a":        "",
	} {
		if got, _ := device.BaseURL(typed); got != want {
			t.Errorf("%q gives %q", typed, got)
		}
	}
}

// DEV-30
func TestAnUnknownCertificateIsNotWorthWaitingFor(t *testing.T) {
	_, err := clientOf(t, httptest.NewTLSServer(http.NotFoundHandler())).Hosts(t.Context())
	if reaction, _ := device.React(err); reaction != device.Report || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("got %v, and the reaction %s", err, reaction)
	}
}

func TestConcurrentRequestsShareOneRefresh(t *testing.T) {
	var refreshes atomic.Int32
	c := clientOf(t, httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/api/v1/auth/refresh":
			refreshes.Add(1)
			reply(w, http.StatusOK, api.Tokens{AccessToken: "new", RefreshToken: "r"})
		case r.Header.Get("Authorization") != "DPoP new":
			reply(w, http.StatusUnauthorized, api.Problem{Code: api.CodeTokenExpired})
		default:
			reply(w, http.StatusOK, api.Page[api.Host]{})
		}
	})))
	var requests sync.WaitGroup
	for range 10 {
		requests.Go(func() {
			if _, err := c.Hosts(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	if requests.Wait(); refreshes.Load() != 1 {
		t.Errorf("%d refreshes", refreshes.Load())
	}
}

// DEV-9
func TestAnAttachStaysWithItsHost(t *testing.T) {
	session := api.Session{ID: protocol.NewID(), HostID: protocol.NewID()}
	var dials atomic.Int32
	c := clientOf(t, httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			dials.Add(1)
		}
		reply(w, http.StatusOK, api.SessionGrant{
			Session: session, StreamPath: api.StreamPath(session.ID), NoiseProtocol: protocol.Noise, PrologueVersion: protocol.Name,
		})
	})))
	for want, host := range []protocol.ID{protocol.NewID(), session.HostID} {
		_, _ = c.Attach(t.Context(), session.ID, device.Options{Cols: 1, Rows: 1, Host: &api.Host{ID: host}})
		if int(dials.Load()) != want {
			t.Errorf("%d streams were dialled, want %d", dials.Load(), want)
		}
	}
}

func TestAServerCannotLeadTheClientAstray(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"http_307": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		},
		"does not end": func(w http.ResponseWriter, _ *http.Request) {
			reply(w, http.StatusOK, api.Page[api.Host]{NextCursor: "again"})
		},
		"malformed": func(w http.ResponseWriter, _ *http.Request) {
			reply(w, http.StatusOK, api.Page[api.Host]{NextCursor: strings.Repeat("x", protocol.MaxJSON)})
		},
	} {
		if _, err := clientOf(t, httptest.NewServer(handler)).Hosts(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestMain(m *testing.M) { ptyhelper.ReapIfAsked(); m.Run() }
