package devicecases

import (
	"strings"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/nk"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/message"
)

func replace(old, with string) func(string) string {
	return func(text string) string { return strings.Replace(text, old, with, 1) }
}

func padTo(size int) func(string) string {
	return func(text string) string { return text + strings.Repeat(" ", size-len(text)) }
}

var badHellos = []struct {
	name, requirement, about, twin string
	spoil                          func(string) string
}{
	{"other-version", "DEV-11", "offers only version 2", "hello/more-versions", replace("[1]", "[2]")},
	{"not-json", "WSC-3", "is no JSON", firstCase, func(string) string { return "hello" }},
	{"unknown-op", "WSC-3", "has another op", firstCase, replace(`"hello"`, `"ready"`)},
	{"unknown-member", "WSC-3", "has an unknown member", firstCase, replace(`"d":{`, `"d":{"extra":1,`)},
	{"duplicate-member", "WSC-3", "has a member twice", firstCase, replace(`"d":{`, `"d":{"protocol_versions":[1],`)},
	{"too-long", "WSC-3", "is one byte longer than 1 MiB", "hello/longest", padTo(message.MaxSize + 1)},
}

func helloCases() []suite.Case {
	accepts := func(edit func(string) string) func(*run) {
		return func(r *run) {
			st := r.open().dial().stream
			st.SendText(edit(peer.Encode(st.Hello())))
			st.ExpectIdentify()
		}
	}
	refuses := func(a *attempt) {
		a.stream.ExpectClose(a.Rule, protocol.CloseDecodeError)
		a.end()
	}
	cases := []suite.Case{
		live("hello/awaited", "DEV-10 WSC-4", "nothing is sent before hello", func(r *run) {
			a := r.open().dial()
			a.stream.Close(protocol.CloseServerRestart, "")
			a.stream.AwaitClose(r.Rule, "the answer to a close")
			a.stream.Silent(r.Rule, "nothing before hello")
		}),
		live("hello/more-versions", "DEV-11", "other versions beside 1 do no harm", accepts(replace("[1]", "[2,1]"))),
		live("hello/longest", "WSC-2", "a hello of exactly 1 MiB is accepted", accepts(padTo(message.MaxSize))),
		live("hello/binary", "WSC-4", "a hello in a binary message gets 4002", func(r *run) {
			a := r.open().dial()
			a.stream.SendBinary([]byte(peer.Encode(a.stream.Hello())))
			refuses(a)
		}).TwinOf(firstCase),
		live("hello/again", "WSC-4", "a text message after the handshake gets 4002", func(r *run) {
			a := r.open().establish()
			a.stream.Send(a.stream.Hello())
			refuses(a)
		}).TwinOf("open/echo"),
	}
	for _, bad := range badHellos {
		cases = append(cases, live("hello/"+bad.name, bad.requirement, "a hello that "+bad.about+" gets 4002, and no identify", func(r *run) {
			a := r.open().dial()
			a.stream.SendText(bad.spoil(peer.Encode(a.stream.Hello())))
			refuses(a)
		}).TwinOf(bad.twin))
	}
	return cases
}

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
	{"other-version", "CHN-5", "has v = 2", carrying(replace(`"v":1`, `"v":2`)(peer.HostInfo))},
	{"unknown-member", "CHN-5", "has an unknown member", carrying(replace("{", `{"extra":1,`)(peer.HostInfo))},
	{"no-payload", "CHN-5", "has no payload", carrying("")},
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
		cases = append(cases, live("handshake/"+bad.name, bad.requirements+" DEV-14", "a message 2 that "+bad.about+" fails the handshake, and no start is sent", func(r *run) {
			a := r.open().greet()
			a.stream.SendBinary(bad.message(a.stream))
			a.stream.SendFrames(peer.Data("never"))
			a.expectRefusal("")
		}).TwinOf(firstCase))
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

// expectNoMessage1 greets a stream that the device may dial and must not use.
func (a *attempt) expectNoMessage1() {
	a.stream.Send(a.stream.Hello())
	a.Wait(a.Rule, "the stream is closed", func() bool { return a.stream.Closed() || a.stream.HasBinary() })
	if peer.Read(a.Script, a.stream.HasBinary) {
		a.Fail(a.Rule, "no message 1", "message 1")
	}
}
