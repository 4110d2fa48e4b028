package devicecases

import (
	"fmt"
	"math"
	"strings"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

func openCases() []suite.Case {
	return []suite.Case{
		live(firstCase, "DEV-7 DEV-10 DEV-12 DEV-13 CHN-3 FRM-5 WSC-1 WSC-2",
			"a request for a grant, identify, the handshake and start, with no nonce or step-up demanded", func(r *run) {
				a := r.open().establish()
				peer.Equal(r.Script, "DEV-7", "profile", "shell", a.stream.Grant.Request.Profile)
				peer.Equal(r.Script, "DEV-7", "no workdir_index", true, a.stream.Grant.Request.WorkdirIndex == nil)
			}),
		live("open/echo", "FRM-6 CHN-8", "input reaches the host, and output is delivered", func(r *run) { r.open().establish().echo() }),
		live("open/size", "DEV-13 DEV-7 FRM-1", "the request and start carry a size whose bytes all differ", func(r *run) {
			r.open(adapter.Members{"cols": 0x8102, "rows": 0x0304}).establish()
		}),
		live("open/workdir-index", "DEV-7", "the profile and the working directory 0 are sent", func(r *run) {
			request := r.open(adapter.Members{"profile": "claude", "workdir_index": 0}).establish().stream.Grant.Request
			peer.Equal(r.Script, r.Rule, "profile", "claude", request.Profile)
			if request.WorkdirIndex == nil || *request.WorkdirIndex != 0 {
				r.Fail(r.Rule, "workdir_index 0 in the request", "none, or another")
			}
		}),
		live("open/attach", "DEV-7 FRM-5 DEV-17", "an attach is requested, begins with start, and works without a replay", func(r *run) {
			session := r.server.AddSession(r.host)
			a := r.attach(session, adapter.Members{"cols": 132, "rows": 50}).establish().echo()
			peer.Equal(r.Script, r.Rule, "the session", session, a.stream.Grant.Session)
		}),
		live("open/long-token", "CHN-3", "a session token of 4,000 bytes goes into message 1 unchanged", func(r *run) {
			r.Update(func() {
				r.server.EditGrant = func(body sessionGrant) {
					g := r.server.Grants[0]
					g.Token += strings.Repeat("A", 4000-len(g.Token))
					body["session_token"] = g.Token
				}
			})
			r.open().establish()
		}),
		live("open/any-host-info", "DEV-13 CHN-5", "the profile and the version in message 2 are compared with nothing", func(r *run) {
			st := r.open().greet().stream
			st.SendBinary(st.Message2(`{"v":1,"host_version":"next","profile":"other"}`, nil))
			st.ExpectFrame(r.Rule, peer.Start(80, 24))
		}),
		live("open/attach-from-other-device", "DEV-10", "identify names this device, and not the one that opened the session", func(r *run) {
			r.Update(func() {
				r.server.EditGrant = func(g sessionGrant) { g["session"].(sessionGrant)["device_id"] = protocol.NewID() }
			})
			r.attach(r.server.AddSession(r.host)).establish()
		}),
		live("open/fresh-key", "DEV-6 DEV-7", "two opens and an attach each have a new ephemeral key, and send its hash", func(r *run) {
			r.open().establish().leave()
			r.attach(r.open().establish().leave()).establish()
		}),
		live("open/fresh-key-after-refusal", "DEV-6", "the key of a handshake that the host refused is not used again", func(r *run) {
			a := r.open().greet()
			a.stream.Close(protocol.CloseTokenStale, string(protocol.DetailTokenExpired))
			a.end()
			r.open().establish()
		}),
	}
}

func inputCases() []suite.Case {
	writes := func(texts ...string) func(*run) {
		return func(r *run) {
			a := r.open().establish()
			for _, text := range texts {
				r.write(text)
			}
			a.stream.ExpectData(r.Rule, strings.Join(texts, ""))
			r.Do("resize", adapter.Members{"cols": 1, "rows": 1})
			a.stream.ExpectFrame(r.Rule, peer.Resize(1, 1)) // so no data is left over
		}
	}
	return []suite.Case{
		live("input/resize", "DEV-13 FRM-1", "a new size is sent as resize, never as a second start", func(r *run) {
			a := r.open().establish()
			for _, size := range [][2]uint16{{132, 50}, {132, 51}, {133, 51}, {80, 24}, {math.MaxUint16, 1}} {
				r.Do("resize", adapter.Members{"cols": size[0], "rows": size[1]})
				a.stream.ExpectFrame(r.Rule, peer.Resize(size[0], size[1]))
			}
		}),
		live("input/every-byte", "FRM-6", "bytes that are no UTF-8 pass unchanged", writes(peer.Pattern(256), "\r\n\xe2", "\x82\xac")),
		live("input/empty-write", "FRM-6 FRM-1", "an empty write sends nothing, and does no harm", writes("", "x")),
		live("input/largest-frame", "FRM-6 CHN-9", "a write of 65,518 bytes arrives", writes(peer.Pattern(frame.MaxData))),
		live("input/split-one-over", "FRM-6 CHN-9", "a write of 65,519 bytes is split", writes(peer.Pattern(frame.MaxData+1))),
		live("input/split-large", "FRM-6 CHN-9", "a write of 200,000 bytes is split, and stays ahead of the next", writes(peer.Pattern(200_000), "next")),
		live("input/many", "CHN-8 FRM-6", "1,100 writes keep their order, under one key", func(r *run) {
			a := r.open().establish()
			for i := range 1100 {
				r.write(fmt.Sprint(i))
				a.stream.ExpectData(r.Rule, fmt.Sprint(i))
			}
		}),
		live("input/not-sent-again", "DEV-21", "input from a lost channel is not repeated on the next", func(r *run) {
			a := r.open().establish()
			r.write("rm file\r")
			a.stream.ExpectData("FRM-6", "rm file\r")
			a.stream.Drop()
			a.end()
			a = r.attach(a.stream.Grant.Session).establish()
			r.write("new")
			a.stream.ExpectData(r.Rule, "new")
		}),
	}
}

func outputCases() []suite.Case {
	output := func(texts ...string) func(*run) {
		return func(r *run) {
			a := r.open().establish()
			for _, text := range texts {
				a.stream.SendFrames(peer.Data(text))
			}
			a.expectOutput(r.Rule, strings.Join(texts, ""))
		}
	}
	replay := func(scrollback ...string) func(*run) {
		return func(r *run) {
			a := r.attach(r.server.AddSession(r.host)).establish()
			a.stream.SendFrames(peer.Bare(frame.ReplayBegin))
			for _, text := range scrollback {
				a.stream.SendFrames(peer.Data(text))
			}
			a.stream.SendFrames(peer.Bare(frame.ReplayEnd), peer.Data("live"))
			a.Wait(r.Rule, "the replay and the live output", func() bool {
				return len(a.delivered(true)+a.delivered(false)) >= len(strings.Join(scrollback, "")+"live") || a.finished()
			})
			peer.SameBytes(r.Script, r.Rule, "replayed output", strings.Join(scrollback, ""), peer.Read(r.Script, func() string { return a.delivered(true) }))
			a.expectOutput(r.Rule, "live")
		}
	}
	return []suite.Case{
		live("output/every-byte", "FRM-6", "bytes that are no UTF-8, and a character cut in two, are delivered unchanged", output(peer.Pattern(256), "\xe2", "\x82\xac\xff")),
		live("output/largest-frame", "FRM-6 FRM-4 CHN-9", "a message of 65,535 bytes is accepted", output(peer.Pattern(frame.MaxData))),
		live("output/many", "CHN-8 FRM-6", "300 frames keep their order, and the nonce passes 255", output(strings.Split(strings.Repeat("0123456789", 30), "")...)),
		live("output/right-after-message-2", "DEV-16", "a frame that follows message 2 at once is not lost", func(r *run) {
			a := r.open().greet()
			a.stream.SendBinary(a.stream.Message2(peer.HostInfo, nil))
			a.stream.SendFrames(peer.Data("prompt"))
			a.expectOutput(r.Rule, "prompt")
		}),
		live("output/before-close", "DEV-16", "all frames before a close are delivered before the end", func(r *run) {
			a := r.open().establish()
			for range 50 {
				a.stream.SendFrames(peer.Data(peer.Pattern(1000)))
			}
			a.stream.Close(protocol.CloseServerRestart, "")
			a.expectAllOutput(r.Rule, strings.Repeat(peer.Pattern(1000), 50))
		}),
		live("output/before-any-end", "DEV-16", "frames are delivered before the end, whichever code follows, or none", func(r *run) {
			r.forEachEnd(func(a *attempt, end func()) {
				a.stream.SendFrames(peer.Data("one"), peer.Data("two"), peer.Data("three"))
				end()
				a.expectAllOutput(r.Rule, "onetwothree")
			})
		}).TwinOf("output/before-close"),
		live("output/replay", "DEV-17", "output between the brackets is marked as replayed, and later output is not", replay("old ", "screen")),
		live("output/replay-empty", "DEV-17", "brackets with nothing between them are accepted", replay()),
		live("output/ping", "DEV-15", "a WebSocket ping is answered", func(r *run) {
			a := r.open().establish()
			a.stream.Ping(r.Rule)
			a.echo()
		}),
	}
}
