package server_test

import (
	"crypto/rand"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/fakehost"
	"bothy.example/terminal/reference/internal/host/link"
	. "bothy.example/terminal/reference/internal/server/servertest"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

// A bareHost holds a control connection and nothing else: enough to be granted sessions.
type bareHost struct {
	id   protocol.ID
	conn *link.Socket
	keys protocol.JWKS // of the hello
}

func dial(t *testing.T, s *Server, path string) *websocket.Conn {
	t.Helper()
	conn, _, err := websocket.DefaultDialer.Dial("ws"+strings.TrimPrefix(s.URL, "http")+api.Prefix+path, nil)
	OK(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn
}

func connectHost(t *testing.T, s *Server, owner *Device) *bareHost {
	t.Helper()
	ctx := t.Context()
	fake := fakehost.New([]message.Profile{{Name: "shell", DisplayName: "Shell", Kind: protocol.KindShell}}, []message.SessionUser{{OSUser: "u1"}, {OSUser: "u2"}})
	fake.Report.OSVersion = "Debian 12"
	code := must.Get(owner.CreateHost(ctx, api.CreateHostRequest{Name: "workshop " + rand.Text(), Reason: "test"}))
	fingerprint := must.Get(fake.Pair(ctx, owner.Client, s.URL, code.PairingCode))
	must.Get(owner.ConfirmHost(ctx, must.Get(owner.Host(ctx, code.HostID)), api.ConfirmHostRequest{
		FingerprintPrefix: fingerprint, LLMCredentials: protocol.LLMNone, Reason: "test",
		SessionUsers: []api.AssignmentRequest{{UserID: owner.ID(), OSUser: "u1"}},
	}))
	conn, terms, err := fake.Connect(ctx)
	OK(t, err)
	h := &bareHost{code.HostID, conn, terms.Keys}
	testkit.Eventually(t, "the host to count as connected", func() bool { return must.Get(owner.Host(ctx, h.id)).Connected })
	return h
}

// await passes over messages of other types.
func await[M message.Message](t *testing.T, h *bareHost) M {
	t.Helper()
	h.conn.SetReadDeadline(time.Now().Add(testkit.Patience))
	for {
		if m, ok := must.Get(h.conn.Read(message.Control)).(M); ok {
			return m
		}
	}
}

func openRequest() api.OpenRequest {
	return api.OpenRequest{Profile: "shell", Cols: 80, Rows: 24, ClientEphemeralKeyHash: protocol.Random32()}
}

func openRoute(host protocol.ID) string { return "POST /hosts/" + host.String() + "/terminal/sessions" }

func open(t *testing.T, d *Device, host protocol.ID) api.SessionGrant {
	t.Helper()
	return Call[api.SessionGrant](d, openRoute(host), openRequest())
}
