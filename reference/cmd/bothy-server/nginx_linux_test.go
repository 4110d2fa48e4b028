package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	. "bothy.example/terminal/reference/internal/server/servertest"
	"bothy.example/terminal/reference/protocol/api"
)

// Debian's nginx has 768 connections for a worker, and systemd gives it 1,024 open files.
func TestTheManualsNginxCarriesMoreThanTheStockOne(t *testing.T) {
	t.Parallel()
	stock, err := os.ReadFile("/etc/nginx/nginx.conf")
	if err != nil {
		testkit.Skip(t, "nginx is not installed", "apt-get install nginx-light")
	}
	i := instance.Start(t, instance.Options{Settings: map[string]string{"terminal.host_auth_timeout": "10m"}})
	dir, address := t.TempDir(), testkit.FreeAddress(t)
	site := regexp.MustCompile(`(?m)^ *(ssl_|server 10.0.0.12).*`).ReplaceAllString(string(must.Get(os.ReadFile("../../deploy/nginx.conf"))), "")
	conf := "daemon off; pid nginx.pid; error_log stderr;\n" + regexp.MustCompile(`(?ms)^events.*?}`).FindString(string(stock)) + "\nhttp { access_log off;\n"
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		conf += kind + "_temp_path temp;\n"
	}
	conf += strings.NewReplacer("443 ssl", address, "10.0.0.11:8420", i.Settings["server.listen"]).Replace(site) + "}\n"
	OK(t, os.WriteFile(filepath.Join(dir, "nginx.conf"), []byte(conf), 0o600))
	// Unlike a real machine, a test's may not allow the manual's number of files.
	step := regexp.MustCompile(`sed -i .*'`).FindString(string(must.Get(os.ReadFile("../../docs/proxy-and-nodes.md"))))
	cmd := exec.Command("sh", "-ec", step+` nginx.conf; sed -i 's/nofile 65536/nofile 4096/' nginx.conf
		ulimit -Sn 1024; exec /usr/sbin/nginx -p . -c nginx.conf`)
	cmd.Dir = dir
	testkit.Start(t, cmd, new(testkit.Buffer))
	dial := func() error {
		c, _, err := websocket.DefaultDialer.Dial("ws://"+address+api.ControlPath, nil)
		if err == nil {
			t.Cleanup(func() { c.Close() })
		}
		return err
	}
	testkit.Eventually(t, "nginx to listen", func() bool { return dial() == nil })
	for range 600 {
		OK(t, dial())
	}
}
