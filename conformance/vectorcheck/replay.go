package vectorcheck

import (
	"bytes"
	"fmt"

	"bothy.example/terminal/conformance/nk"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/channel"
)

const keySize = 32

// transcript is a whole run with both sides' secrets, from either outside format.
type transcript struct {
	devicePrologue, hostPrologue               []byte
	session, host                              *protocol.ID // set if the prologues come from them
	deviceEphemeral, hostStatic, hostEphemeral [keySize]byte
	hostPublic                                 protocol.Bytes32
	hash                                       []byte    // nil if the file has none
	messages                                   []message // the first two are the handshake
}

type message struct {
	name            string
	fromDevice      bool
	plaintext, wire []byte
}

func (m message) sender() protocol.Role {
	if m.fromDevice {
		return protocol.Device
	}
	return protocol.Host
}

// side is the shipping channel in one role. It is fed from the file, never from the other side.
type side struct {
	*channel.Channel
	name string
}

// replay takes both roles through t, and returns the first step that differs.
func (t *transcript) replay() *difference {
	device := side{channel.NewInitiator(t.devicePrologue, t.hostPublic, channel.NewKey(t.deviceEphemeral)), "the device (initiator)"}
	host := side{channel.NewResponder(t.hostPrologue, channel.NewKey(t.hostStatic), channel.NewKey(t.hostEphemeral)), "the host (responder)"}
	for i, m := range t.messages {
		sender, receiver := host, device
		if m.fromDevice {
			sender, receiver = device, host
		}
		if mismatch := sender.write(m, i < 2); mismatch != nil {
			if mistake := t.diagnose(i); mistake != "" {
				mismatch.details = append(mismatch.details, "in the file, "+string(mistake))
			}
			return mismatch
		}
		if mismatch := receiver.read(m, i < 2); mismatch != nil {
			return mismatch
		}
		for _, s := range []side{device, host} {
			if i == 1 && t.hash != nil && !bytes.Equal(s.HandshakeHash(), t.hash) {
				return differs("handshake_hash, as "+s.name+" computes it", t.hash, s.HandshakeHash())
			}
		}
	}
	return nil
}

func (s side) write(m message, handshake bool) *difference {
	var wire []byte
	var err error
	if handshake {
		wire, err = s.WriteHandshake(m.plaintext)
	} else {
		wire, err = s.Seal(nil, m.plaintext)
	}
	return compare(m.name+", as "+s.name+" writes it", m.wire, wire, err)
}

func (s side) read(m message, handshake bool) *difference {
	var plaintext []byte
	var err error
	if handshake {
		plaintext, err = s.ReadHandshake(m.wire)
	} else {
		plaintext, err = s.Open(nil, m.wire)
	}
	return compare(m.name+", as "+s.name+" reads it", m.plaintext, plaintext, err)
}

// diagnose looks for a classic mistake that gives message i as the file has it.
func (t *transcript) diagnose(i int) nk.Mistake {
	p := nk.Params{
		InitiatorEphemeral: nk.Key{Private: t.deviceEphemeral[:]},
		ResponderStatic:    nk.Key{Private: t.hostStatic[:], Public: t.hostPublic[:]},
		ResponderEphemeral: nk.Key{Private: t.hostEphemeral[:]},
		Payload1:           t.messages[0].plaintext, Payload2: t.messages[1].plaintext,
	}
	if t.session != nil {
		p.SessionID, p.HostID = *t.session, *t.host
	} else {
		p.Prologue = append([]byte{}, t.devicePrologue...)
	}
	m, nonce := t.messages[i], uint64(0)
	for _, earlier := range t.messages[2:max(i, 2)] {
		if earlier.fromDevice == m.fromDevice {
			nonce++
		}
	}
	return nk.Diagnose(p, func(h *nk.Handshake) bool {
		wire, cipher := h.Message2, h.Host
		if m.fromDevice {
			wire, cipher = h.Message1, h.Device
		}
		if i >= 2 {
			wire = cipher.Seal(nonce, m.plaintext)
		}
		return bytes.Equal(wire, m.wire)
	})
}

func compare(step string, file, reference []byte, err error) *difference {
	if err != nil {
		return &difference{step: step, details: []string{"the reference refuses: " + err.Error()}}
	}
	if !bytes.Equal(file, reference) {
		return differs(step, file, reference)
	}
	return nil
}

// differs shows two values from the first byte at which they part.
func differs(step string, file, reference []byte) *difference {
	at := 0
	for at < min(len(file), len(reference)) && file[at] == reference[at] {
		at++
	}
	show := func(b []byte) string {
		const most = 24
		text := fmt.Sprintf("%.*x", most, b[at:])
		if len(b)-at > most {
			text += "…"
		} else if len(b) == at {
			text = "ends here"
		}
		return fmt.Sprintf("%s (%d bytes in all)", text, len(b))
	}
	return &difference{step: step, details: []string{
		fmt.Sprintf("differs from offset %d on", at), "file:      " + show(file), "reference: " + show(reference),
	}}
}
