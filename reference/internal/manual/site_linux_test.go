package manual

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"path/filepath"
	"testing"
	"time"

	"bothy.example/terminal/conformance/chromium"
	"bothy.example/terminal/conformance/sandbox"
	"bothy.example/terminal/internal/testkit"
)

// The addresses exist only in the test's own namespaces.
const (
	publicName    = "terminal.example.org"
	publicAddress = "10.0.0.5" // it moves from the server to the proxy, which stands for a change in the DNS
	hostsFile     = "127.0.0.1 localhost sandbox\n" + publicAddress + " " + publicName + "\n10.0.0.10 db.example.org\n"
)

// A site is all that the manual takes as given: machines, the programs, a name and a trusted certificate.
type site struct {
	t                   *testing.T
	server, host, spare *sandbox.Host    // stock Debian under systemd
	proxy               *sandbox.Machine // with nginx and PostgreSQL
	laptop              *sandbox.Machine // with bothy and the browser
	browser             chromium.Browser
	postgres            string // the folder of its programs
	key                 *ecdsa.PrivateKey
	trusted             string
}

func newSite(t *testing.T) *site {
	sandbox.Need(t, "debootstrap", "systemd-nspawn")
	chromium.Need(t)
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if nginx, _ := filepath.Glob("/usr/sbin/nginx"); len(found) == 0 || len(nginx) == 0 {
		testkit.Skip(t, "the manual's journey needs Debian's PostgreSQL and nginx", "apt-get install postgresql nginx-light")
	}
	s := &site{t: t, postgres: filepath.Dir(found[0]), proxy: sandbox.New(t), laptop: sandbox.New(t)}
	s.key, _ = ecdsa.GenerateKey(elliptic.P256(), rand.Reader) // these fail only on an unknown curve
	public, _ := x509.MarshalPKIXPublicKey(&s.key.PublicKey)
	pin := sha256.Sum256(public)
	s.browser = chromium.Launch(t, s.laptop.InNetwork(), "--no-proxy-server", "--host-resolver-rules=MAP "+publicName+" "+publicAddress,
		"--ignore-certificate-errors-spki-list="+base64.StdEncoding.EncodeToString(pin[:])) // to Chromium, this key is then a trusted one

	s.server, s.host, s.spare = sandbox.NewDebian(t, ""), sandbox.NewDebian(t, ""), sandbox.NewDebian(t, "")
	s.proxy.Switch("10.0.0.10")
	for address, m := range map[string]*sandbox.Machine{"10.0.0.11": s.server.Outer, "10.0.0.12": s.spare.Outer, "10.0.0.20": s.host.Outer, "10.0.0.30": s.laptop} {
		s.proxy.Plug(m, address)
	}
	s.server.Outer.Sh(`ip address add "$1/32" dev lan`, publicAddress)
	s.trusted = s.certificate(publicName, time.Hour)
	for _, m := range []*sandbox.Machine{s.server.Machine, s.host.Machine, s.spare.Machine, s.proxy, s.laptop} {
		m.Write("/etc/hosts", hostsFile, 0o644)
		m.Write("/etc/ssl/certs/ca-certificates.crt", s.trusted, 0o644)
	}
	for _, m := range []*sandbox.Machine{s.server.Machine, s.proxy} {
		private, _ := x509.MarshalPKCS8PrivateKey(s.key)
		m.Write("/root/fullchain.pem", s.trusted, 0o600)
		m.Write("/root/privkey.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})), 0o600)
	}
	s.server.Put(testkit.Binary(t, "reference/cmd/bothy-server"), "/root/bothy-server")
	s.spare.Put(testkit.Binary(t, "reference/cmd/bothy-server"), "/root/bothy-server")
	s.laptop.Put(testkit.Binary(t, "reference/cmd/bothy"), "/usr/local/bin/bothy")
	return s
}

func (s *site) certificate(name string, life time.Duration) string {
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, DNSNames: []string{name, "db.example.org"},
		NotBefore: time.Now().Add(-48 * time.Hour), NotAfter: time.Now().Add(life),
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &s.key.PublicKey, s.key)
	testkit.Check(s.t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

// startServices leaves an empty nginx running, and a PostgreSQL that asks the network for TLS and a password.
func (s *site) startServices() {
	s.proxy.Sh(`useradd --system --no-user-group postgres; ln -sf "$1"/create* /usr/local/bin
		install -d -o postgres /srv/db /run/postgresql
		runuser -u postgres -- "$1/initdb" --no-sync --locale=C -E UTF8 /srv/db
		install -o postgres -m 600 /root/fullchain.pem /srv/db/server.crt
		install -o postgres -m 600 /root/privkey.pem /srv/db/server.key
		echo 'hostssl all all 10.0.0.0/24 scram-sha-256' >>/srv/db/pg_hba.conf
		runuser -u postgres -- "$1/pg_ctl" start -D /srv/db -l /srv/db/log -o '-c listen_addresses=10.0.0.10 -c ssl=on -c fsync=off'
		rm -f /etc/nginx/sites-enabled/* /etc/nginx/conf.d/*; nginx`, s.postgres)
	s.proxy.Write("/root/deploy/nginx.conf", read(s.t, "../../deploy/nginx.conf"), 0o644)
}

func (s *site) pointTheNameAtTheProxy() {
	s.server.Outer.Sh(`ip address delete "$1/32" dev lan`, publicAddress)
	s.proxy.Sh(`ip address add "$1/32" dev lan`, publicAddress)
	for _, m := range []*sandbox.Machine{s.host.Outer, s.laptop} {
		m.Sh("ip neighbour flush all")
	}
}
