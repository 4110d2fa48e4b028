package peer

import (
	"bytes"
	"fmt"

	"golang.org/x/crypto/chacha20poly1305"

	"bothy.example/terminal/conformance/nk"
	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

// A Channel is the script's side of a Noise channel. It encrypts anything, under
// any nonce, and is computed apart from the reference's channel.
type Channel struct {
	*Conn
	// Nonce is the counter of the next message that Seal makes.
	Nonce uint64

	params    nk.Params
	handshake *nk.Handshake
	order     frame.Order // of the other side
	count     uint64      // messages received
}

// NewKey returns a random X25519 key pair.
func NewKey() nk.Key {
	private := protocol.Random32()
	return nk.Key{Private: private[:], Public: nk.Public(private[:])}
}

func (c *Channel) ciphers(h *nk.Handshake) (own, other nk.Cipher) {
	if c.order.From == protocol.Device {
		return h.Host, h.Device
	}
	return h.Device, h.Host
}

// Seal encrypts the next transport message, and does not send it.
func (c *Channel) Seal(plaintext []byte) []byte {
	c.s.Note("%s   frame %d to send: %.16x (%d bytes)", c.name, c.Nonce, plaintext, len(plaintext))
	return c.seal(plaintext)
}

func (c *Channel) seal(plaintext []byte) []byte {
	own, _ := c.ciphers(c.handshake)
	c.Nonce++
	return own.Seal(c.Nonce-1, plaintext)
}

// Reflect encrypts the next transport message under the key of the other direction.
func (c *Channel) Reflect(plaintext []byte) []byte {
	_, other := c.ciphers(c.handshake)
	return other.Seal(c.Nonce, plaintext)
}

// SendFrames encrypts and sends each plaintext.
func (c *Channel) SendFrames(frames ...[]byte) {
	for _, f := range frames {
		c.SendBinary(c.Seal(f))
	}
}

// NextFrame returns the other side's next frame, which must be well formed and in order.
func (c *Channel) NextFrame(requirement, expected string) frame.Frame {
	sealed := c.next(requirement, expected, true)
	if len(sealed) > protocol.MaxNoiseMessage {
		c.s.Fail("CHN-9", "a message of at most 65535 bytes", "%d bytes", len(sealed))
	}
	_, other := c.ciphers(c.handshake)
	plaintext, err := other.Open(c.count, sealed)
	if err != nil {
		c.undecryptable(sealed)
	}
	c.count++
	f, err := frame.ParseWith(plaintext, c.order.From, c.order.InForce)
	if err != nil {
		c.s.Fail("FRM-1", "a well-formed frame, of the base or of an extension in force", "%v: %.16x (%d bytes)", err, plaintext, len(plaintext))
	}
	c.s.Note("%s   frame received: %s", c.name, Describe(f))
	if c.order.Accept(f) != nil {
		rule := map[protocol.Role]string{protocol.Device: "FRM-5", protocol.Host: "FRM-10"}[c.order.From]
		if c.order.InForce.Has(protocol.ExtResume) {
			rule = "RES-2"
		}
		if c.order.InForce.Exec() != "" {
			rule = "EXE-2"
		}
		c.s.Fail(rule, expected, "%s, out of order", Describe(f))
	}
	return f
}

func (c *Channel) undecryptable(sealed []byte) {
	mistake := nk.Diagnose(c.params, func(h *nk.Handshake) bool {
		_, other := c.ciphers(h)
		_, err := other.Open(c.count, sealed)
		return err == nil
	})
	c.s.Abort(&Failure{
		Requirement: "CHN-8", Hint: string(mistake),
		Expected: fmt.Sprintf("a transport message that decrypts under nonce %d", c.count),
		Actual:   received{true, sealed}.String(),
	})
}

// ExpectFrame fails unless the next frame is want.
func (c *Channel) ExpectFrame(requirement string, want []byte) {
	expected := Describe(must.Get(frame.Parse(want, c.order.From)))
	f := c.NextFrame(requirement, expected)
	if !bytes.Equal(must.Get(frame.Append(nil, f)), want) {
		c.s.Fail(requirement, expected, "%s", Describe(f))
	}
}

// ExpectData fails unless the next frames are data that spells want, however it is cut.
func (c *Channel) ExpectData(requirement, want string) {
	var got []byte
	for same := 0; len(got) < len(want) && string(got[same:]) == want[same:len(got)]; {
		same = len(got)
		expected := "data " + Quote(want[len(got):])
		f := c.NextFrame(requirement, expected)
		if f.Type != frame.Data {
			c.s.Fail(requirement, expected, "%s", Describe(f))
		}
		got = append(got, f.Data...)
	}
	SameBytes(c.s, requirement, "data", want, string(got))
}

// readHandshake decrypts "message1" or "message2". sender is the sender's ephemeral key in c.params.
func (c *Channel) readHandshake(name string, sender *nk.Key, m []byte) []byte {
	expected := name + " that decrypts"
	if len(m) < 48 || len(m) > protocol.MaxNoiseMessage {
		c.s.Fail("CHN-9", expected, "%d bytes", len(m))
	}
	*sender = nk.Key{Public: m[:32]}
	open := func(h *nk.Handshake, ad []byte) ([]byte, error) {
		return must.Get(chacha20poly1305.New(h.Get(name+"_k"))).Open(nil, make([]byte, 12), m[32:], ad)
	}
	right := nk.Compute(c.params)
	payload, err := open(right, right.Get(name+"_h_e"))
	if err == nil {
		return payload
	}
	mistake := nk.Diagnose(c.params, func(h *nk.Handshake) bool {
		_, err := open(h, h.Get(name+"_h_e"))
		return err == nil
	})
	if _, err := open(right, nil); err == nil {
		mistake = nk.NoAssociatedData
	}
	failure := &Failure{Requirement: "CHN-1", Expected: expected, Actual: received{true, m}.String(), Hint: string(mistake)}
	switch mistake {
	case nk.UUIDsAsText, nk.UUIDsMixedEndian, nk.IDsSwapped, nk.NoPrologue:
		failure.Requirement = "CHN-2"
	case "":
		failure.Hint = "if the vectors pass, look at which session ID, host ID and static key went into the handshake"
	}
	c.s.Abort(failure)
	return nil
}
