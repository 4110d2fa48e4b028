package soak

import (
	"context"
	"sync"
	"time"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/reference/internal/fakehost"
	"bothy.example/terminal/reference/internal/host/link"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/channel"
	"bothy.example/terminal/reference/protocol/frame"
	"bothy.example/terminal/reference/protocol/message"
)

// floodKey makes a stand-in print without end. Any other input comes back as it is.
const floodKey = '!'

// A standIn is a host that speaks the real protocol, but has no PTY and judges no token.
type standIn struct {
	*fakehost.Host
	id protocol.ID

	sending sync.Mutex
	control *link.Socket
}

// addStandIn returns a connected host on which person may open, until ctx ends.
func addStandIn(ctx context.Context, i *instance.Instance, person protocol.ID) (h *standIn, err error) {
	h = &standIn{Host: fakehost.New([]message.Profile{{Name: "echo", DisplayName: "echo", Kind: "command"}}, []message.SessionUser{{OSUser: "user"}})}
	h.id, err = addHost(ctx, i, map[protocol.ID]string{person: "user"}, person, func(code string) (string, error) {
		return h.Pair(ctx, i.Owner().Client, i.URL, code)
	})
	if err == nil {
		_, err = grant(ctx, i, person, h.id)
	}
	if err != nil {
		return nil, err
	}
	return h, h.connect(ctx)
}

func (h *standIn) send(ws *link.Socket, m message.Message) error {
	h.sending.Lock()
	defer h.sending.Unlock()
	return ws.Write(m)
}

// connect leaves later failures to the devices, which see their sessions end.
func (h *standIn) connect(ctx context.Context) error {
	ws, _, err := h.Connect(ctx)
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
		for m, err := ws.Read(message.Control); err == nil; m, err = ws.Read(message.Control) {
			switch m := m.(type) {
			case *message.Ready:
				_ = h.send(ws, h.Report)
			case *message.SessionOpen:
				go func() { _ = h.serve(ctx, ws, m) }()
			}
		}
	}()
	return nil
}

func (h *standIn) serve(ctx context.Context, control *link.Socket, order *message.SessionOpen) error {
	ws, err := h.Data(ctx, order)
	if err != nil {
		return err
	}
	defer ws.Abort()
	c := channel.NewResponder(channel.Prologue(order.SessionID, h.id), h.NoiseKey(), channel.GenerateKey())
	if err := respond(ws, c); err != nil {
		return err
	}
	for {
		sealed, err := ws.ReadBinary()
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

func respond(ws *link.Socket, c *channel.Channel) error {
	first, err := ws.ReadBinary()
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
	return ws.WriteBinary(second)
}

func answer(ws *link.Socket, c *channel.Channel, f frame.Frame) (err error) {
	flood := f.Data[0] == floodKey
	if flood {
		f.Data = make([]byte, 32<<10)
	}
	var sealed []byte
	for again := true; again && err == nil; again = flood {
		if sealed, err = c.SealFrame(sealed[:0], f); err == nil {
			err = ws.WriteBinary(sealed)
		}
	}
	return err
}
