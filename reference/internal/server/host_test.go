package server_test

import (
	"crypto/rand"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	. "bothy.example/terminal/reference/internal/server/servertest"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
	"bothy.example/terminal/reference/protocol/token"
)

// A bareHost holds a control connection and nothing else: enough to be granted sessions.
type bareHost struct {
	id    protocol.ID
	conn  *websocket.Conn
	hello *message.Hello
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
	ctx, key := t.Context(), NewKey()
	report := message.Report{
		Profiles:     []message.Profile{{Name: "shell", DisplayName: "Shell", Kind: protocol.KindShell}},
		SessionUsers: []message.SessionUser{{OSUser: "u1"}, {OSUser: "u2"}}, OSVersion: "Debian 12",
	}
	for _, check := range message.Checks() {
		report.Doctor = append(report.Doctor, message.Finding{Check: check, OK: true})
	}
	code := Must(owner.CreateHost(ctx, api.CreateHostRequest{Name: "workshop " + rand.Text(), Reason: "test"}))
	paired := Must(device.Call[api.Paired](ctx, owner.Client, device.Request{Method: "POST", Path: "/hosts/pair", Anonymous: true, Body: api.PairRequest{
		PairingCode: code.PairingCode, NoisePublicKey: protocol.Random32(), AuthPublicJWK: Must(protocol.NewJWK(key.Public())),
		Platform: "linux", HostVersion: "1.0.0", Profiles: report.Profiles, SessionUsers: report.SessionUsers,
	}}))
	Must(owner.ConfirmHost(ctx, Must(owner.Host(ctx, paired.HostID)), api.ConfirmHostRequest{
		FingerprintPrefix: paired.KeyFingerprint, LLMCredentials: protocol.LLMNone, Reason: "test",
		SessionUsers: []api.AssignmentRequest{{UserID: owner.ID(), OSUser: "u1"}},
	}))

	h := &bareHost{id: paired.HostID, conn: dial(t, s, "/hosts/connect")}
	h.hello = await[*message.Hello](t, h)
	proof := Must(token.SignHostProof(key, h.id, h.hello.Challenge, time.Now()))
	h.send(t, &message.ControlIdentify{Identify: message.Identify{ProtocolVersion: 1, HostID: h.id, Proof: proof, HostVersion: "1.0.0"}})
	await[*message.Ready](t, h)
	h.send(t, &report)
	testkit.Eventually(t, "the host to count as connected", func() bool { return Must(owner.Host(ctx, h.id)).Connected })
	return h
}

func (h *bareHost) send(t *testing.T, m message.Message) {
	t.Helper()
	OK(t, h.conn.WriteMessage(websocket.TextMessage, Must(message.Encode(m))))
}

// await passes over messages of other types.
func await[M message.Message](t *testing.T, h *bareHost) M {
	t.Helper()
	OK(t, h.conn.SetReadDeadline(time.Now().Add(testkit.Patience)))
	for {
		_, text, err := h.conn.ReadMessage()
		OK(t, err)
		if m, ok := Must(message.Decode(message.Control, protocol.Server, text)).(M); ok {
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
