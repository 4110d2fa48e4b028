package suite

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/peer"
)

// AdapterPath is where an adapter dials the runner.
const AdapterPath = "/conformance/adapter"

// AuthorityPath is where a phone fetches the certificate of the site's authority, with or without TLS.
const AuthorityPath = "/conformance/ca.pem"

// SubPath is where a case may put the scripted server, in place of the root.
const SubPath = "/term"

// A Site is one origin: the scripted server, the adapter's WebSocket, and a web client's pages.
type Site struct {
	// Origin is the site as the adapter sees it.
	Origin string
	// Cookie is the value of the console's cookie.
	Cookie string
	// TLS says that the site is served over https in every case.
	TLS bool
	// Authority signs the site's certificates.
	Authority *Authority

	server    *http.Server
	pages     http.Handler
	api       atomic.Pointer[http.Handler]
	presenter atomic.Pointer[presenter]
	dialled   atomic.Pointer[string] // the host and port by which the adapter knows the site
	waiting   atomic.Bool
	dials     chan dial
}

type dial struct {
	ws           *websocket.Conn
	host, origin string
}

// Listen opens a site. pages, which may be nil, answers every path that is not the runner's.
func Listen(address string, pages http.Handler) (*Site, error) { return ListenTLS(address, pages, nil) }

// ListenTLS is [Listen] for a site whose origin is https, unless authority is nil.
func ListenTLS(address string, pages http.Handler, authority *Authority) (*Site, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	s := &Site{Cookie: rand.Text(), TLS: authority != nil, Authority: cmp.Or(authority, ownAuthority()), pages: pages, dials: make(chan dial, 1)}
	s.goBy(listener.Addr().String())
	s.waiting.Store(true)
	s.server = &http.Server{Handler: s, ConnContext: withConn, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	go s.server.Serve(sniffer{listener, s}) //nolint:errcheck // it ends when the site is closed
	return s, nil
}

func (s *Site) goBy(host string) {
	s.Origin = map[bool]string{false: "http://", true: "https://"}[s.TLS] + host
}

// Close stops the site.
func (s *Site) Close() { s.server.Close() }

// URL returns what an adapter dials.
func (s *Site) URL() string { return "ws" + strings.TrimPrefix(s.Origin, "http") + AdapterPath }

func (s *Site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	isAPI := strings.HasPrefix(strings.TrimPrefix(r.URL.Path, SubPath), "/api/v1/")
	switch api := s.api.Load(); {
	case r.URL.Path == AdapterPath:
		s.accept(w, r)
	case r.URL.Path == AuthorityPath:
		w.Header().Set("Content-Type", "application/x-x509-ca-cert") // which has a phone offer to install it
		_, _ = io.WriteString(w, s.Authority.PEM())
	case s.pages != nil && !isAPI:
		s.pages.ServeHTTP(w, r)
	case api != nil:
		(*api).ServeHTTP(w, r)
	default:
		http.NotFound(w, r)
	}
}

func (s *Site) accept(w http.ResponseWriter, r *http.Request) {
	if !s.waiting.CompareAndSwap(true, false) {
		http.Error(w, "another adapter is being tested", http.StatusConflict)
		return
	}
	cookie := http.Cookie{Name: peer.CookieName, Value: s.Cookie, Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode}
	upgrader := websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }} // Await explains a wrong one
	ws, err := upgrader.Upgrade(w, r, http.Header{"Set-Cookie": {cookie.String()}})
	if err != nil {
		s.waiting.Store(true)
		return
	}
	s.dials <- dial{ws, r.Host, r.Header.Get("Origin")}
}

// Await waits for an adapter to dial, and greets it. The site then goes by the name that it dialled.
func (s *Site) Await(ctx, dialling context.Context, log *adapter.Log, timeout time.Duration) (*adapter.Adapter, error) {
	var d dial
	select {
	case d = <-s.dials:
	case <-dialling.Done():
		return nil, context.Cause(dialling)
	}
	s.goBy(d.host)
	s.dialled.Store(&d.host)
	a := adapter.OverSocket(ctx, d.ws, log)
	err := a.Greet("device", timeout)
	if err == nil && d.origin != s.Origin && (d.origin != "" || a.Info.Variant == adapter.Cookie) {
		err = &adapter.Broken{What: "is not a page of " + s.Origin + ", so its cookie and Origin would be refused. Open it there, with --serve or --proxy"}
	}
	if err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}
