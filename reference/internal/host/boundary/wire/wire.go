// Package wire is the channel between the service and a PTY helper. Both ends use it, each in its own account.
//
// A helper serves one channel, and another only if it has PTYs left for the next service. It speaks first, so that the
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
	"slices"
	"sync"
	"time"

	"bothy.example/terminal/reference/internal/host/machine"
	"bothy.example/terminal/reference/protocol/frame"
)

// Version must be equal at both ends, so a new one needs a new layout.ParkedFormat. The rest are limits.
const (
	Version        = 3
	MaxMessageSize = 4 << 20
	MaxErrorLength = 300
	KillTimeout    = 5 * time.Second // for a helper to end a session's processes
	writeTimeout   = 10 * time.Second
)

// The service sends start, kill, call, cancel and ping. The helper sends hello
// first, a reply to each start, call and ping, and gone once for each PTY. The service's
// first message may be adopt, which names the PTYs of the last channel that go on.
const (
	OpHello  = "hello"
	OpPing   = "ping"
	OpAdopt  = "adopt"
	OpStart  = "start"
	OpKill   = "kill"
	OpCall   = "call"
	OpCancel = "cancel"
	OpReply  = "reply"
	OpGone   = "gone"

	// The rest are for a program on pipes. The helper says that the program itself has
	// exited, and leaves its other processes running until the service sends clear or kill.
	OpSignal   = "signal"
	OpEndInput = "end-input"
	OpExited   = "exited"
	OpClear    = "clear" // as kill, but the helper keeps the exit code for the next service
)

// A Message travels as a four-byte length and JSON. A PTY has the ID of its start.
type Message struct {
	Op       string             `json:"op"`
	ID       uint64             `json:"id,omitzero"`
	IDs      []uint64           `json:"ids,omitzero"`
	Version  int                `json:"version,omitzero"`
	Command  machine.Command    `json:"command,omitzero"`
	Size     Size               `json:"size,omitzero"`
	Name     string             `json:"name,omitzero"`
	Body     json.RawMessage    `json:"body,omitzero"`
	Error    string             `json:"error,omitzero"`
	ExitCode int32              `json:"exit_code,omitzero"`
	Signal   frame.SignalNumber `json:"signal,omitzero"`

	File *os.File `json:"-"` // the descriptor that travels with it
	// Outputs travel with the File of a program on pipes, which is its input.
	Outputs [2]*os.File `json:"-"`
}

// CloseFiles closes the descriptors of m.
func (m Message) CloseFiles() {
	m.File.Close()
	m.Outputs[0].Close()
	m.Outputs[1].Close()
}

// maxFiles is how many descriptors a message can carry.
const maxFiles = 3

// A Size is that of a terminal.
type Size struct{ Cols, Rows uint16 }

// A Conn is either end of a channel. Any goroutine may send; one receives.
type Conn struct {
	Socket  *net.UnixConn
	sending sync.Mutex

	Peer  *machine.Peer // who sent the first byte
	files []*os.File    // those of the message being received
}

// Send writes m, with its descriptors.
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
	files := slices.DeleteFunc([]*os.File{m.File, m.Outputs[0], m.Outputs[1]}, func(f *os.File) bool { return f == nil })
	for ; len(packet) > 0; files = nil {
		n, err := writeWithCredentials(w.Socket, packet, files)
		if err != nil {
			return err
		}
		packet = packet[n:]
	}
	return nil
}

// Receive reads the next message. The caller closes its descriptors.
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
	if len(w.files) > 0 {
		copy(m.Outputs[:], w.files[1:])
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
	case len(w.files) > maxFiles:
		return 0, errors.New("a message carries too many descriptors")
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
