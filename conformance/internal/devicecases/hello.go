package devicecases

import (
	"strings"

	"bothy.example/terminal/conformance/internal/suite"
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
	{"no-version", "DEV-11", "offers no version", "hello/more-versions", replace("[1]", "[]")},
	{"versions-around", "DEV-11", "offers the versions 0 and 11", "hello/more-versions", replace("[1]", "[0,11]")},
	{"not-json", "DEV-32", "is no JSON", firstCase, func(string) string { return "hello" }},
	{"unknown-op", "DEV-32", "has another op", firstCase, replace(`"hello"`, `"ready"`)},
	{"unknown-member", "DEV-32", "has an unknown member", firstCase, replace(`"d":{`, `"d":{"extra":1,`)},
	{"duplicate-member", "DEV-32", "has a member twice", firstCase, replace(`"d":{`, `"d":{"protocol_versions":[1],`)},
	{"local-time", "DEV-32", "has a time that is not in UTC", firstCase, replace(`Z"}`, `+01:00"}`)},
	{"too-long", "DEV-32", "is one byte longer than 1 MiB", "hello/longest", padTo(message.MaxSize + 1)},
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
		a.expectReaction(a.Rule, "report")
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
		live("hello/binary", "DEV-32", "a hello in a binary message gets 4002", func(r *run) {
			a := r.open().dial()
			a.stream.SendBinary([]byte(peer.Encode(a.stream.Hello())))
			refuses(a)
		}).TwinOf(firstCase),
		live("hello/text-is-no-output", "FRM-6", "a text message after the handshake is not delivered as output", func(r *run) {
			a := r.open().establish().echo()
			a.stream.SendText("never")
			a.stream.Close(protocol.CloseServerRestart, "")
			a.expectAllOutput(r.Rule, "pong")
		}).TwinOf("open/echo"),
		live("hello/again-in-handshake", "DEV-32", "a text message in place of message 2 gets 4002", func(r *run) {
			a := r.open().greet()
			a.stream.Send(a.stream.Hello())
			refuses(a)
		}).TwinOf(firstCase),
		live("hello/again", "DEV-32", "a text message after the handshake gets 4002", func(r *run) {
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
