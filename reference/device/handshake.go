package device

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/internal/tcpqueue"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/channel"
	"bothy.example/terminal/reference/protocol/dpop"
	"bothy.example/terminal/reference/protocol/frame"
	"bothy.example/terminal/reference/protocol/message"
)

const (
	// handshakeTimeout is twice the server's default open_timeout (DEV-35).
	handshakeTimeout = 40 * time.Second
	// firstHandshake leaves a [Terminal] the time to ask again before that deadline ends its session.
	firstHandshake = 15 * time.Second
)

var errKind = errors.New("a text message where a binary one is due, or the reverse")

// dial turns a grant into an attachment.
func (c *Client) dial(ctx context.Context, grant api.SessionGrant, ephemeral channel.Key, asked attempt) (*Attachment, error) {
	limit := handshakeTimeout
	if asked.offer != "" && asked.Timeout == 0 {
		limit = firstHandshake
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	url := "ws" + strings.TrimPrefix(c.config.Server, "http") + grant.StreamPath // DEV-41
	s, err := c.dialSocket(ctx, url, grant.Session.ID)
	if err != nil {
		return nil, err
	}
	a := &Attachment{Session: grant.Session, Key: pinOf(grant), client: c, socket: s, wish: asked.wish,
		channel: channel.NewInitiator(channel.Prologue(grant.Session.ID, grant.Session.HostID), grant.NoisePublicKey, ephemeral)}
	stop := context.AfterFunc(ctx, func() { _ = s.conn.Close() })
	err = a.begin(url, grant.SessionToken, asked)
	if !stop() {
		err = s.gone(&CutOff{Code: CloseLost, Cause: ctx.Err()})
	}
	if err != nil {
		s.hangUp(protocol.CloseNormal, "")
		return nil, err
	}
	return a, nil
}

func (a *Attachment) begin(url, sessionToken string, asked attempt) error {
	if err := a.identify(url); err != nil {
		return err
	}
	if err := a.shakeHands(sessionToken, asked.wholeOffer()); err != nil {
		return err
	}
	if conn := a.socket.conn.NetConn(); a.Host.Extensions.Has(protocol.ExtResume) {
		tcpqueue.LimitUnsent(conn)
	} else {
		tcpqueue.Shorten(conn)
	}
	if asked.lock != nil {
		if err := a.sign(asked); err != nil {
			return err
		}
	} else if err := a.client.pin(a.Session.HostID, a.Key); err != nil {
		return err
	}
	if !runsCommand(asked.offer, a.Host.Extensions) { // EXE-4
		return ErrNoCommands
	}
	if asked.offer == "" {
		// If start cannot be sent, the stream has ended, and Next says how.
		for _, f := range append(a.opening, frame.Frame{Type: frame.Start, Cols: asked.Cols, Rows: asked.Rows}) { // DEV-13
			_ = a.send(f)
		}
	}
	return nil
}

// identify answers hello (DEV-10).
func (a *Attachment) identify(url string) error {
	hello, err := a.readHello()
	if err != nil {
		return err
	}
	tokens := a.client.Tokens()
	request := dpop.Request{Method: http.MethodGet, URL: dpop.StreamURL(url), AccessToken: tokens.AccessToken}
	proof, err := dpop.Sign(a.client.config.Key, request, hello.DPoPNonce, time.Now())
	if err != nil {
		return err
	}
	text, err := message.Encode(message.StreamIdentify{
		ProtocolVersion: protocol.Version, DeviceID: tokens.DeviceID, AccessToken: tokens.AccessToken, DPoP: proof,
	})
	if err == nil {
		// A write fails when the server has closed. Its code then waits in the next read.
		_ = a.socket.conn.WriteMessage(websocket.TextMessage, text)
	}
	return err
}

func (a *Attachment) readHello() (*message.StreamHello, error) {
	kind, text, err := a.socket.read(message.MaxSize)
	if err != nil {
		return nil, err
	}
	if kind != websocket.TextMessage { // DEV-32
		return nil, a.socket.refuse(protocol.CloseDecodeError, errKind)
	}
	decoded, err := message.Decode(message.Stream, protocol.Server, text)
	if err != nil { // DEV-32
		return nil, a.socket.refuse(protocol.CloseDecodeError, err)
	}
	hello := decoded.(*message.StreamHello)                         // the server has no other message on a stream
	if !slices.Contains(hello.ProtocolVersions, protocol.Version) { // DEV-11
		return nil, a.socket.refuse(protocol.CloseDecodeError, errors.New("the server does not speak version 1"))
	}
	return hello, nil
}

// shakeHands sends message 1 and verifies message 2 (DEV-12).
func (a *Attachment) shakeHands(sessionToken string, offer protocol.Extensions) error {
	first, err := a.channel.WriteHandshake([]byte(sessionToken)) // CHN-3
	if err != nil {
		return a.fail(err)
	}
	_ = a.socket.conn.WriteMessage(websocket.BinaryMessage, first) // as for identify
	second, err := a.readBinary()
	if err != nil {
		return err
	}
	payload, err := a.channel.ReadHandshake(second)
	if err == nil {
		a.Host, err = channel.ParseHostInfoFor(payload, offer)
	}
	if err != nil { // CHN-5, CHN-14, EXT-6
		return a.fail(err)
	}
	a.channel.Agree(a.Host.Extensions)
	return nil
}

func (a *Attachment) readBinary() ([]byte, error) {
	kind, binary, err := a.socket.read(protocol.MaxNoiseMessage)
	if err == nil && kind != websocket.BinaryMessage { // DEV-32
		a.channel.Fail()
		return nil, a.socket.refuse(protocol.CloseDecodeError, errKind)
	}
	return binary, err
}

// fail ends a channel that can no longer be trusted (DEV-14).
func (a *Attachment) fail(cause error) error {
	a.channel.Fail()
	return a.socket.refuse(protocol.CloseHandshakeFailed, cause)
}
