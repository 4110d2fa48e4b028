package suite

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"bothy.example/terminal/internal/must"
)

// A Certificate is a kind of certificate that a site can show.
type Certificate int32

// The kinds. A client that has the runner's authority accepts Trusted alone.
const (
	Plain Certificate = iota // no TLS
	Trusted
	SelfSigned
	WrongName
	Expired
)

func (c Certificate) String() string {
	return [...]string{"no TLS", "a good certificate", "a self-signed certificate", "a certificate for another name", "an expired certificate"}[c]
}

// validity is short, since a person may install the authority on a phone and forget it there.
const validity = 7 * 24 * time.Hour

const authorityName = "bothy-conformance test authority"

// An Authority signs the certificates of a site.
type Authority struct{ root tls.Certificate }

// ownAuthority serves every site that is given no other. Its key never leaves the process.
var ownAuthority = sync.OnceValue(newAuthority)

func newAuthority() *Authority {
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: authorityName}, NotAfter: time.Now().Add(validity),
		IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign,
	}
	return &Authority{*must.Get(sign(template, nil))}
}

// KeepAuthority returns the authority in dir, so that a phone need not learn a new one for each run.
// It makes one if there is none, or if that one has less than an hour left.
func KeepAuthority(dir string) (*Authority, error) {
	certificate, key := filepath.Join(dir, "ca.pem"), filepath.Join(dir, "ca-key.pem")
	switch root, err := tls.LoadX509KeyPair(certificate, key); {
	case err == nil && root.Leaf.Subject.CommonName != authorityName:
		return nil, fmt.Errorf("%s was not made by this program; give a folder of its own", certificate)
	case err == nil && time.Until(root.Leaf.NotAfter) > time.Hour:
		return &Authority{root}, nil
	case err != nil && (exists(certificate) || exists(key)):
		return nil, fmt.Errorf("%s and %s are no pair, so move them away: %w", certificate, key, err)
	}
	a := newAuthority()
	private := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must.Get(x509.MarshalPKCS8PrivateKey(a.root.PrivateKey))})
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return a, errors.Join(os.WriteFile(key, private, 0o600), os.WriteFile(certificate, []byte(a.PEM()), 0o600))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Until returns when the authority expires.
func (a *Authority) Until() time.Time { return a.root.Leaf.NotAfter }

// PEM returns the authority's certificate.
func (a *Authority) PEM() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.root.Certificate[0]}))
}

func (a *Authority) issue(kind Certificate, name string) (*tls.Certificate, error) {
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "bothy-conformance"}, NotAfter: a.root.Leaf.NotAfter,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	signer := &a.root
	switch kind {
	case SelfSigned:
		signer = nil
	case WrongName:
		name = "elsewhere.invalid"
	case Expired:
		template.NotAfter = time.Now().Add(-24 * time.Hour)
	}
	if ip := net.ParseIP(name); ip != nil {
		template.IPAddresses = []net.IP{ip}
	} else {
		template.DNSNames = []string{name}
	}
	return sign(template, signer)
}

// sign gives template a new key. With no signer it signs itself.
func sign(template *x509.Certificate, signer *tls.Certificate) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	if signer == nil {
		signer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	template.NotBefore = time.Now().Add(-48 * time.Hour)
	der, err := x509.CreateCertificate(rand.Reader, template, signer.Leaf, key.Public(), signer.PrivateKey)
	if err != nil {
		return nil, err
	}
	leaf, err := x509.ParseCertificate(der)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}
