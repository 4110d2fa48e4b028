package sandbox

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"net"
	"net/url"
	"sync"
	"time"
)

// CAFile is where a machine with a [Gateway] finds the root to trust.
const CAFile = "/etc/ssl/sandbox.pem"

// Both addresses exist only in the test's own namespaces.
const (
	serverName     = "server.test"
	gatewayAddress = "192.0.2.1"
	machineAddress = "192.0.2.2"
)

// A Gateway shows a server on the test's loopback to a machine as another
// machine, with TLS. A host that reached it over loopback would admit owners only.
type Gateway struct {
	// URL is the server's, as the machine reaches it.
	URL string

	mu   sync.Mutex
	line context.Context // ends when the line is cut
	cut  context.CancelFunc
}

// Reach connects the machine to the server at a plain http URL on loopback.
func (m *Machine) Reach(serverURL string) *Gateway {
	m.t.Helper()
	server, err := url.Parse(serverURL)
	must(m.t, err)
	certificate, err := selfSigned()
	must(m.t, err)
	listener, err := listenBeside(m.pid, gatewayAddress)
	must(m.t, err)
	m.Sh(`ip address add "$1/24" dev uplink; ip link set uplink up; echo "$2 $3" >>/etc/hosts`, machineAddress, gatewayAddress, serverName)
	m.Write(CAFile, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})), 0o644)
	g := &Gateway{URL: "https://" + serverName + server.Path}
	g.Mend()
	m.t.Cleanup(func() {
		listener.Close()
		g.Cut()
	})
	go g.serve(tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}}), server.Host)
	return g
}

// Cut breaks every connection, and each new one until Mend.
func (g *Gateway) Cut() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.cut()
}

// Mend lets connections through again.
func (g *Gateway) Mend() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.line == nil || g.line.Err() != nil {
		g.line, g.cut = context.WithCancel(context.Background())
	}
}

func (g *Gateway) serve(listener net.Listener, server string) {
	for {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		g.mu.Lock()
		go forward(g.line, near, server)
		g.mu.Unlock()
	}
}

func forward(line context.Context, near net.Conn, server string) {
	defer near.Close()
	far, err := new(net.Dialer).DialContext(line, "tcp", server)
	if err != nil {
		return
	}
	defer far.Close()
	defer context.AfterFunc(line, func() { far.Close() })()
	go func() {
		_, _ = io.Copy(far, near)
		_ = far.(*net.TCPConn).CloseWrite()
	}()
	_, _ = io.Copy(near, far)
}

func selfSigned() (tls.Certificate, error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: serverName}, DNSNames: []string{serverName}, IsCA: true, BasicConstraintsValid: true,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private}, err
}
