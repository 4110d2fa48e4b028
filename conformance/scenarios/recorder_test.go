package scenarios

import (
	"errors"
	"net/http"
	"net/http/httputil"
	"net/url"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/internal/testkit"
)

// A recorder is a proxy that keeps all it forwards. It ends each WebSocket
// itself, since a client's mask would hide even plain text from a byte capture.
type recorder struct {
	server       string // host and port
	up, down     testkit.Buffer
	binaryRelays testkit.Buffer // those of the messages that were binary
}

func (rec *recorder) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if dump, err := httputil.DumpRequest(r, true); err == nil {
		_, _ = rec.up.Write(dump)
	}
	if websocket.IsWebSocketUpgrade(r) {
		rec.splice(w, r)
		return
	}
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: rec.server})
	proxy.ModifyResponse = func(response *http.Response) error {
		dump, err := httputil.DumpResponse(response, true)
		_, _ = rec.down.Write(dump)
		return err
	}
	proxy.ServeHTTP(w, r)
}

func (rec *recorder) splice(w http.ResponseWriter, r *http.Request) {
	far, _, err := websocket.DefaultDialer.Dial("ws://"+rec.server+r.URL.Path, nil)
	if err != nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	defer far.Close()
	near, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer near.Close()
	go rec.forward(far, near, &rec.up)
	rec.forward(near, far, &rec.down)
}

func (rec *recorder) forward(to, from *websocket.Conn, record *testkit.Buffer) {
	for {
		kind, content, err := from.ReadMessage()
		if closed, ok := errors.AsType[*websocket.CloseError](err); ok && closed.Code != websocket.CloseAbnormalClosure {
			kind, content = websocket.CloseMessage, websocket.FormatCloseMessage(closed.Code, closed.Text)
		} else if err != nil {
			to.Close()
			return
		}
		_, _ = record.Write(content)
		if kind == websocket.BinaryMessage {
			_, _ = rec.binaryRelays.Write(content)
		}
		if to.WriteMessage(kind, content) != nil || kind == websocket.CloseMessage {
			return
		}
	}
}
