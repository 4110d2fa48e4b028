package link

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/internal/wsconn"
	"bothy.example/terminal/reference/internal/host/state"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/message"
	"bothy.example/terminal/reference/protocol/token"
)

const (
	// MaxWrite is the longest binary message that goes out in one piece.
	MaxWrite = 33 << 10

	textTimeout  = 20 * time.Second
	maxHelloMS   = 10 * 365 * 24 * 3600 * 1000
	minHeartbeat = 10 * time.Millisecond
)

// A Client logs one host in.
type Client struct {
	Network  *Network
	Identity state.Identity
	Version  string
	Now      func() time.Time
	Locked   func() bool // nil for never
}

// Terms are what a hello says.
type Terms struct {
	Keys                      protocol.JWKS
	Leeway, Idle, DetachGrace time.Duration
	Heartbeat                 time.Duration
	MissLimit                 int
	ServerTime                time.Time
	Extensions                protocol.Extensions // in force, on a control connection
	Skew                      time.Duration       // how far this host's clock is ahead
	Took                      time.Duration       // from the dial to identify

	// OwnLimits says that Idle and DetachGrace come from the message limits, as OutputCounts does.
	OwnLimits, OutputCounts bool
}

// With returns the terms with this host's own limits (LIM-5).
func (t Terms) With(m *message.Limits) Terms {
	t.Idle, t.DetachGrace, t.OutputCounts, t.OwnLimits = millis(m.IdleTimeoutMS), millis(m.DetachGraceMS), m.OutputCounts, true
	return t
}

// Login dials path and answers the hello with what identify returns.
func (c *Client) Login(ctx context.Context, channel message.Channel, path string, identify func(message.Identify) message.Message) (*Socket, Terms, error) {
	ctx, cancel := context.WithTimeout(ctx, DialTimeout)
	defer cancel()
	began := time.Now()
	var offer protocol.Extensions
	if channel == message.Control {
		offer = protocol.ExtEndedAck + "," + protocol.ExtLimits
	}
	if channel == message.Control && c.Locked != nil && c.Locked() { // LCK-14
		offer += "," + protocol.ExtLock
	}
	s, err := c.dial(ctx, channel, path, offer)
	if err != nil {
		return nil, Terms{}, err
	}
	defer context.AfterFunc(ctx, s.abort)()
	terms, identity, err := c.hello(s, channel)
	if err == nil {
		err = s.Write(identify(identity))
	}
	if err != nil {
		s.Release()
		return nil, Terms{}, err
	}
	terms.Took = time.Since(began)
	return s, terms, nil
}

func (c *Client) dial(ctx context.Context, channel message.Channel, path string, offer protocol.Extensions) (*Socket, error) {
	header := http.Header{}
	if offer != "" {
		header.Set(protocol.ExtensionsHeader, string(offer))
	}
	target := c.Network.Server.JoinPath(path)
	target.Scheme = "ws" + target.Scheme[len("http"):]
	dialer := websocket.Dialer{NetDialContext: c.Network.dial, TLSClientConfig: c.Network.tls.Load(), WriteBufferSize: MaxWrite, WriteBufferPool: &writeBuffers}
	if spares := c.Network.spares; spares != nil && channel == message.Data {
		dialer.NetDialTLSContext = spares.DialTLS(dialer.TLSClientConfig)
	}
	conn, response, err := wsconn.Dial(ctx, dialer, target.String(), header) // WSC-1
	if errors.Is(err, websocket.ErrBadHandshake) && response != nil {
		return nil, fmt.Errorf("%s answered with HTTP %d instead of a WebSocket", target, response.StatusCode)
	} else if err != nil {
		return nil, Explain(err)
	}
	s := newSocket(conn)
	s.extensions = offer
	return s, nil
}

func (c *Client) hello(s *Socket, channel message.Channel) (Terms, message.Identify, error) {
	m, err := s.Read(channel)
	if err != nil {
		return Terms{}, message.Identify{}, err
	}
	hello, ok := m.(*message.Hello)
	if !ok || min(hello.HeartbeatIntervalMS, int64(hello.HeartbeatMissLimit), hello.IdleTimeoutMS) < 1 || min(hello.ClockLeewayMS, hello.DetachGraceMS) < 0 {
		return Terms{}, message.Identify{}, s.refuse(errors.New("the first message is no usable hello")) // WSC-4
	}
	now := c.Now()
	s.extensions = hello.Extensions
	proof, err := token.SignHostProofText(c.Identity.AuthKey(), c.Identity.HostID, hello.ChallengeText(), now) // TOK-11, WSC-34
	terms := Terms{
		Keys: hello.JWKS, Leeway: millis(hello.ClockLeewayMS), Idle: millis(hello.IdleTimeoutMS), DetachGrace: millis(hello.DetachGraceMS),
		Heartbeat: max(millis(hello.HeartbeatIntervalMS), minHeartbeat), MissLimit: hello.HeartbeatMissLimit,
		ServerTime: hello.ServerTime, Extensions: hello.Extensions, Skew: now.Sub(hello.ServerTime),
	}
	return terms, message.Identify{ProtocolVersion: protocol.Version, HostID: c.Identity.HostID, Proof: proof, HostVersion: c.Version}, err
}

func millis(ms int64) time.Duration { return time.Duration(min(ms, maxHelloMS)) * time.Millisecond }

// Read returns the server's next text message.
func (s *Socket) Read(channel message.Channel) (message.Message, error) {
	kind, text, err := s.read(message.MaxSize)
	if err != nil {
		return nil, err
	}
	if kind != websocket.TextMessage {
		return nil, s.refuse(errors.New("a binary message out of place")) // WSC-4
	}
	m, err := message.DecodeWith(channel, protocol.Server, text, s.extensions)
	if err != nil {
		return nil, s.refuse(err) // WSC-3
	}
	return m, nil
}

// Write sends a text message.
func (s *Socket) Write(m message.Message) error {
	text, err := message.Encode(m)
	if err != nil {
		return err
	}
	defer time.AfterFunc(textTimeout, s.abort).Stop()
	return s.conn.WriteMessage(websocket.TextMessage, text)
}

func (s *Socket) refuse(err error) error {
	s.Close(protocol.CloseDecodeError, "")
	return fmt.Errorf("the server sent what this host cannot read: %w", err)
}
