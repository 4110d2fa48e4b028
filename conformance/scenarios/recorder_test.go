package scenarios

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/internal/testkit"
)

func init() { register(recorderSteps, "TM-T06", "TM-T25") }

func recorderSteps(sc stepper, w *world) {
	rec, places := new(recorder), theCanaries(w).places
	places["the recorded traffic"] = func() string { return rec.up.String() + rec.down.String() }
	places["what the host sent on its control connection"] = func() string {
		_, afterPairing, _ := strings.Cut(rec.up.String(), `"op":"report"`)
		return afterPairing
	}
	sc.Step(`^a proxy that records all traffic of the server$`, func() {
		rec.server = testkit.FreeAddress(w.T)
		proxy := httptest.NewServer(rec)
		w.T.Cleanup(proxy.Close)
		part[theServer](w).options.Set("server.listen", rec.server)
		part[theServer](w).options.Set("server.public_url", proxy.URL)
	})
	sc.Step(`^the proxy has carried the host's report and the session$`, func() error {
		const handshake = 4 // messages 1 and 2, into the relay and out
		return errors.Join(equal(strings.Contains(rec.up.String(), `"op":"report"`), true, "a report passed"),
			equal(rec.binaries.Load() > handshake, true, "frames passed"))
	})
}

// A recorder is a proxy that keeps all it forwards. It ends each WebSocket
// itself, since a client's mask would hide even plain text from a byte capture.
type recorder struct {
	server   string // host and port
	up, down testkit.Buffer
	binaries atomic.Int64 // how many of the messages were binary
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
			rec.binaries.Add(1)
		}
		if to.WriteMessage(kind, content) != nil || kind == websocket.CloseMessage {
			return
		}
	}
}
