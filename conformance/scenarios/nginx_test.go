package scenarios

import (
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"bothy.example/terminal/internal/testkit"
)

// trust has a host accept the proxy's certificate, if there is a proxy.
func (c *cluster) trust(cmd *exec.Cmd) {
	if c.dir != "" {
		cmd.Env = append(cmd.Env, "SSL_CERT_FILE="+filepath.Join(c.dir, "fullchain.pem"))
	}
}

func (c *cluster) write(name string, text []byte) string {
	c.check(os.WriteFile(filepath.Join(c.dir, name), text, 0o600))
	return filepath.Join(c.dir, name)
}

// certify borrows httptest's certificate, which is for 127.0.0.1.
func (c *cluster) certify() *x509.CertPool {
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	c.check(err)
	c.write("privkey.pem", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
	c.write("fullchain.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}))
	roots := x509.NewCertPool()
	roots.AddCert(lender.Certificate())
	return roots
}

// startProxy runs the shipped file with the operator's lines filled in, and with further changes as pairs of texts.
func (c *cluster) startProxy(before string, changes ...string) {
	shipped, err := os.ReadFile(filepath.Join(testkit.Root(c.T), "reference", "deploy", "nginx.conf"))
	c.check(err)
	changes = append(changes, "listen 443", "listen "+c.address, "/etc/ssl/bothy", c.dir,
		"10.0.0.11:8420", c.nodes[0].Settings["server.listen"], "10.0.0.12:8420", c.nodes[1].Settings["server.listen"])
	site := string(shipped)
	for i := 0; i < len(changes); i += 2 {
		if !strings.Contains(site, changes[i]) {
			c.T.Fatalf("nginx.conf no longer has %q", changes[i])
		}
		site = strings.ReplaceAll(site, changes[i], changes[i+1])
	}
	main := "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}\nhttp { access_log off;\n"
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		main += kind + "_temp_path temp;\n"
	}
	c.nginx = testkit.Start(c.T, exec.Command("nginx", "-p", c.dir, "-c", c.write("nginx.conf", []byte(main+before+site+"}\n"))), &c.log)
	testkit.Eventually(c.T, "nginx to listen", func() bool {
		if c.nginx.Exited() {
			c.T.Fatal("nginx has stopped")
		}
		conn, err := net.Dial("tcp", c.address)
		return err == nil && conn.Close() == nil
	})
}
