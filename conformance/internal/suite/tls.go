package suite

import (
	"bufio"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"sync"
	"time"
)

// OnTLS has report told of each TLS connection to the site, and whether the client
// trusted its self-signed certificate. TLS shares the port because a phone has one forwarded.
func (e *Env) OnTLS(report func(trusted bool)) {
	site := e.Site()
	site.onTLS.Store(&report)
	e.Defer(func() { site.onTLS.Store(nil) })
}

type sniffer struct {
	net.Listener
	site *Site
}

func (l sniffer) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &sniffed{Conn: conn, in: bufio.NewReader(conn), site: l.site}, nil
}

type sniffed struct {
	net.Conn
	in   *bufio.Reader
	site *Site // nil after the first read
}

const tlsHandshakeRecord = 0x16

func (c *sniffed) Read(p []byte) (int, error) {
	if site := c.site; site != nil {
		c.site = nil
		if first, _ := c.in.Peek(1); len(first) == 1 && first[0] == tlsHandshakeRecord {
			n, _ := tls.Server(c, &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
				return selfSigned()
			}}).Read(make([]byte, 1))
			if report := site.onTLS.Load(); report != nil {
				(*report)(n > 0)
			}
			return 0, io.EOF
		}
	}
	return c.in.Read(p)
}

var selfSigned = sync.OnceValues(func() (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}
	template.Subject.CommonName = "bothy-conformance"
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
})
