package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/conformance/sandbox"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/message"
	"bothy.example/terminal/reference/protocol/token"
)

// HST-12
func TestTheRealAgentUsesTheKeyUnaskedThroughAProxyWithAPrivateCA(t *testing.T) {
	agent := sandbox.RealAgent(t)
	t.Parallel()
	script := peer.NewScript(t.Context(), testkit.Patience)
	server := peer.NewHostServer(script)
	server.SessionUser, server.Profile, server.LLMCredentials = "alice", "claude", protocol.LLMOrganization
	web := httptest.NewServer(server)
	t.Cleanup(func() { script.Close(); web.Close() })
	h := sandbox.NewHost(t, web.URL, "alice")
	h.Put(agent, sandbox.Agent)
	proxy, keysSeen := mockProvider(t, h.Machine, "/etc/ssl/provider.pem")
	h.Configure([]string{"alice"}, fmt.Sprintf(`claude_bin = %q
		claude_proxy = %q
		claude_ca_file = "/etc/ssl/provider.pem"
		profiles = [{name="claude", kind="claude"}]
		claude_workdirs.alice = [{label="work", path="/home/alice/work"}]`, sandbox.Agent, proxy))
	const firstKey, secondKey = "sk-ant-made-up-first-0123456789", "sk-ant-made-up-second-9876543210"
	h.As("alice", "mkdir -m 700 ~/work")
	h.Pair(server.PairingCode)
	h.Sh(`echo "$1" | bothy-host api-key set`, firstKey)
	h.Supervise()
	openAgent := func(session protocol.ID) *peer.Attachment {
		attempt := server.NewAttempt(session, token.Open)
		attempt.Claims["wdi"] = 0
		attachment := attempt.Expect("ADM-14", peer.Admitted)
		attachment.SendFrames(peer.Start(120, 50))
		server.Control.ExpectStarted(session)
		return attachment
	}
	if err := script.Run(func() {
		server.Login()
		session := protocol.NewID()
		// At a first start the question comes between the choice of a theme and the security notes.
		if screen := pressEnterUntil(openAgent(session), "Securitynotes|APIkey|loginmethod|Unabletoconnect"); !strings.Contains(screen, "Securitynotes") {
			t.Errorf("the agent shows %s", screen)
		}
		// A person who is past all that, and once said No to the key that now replaces the first.
		server.Control.Send(message.SessionClose{SessionID: session, CloseReason: protocol.ReasonClientClosed})
		testkit.Eventually(t, "the agent's end", func() bool { return !slices.Contains(h.Processes("alice"), sandbox.Agent) })
		h.Sh(`echo "$1" | bothy-host api-key set`, secondKey)
		h.As("alice", `echo "$1" >~/.config/bothy-host/claude/.claude.json`, fmt.Sprintf(`{"hasCompletedOnboarding": true,
			"projects": {"/home/alice/work": {"hasTrustDialogAccepted": true}}, "customApiKeyResponses": {"rejected": [%q]}}`, secondKey[len(secondKey)-20:]))
		openAgent(protocol.NewID())
		testkit.Eventually(t, "a request with the new key", func() bool { return strings.Contains(keysSeen.String(), secondKey) })
	}); err != nil {
		t.Fatal(err)
	}
}

// pressEnterUntil returns the screen's text, without spaces, once it matches.
// The agent drops a key that comes while it draws, so one Enter would not do.
func pressEnterUntil(a *peer.Attachment, pattern string) string {
	var typing sync.WaitGroup
	done := make(chan struct{})
	defer typing.Wait()
	defer close(done)
	typing.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(500 * time.Millisecond):
				a.SendFrames(peer.Data("\r"))
			}
		}
	})
	wanted := regexp.MustCompile(pattern)
	for output := ""; ; {
		output += string(a.NextFrame("HST-12", pattern).Data)
		if screen := strings.Join(strings.Fields(ansi.Strip(output)), ""); wanted.MatchString(screen) {
			return screen
		}
	}
}

// mockProvider is a proxy on m's loopback that forwards nothing. It answers each tunnel
// itself, under a root that it writes to caFile, and notes the API keys that it is shown.
func mockProvider(t *testing.T, m *sandbox.Machine, caFile string) (proxyURL string, keys *testkit.Buffer) {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "mock"}, DNSNames: []string{"*.anthropic.com", "*.claude.com"}, IsCA: true, BasicConstraintsValid: true,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	testkit.Check(t, err)
	m.Write(caFile, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})), 0o644)
	keys = new(testkit.Buffer)
	provider := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(keys, r.Header.Get("X-Api-Key"))
		fmt.Fprint(w, "{}")
	}))
	provider.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}}
	provider.Config.ErrorLog = log.New(io.Discard, "", 0)
	provider.StartTLS()
	t.Cleanup(provider.Close)
	tunnel := new(testkit.Network).Proxy(provider.Listener.Addr().String(), func(*http.Request) int { return http.StatusOK })
	proxy := &http.Server{ReadHeaderTimeout: testkit.Patience, Handler: tunnel}
	listener := m.Listen()
	go func() { _ = proxy.Serve(listener) }()
	return "http://" + listener.Addr().String(), keys
}
