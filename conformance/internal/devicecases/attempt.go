package devicecases

import (
	"fmt"
	"slices"
	"strings"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
)

// An attempt is one open or attach: what the adapter reports of it, and its stream.
type attempt struct {
	*run
	call    *adapter.Call
	asked   adapter.Members
	next    int // index of the stream that the attempt dials next
	earlier int // grants from before the attempt
	stream  *peer.Stream
}

// finished reports whether the device has ended the attempt or refused the call.
func (a *attempt) finished() bool { return a.call.Find("end") != nil || a.call.Refused() }

// dialled waits until the device has dialled a stream or given up, and reports which.
func (a *attempt) dialled() bool {
	a.stream = nil
	a.Wait(a.Rule, "a request for a grant and then a stream, or an end event", func() bool {
		if a.next < len(a.server.Streams) {
			a.stream, a.next = a.server.Streams[a.next], a.next+1
		}
		return a.stream != nil || a.finished()
	})
	return a.stream != nil
}

// dial waits for the stream, on which nothing has been sent yet.
func (a *attempt) dial() *attempt {
	if !a.dialled() {
		a.Fail(a.Rule, "the device dials the stream", "%s", a.end().Text)
	}
	return a
}

// greet goes as far as message 1.
func (a *attempt) greet() *attempt {
	a.dial().checkRequest(false)
	a.stream.Greet()
	return a
}

func (a *attempt) checkRequest(pinChanged bool) {
	request := a.stream.Grant.Request
	peer.Equal(a.Script, "DEV-7", "the size in the request", fmt.Sprint(a.asked["cols"], a.asked["rows"]), fmt.Sprint(request.Cols, request.Rows))
	peer.Equal(a.Script, "DEV-24", "pin_changed", pinChanged, request.PinChanged)
}

// finish sends message 2, and waits for start and for the adapter.
func (a *attempt) finish() *attempt {
	a.stream.Finish()
	a.call.Result(a.Rule)
	return a
}

func (a *attempt) establish() *attempt { return a.greet().finish() }

// end waits for the end event.
func (a *attempt) end() adapter.Event {
	a.Wait(a.Rule, "an end event", a.finished)
	end := peer.Read(a.Script, func() *adapter.Event { return a.call.Find("end") })
	if end == nil {
		a.call.Result(a.Rule) // fails, since the request was refused
		return adapter.Event{}
	}
	if end.Error != nil {
		if secret := a.secretIn(*end.Error); secret != "" {
			a.Fail("DEV-29", "no secret in an error message", "%s, in %s", secret, end.Text)
		}
	}
	return *end
}

// explain adds the device's own word on why it closed the stream, which comes just after the close.
func (a *attempt) explain(f *peer.Failure) {
	if a.stream == nil || f.Hint != "" || f.TimedOut || !peer.Read(a.Script, a.stream.Closed) {
		return
	}
	a.Linger(a.finished)
	if end := peer.Read(a.Script, func() *adapter.Event { return a.call.Find("end") }); end != nil && end.Error != nil && f.Actual != end.Text {
		f.Hint = "the device's own error: " + peer.Clip(*end.Error, 300)
	}
}

// leave ends an attachment as a lost host does.
func (a *attempt) leave() protocol.ID {
	a.stream.Close(protocol.CloseNoCounterpart, "")
	a.end()
	return a.stream.Grant.Session
}

// expectReaction fails unless the attempt ends with one of these reactions, and with no exit code.
func (a *attempt) expectReaction(requirement string, reactions ...string) adapter.Event {
	end := a.end()
	if !slices.Contains(reactions, end.Reaction) || end.ExitCode != nil {
		a.Fail(requirement, "an end with the reaction "+strings.Join(reactions, " or "), "%s", end.Text)
	}
	return end
}

func (a *attempt) expectExit(code int32) {
	if end := a.end(); end.ExitCode == nil || *end.ExitCode != int64(code) || end.CutOff || strings.HasPrefix(end.Reaction, "reattach") {
		a.Fail("DEV-18", fmt.Sprintf("an end with exit_code %d, neither cut off nor to attach again", code), "%s", end.Text)
	}
}

// expectNoStream fails unless the attempt ends without a stream.
func (a *attempt) expectNoStream() adapter.Event {
	if a.dialled() {
		a.Fail(a.Rule, "the attempt fails, and no stream is dialled", "a stream")
	}
	end := a.end()
	if end.ExitCode != nil {
		a.Fail(a.Rule, "an attempt that fails", "%s", end.Text)
	}
	return end
}

// delivered returns the output so far. It is for use under the script's lock.
func (a *attempt) delivered(replay bool) string {
	var text strings.Builder
	for _, event := range a.call.Events {
		if event.Name == "data" && event.Replay == replay {
			text.Write(event.Data)
		}
	}
	return text.String()
}

// expectOutput waits until as much live output as want has been delivered, and compares all of it.
func (a *attempt) expectOutput(requirement, want string) {
	var got string
	a.Wait(requirement, "the output "+peer.Quote(want), func() bool {
		got = a.delivered(false)
		return len(got) >= len(want) || !strings.HasPrefix(want, got) || a.finished()
	})
	peer.SameBytes(a.Script, requirement, "live output", want, got)
}

// expectAllOutput waits for the end, and fails unless exactly want was delivered before it and nothing after.
func (a *attempt) expectAllOutput(requirement, want string) {
	a.end()
	a.try("detach", nil)
	a.expectOutput(requirement, want)
	events := peer.Read(a.Script, func() []adapter.Event { return slices.Clone(a.call.Events) })
	if at := slices.IndexFunc(events, func(e adapter.Event) bool { return e.Name == "end" }); at != len(events)-1 {
		a.Fail(requirement, "no event after the end", "%s", events[at+1].Text)
	}
}

// echo shows that the attachment works in both directions. It must come before any other output.
func (a *attempt) echo() *attempt {
	a.write("ping")
	a.stream.ExpectData("FRM-6", "ping")
	a.stream.SendFrames(peer.Data("pong"))
	a.expectOutput("FRM-6", "pong")
	return a
}

// expectRefusal checks all that DEV-14 asks of a device whose channel has failed. before is the output that was due.
func (a *attempt) expectRefusal(before string) {
	a.Wait(a.Rule, "the device closes the stream", func() bool { return a.stream.Ready() || len(a.delivered(false)+a.delivered(true)) > len(before) })
	if got := peer.Read(a.Script, func() string { return a.delivered(false) + a.delivered(true) }); len(got) > len(before) {
		a.Fail(a.Rule, "no output beyond "+peer.Quote(before), "%s", peer.Quote(got))
	}
	if a.strict {
		a.stream.ExpectClose(a.Rule, protocol.CloseHandshakeFailed)
	}
	a.stream.Silent(a.Rule, "a close, and nothing before it")
	a.expectReaction("DEV-14", "warn")
	a.try("write", adapter.Members{"data": adapter.Hex("too late")})
	a.expectAllOutput("CHN-11", before)
	a.expectNoRetry("DEV-14")
}

// expectNoRetry fails if the device has asked for another grant since this attempt's.
func (a *attempt) expectNoRetry(requirement string) {
	if grants := a.grants(); grants[len(grants)-1] != a.stream.Grant {
		a.Fail(requirement, "no new attempt until the runner asks", "a request for another grant")
	}
}
