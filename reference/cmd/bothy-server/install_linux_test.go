package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"bothy.example/terminal/conformance/sandbox"
	"bothy.example/terminal/internal/testkit"
)

// The manual's commands, as written, on a stock Debian with real systemd.
func TestInstallUnderSystemd(t *testing.T) {
	t.Parallel()
	m := sandbox.NewDebian(t, "http://"+testkit.FreeAddress(t))
	m.Put(testkit.Binary(t, "reference/cmd/bothy-server"), "/root/bin/bothy-server")
	m.Put(testkit.Binary(t, "reference/cmd/bothy"), "/usr/local/bin/bothy")
	m.Put(filepath.Join(testkit.Root(t), "reference/deploy/bothy-server.service"), "/root/reference/deploy/bothy-server.service")
	m.Write("/root/config.toml", manual(t, "server-install.md", "toml")[0], 0o600)
	cert, key := selfSigned(t, "terminal.example.org")
	m.Write("/root/fullchain.pem", cert, 0o600)
	m.Write("/root/privkey.pem", key, 0o600)
	m.Sh(`echo 127.0.0.1 terminal.example.org >>/etc/hosts; echo "a long passphrase" >/root/passphrase`)

	link := regexp.MustCompile(`https://\S+`).FindString(m.Sh("cd /root\n" + manual(t, "server-install.md", "sh")[0]))
	starts := func(n string) {
		testkit.Eventually(t, "the service to listen", func() bool {
			count, _ := m.Try(`journalctl -u bothy-server | grep -c msg=serving`)
			return count == n
		})
	}
	const bothy = `unset HTTPS_PROXY https_proxy; BOTHY_HOME=/root/device BOTHY_PASSPHRASE_FILE=/root/passphrase bothy `
	starts("1")
	m.Sh(bothy+`enrol --ca-file /root/fullchain.pem "$1"`, link)
	m.Sh(`systemctl restart bothy-server`)
	starts("2")
	if people := m.Sh(bothy + `people`); !strings.Contains(people, "ann") {
		t.Errorf("after a restart the people are:\n%s", people)
	}
	if modes := m.Sh(`cd /var/lib/bothy-server; stat -c %a:%U . bothy.db master-secret | xargs`); modes != "700:bothy-server 600:bothy-server 600:bothy-server" {
		t.Errorf("the state has the modes %s", modes)
	}
	if unclean, _ := m.Try(`journalctl -u bothy-server | grep -i "fail\|level=error"`); unclean != "" {
		t.Errorf("the journal has:\n%s", unclean)
	}
}

func selfSigned(t *testing.T, name string) (cert, key string) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{DNSNames: []string{name}, NotAfter: time.Now().Add(time.Hour)}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	keyDER, _ := x509.MarshalPKCS8PrivateKey(private) // Ed25519 always encodes
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER})),
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}))
}
