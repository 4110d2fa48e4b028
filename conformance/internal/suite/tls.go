package suite

import (
	"bufio"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
)

// Secure returns the origin of the case's site with the scheme https. TLS shares
// the port with plain http because a phone has one forwarded.
func (e *Env) Secure() string {
	_, rest, _ := strings.Cut(e.Site().Origin, "://")
	return "https://" + rest
}

// CA returns the certificate of the runner's authority in PEM, for the member ca.
func (e *Env) CA() string { return e.Site().Authority.PEM() }

// Present sets the certificate of the site's later connections, until the case ends.
func (e *Env) Present(c Certificate) {
	site := e.Site()
	site.presenter.Store(&presenter{c, func() { e.Update(func() { e.handshakes[c]++ }) }})
	e.Defer(func() { site.presenter.Store(nil) })
}

// Handshakes counts the connections that were shown c after [Env.Present]. It is for use under the script's lock.
func (e *Env) Handshakes(c Certificate) int { return e.handshakes[c] }

// CertificateOf returns the certificate that the client accepted before it sent r, or [Plain].
func CertificateOf(r *http.Request) Certificate {
	return Certificate(r.Context().Value(connKey{}).(*sniffed).shown.Load())
}

type presenter struct {
	certificate Certificate
	count       func()
}

type connKey struct{}

func withConn(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, connKey{}, conn)
}

type sniffer struct {
	net.Listener
	site *Site
}

// socketBuffer keeps the runner's side of a connection from hiding back-pressure.
const socketBuffer = 256 << 10

func (l sniffer) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	if tcp, ok := conn.(*net.TCPConn); ok {
		_, _ = tcp.SetReadBuffer(socketBuffer), tcp.SetWriteBuffer(socketBuffer) // the default sizes work too
	}
	return &sniffed{Conn: conn, site: l.site}, nil
}

// A sniffed connection speaks TLS if the client's first byte does. The server reads before it writes.
type sniffed struct {
	net.Conn
	site  *Site
	inner net.Conn // nil before the first read
	shown atomic.Int32
}

const tlsHandshakeRecord = 0x16

// cheapCurves leaves out the post-quantum exchange, since a run makes thousands of connections.
var cheapCurves = []tls.CurveID{tls.X25519, tls.CurveP256}

func (c *sniffed) Read(p []byte) (int, error) {
	if c.inner == nil {
		in := bufio.NewReader(c.Conn)
		c.inner = peeked{c.Conn, in}
		if first, _ := in.Peek(1); len(first) == 1 && first[0] == tlsHandshakeRecord {
			// A resumed session would see no certificate.
			c.inner = tls.Server(c.inner, &tls.Config{GetCertificate: c.certificate, SessionTicketsDisabled: true, CurvePreferences: cheapCurves})
		}
	}
	return c.inner.Read(p)
}

func (c *sniffed) Write(p []byte) (int, error) { return c.inner.Write(p) }

func (c *sniffed) certificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	kind := Trusted
	if p := c.site.presenter.Load(); p != nil {
		kind = p.certificate
		p.count()
	}
	c.shown.Store(int32(kind))
	name := hello.ServerName
	if name == "" { // an address is not sent, and behind a forwarded port it is not the local one
		name = (&url.URL{Host: c.LocalAddr().String()}).Hostname()
		if dialled := c.site.dialled.Load(); dialled != nil {
			name = (&url.URL{Host: *dialled}).Hostname()
		}
	}
	wanted := wish{c.site.Authority, kind, name}
	if latest := latestIssued.Load(); latest != nil && latest.wish == wanted {
		return latest.certificate, nil
	}
	certificate, err := c.site.Authority.issue(kind, name)
	if err == nil {
		latestIssued.Store(&issued{wanted, certificate})
	}
	return certificate, err
}

type wish struct {
	authority *Authority
	kind      Certificate
	name      string
}

type issued struct {
	wish
	certificate *tls.Certificate
}

// latestIssued spares most connections a new key, since nearly all ask for the same certificate.
var latestIssued atomic.Pointer[issued]

type peeked struct {
	net.Conn
	in *bufio.Reader
}

func (c peeked) Read(p []byte) (int, error) { return c.in.Read(p) }
