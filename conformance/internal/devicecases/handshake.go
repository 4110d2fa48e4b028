package devicecases

import (
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/nk"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
)

func computedWith(spoil func(*nk.Params)) func(*peer.Stream) []byte {
	return func(st *peer.Stream) []byte { return st.Message2(peer.HostInfo, spoil) }
}

func carrying(payload string) func(*peer.Stream) []byte {
	return func(st *peer.Stream) []byte { return st.Message2(payload, nil) }
}

func damaged(damage func([]byte) []byte) func(*peer.Stream) []byte {
	return func(st *peer.Stream) []byte { return damage(st.Message2(peer.HostInfo, nil)) }
}

var badSecondMessages = []struct {
	name, requirements, about string
	message                   func(*peer.Stream) []byte
}{
	{"wrong-static-key", "CHN-5 CHN-1", "comes from a host with another key", computedWith(func(p *nk.Params) { p.ResponderStatic = peer.NewKey() })},
	{"wrong-session", "CHN-5 CHN-2", "has another session in its prologue", computedWith(func(p *nk.Params) { p.SessionID = protocol.NewID() })},
	{"wrong-host", "CHN-5 CHN-2", "has another host in its prologue", computedWith(func(p *nk.Params) { p.HostID = protocol.NewID() })},
	{"tampered-key", "CHN-5", "has a changed ephemeral key", damaged(peer.Flip(0))},
	{"tampered-tag", "CHN-5", "has a changed tag", damaged(peer.Flip(-1))},
	{"truncated", "CHN-5", "is cut to 47 bytes", damaged(func(m []byte) []byte { return m[:47] })},
	{"empty", "CHN-5", "is empty", damaged(func([]byte) []byte { return nil })},
	{"too-long", "CHN-9", "has 65,536 bytes", carrying(padTo(protocol.MaxNoiseMessage + 1 - 48)(peer.HostInfo))},
	{"other-version", "CHN-14", "has v = 2", carrying(replace(`"v":1`, `"v":2`)(peer.HostInfo))},
	{"unknown-member", "CHN-14", "has an unknown member", carrying(replace("{", `{"extra":1,`)(peer.HostInfo))},
	{"no-payload", "CHN-14", "has no payload", carrying("")},
}

func handshakeCases() []suite.Case {
	cases := []suite.Case{
		live("handshake/waits-for-message-2", "DEV-12", "nothing follows message 1 until message 2 has come", func(r *run) {
			a := r.open().greet()
			a.stream.Close(protocol.CloseNoCounterpart, "")
			a.stream.AwaitClose(r.Rule, "the answer to a close")
			a.stream.Silent(r.Rule, "nothing after message 1")
		}).TwinOf(firstCase),
	}
	for _, bad := range badSecondMessages {
		cases = append(cases, hardened("handshake/"+bad.name, bad.requirements+" DEV-14", "a message 2 that "+bad.about+" fails the handshake, and no start is sent", firstCase, func(r *run) {
			a := r.open().greet()
			a.stream.SendBinary(bad.message(a.stream))
			a.stream.SendFrames(peer.Data("never"))
			a.expectRefusal("")
		})...)
	}
	return append(cases,
		live("handshake/right-after-wrong", "CHN-11 DEV-14", "a right message 2 after a wrong one is not read", func(r *run) {
			a := r.open().greet()
			right := a.stream.Message2(peer.HostInfo, nil)
			a.stream.SendBinary(peer.Flip(-1)(right))
			a.stream.SendBinary(right)
			a.expectRefusal("")
		}).TwinOf(firstCase),
		live("handshake/low-order-ephemeral", "CHN-6 DEV-14", "a message 2 whose key gives an all-zero secret fails the handshake", func(r *run) {
			a := r.open().greet()
			a.stream.SendBinary(a.stream.Message2(peer.HostInfo, func(p *nk.Params) {
				p.ResponderEphemeral = nk.Key{Public: make([]byte, 32)}
			}))
			a.expectRefusal("")
		}).TwinOf(firstCase),
		live("handshake/low-order-host-key", "CHN-6", "no message 1 is sent to a host key that gives an all-zero secret", func(r *run) {
			r.Update(func() { r.host.Key = nk.Key{Public: make([]byte, 32)} })
			a := r.open()
			for a.dialled() {
				a.expectNoMessage1()
			}
			a.end()
		}).TwinOf(firstCase),
	)
}

// usesStream sends hello, and reports whether the device goes on to message 1 or closes.
func (a *attempt) usesStream(requirement, expected string) bool {
	a.stream.Send(a.stream.Hello())
	a.Wait(requirement, expected, func() bool { return a.stream.Closed() || a.stream.HasBinary() })
	return peer.Read(a.Script, a.stream.HasBinary)
}

// expectNoMessage1 greets a stream that the device may dial and must not use.
func (a *attempt) expectNoMessage1() {
	if a.usesStream(a.Rule, "the stream is closed") {
		a.Fail(a.Rule, "no message 1", "message 1")
	}
}
