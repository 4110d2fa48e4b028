package link

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/message"
)

// oneConn is a listener that has a single connection to give.
type oneConn struct {
	net.Listener
	conns chan net.Conn
}

func (l oneConn) Close() error { return nil }

func (l oneConn) Accept() (net.Conn, error) {
	if conn, ok := <-l.conns; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

// connect returns both ends of a WebSocket with no buffer between them, and a
// channel that closes when the host's reader has finished.
func connect(t *testing.T) (*Socket, *websocket.Conn, chan struct{}) {
	near, far := net.Pipe()
	listener, servers := oneConn{conns: make(chan net.Conn, 1)}, make(chan *websocket.Conn, 1)
	listener.conns <- far
	close(listener.conns)
	go func() {
		_ = http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			conn, _ := new(websocket.Upgrader).Upgrade(w, r, nil)
			servers <- conn
		}))
	}()
	client := Client{Network: &Network{
		Server: &url.URL{Scheme: "http", Host: "localhost"},
		tcp:    func(context.Context, string, string) (net.Conn, error) { return near, nil },
	}}
	s, err := client.dial(t.Context(), message.Data, "/", "")
	if err != nil {
		t.Fatal(err)
	}
	released := make(chan struct{})
	go func() {
		defer close(released)
		defer s.Release()
		for err := error(nil); err == nil; {
			_, err = s.ReadBinary()
		}
	}()
	t.Cleanup(func() { far.Close(); <-released })
	return s, <-servers, released
}

func TestSilenceDropsTheSocketAndPongsKeepIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, server, released := connect(t)
		s.KeepAlive(time.Second, time.Minute)
		_ = server.SetReadDeadline(time.Now().Add(time.Hour))
		_, _, _ = server.ReadMessage() // answers pings for an hour
		silent := time.Now()
		if <-released; time.Since(silent) < 59*time.Second || time.Since(silent) > 62*time.Second {
			t.Fatalf("dropped %v after the server fell silent", time.Since(silent))
		}
	})
}

func TestPingDoesNotBreakASocketThatIsFull(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, server, _ := connect(t)
		_ = server.WriteMessage(websocket.PingMessage, nil)
		time.Sleep(time.Minute) // the pong cannot go out
		go func() { _ = s.WriteBinary([]byte("output")) }()
		_ = server.SetReadDeadline(time.Now().Add(time.Minute))
		if _, message, err := server.ReadMessage(); string(message) != "output" {
			t.Fatalf("read %q, %v", message, err)
		}
	})
}

func TestCloseFreesAStuckWriter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, _, _ := connect(t)
		began := time.Now()
		time.AfterFunc(time.Hour, func() { s.Close(protocol.CloseNormal, "") })
		if err := s.WriteBinary([]byte("output")); err == nil || time.Since(began) != time.Hour+closeTimeout {
			t.Fatalf("the write ended after %v with %v", time.Since(began), err)
		}
	})
}
