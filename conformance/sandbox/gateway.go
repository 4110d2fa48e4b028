package sandbox

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net/url"
	"sync/atomic"
	"time"

	"bothy.example/terminal/internal/testkit"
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

	network testkit.Network
	down    atomic.Bool
}

// Reach connects the machine to the server at a plain http URL on loopback.
func (m *Machine) Reach(serverURL string) *Gateway {
	m.t.Helper()
	server, err := url.Parse(serverURL)
	check(m.t, err)
	certificate, err := selfSigned()
	check(m.t, err)
	listener, err := listenBeside(m.pid, gatewayAddress)
	check(m.t, err)
	m.Sh(`ip address add "$1/24" dev uplink; ip link set uplink up; echo "$2 $3" >>/etc/hosts`, machineAddress, gatewayAddress, serverName)
	m.Write(CAFile, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})), 0o644)
	g := &Gateway{URL: "https://" + serverName + server.Path}
	g.network.Serve(m.t, tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}}), func(func() string) testkit.Route {
		if g.down.Load() {
			return testkit.Route{}
		}
		return testkit.Route{To: server.Host}
	})
	return g
}

// Cut breaks every connection, and each new one until Mend.
func (g *Gateway) Cut() {
	g.down.Store(true)
	g.network.Cut()
}

// Mend lets connections through again.
func (g *Gateway) Mend() { g.down.Store(false) }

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
