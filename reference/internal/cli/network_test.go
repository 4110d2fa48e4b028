//go:build linux

package cli_test

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// Over HTTP/2 a request that times out leaves its connection in use, so after a
// change of network every later attempt would wait on the dead one.
func TestRequestsUseHTTP1WithTheSystemsAuthorities(t *testing.T) {
	t.Parallel()
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		problem, _ := protocol.EncodeJSON(api.Problem{Code: "forbidden", Detail: r.Proto})
		w.WriteHeader(http.StatusForbidden)
		_, _ = w.Write(problem)
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	dir := t.TempDir()
	if err := os.WriteFile(dir+"/ca.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := bothy(t, "login", server.URL, "--home", dir)
	cmd.Env = append(cmd.Env, "SSL_CERT_FILE="+dir+"/ca.pem")
	if out, _ := cmd.CombinedOutput(); !strings.Contains(string(out), "HTTP/1.1") {
		t.Errorf("got %s", out)
	}
}
