package soak

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/channel"
	"bothy.example/terminal/reference/protocol/frame"
	"bothy.example/terminal/reference/protocol/message"
	"bothy.example/terminal/reference/protocol/token"
)

// floodKey makes a stand-in print without end. Any other input comes back as it is.
const floodKey = '!'

// A standIn is a host that speaks the real protocol, but has no PTY and judges no token.
type standIn struct {
	id     protocol.ID
	server string
	noise  channel.Key
	auth   ed25519.PrivateKey

	sending sync.Mutex
	control *websocket.Conn
}

var standInReport = func() message.Report {
	r := message.Report{
		Profiles:     []message.Profile{{Name: "echo", DisplayName: "echo", Kind: "command"}},
		SessionUsers: []message.SessionUser{{OSUser: "user"}},
	}
	for _, name := range message.Checks() {
		r.Doctor = append(r.Doctor, message.Finding{Check: name, OK: true})
	}
	return r
}()

// addStandIn returns a connected host on which person may open, until ctx ends.
func addStandIn(ctx context.Context, i *instance.Instance, person protocol.ID) (*standIn, error) {
	public, private, _ := ed25519.GenerateKey(nil)
	h := &standIn{server: "ws" + strings.TrimPrefix(i.URL, "http"), noise: channel.GenerateKey(), auth: private}
	var err error
	h.id, err = addHost(ctx, i, map[protocol.ID]string{person: "user"}, person, func(code string) (string, error) {
		paired, err := device.Call[api.Paired](ctx, i.Owner().Client, device.Request{Method: http.MethodPost, Path: "/hosts/pair", Body: api.PairRequest{
			PairingCode: code, NoisePublicKey: h.noise.Public(), AuthPublicJWK: protocol.Ed25519JWK(protocol.Bytes32(public)),
			Platform: "linux", HostVersion: "1.0.0", Profiles: standInReport.Profiles, SessionUsers: standInReport.SessionUsers,
		}})
		return paired.KeyFingerprint, err
	})
	if err == nil {
		_, err = grant(ctx, i, person, h.id)
	}
	if err != nil {
		return nil, err
	}
	return h, h.connect(ctx)
}

func (h *standIn) login(ctx context.Context, c message.Channel, path string, identify func(message.Identify) message.Message) (*websocket.Conn, error) {
	ws, _, err := new(websocket.Dialer).DialContext(ctx, h.server+path, nil)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { ws.Close() })
	m, err := receive(ws, c)
	hello, ok := m.(*message.Hello)
	if !ok {
		return nil, fmt.Errorf("no hello: %w", err)
	}
	proof, err := token.SignHostProof(h.auth, h.id, hello.Challenge, time.Now())
	if err != nil {
		return nil, err
	}
	return ws, h.send(ws, identify(message.Identify{ProtocolVersion: protocol.Version, HostID: h.id, Proof: proof, HostVersion: "1.0.0"}))
}

func receive(ws *websocket.Conn, c message.Channel) (message.Message, error) {
	_, text, err := ws.ReadMessage()
	if err != nil {
		return nil, err
	}
	return message.Decode(c, protocol.Server, text)
}

func (h *standIn) send(ws *websocket.Conn, m message.Message) error {
	text, err := message.Encode(m)
	if err != nil {
		return err
	}
	h.sending.Lock()
	defer h.sending.Unlock()
	return ws.WriteMessage(websocket.TextMessage, text)
}

// connect leaves later failures to the devices, which see their sessions end.
func (h *standIn) connect(ctx context.Context) error {
	ws, err := h.login(ctx, message.Control, api.ControlPath, func(i message.Identify) message.Message {
		return message.ControlIdentify{Identify: i}
	})
	if err != nil {
		return err
	}
	h.control = ws
	go func() {
		for ticks := time.Tick(20 * time.Second); h.send(ws, message.Heartbeat{}) == nil; {
			<-ticks
		}
	}()
	go func() {
		for m, err := receive(ws, message.Control); err == nil; m, err = receive(ws, message.Control) {
			switch m := m.(type) {
			case *message.Ready:
				_ = h.send(ws, standInReport)
			case *message.SessionOpen:
				go func() { _ = h.serve(ctx, ws, m) }()
			}
		}
	}()
	return nil
}

func (h *standIn) serve(ctx context.Context, control *websocket.Conn, order *message.SessionOpen) error {
	ws, err := h.login(ctx, message.Data, order.DataPath, func(i message.Identify) message.Message {
		return message.DataIdentify{Identify: i, SessionID: order.SessionID}
	})
	if err != nil {
		return err
	}
	defer ws.Close()
	c := channel.NewResponder(channel.Prologue(order.SessionID, h.id), h.noise, channel.GenerateKey())
	if err := respond(ws, c); err != nil {
		return err
	}
	for {
		_, sealed, err := ws.ReadMessage()
		if err != nil {
			return err
		}
		switch f, err := c.OpenFrame(sealed); {
		case err != nil:
			return err
		case f.Type == frame.Start:
			_ = h.send(control, message.SessionStarted{SessionID: order.SessionID})
		case f.Type == frame.Data:
			if err := answer(ws, c, f); err != nil {
				return err
			}
		}
	}
}

func respond(ws *websocket.Conn, c *channel.Channel) error {
	_, first, err := ws.ReadMessage()
	if err != nil {
		return err
	}
	if _, err := c.ReadHandshake(first); err != nil {
		return err
	}
	info, _ := channel.HostInfo{HostVersion: "1.0.0", Profile: "echo"}.Encode() // two plain strings
	second, err := c.WriteHandshake(info)
	if err != nil {
		return err
	}
	return ws.WriteMessage(websocket.BinaryMessage, second)
}

func answer(ws *websocket.Conn, c *channel.Channel, f frame.Frame) (err error) {
	flood := f.Data[0] == floodKey
	if flood {
		f.Data = make([]byte, 32<<10)
	}
	var sealed []byte
	for again := true; again && err == nil; again = flood {
		if sealed, err = c.SealFrame(sealed[:0], f); err == nil {
			err = ws.WriteMessage(websocket.BinaryMessage, sealed)
		}
	}
	return err
}
