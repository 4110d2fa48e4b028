package modeltest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/host"
	"bothy.example/terminal/reference/internal/host/asuser/ptyhelper"
	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/solo"
	"bothy.example/terminal/reference/internal/host/state"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

// hostConfig has one profile, which prints its session user and then leaves the echo to the PTY.
func hostConfig(t *testing.T) config.Config {
	c := config.Default()
	c.StateDir, c.SessionUsers = t.TempDir(), []string{"u1", "u2", "u3"}
	c.Profiles = []config.Profile{{Name: "shell", Kind: protocol.KindCommand, Command: []string{"/bin/sh", "-c", `printf %s "$BOTHY_SESSION_USER"; read line`}}}
	return c
}

// runHost runs the host service until stop, or the end of the test.
func runHost(t *testing.T, o host.Options) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	result := make(chan error, 1)
	go func() { result <- solo.Run(ctx, o) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-result; err != nil {
			t.Errorf("the host failed: %v", err)
		}
	})
	t.Cleanup(stop)
	return stop
}

// A servedHost is the real host service, for which the test is server and relay.
type servedHost struct {
	t             *testing.T
	name          string
	options       host.Options
	clock, leeway atomic.Int64
	dialed        chan *websocket.Conn
	sockets       []*websocket.Conn // the control connection first
	stop          func()
}

func serveHost(t *testing.T, name string) *servedHost {
	h := &servedHost{t: t, name: name, dialed: make(chan *websocket.Conn, 1)}
	h.leeway.Store(1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if ws, err := new(websocket.Upgrader).Upgrade(w, r, nil); err == nil {
			h.dialed <- ws
		}
	}))
	t.Cleanup(server.Close)
	h.options = host.Options{Config: hostConfig(t), MinBackoff: time.Hour, MaxBackoff: time.Hour, Now: func() time.Time { return at(int(h.clock.Load())) }}
	dir := must.Get(state.Open(h.options.Config.StateDir))
	check(t, dir.Pair(func() (state.Identity, error) {
		return state.Identity{ServerURL: server.URL, HostID: id(name), InstanceID: id("instance"), NoiseSeed: noiseKey(name).Private(), AuthSeed: secret(name)}, nil
	}))
	check(t, dir.Close())
	h.start()
	return h
}

func (h *servedHost) start() {
	h.stop = runHost(h.t, h.options)
	h.t.Cleanup(h.halt) // before stop, or the host would wait for the answer to its close
	h.accept()
	h.settle()
}

func (h *servedHost) halt() {
	for _, ws := range h.sockets {
		ws.Close()
	}
	h.sockets = nil
	h.stop()
}

// accept takes the host's next connection, up to its identify.
func (h *servedHost) accept() (ws *websocket.Conn) {
	select {
	case ws = <-h.dialed:
	case <-time.After(testkit.Patience):
		h.t.Fatal("the host did not dial")
	}
	h.sockets = append(h.sockets, ws)
	long := limit.Milliseconds()
	h.send(ws, message.Hello{
		ProtocolVersions: []int{protocol.Version}, Challenge: protocol.Random32(), ServerTime: epoch, JWKS: serverKeys,
		ClockLeewayMS:       ticks(int(h.leeway.Load())).Milliseconds(),
		HeartbeatIntervalMS: long, HeartbeatMissLimit: 3, IdleTimeoutMS: long, DetachGraceMS: long,
	})
	if _, refusal := h.read(ws); refusal != "" {
		h.t.Fatalf("the host closed with %s in place of identify", refusal)
	}
	return ws
}

func (h *servedHost) send(ws *websocket.Conn, m message.Message) {
	check(h.t, ws.WriteMessage(websocket.TextMessage, must.Get(message.Encode(m))))
}

// read returns the next message, or else the close code and reason.
func (h *servedHost) read(ws *websocket.Conn) (data []byte, refusal string) {
	check(h.t, ws.SetReadDeadline(time.Now().Add(testkit.Patience)))
	_, data, err := ws.ReadMessage()
	if closed, ok := errors.AsType[*websocket.CloseError](err); ok {
		return nil, fmt.Sprint(closed.Code, " ", closed.Text)
	}
	check(h.t, err)
	return data, ""
}

// settle returns when the host has dealt with all that came before on its control connection.
func (h *servedHost) settle() {
	h.send(h.sockets[0], message.Ready{HostID: id(h.name), State: string(api.HostActive), LLMCredentials: protocol.LLMNone})
	for {
		text, _ := h.read(h.sockets[0])
		if _, ok := must.Get(message.Decode(message.Control, protocol.Host, text)).(*message.Report); ok {
			return
		}
	}
}

// open makes the host dial a data connection.
func (h *servedHost) open(sid int) *websocket.Conn {
	session := id("session", sid)
	h.send(h.sockets[0], message.SessionOpen{SessionID: session, DataPath: api.DataPath(session), Profile: "shell", ExpiresAt: epoch.Add(limit)})
	return h.accept()
}

func (h *servedHost) end(sid int) {
	h.send(h.sockets[0], message.SessionClose{SessionID: id("session", sid), CloseReason: protocol.ReasonAccessRevoked})
	h.settle()
}

func (h *servedHost) exchange(ws *websocket.Conn, data []byte) (reply []byte, refusal string) {
	check(h.t, ws.WriteMessage(websocket.BinaryMessage, data))
	return h.read(ws)
}

func TestMain(m *testing.M) { ptyhelper.ReapIfAsked(); m.Run() }
