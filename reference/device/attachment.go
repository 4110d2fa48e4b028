package device

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/channel"
	"bothy.example/terminal/reference/protocol/frame"
)

// ErrDetached ends the reading of an attachment that this device has ended.
var ErrDetached = errors.New("this device has left the session")

// likeAck is the size of the body of an ack, which data avoids when start is not the first frame (RES-22).
const likeAck = 12

// An Attachment is one channel to a session's terminal.
//
// One goroutine reads, with [Attachment.Next] or [Attachment.Read], and should
// keep doing so: reading also answers the server's pings. The other methods may
// be called from any goroutine. Call [Attachment.Detach] when done.
type Attachment struct {
	Session api.Session      // as granted
	Key     Pin              // the host's
	Host    channel.HostInfo // from message 2

	client  *Client
	socket  *socket
	channel *channel.Channel
	left    atomic.Bool
	wish    *wish
	opening []frame.Frame // the lock frame, if lock is in force

	sending sync.Mutex
	sealed  []byte

	unread   []byte
	end      error // what every further read returns
	exitCode atomic.Pointer[int]
}

// Next returns the host's next frame: data, replay_begin, replay_end or exit.
// Its Data is good until the next call. After exit the error is [io.EOF]; any
// other end is a [*CutOff] or [ErrDetached]. Only [Attachment.ExitCode] says
// that the output is whole.
func (a *Attachment) Next() (frame.Frame, error) {
	if a.end != nil {
		return frame.Frame{}, a.end
	}
	f, err := a.receive()
	switch {
	case a.left.Load():
		f, a.end = frame.Frame{}, ErrDetached
	case err != nil:
		a.end = a.client.forgetIfRevoked(err)
		a.client.Close() // what broke the stream may have broken the idle connections unnoticed
	case f.Type == frame.Exit: // DEV-18
		a.end = io.EOF
		a.exitCode.Store(new(int(f.ExitCode)))
		a.socket.hangUp(0, "") // the server closes next
		return f, nil
	}
	return f, a.end
}

func (a *Attachment) receive() (frame.Frame, error) {
	sealed, err := a.readBinary()
	if err != nil || a.left.Load() { // while hanging up, messages are skipped and would not decrypt
		return frame.Frame{}, err
	}
	f, err := a.channel.OpenFrame(sealed)
	if err != nil {
		return frame.Frame{}, a.fail(err)
	}
	a.wish.heard(f)
	return f, nil
}

// Read returns the terminal's output, replayed and live alike, and ends as [Attachment.Next] does.
func (a *Attachment) Read(p []byte) (int, error) {
	for len(a.unread) == 0 {
		f, err := a.Next()
		if err != nil {
			return 0, err
		}
		a.unread = f.Data
	}
	n := copy(p, a.unread)
	a.unread = a.unread[n:]
	return n, nil
}

// ExitCode returns the program's exit code, once the reading goroutine has seen it.
func (a *Attachment) ExitCode() (code int, exited bool) {
	if code := a.exitCode.Load(); code != nil {
		return *code, true
	}
	return 0, false
}

// Write sends input. It blocks while the terminal takes none. When it fails,
// the stream has ended, and reading tells how.
func (a *Attachment) Write(p []byte) (n int, err error) {
	for chunk := range slices.Chunk(p, frame.MaxData) { // FRM-6
		if len(chunk) == likeAck && a.opening != nil { // LCK-9
			if err := a.send(frame.Frame{Type: frame.Data, Data: chunk[:1]}); err != nil {
				return n, err
			}
			n, chunk = n+1, chunk[1:]
		}
		if err := a.send(frame.Frame{Type: frame.Data, Data: chunk}); err != nil {
			return n, err
		}
		n += len(chunk)
	}
	return n, nil
}

// Resize sets the terminal's size.
func (a *Attachment) Resize(cols, rows uint16) error {
	if cols == 0 || rows == 0 {
		return errSize
	}
	return a.send(frame.Frame{Type: frame.Resize, Cols: cols, Rows: rows})
}

var errSize = errors.New("a terminal needs at least one column and one row")

// Detach leaves the session running (DEV-21), and returns when the connection
// is closed. It does no harm after the attachment has ended.
func (a *Attachment) Detach() {
	a.left.Store(true)
	a.socket.hangUp(protocol.CloseNormal, "")
	<-a.socket.closed
}

// CloseSession ends the session and its processes. On an error the host may
// not have heard, and [Client.CloseSession] is the way.
func (a *Attachment) CloseSession() error {
	// Input that the terminal does not take would hold up the close for ever.
	defer a.socket.closeAfter(linger).Stop()
	a.left.Store(true)
	err := a.send(frame.Frame{Type: frame.Close})
	a.Detach()
	return err
}

func (a *Attachment) send(f frame.Frame) error {
	a.sending.Lock()
	defer a.sending.Unlock()
	if a.left.Load() && f.Type != frame.Close {
		return ErrDetached
	}
	var err error
	if a.sealed, err = a.channel.SealFrame(a.sealed[:0], f); err == nil {
		err = a.socket.conn.WriteMessage(websocket.BinaryMessage, a.sealed)
	}
	if err != nil {
		return fmt.Errorf("sending %s: %w", f.Type, err)
	}
	return nil
}
