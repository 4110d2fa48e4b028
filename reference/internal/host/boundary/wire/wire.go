// Package wire is the channel between the service and a PTY helper. Both ends use it, each in its own account.
//
// A helper serves one channel and then returns. It speaks first, so that the
// service can see who it is before telling it anything. It hands over each
// PTY's descriptor, so no terminal content passes through it.
package wire

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"bothy.example/terminal/reference/internal/host/machine"
)

// Version must be equal at both ends. The rest are limits.
const (
	Version        = 2
	MaxMessageSize = 4 << 20
	MaxErrorLength = 300
	KillTimeout    = 5 * time.Second // for a helper to end a session's processes
	writeTimeout   = 10 * time.Second
)

// The service sends start, kill, call, cancel and ping. The helper sends hello
// first, a reply to each start, call and ping, and gone once for each PTY.
const (
	OpHello  = "hello"
	OpPing   = "ping"
	OpStart  = "start"
	OpKill   = "kill"
	OpCall   = "call"
	OpCancel = "cancel"
	OpReply  = "reply"
	OpGone   = "gone"
)

// A Message travels as a four-byte length and JSON. A PTY has the ID of its start.
type Message struct {
	Op       string          `json:"op"`
	ID       uint64          `json:"id,omitzero"`
	Version  int             `json:"version,omitzero"`
	Command  machine.Command `json:"command,omitzero"`
	Size     Size            `json:"size,omitzero"`
	Name     string          `json:"name,omitzero"`
	Body     json.RawMessage `json:"body,omitzero"`
	Error    string          `json:"error,omitzero"`
	ExitCode int32           `json:"exit_code,omitzero"`

	File *os.File `json:"-"` // the descriptor that travels with it
}

// A Size is that of a terminal.
type Size struct{ Cols, Rows uint16 }

// A Conn is either end of a channel. Any goroutine may send; one receives.
type Conn struct {
	Socket  *net.UnixConn
	sending sync.Mutex

	Peer  *machine.Peer // who sent the first byte
	files []*os.File    // those of the message being received
}

// Send writes m, with its descriptor if it has one.
func (w *Conn) Send(m Message) error {
	body, err := json.Marshal(m)
	if err != nil {
		return err
	}
	if len(body) > MaxMessageSize {
		return fmt.Errorf("a message of %d bytes is too large", len(body))
	}
	packet := append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
	w.sending.Lock()
	defer w.sending.Unlock()
	if err := w.Socket.SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
		return err
	}
	for file := m.File; len(packet) > 0; file = nil {
		n, err := writeWithCredentials(w.Socket, packet, file)
		if err != nil {
			return err
		}
		packet = packet[n:]
	}
	return nil
}

// Receive reads the next message. The caller closes its descriptor.
func (w *Conn) Receive() (m Message, err error) {
	defer func() {
		for _, f := range w.files {
			f.Close()
		}
		w.files = nil
	}()
	var length uint32
	if err := binary.Read(w, binary.BigEndian, &length); err != nil {
		return m, err
	}
	if length > MaxMessageSize {
		return m, fmt.Errorf("a message of %d bytes is too large", length)
	}
	body := make([]byte, length)
	if _, err := io.ReadFull(w, body); err != nil {
		return m, err
	}
	if json.Unmarshal(body, &m) != nil {
		return m, errors.New("a message does not decode")
	}
	if len(w.files) == 1 {
		m.File, w.files = w.files[0], nil
	}
	return m, nil
}

// Read insists that every byte comes from the process that sent the first, in
// case the connection has passed to another.
func (w *Conn) Read(p []byte) (int, error) {
	n, peer, files, err := readWithCredentials(w.Socket, p)
	w.files = append(w.files, files...)
	switch {
	case err != nil:
		return 0, err
	case len(w.files) > 1:
		return 0, errors.New("a message carries several descriptors")
	case w.Peer == nil:
		w.Peer = &peer
	case *w.Peer != peer:
		return 0, machine.ErrPeerMismatch
	}
	return n, nil
}

// Inherited returns the listening socket that a service manager has passed as descriptor 3.
func Inherited() (*net.UnixListener, error) {
	if os.Getenv("LISTEN_FDS") != "1" {
		return nil, errors.New("no socket was passed: only the service manager starts this command")
	}
	f := os.NewFile(3, "socket")
	defer f.Close() // the listener's copy is closed on exec, so no shell inherits one
	listener, err := net.FileListener(f)
	if unix, ok := listener.(*net.UnixListener); ok {
		return unix, nil
	}
	return nil, errors.Join(errors.New("descriptor 3 is no listening Unix socket"), err)
}
