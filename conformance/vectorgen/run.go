package main

import (
	"fmt"

	"github.com/google/uuid"

	"bothy.example/terminal/conformance/nk"
	"bothy.example/terminal/vectors"
)

const (
	maxMessage   = 65535
	maxPlaintext = maxMessage - 16
	maxPayload   = maxPlaintext - 32
)

// side is the side of the channel that a vector tests.
type side bool

const initiator, responder side = true, false

// pick returns the first for the initiator and the second for the responder.
func pick[T any](s side, first, second T) T {
	if s == initiator {
		return first
	}
	return second
}

func standardParams() nk.Params {
	return nk.Params{
		SessionID: uuid.MustParse(sessionID), HostID: uuid.MustParse(hostID),
		InitiatorEphemeral: nk.Key{Private: deviceEphemeral},
		ResponderStatic:    nk.Key{Private: hostStatic},
		ResponderEphemeral: nk.Key{Private: hostEphemeral},
		Payload1:           []byte(token()), Payload2: []byte(greeting.String()),
	}
}

// run builds one initiator or responder vector.
type run struct {
	side
	p              nk.Params
	h              *nk.Handshake
	incoming       []byte // the peer's handshake message
	failedCall     int    // 1 or 2 if the handshake fails there
	own, peer      nk.Cipher
	sent, received uint64
	steps, results []any
}

// newRun has short payloads, since they are opaque to these kinds.
func newRun(s side, change func(*nk.Params)) *run {
	p := standardParams()
	p.Payload1, p.Payload2 = []byte("first"), []byte("second")
	if change != nil {
		change(&p)
	}
	h := nk.Compute(p)
	return &run{
		side: s, p: p, h: h, incoming: pick(s, h.Message2, h.Message1),
		own: pick(s, h.Device, h.Host), peer: pick(s, h.Host, h.Device),
		steps: []any{}, results: []any{},
	}
}

func (r *run) step(op string, bytes []byte, result any) *run {
	r.steps, r.results = append(r.steps, obj{"op", op, "bytes", in(bytes)}), append(r.results, result)
	return r
}

func (r *run) send(plaintext []byte) *run {
	r.sent++
	return r.step("send", plaintext, out(r.own.Seal(r.sent-1, plaintext)))
}

func (r *run) receive(plaintext []byte) *run {
	r.received++
	return r.step("receive", r.peer.Seal(r.received-1, plaintext), out(plaintext))
}

func (r *run) refuseSend(plaintext []byte) *run { return r.step("send", plaintext, vectors.Refused) }

func (r *run) refuse(message []byte) *run { return r.step("receive", message, vectors.Refused) }

// staysFailed adds the two calls that would have worked next.
func (r *run) staysFailed() *run { return r.refuse(r.peer.Seal(r.received, hi)).refuseSend(hi) }

func (r *run) setNonces(send, receive uint64) *run {
	r.sent, r.received = send, receive
	r.steps = append(r.steps, obj{"op", "set_nonces", "send", fmt.Sprint(send), "receive", fmt.Sprint(receive)})
	r.results = append(r.results, "ok")
	return r
}

// failRead makes the reading of the peer's handshake message fail.
func (r *run) failRead(message []byte) *run {
	r.incoming, r.failedCall = message, pick(r.side, 2, 1)
	return r.staysFailed()
}

func (r *run) failWrite() *run {
	r.failedCall = pick(r.side, 1, 2)
	return r.staysFailed()
}

func (r *run) add(f *file, id, fault string) entry {
	input := obj{"session_id", uuid.UUID(r.p.SessionID), "host_id", uuid.UUID(r.p.HostID)}
	expected := obj{"message1", out(r.h.Message1), "message2_payload", out(r.p.Payload2)}
	if r.side == initiator {
		input = input.with("responder_static_public", hexOf(r.h.Get("responder_static_public")),
			"ephemeral_private", hexOf(r.p.InitiatorEphemeral.Private), "message1_payload", in(r.p.Payload1), "message2", in(r.incoming))
	} else {
		input = input.with("static_private", hexOf(r.p.ResponderStatic.Private),
			"ephemeral_private", hexOf(r.p.ResponderEphemeral.Private), "message1", in(r.incoming), "message2_payload", in(r.p.Payload2))
		expected = obj{"message1_payload", out(r.p.Payload1), "message2", out(r.h.Message2)}
	}
	expected = expected.with("handshake_hash", hexOf(r.h.Hash))
	for call := r.failedCall; call > 0 && call <= 3; call++ {
		expected[2*call-1] = vectors.Refused
	}
	return f.add(id, fault, input.with("steps", r.steps), expected.with("steps", r.results))
}

func (r *run) addTraced(f *file, id, about string) entry {
	e := r.add(f, id, "none: "+about)
	for _, v := range r.h.Values {
		e.Trace = append(e.Trace, vectors.Value{Name: v.Name, Value: hexOf(v.Bytes)})
	}
	return e
}

// zeroing returns the n bytes of plaintext that encrypt to zeros under the next
// nonce, so that a long message is short to write down.
func (r *run) zeroing(n int) []byte { return r.peer.Seal(r.received, fill(0, n))[:n] }
