// Command bothy-adapter connects the reference device or host to bothy-conformance,
// by the protocol in conformance/README.md. It is for tests only.
//
//	bothy-conformance device -- bothy-adapter
//	bothy-conformance device --listen -- bothy-adapter {url}
//	bothy-conformance host -- bothy-adapter
package main

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/conformance/vectorrun"
	"bothy.example/terminal/internal/version"
	"bothy.example/terminal/reference/internal/host/asuser/ptyhelper"
)

type object = map[string]any

// A request has the members that every op needs, and its whole text for the rest.
type request struct {
	ID   int64  `json:"id"`
	Op   string `json:"op"`
	text json.RawMessage
}

// An op handles one request. A nil result is an empty one.
type op func(request) (any, error)

// with makes an op of a function of the request's members.
func with[Members any](handle func(id int64, m Members) (any, error)) op {
	return func(r request) (any, error) {
		var members Members
		if err := json.Unmarshal(r.text, &members); err != nil {
			return nil, err
		}
		return handle(r.ID, members)
	}
}

var errUnsupported = errors.New("unsupported")

// A link is either transport.
type link struct {
	read    func(any) error
	write   func(any) error
	writing sync.Mutex
}

func (l *link) send(message object) {
	l.writing.Lock()
	defer l.writing.Unlock()
	_ = l.write(message) // if the runner is gone, the next read ends the adapter
}

func main() {
	ptyhelper.ReapIfAsked()
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "bothy-adapter:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	l := &link{read: json.NewDecoder(os.Stdin).Decode, write: json.NewEncoder(os.Stdout).Encode}
	if len(args) > 0 {
		ws, _, err := websocket.DefaultDialer.Dial(args[0], nil)
		if err != nil {
			return fmt.Errorf("dialling the runner at %q: %w", args[0], err)
		}
		defer ws.Close()
		l.read, l.write = ws.ReadJSON, ws.WriteJSON
	}
	ops := map[string]op{"hello": with(hello), "vector": with(vector)}
	(&deviceAdapter{link: l}).register(ops)
	hosts := &hostAdapter{link: l}
	hosts.register(ops)
	defer hosts.stop()
	err := l.serve(ops)
	if errors.Is(err, io.EOF) || websocket.IsCloseError(err, websocket.CloseNormalClosure) {
		return nil
	}
	return err
}

func (l *link) serve(ops map[string]op) error {
	for {
		var r request
		if err := l.read(&r.text); err != nil {
			return err
		}
		if err := json.Unmarshal(r.text, &r); err != nil {
			return err
		}
		result, err := any(nil), errUnsupported
		if handle, ok := ops[r.Op]; ok {
			result, err = handle(r)
		}
		if wait, ok := result.(later); ok {
			go func() { l.reply(r.ID, nil, wait()) }()
		} else {
			l.reply(r.ID, result, err)
		}
	}
}

// A later is the result of an op that other requests may overtake. The reply goes when it returns.
type later func() error

func (l *link) reply(id int64, result any, err error) {
	switch {
	case errors.Is(err, errUnsupported):
		l.send(object{"id": id, "unsupported": true})
	case err != nil:
		l.send(object{"id": id, "error": err.Error()})
	case result == nil:
		l.send(object{"id": id, "result": object{}})
	default:
		l.send(object{"id": id, "result": result})
	}
}

func hello(_ int64, m struct{ Role string }) (any, error) {
	result := object{"version": 1, "role": m.Role, "name": "Go reference " + version.Version}
	if m.Role == "device" {
		result["variant"], result["responder"], result["extensions"] = "native", true, "resume,terminal,screen,exec,exec-pty,limits,lock"
		result["features"] = []string{"tls", "timers", "pause", "restart", "damage"}
	} else {
		result["extensions"] = "resume,terminal,screen,exec,exec-pty,ended-ack,limits,lock"
		result["features"] = []string{"tls", "timers", "confirm", "backoff"}
	}
	return result, nil
}

func vector(_ int64, m struct {
	Kind  string
	Input json.RawMessage
}) (any, error) {
	if !slices.Contains(vectorrun.Kinds(), m.Kind) {
		return nil, errUnsupported
	}
	return vectorrun.Run(m.Kind, m.Input)
}

type hexBytes []byte

func (b *hexBytes) UnmarshalText(text []byte) (err error) {
	*b, err = hex.AppendDecode(nil, text)
	return err
}
