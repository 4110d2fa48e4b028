// Package helper is the PTY helper, which starts programs inside one session
// user's account, and the service's side of the channel to it.
//
// A helper serves one channel and then returns. It speaks first, so that the
// service can see who it is before telling it anything. It hands over each
// PTY's descriptor, so no terminal content passes through it.
package helper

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

const (
	wireVersion    = 2
	maxMessageSize = 4 << 20
	maxErrorLength = 300
	writeTimeout   = 10 * time.Second
)

// The service sends start, kill, call, cancel and ping. The helper sends hello
// first, a reply to each start, call and ping, and gone once for each PTY.
const (
	opHello  = "hello"
	opPing   = "ping"
	opStart  = "start"
	opKill   = "kill"
	opCall   = "call"
	opCancel = "cancel"
	opReply  = "reply"
	opGone   = "gone"
)

// A message travels as a four-byte length and JSON. A PTY has the ID of its start.
type message struct {
	Op       string          `json:"op"`
	ID       uint64          `json:"id,omitzero"`
	Version  int             `json:"version,omitzero"`
	Command  machine.Command `json:"command,omitzero"`
	Size     Size            `json:"size,omitzero"`
	Name     string          `json:"name,omitzero"`
	Body     json.RawMessage `json:"body,omitzero"`
	Error    string          `json:"error,omitzero"`
	ExitCode int32           `json:"exit_code,omitzero"`

	file *os.File // the descriptor that travels with it
}

// A Size is that of a terminal.
type Size struct{ Cols, Rows uint16 }

// A wire is either end of a channel. Any goroutine may send; one receives.
type wire struct {
	conn    *net.UnixConn
	sending sync.Mutex

	peer  *machine.Peer // who sent the first byte
	files []*os.File    // those of the message being received
}

func (w *wire) send(m message) error {
	body, err := json.Marshal(m)
	if err != nil {
		return err
	}
	if len(body) > maxMessageSize {
		return fmt.Errorf("a message of %d bytes is too large", len(body))
	}
	packet := append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
	w.sending.Lock()
	defer w.sending.Unlock()
	if err := w.conn.SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
		return err
	}
	for file := m.file; len(packet) > 0; file = nil {
		n, err := writeWithCredentials(w.conn, packet, file)
		if err != nil {
			return err
		}
		packet = packet[n:]
	}
	return nil
}

func (w *wire) receive() (m message, err error) {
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
	if length > maxMessageSize {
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
		m.file, w.files = w.files[0], nil
	}
	return m, nil
}

// Read insists that every byte comes from the process that sent the first, in
// case the connection has passed to another.
func (w *wire) Read(p []byte) (int, error) {
	n, peer, files, err := readWithCredentials(w.conn, p)
	w.files = append(w.files, files...)
	switch {
	case err != nil:
		return 0, err
	case len(w.files) > 1:
		return 0, errors.New("a message carries several descriptors")
	case w.peer == nil:
		w.peer = &peer
	case *w.peer != peer:
		return 0, machine.ErrPeerMismatch
	}
	return n, nil
}

// remoteError makes the other end's words safe to log.
func remoteError(text string) error {
	return fmt.Errorf("the helper says %q", text[:min(len(text), maxErrorLength)])
}
