package main

import (
	"math"
	"slices"

	"github.com/google/uuid"

	"bothy.example/terminal/conformance/nk"
)

var hi = []byte("\x02hi")

// workedFrames is the traffic of the worked handshake.
var workedFrames = []struct {
	fromDevice bool
	about      string
	frame      []byte
}{
	{true, "`start` with 80 columns and 24 rows", unhex("0100500018")},
	{false, "`data` with a prompt", []byte("\x02$ ")},
	{true, "`data` with `exit 7` and Return", []byte("\x02exit 7\r")},
	{false, "`exit` with the code 7", unhex("0500000007")},
}

func channels(f *file, s side) {
	f.roles = pick(s, "device", "host")
	goodHandshakes(f, s)
	brokenHandshakes(f, s)
	foreignHandshakes(f, s)
	sizeLimits(f, s)
	transport(f, s)
	nonces(f, s)
}

func peerEphemeral(s side, p *nk.Params) *nk.Key {
	return pick(s, &p.ResponderEphemeral, &p.InitiatorEphemeral)
}

func goodHandshakes(f *file, s side) {
	f.rules = "CHN-1 CHN-2 CHN-8"
	worked := newRun(s, func(p *nk.Params) { *p = standardParams() })
	for _, m := range workedFrames {
		pick(side(m.fromDevice == bool(s)), worked.send, worked.receive)(m.frame)
	}
	worked.addTraced(f, "handshake/worked", "the worked handshake of the specification").cite(pick(s, "CHN-3", "CHN-4"))

	add := func(id, about string, change func(*nk.Params)) {
		newRun(s, change).send(hi).receive(hi).addTraced(f, "handshake/"+id, about)
	}
	add("empty-payloads", "an empty payload still has a tag", func(p *nk.Params) { p.Payload1, p.Payload2 = nil, nil })
	add("other-ids", "the same keys in another session give other bytes", func(p *nk.Params) {
		p.SessionID, p.HostID = uuid.MustParse(otherSession), uuid.MustParse(otherHostID)
	})
	add("unclamped-keys", "private keys are clamped before use", func(p *nk.Params) {
		p.InitiatorEphemeral.Private, p.ResponderStatic.Private, p.ResponderEphemeral.Private = fill(0xff, 32), fill(0x87, 32), fill(0x07, 32)
	})
	add("top-bit-set", "X25519 ignores the top bit of the peer's key, and the hash does not", func(p *nk.Params) {
		key := peerEphemeral(s, p)
		key.Public = nk.Public(key.Private)
		key.Public[31] |= 0x80
	})
}

func brokenHandshakes(f *file, s side) {
	f.rules = pick(s, "CHN-5 CHN-11", "ADM-1 CHN-11")
	good := newRun(s, nil)
	m := good.incoming
	add := func(id, fault string, message []byte) {
		newRun(s, nil).failRead(message).add(f, "handshake/"+id, fault)
	}
	add("changed-key", "one bit of the peer's ephemeral key is changed", flip(m, 0))
	add("changed-top-bit", "the top bit of the peer's ephemeral key was set on the way", slices.Concat(m[:31], []byte{m[31] | 0x80}, m[32:]))
	add("changed-payload", "one bit of the encrypted payload is changed", flip(m, 32))
	add("changed-tag", "one bit of the tag is changed", flip(m, -1))
	add("truncated", "the last byte is missing", m[:len(m)-1])
	add("shorter-than-a-tag", "the message has 47 bytes", m[:47])
	add("key-alone", "the message ends after the ephemeral key", m[:32])
	add("shorter-than-a-key", "the message has 31 bytes", m[:31])
	add("empty", "the message has no bytes", nil)
	add("trailing-byte", "a zero byte follows the tag", slices.Concat(m, []byte{0}))
	add("length-prefix", "a 2-byte length comes first", slices.Concat([]byte{0, byte(len(m))}, m))
	add("reflected", "the message is one of the other direction", pick(s, good.h.Message1, good.h.Message2))

	f.rules = "CHN-6 CHN-11"
	for _, point := range lowOrder {
		key := nk.Key{Public: unhex(point.hex)}
		r := newRun(s, func(p *nk.Params) { *peerEphemeral(s, p) = key })
		r.failRead(r.incoming).add(f, "low-order/ephemeral/"+point.name, "the peer's ephemeral key has low order; the tag fits an all-zero DH result")
		if s == initiator {
			newRun(s, func(p *nk.Params) { p.ResponderStatic = key }).failWrite().
				add(f, "low-order/static/"+point.name, "the host's static key has low order")
		}
	}
}

// foreignHandshakes have a well-formed message from a peer with other inputs.
func foreignHandshakes(f *file, s side) {
	add := func(rule, id, fault string, change func(*nk.Params)) {
		f.rules = rule + pick(s, " CHN-5", " ADM-1")
		newRun(s, nil).failRead(newRun(s, change).incoming).add(f, "handshake/"+id, fault)
	}
	add("CHN-2", "other-session", "the message is from another session", func(p *nk.Params) { p.SessionID = uuid.MustParse(otherSession) })
	add("CHN-2", "other-host", "the message is for another host ID", func(p *nk.Params) { p.HostID = uuid.MustParse(otherHostID) })
	add("CHN-2", "no-prologue", "the peer used no prologue", func(p *nk.Params) { p.Mistake = nk.NoPrologue })
	add("CHN-2", "ids-as-text", "the peer's prologue has the IDs as text", func(p *nk.Params) { p.Mistake = nk.UUIDsAsText })
	add("CHN-1", "other-static-key", "the peer used another static key", func(p *nk.Params) { p.ResponderStatic.Private = seed("other static") })
	if s == initiator {
		add("CHN-1", "earlier-attempt", "message 2 answers another ephemeral key", func(p *nk.Params) { p.InitiatorEphemeral.Private = seed("earlier") })
	}
}

func sizeLimits(f *file, s side) {
	f.rules = "CHN-9"
	writing := func(n int) *run {
		return newRun(s, func(p *nk.Params) { *pick(s, &p.Payload1, &p.Payload2) = fill('a', n) })
	}
	reading := func(n int) *run {
		with := func(payload []byte) *run {
			return newRun(s, func(p *nk.Params) { *pick(s, &p.Payload2, &p.Payload1) = payload })
		}
		return with(with(fill(0, n)).incoming[32 : 32+n]) // encrypts to zeros
	}
	writing(maxPayload).add(f, "size/write-largest", "none: a handshake message of 65,535 bytes is written")
	reading(maxPayload).add(f, "size/read-largest", "none: a handshake message of 65,535 bytes is read")
	r := newRun(s, nil)
	r.send(fill('a', maxPlaintext)).send(hi).add(f, "size/send-largest", "none: a transport message of 65,535 bytes is sent")
	r = newRun(s, nil)
	r.receive(r.zeroing(maxPlaintext)).receive(hi).add(f, "size/receive-largest", "none: a transport message of 65,535 bytes is received")

	f.rules = "CHN-9 CHN-11"
	writing(maxPayload+1).failWrite().add(f, "size/write-too-long", "the handshake message would have 65,536 bytes")
	r = reading(maxPayload + 1)
	r.failRead(r.incoming).add(f, "size/read-too-long", "the handshake message has 65,536 bytes, and a good tag")
	newRun(s, nil).refuseSend(fill('a', maxPlaintext+1)).staysFailed().add(f, "size/send-too-long", "the message would have 65,536 bytes")
	r = newRun(s, nil)
	r.refuse(r.peer.Seal(0, r.zeroing(maxPlaintext+1))).staysFailed().add(f, "size/receive-too-long", "the message has 65,536 bytes, and a good tag")
}

func transport(f *file, s side) {
	f.rules = "CHN-8"
	newRun(s, nil).send(nil).receive(nil).send(hi).receive(hi).
		add(f, "transport/empty", "none: an empty plaintext is a tag alone and takes a nonce; it is the frame layer that refuses it")
	newRun(s, nil).send(hi).send(hi).send(hi).receive(hi).send(hi).receive(hi).receive(hi).
		add(f, "transport/own-counters", "none: each direction counts its own nonces")
	r := newRun(s, nil)
	for _, n := range []int{15, 16, 17, 63, 64, 65} {
		r.send(fill('a', n)).receive(fill('b', n))
	}
	r.add(f, "transport/block-edges", "none: lengths around the blocks of Poly1305 and ChaCha20")

	f.rules = "CHN-10 CHN-11"
	next := r.peer.Seal(1, hi)
	add := func(id, fault string, message []byte) {
		newRun(s, nil).receive(hi).refuse(message).staysFailed().add(f, "transport/"+id, fault)
	}
	add("changed-body", "one bit of the ciphertext is changed", flip(next, 0))
	add("changed-tag-start", "one bit of the tag's first byte is changed", flip(next, -16))
	add("changed-tag-end", "one bit of the tag's last byte is changed", flip(next, -1))
	add("truncated", "the last byte is missing", next[:len(next)-1])
	add("shorter-than-a-tag", "the message has 15 bytes", next[:15])
	add("no-bytes", "the message has no bytes", nil)
	add("trailing-byte", "a zero byte follows the tag", slices.Concat(next, []byte{0}))
	add("two-in-one", "two messages come as one", slices.Concat(next, r.peer.Seal(2, hi)))
	add("replayed", "the first message comes again", r.peer.Seal(0, hi))
	add("reordered", "the third message comes before the second", r.peer.Seal(2, hi))
	add("reflected", "the message is under this side's own sending key", r.own.Seal(1, hi))
	add("handshake-again", "the peer's handshake message comes again", r.incoming)
	add("big-endian-nonce", "the peer's nonce is big-endian", nk.Cipher{Key: r.peer.Key, Mistake: nk.NonceBigEndian}.Seal(1, hi))
	add("other-channel", "the message is from another attachment of this session",
		newRun(s, func(p *nk.Params) { p.ResponderEphemeral.Private = seed("earlier") }).peer.Seal(1, hi))
	newRun(s, nil).refuse(flip(r.peer.Seal(0, hi), 0)).refuse(next).refuseSend(hi).
		add(f, "transport/no-skipping", "the first message is changed; the second must not be delivered in its place")
}

func nonces(f *file, s side) {
	f.rules = "CHN-8"
	for _, c := range []struct {
		id    string
		limit uint64
	}{{"8", 1 << 8}, {"16", 1 << 16}, {"31", 1 << 31}, {"32", 1 << 32}, {"53", 1 << 53}, {"63", 1 << 63}} {
		newRun(s, nil).setNonces(c.limit-1, c.limit-1).send(hi).send(hi).send(hi).receive(hi).receive(hi).receive(hi).
			add(f, "nonce/past-2-to-the-"+c.id, "none: both counters pass 2^"+c.id)
	}
	newRun(s, nil).setNonces(0x0102030405060708, 0x1112131415161718).send(hi).receive(hi).
		add(f, "nonce/byte-order", "none: all eight bytes of each counter differ")
	f.rules = "CHN-10"
	r := newRun(s, nil)
	r.setNonces(0, 1<<32).refuse(r.peer.Seal(0, hi)).add(f, "nonce/wrapped", "message 0 is replayed as message 2^32")

	f.rules = "CHN-12"
	const reserved = math.MaxUint64
	newRun(s, nil).setNonces(reserved-1, 0).send(hi).refuseSend(hi).staysFailed().
		add(f, "nonce/send-exhausted", "the second message would need the nonce 2^64-1").cite("CHN-11")
	newRun(s, nil).setNonces(0, reserved-1).receive(hi).refuse(r.peer.Seal(reserved, hi)).refuse(r.peer.Seal(0, hi)).refuseSend(hi).
		add(f, "nonce/receive-exhausted", "the second message uses the nonce 2^64-1").cite("CHN-11")
	newRun(s, nil).setNonces(0, reserved-1).receive(hi).refuse(r.peer.Seal(0, hi)).
		add(f, "nonce/receive-wraps", "the message after nonce 2^64-2 uses the nonce 0")
}
