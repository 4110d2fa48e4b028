package devicecases

import (
	"time"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol/frame"
)

// aMoment gives an adapter that takes one request at a time no chance to reply, and any other enough.
const aMoment = 200 * time.Millisecond

// typeEarly asks for input and a new size while the attempt waits, and gives the device a moment to send them too soon.
func (a *attempt) typeEarly() (write, resize *adapter.Call) {
	write = a.Start("write", adapter.Members{"data": adapter.Hex("early")})
	resize = a.Start("resize", adapter.Members{"cols": 101, "rows": 41})
	a.Watch(aMoment, func() bool { return write.Replied() && resize.Replied() })
	a.stream.Ping("DEV-15")
	a.stream.Silent("DEV-12", "nothing before its turn")
	return write, resize
}

// expectEarly reads start, and then whatever the adapter has not refused, in any order.
func (a *attempt) expectEarly(write, resize *adapter.Call) {
	size := a.stream.NextFrame("DEV-13", "start")
	a.call.Result(a.Rule)
	want, cols, rows := "later", uint16(80), uint16(24)
	if write.Try(a.Rule) == nil {
		want = "early" + want
	}
	if resize.Try(a.Rule) == nil {
		cols, rows = 101, 41
	}
	a.write("later")
	var got []byte
	for len(got) < len(want) && string(got) == want[:len(got)] {
		if f := a.stream.NextFrame("DEV-13", "the input "+peer.Quote(want)); f.Type == frame.Data {
			got = append(got, f.Data...)
		} else {
			size = f
		}
	}
	peer.SameBytes(a.Script, "DEV-13", "input", want, string(got))
	if size.Cols != cols || size.Rows != rows {
		a.stream.ExpectFrame("DEV-13", peer.Resize(cols, rows))
	}
}

func earlyCases() []suite.Case {
	return []suite.Case{
		live("early/before-hello", "DEV-13 DEV-12", "input and a new size from before hello are refused, or follow start", func(r *run) {
			a := r.open().dial()
			write, resize := a.typeEarly()
			a.stream.Greet()
			a.stream.SendBinary(a.stream.Message2(peer.HostInfo, nil))
			a.expectEarly(write, resize)
		}).TwinOf("input/resize"),
		live("early/before-message-2", "DEV-13 DEV-12", "input and a new size from before message 2 are refused, or follow start", func(r *run) {
			a := r.open().greet()
			write, resize := a.typeEarly()
			a.stream.SendBinary(a.stream.Message2(peer.HostInfo, nil))
			a.expectEarly(write, resize)
		}).TwinOf("input/resize"),
	}
}
