package channel

import (
	"errors"
	"slices"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

// Overhead is the length of the tag that follows every plaintext.
const Overhead = 16

// Agree puts the extensions of message 2 in force (EXT-7). It comes before the first frame.
func (c *Channel) Agree(inForce protocol.Extensions) {
	c.sent.InForce, c.received.InForce = inForce, inForce
}

// SealFrame appends the transport message that carries f to dst. It fails the
// channel on a frame that this side may not send now.
func (c *Channel) SealFrame(dst []byte, f frame.Frame) ([]byte, error) {
	start := len(dst)
	dst, err := frame.Append(slices.Grow(dst, 1+max(4, len(f.Data))+Overhead), f)
	if err == nil {
		err = c.sent.Accept(f)
	}
	if err != nil {
		return nil, c.fail("sending a frame", err)
	}
	return c.Seal(dst[:start], dst[start:])
}

// OpenFrame decrypts a transport message in place and returns its frame, whose
// Data points into message. It fails the channel on a frame that is malformed,
// misdirected or out of order.
func (c *Channel) OpenFrame(message []byte) (frame.Frame, error) {
	plaintext, err := c.Open(message[:0], message)
	if err != nil {
		return frame.Frame{}, err
	}
	f, err := frame.ParseWith(plaintext, c.received.From, c.received.InForce)
	if err == nil {
		err = c.received.Accept(f)
	}
	if err != nil {
		return frame.Frame{}, c.fail("receiving a frame", err)
	}
	return f, nil
}

// Seal appends the encryption of any plaintext to dst. Peers use
// [Channel.SealFrame]; this is for test vectors and scripted peers.
func (c *Channel) Seal(dst, plaintext []byte) ([]byte, error) {
	if c.failed.Load() || c.send == nil {
		return nil, c.refuse()
	}
	if len(plaintext)+Overhead > protocol.MaxNoiseMessage { // CHN-9; the library has no limit
		return nil, c.fail("encrypting", errTooLong)
	}
	message, err := c.send.Encrypt(dst, nil, plaintext) // refuses the last nonce, CHN-12
	if err != nil {
		return nil, c.fail("encrypting", err)
	}
	return message, nil
}

// Open appends the plaintext of the next transport message to dst.
func (c *Channel) Open(dst, message []byte) ([]byte, error) {
	if c.failed.Load() || c.receive == nil {
		return nil, c.refuse()
	}
	if len(message) > protocol.MaxNoiseMessage { // CHN-9
		return nil, c.fail("decrypting", errTooLong)
	}
	plaintext, err := c.receive.Decrypt(dst, nil, message)
	if err != nil { // CHN-10
		return nil, c.fail("decrypting", err)
	}
	return plaintext, nil
}

// SetNonces moves both counters forward, so that test vectors can reach the
// end of their range. Moving one back would reuse it, and fails the channel.
func (c *Channel) SetNonces(send, receive uint64) error {
	if c.failed.Load() || c.send == nil {
		return c.refuse()
	}
	if send < c.send.Nonce() || receive < c.receive.Nonce() {
		return c.fail("setting the nonces", errors.New("a counter would move back"))
	}
	c.send.SetNonce(send)
	c.receive.SetNonce(receive)
	return nil
}
