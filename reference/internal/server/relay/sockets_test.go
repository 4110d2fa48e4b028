package relay

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/internal/testkit"
)

func TestAPanicAfterTheHandlerCostsOneSocket(t *testing.T) {
	var log testkit.Buffer
	sockets := Sockets{Log: slog.New(slog.NewTextHandler(&log, nil))}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = sockets.Serve(w, r, func(c *Conn) { c.afterHandler = func() { panic("a bug") } })
	}))
	defer server.Close()
	ws, _, err := websocket.DefaultDialer.Dial("ws"+strings.TrimPrefix(server.URL, "http"), nil)
	testkit.Check(t, err)
	defer ws.Close()
	_ = ws.SetReadDeadline(time.Now().Add(testkit.Patience))
	if _, _, err := ws.ReadMessage(); !websocket.IsCloseError(err, websocket.CloseAbnormalClosure) {
		t.Errorf("the socket was not dropped: %v", err)
	}
	sockets.Shutdown()
	if !strings.Contains(log.String(), "a bug") {
		t.Errorf("the log has: %s", &log)
	}
}
