// Package channel is the end-to-end Noise NK channel between a device and a host.
//
// The device calls [NewInitiator], writes message 1 and reads message 2. The
// host calls [NewResponder], reads message 1, admits its token and writes
// message 2. Both then exchange frames.
package channel

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/flynn/noise"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

// ErrFailed is wrapped by every error of a [Channel]. After the first, the
// channel refuses every call (CHN-11).
var ErrFailed = errors.New("the channel failed")

var (
	errTooLong = errors.New("the message is longer than 65,535 bytes")
	errTurn    = errors.New("a call out of turn")

	suite = noise.NewCipherSuite(noise.DH25519, noise.CipherChaChaPoly, noise.HashSHA256) // CHN-1
)

// Prologue returns the bytes that tie a handshake to one session on one host (CHN-2).
func Prologue(session, host protocol.ID) []byte {
	return slices.Concat([]byte(protocol.Name), session[:], host[:])
}

// A Channel is one side of one attachment. Once the handshake is complete, one
// goroutine may send while another receives.
type Channel struct {
	role      protocol.Role
	failed    atomic.Bool
	handshake *noise.HandshakeState // nil once complete

	peerEphemeral  protocol.Bytes32
	hash           []byte
	send, receive  *noise.CipherState
	sent, received frame.Order
}

// NewInitiator returns the device's side, toward the host that holds hostKey.
// The ephemeral key is the one whose [Key.Hash] the token names, and serves no other channel.
func NewInitiator(prologue []byte, hostKey protocol.Bytes32, ephemeral Key) *Channel {
	return newChannel(protocol.Device, protocol.Host, ephemeral,
		noise.Config{Initiator: true, Prologue: prologue, PeerStatic: hostKey[:]})
}

// NewResponder returns the host's side. The ephemeral key is a new one from [GenerateKey].
func NewResponder(prologue []byte, static, ephemeral Key) *Channel {
	private, public := static.Private(), static.Public()
	return newChannel(protocol.Host, protocol.Device, ephemeral,
		noise.Config{Prologue: prologue, StaticKeypair: noise.DHKey{Private: private[:], Public: public[:]}})
}

func newChannel(role, peer protocol.Role, ephemeral Key, config noise.Config) *Channel {
	private := ephemeral.Private()
	config.CipherSuite, config.Pattern = suite, noise.HandshakeNK
	// The library ignores Config.EphemeralKeypair and draws the key from Random.
	config.Random = bytes.NewReader(private[:])
	c := &Channel{role: role, sent: frame.Order{From: role}, received: frame.Order{From: peer}}
	var err error
	if c.handshake, err = noise.NewHandshakeState(config); err != nil {
		c.Fail()
	}
	return c
}

// WriteHandshake returns this side's handshake message, carrying payload.
func (c *Channel) WriteHandshake(payload []byte) ([]byte, error) {
	if c.failed.Load() || c.handshake == nil {
		return nil, c.refuse()
	}
	message, toHost, toDevice, err := c.handshake.WriteMessage(nil, payload)
	if err == nil && len(message) > protocol.MaxNoiseMessage { // CHN-9
		err = errTooLong
	}
	if err != nil {
		return nil, c.fail("writing the handshake", err)
	}
	c.split(toHost, toDevice)
	return message, nil
}

// ReadHandshake returns the payload of the peer's handshake message. It
// fails on an all-zero Diffie-Hellman result (CHN-6).
func (c *Channel) ReadHandshake(message []byte) ([]byte, error) {
	if c.failed.Load() || c.handshake == nil {
		return nil, c.refuse()
	}
	if len(message) > protocol.MaxNoiseMessage { // CHN-9
		return nil, c.fail("reading the handshake", errTooLong)
	}
	payload, toHost, toDevice, err := c.handshake.ReadMessage(nil, message)
	if err != nil {
		return nil, c.fail("reading the handshake", err)
	}
	c.peerEphemeral = protocol.Bytes32(c.handshake.PeerEphemeral())
	c.split(toHost, toDevice)
	return payload, nil
}

// split takes the transport keys, if message 2 gave them (CHN-8), and lets go of the ephemeral key.
func (c *Channel) split(toHost, toDevice *noise.CipherState) {
	if toHost == nil {
		return
	}
	c.hash, c.handshake = c.handshake.ChannelBinding(), nil
	c.send, c.receive = toHost, toDevice
	if c.role == protocol.Host {
		c.send, c.receive = toDevice, toHost
	}
}

// PeerEphemeral returns the key in the handshake message that was read.
func (c *Channel) PeerEphemeral() protocol.Bytes32 { return c.peerEphemeral }

// HandshakeHash returns the hash on which both sides agree, or nil before the handshake is complete.
func (c *Channel) HandshakeHash() []byte { return slices.Clone(c.hash) }

// Fail makes the channel refuse every further call.
func (c *Channel) Fail() { c.failed.Store(true) }

func (c *Channel) fail(step string, err error) error {
	c.Fail()
	return fmt.Errorf("%w: %s: %w", ErrFailed, step, err)
}

func (c *Channel) refuse() error {
	if c.failed.Swap(true) {
		return ErrFailed
	}
	return fmt.Errorf("%w: %w", ErrFailed, errTurn)
}
