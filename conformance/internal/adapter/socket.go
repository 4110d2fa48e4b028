package adapter

import (
	"bytes"
	"context"
	"time"

	"github.com/gorilla/websocket"
)

// OverSocket returns the adapter at the other end of ws.
func OverSocket(ctx context.Context, ws *websocket.Conn, log *Log) *Adapter {
	a := newAdapter(ctx, log)
	gone := make(chan struct{})
	a.stop = func() {
		_ = ws.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(websocket.CloseNormalClosure, ""), time.Now().Add(grace/8))
		select {
		case <-gone:
		case <-time.After(grace / 8):
		}
		ws.Close()
	}
	ws.SetReadLimit(maxMessage)
	go a.pump(func(request []byte) error { return ws.WriteMessage(websocket.TextMessage, request) })
	go func() {
		defer close(gone)
		for a.ctx.Err() == nil {
			_, text, err := ws.ReadMessage()
			if err != nil {
				a.fail("went away before the run was over (%v)", err)
				return
			}
			a.receive(bytes.TrimSpace(text))
		}
	}()
	return a
}
