package sessions

import (
	"context"
	"slices"
	"sync"

	"bothy.example/terminal/reference/internal/host/helper"
	"bothy.example/terminal/reference/internal/host/lifecycle"
	"bothy.example/terminal/reference/internal/host/link"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/channel"
	"bothy.example/terminal/reference/protocol/frame"
	"bothy.example/terminal/reference/protocol/lock"
	"bothy.example/terminal/reference/protocol/token"
)

const maxData = link.MaxWrite - 1 - channel.Overhead

var sealed = sync.Pool{New: func() any { return new([link.MaxWrite]byte) }}

// A connection is one data connection, from the session.open to its end. It knows nothing of its session.
type connection struct {
	number lifecycle.Conn
	ctx    context.Context
	cancel context.CancelFunc

	// Set by the handshake:
	channel *channel.Channel
	claims  token.Claims
	inForce protocol.Extensions
	workdir string
	facts   []string // of the terminal frame
	command []byte   // of the command frame
	opening string   // of the lock frame

	// Set under the session's lock:
	socket    *link.Socket      // once logged in
	size      helper.Size       // of the latest start or resize
	pass      lock.Pass         // once its opening is accepted
	typeahead []byte            // what came while start waited for local confirmation
	finish    func(last func()) // with the effect SendExit
	resume    *resumption       // nil unless resume is in force

	sending sync.Mutex // for send and sendData
}

func newConnection(ctx context.Context, number lifecycle.Conn) *connection {
	c := &connection{number: number}
	c.ctx, c.cancel = context.WithCancel(ctx)
	return c
}

// close may be called under the session's lock, and by the reader.
func (c *connection) close(code protocol.CloseCode, detail protocol.CloseDetail) {
	c.cancel()
	if c.socket != nil {
		c.socket.Close(code, string(detail))
	}
}

func (c *connection) refuse(detail protocol.CloseDetail) { c.close(detail.Code(), detail) }

func (c *connection) sendData(output []byte) {
	for data := range slices.Chunk(output, maxData) { // FRM-6
		c.send(frame.Frame{Type: frame.Data, Data: data})
	}
}

func (c *connection) send(f frame.Frame) { c.seal(f)() }

// seal encrypts f now, and returns the function that sends it. That leaves it
// to the reader to notice a connection that has broken.
func (c *connection) seal(f frame.Frame) (write func()) {
	buffer := sealed.Get().(*[link.MaxWrite]byte)
	message, err := c.channel.SealFrame(buffer[:0], f)
	return func() {
		defer sealed.Put(buffer)
		if err == nil {
			_ = c.socket.WriteBinary(message)
		}
	}
}
