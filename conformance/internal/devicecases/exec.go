package devicecases

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

const (
	firstExec    = "exec/first"
	firstExecPTY = "exec-pty/first"
	commandLine  = "printf 'café\\n' |\n\twc -c "
)

// asking has the device open a session of this kind.
func (r *run) asking(kind protocol.Extensions) *session {
	s := r.opening(adapter.Members{"command": adapter.Hex(commandLine), "pty": kind == protocol.ExtExecPTY})
	s.inForce = protocol.ExtResume + "," + kind
	return s
}

// commanding returns a command that runs, on a host that gives this room.
func (r *run) commanding(kind protocol.Extensions, room uint32) *session {
	s := r.asking(kind).connect().expectCommand().goOn(opened, room)
	s.call.Result(r.Rule)
	return s
}

func (s *session) expectCommand() *session {
	if offer := protocol.OfferIn(s.stream.Grant.Offer); offer.Answer(protocol.ExtExec) != "" && offer.Answer(protocol.ExtExecPTY) != "" {
		s.Fail("EXE-3", "one of exec and exec-pty in the offer", "both")
	}
	peer.SameBytes(s.Script, "EXE-2", "the command", commandLine, string(s.flow.Await("EXE-2", frame.Command).Data))
	return s
}

// again cuts the link, and takes the next channel to resumed.
func (s *session) again(at peer.Position) *session {
	return s.cut().connect().expectCommand().goOn(at, ample)
}

func (s *session) expectStreams(stdout, stderr string) {
	var got map[bool]string
	s.Wait(s.Rule, "the output "+peer.Quote(stdout)+" and the error output "+peer.Quote(stderr), func() bool {
		got = map[bool]string{}
		for _, event := range s.events("data") {
			got[event.Stderr] += string(event.Data)
		}
		return len(got[false])+len(got[true]) >= len(stdout)+len(stderr) || s.finished()
	})
	peer.SameBytes(s.Script, s.Rule, "the output", stdout, got[false])
	peer.SameBytes(s.Script, s.Rule, "the error output", stderr, got[true])
}

// expectWishes waits until this channel has carried as many frames after start as want has, in any order.
func (s *session) expectWishes(want ...string) {
	var got []string
	s.flow.Wait(s.Rule, "the frames "+strings.Join(want, "; "), func() bool {
		got = nil
		for _, f := range s.flow.Seen {
			if f.Type == frame.EOF || f.Type == frame.Signal || f.Type == frame.Shut {
				got = append(got, peer.Describe(f))
			}
		}
		return len(got) >= len(want)
	})
	peer.Equal(s.Script, s.Rule, "the frames", fmt.Sprintf("%q", slices.Sorted(slices.Values(want))), fmt.Sprintf("%q", slices.Sorted(slices.Values(got))))
}

// runsNothing answers the offer of a command with less than it needs.
func runsNothing(kind, answer protocol.Extensions) func(*run) {
	return func(r *run) {
		s := r.asking(kind)
		s.dial().stream.Greet()
		s.flow = s.stream.Agree(answer)
		r.Wait(r.Rule, "a close, and no frame", func() bool { return s.flow.Over || len(s.flow.Seen) > 0 })
		peer.Equal(r.Script, r.Rule, "the number of frames", 0, peer.Read(r.Script, func() int { return len(s.flow.Seen) }))
		peer.Equal(r.Script, r.Rule, "the reason", "exec_refused", s.expectReaction(r.Rule, "report").Reason)
		s.expectNoRetry(r.Rule)
	}
}

func execCases() []suite.Case {
	const piped, pty = protocol.ExtExec, protocol.ExtExecPTY
	onPipes := func(name, requirements, about string, steps func(*session)) suite.Case {
		return extended("exec/"+name, requirements, about, func(r *run) { steps(r.commanding(piped, ample)) }).TwinOf(firstExec)
	}
	cases := []suite.Case{
		extended(firstExec, "EXE-2 EXE-3 EXE-10 EXE-13 EXE-17", "the command, its input and eof, both streams, and then the exit code", func(r *run) {
			s := r.commanding(piped, ample)
			r.write("abc")
			r.Do("eof", nil)
			s.expectWishes("eof")
			s.flow.Expect(r.Rule, "abc")
			s.flow.Write(peer.Record(1, "out") + peer.Record(2, "err") + peer.Record(1, "put"))
			s.flow.Send(peer.Exit(7))
			s.flow.Await("RES-26", frame.Close)
			s.expectExit(7)
			s.expectStreams("output", "err")
		}),
		extended("exec/not-offered", "EXE-3", "a terminal without a command offers neither name", func(r *run) {
			offer := protocol.OfferIn(r.running(ample).stream.Grant.Offer)
			peer.Equal(r.Script, r.Rule, "the kind in the offer", "", offer.Answer(piped+","+pty))
		}),
		onPipes("clean", "EXE-10", "every byte value and a record of the largest size arrive unchanged", func(s *session) {
			const sequences = "\x1b]52;c;YQ==\a\x1b[6n\r\n"
			s.flow.Write(peer.Record(2, sequences) + peer.Record(1, peer.Pattern(frame.MaxRecord)) + peer.Record(1, sequences))
			s.expectStreams(peer.Pattern(frame.MaxRecord)+sequences, sequences)
		}),
		onPipes("cut-in-record", "EXE-10 EXE-2", "the place in a record outlasts a cut, also within its first three bytes", func(s *session) {
			output := peer.Record(2, "error") + peer.Record(1, "out")
			for from, to := 0, 2; from < len(output); from, to = to, min(to+4, len(output)) {
				s.flow.Write(output[from:to])
				s.flow.AwaitAck()
				s.again(peer.Position{Turn: 1, Output: uint64(to)})
			}
			s.flow.Send(peer.Exit(0))
			s.expectExit(0)
			s.expectStreams("out", "error")
		}),
		onPipes("eof-again", "EXE-13", "eof follows the input on each channel, also when the host has all of it", func(s *session) {
			s.flow.Set(peer.AcksLost)
			s.write("input")
			s.Do("eof", nil)
			s.expectWishes("eof")
			s.again(peer.Position{Turn: 1, Input: 2}).expectWishes("eof")
			s.flow.Expect(s.Rule, "put")
			s.again(peer.Position{Turn: 1, Input: 5}).expectWishes("eof")
		}),
		extended("exec/overtaking", "EXE-13 EXE-14 EXE-15", "signal and shut overtake input that has no room, and eof does not", func(r *run) {
			s := r.commanding(piped, 0)
			r.write("stuck")
			r.Do("eof", nil)
			r.Do("signal", adapter.Members{"signal": 15})
			r.Do("shut", adapter.Members{"stream": 2})
			s.expectWishes("signal 15, count 1", "shut 2")
			s.flow.Give(ample)
			s.expectWishes("signal 15, count 1", "shut 2", "eof")
			s.flow.Expect(r.Rule, "stuck")
		}).TwinOf(firstExec),
		onPipes("signals", "EXE-14", "each signal has its own count, of which a new channel gets the latest", func(s *session) {
			s.Do("signal", adapter.Members{"signal": 2})
			s.expectWishes("signal 2, count 1")
			s.Do("signal", adapter.Members{"signal": 2})
			s.expectWishes("signal 2, count 1", "signal 2, count 2")
			s.cut().Do("signal", adapter.Members{"signal": 10})
			s.connect().goOn(opened, ample).expectWishes("signal 2, count 2", "signal 10, count 1")
		}),
		onPipes("shut", "EXE-15", "a stream that is shut is taken and dropped, and a new channel is told again", func(s *session) {
			s.Do("shut", adapter.Members{"stream": 1})
			s.expectWishes("shut 1")
			s.again(opened).expectWishes("shut 1")
			s.flow.Write(strings.Repeat(peer.Record(1, peer.Pattern(frame.MaxRecord)), 20) + peer.Record(2, "left"))
			s.expectStreams("", "left")
		}),
		onPipes("no-exit-frame", "EXE-17", "a session that the server closes as exited gives no exit code", func(s *session) {
			processExited(s.stream)
			s.expectReaction(s.Rule, "closed")
		}),
		onPipes("never-held", "EXE-12", "input that has waited for more than 10 s is sent without a question", func(s *session) {
			s.cut().write("waited")
			s.Watch(pastHold, s.finished)
			s.connect().goOn(opened, ample).flow.Wait(s.Rule, "the input", func() bool { return len(s.flow.Live)+len(s.events("held")) > 0 })
			peer.Equal(s.Script, s.Rule, "the number of held events", 0, peer.Read(s.Script, func() int { return len(s.events("held")) }))
			s.flow.Expect(s.Rule, "waited")
		}).Needs(adapter.Timers).Slow(),

		extended(firstExecPTY, "EXE-2 EXE-3", "the command comes on each channel, and the bytes are a terminal's", func(r *run) {
			s := r.commanding(pty, ample).exchange().again(peer.Position{Turn: 1, Output: 4, Input: 4})
			r.Do("detach", nil)
			s.flow.Await("RES-23", frame.Detach)
		}).In(pty),
		extended("exec-pty/declined", "EXE-4", "a host that answers without exec-pty gets no frame", runsNothing(pty, protocol.ExtResume)).In(pty).TwinOf(firstExecPTY),
	}
	for _, answer := range []protocol.Extensions{"", protocol.ExtResume, piped} {
		name := cmp.Or(string(answer), "nothing")
		cases = append(cases, extended("exec/declined/"+name, "EXE-4", "a host that answers with only "+name+" gets no frame", runsNothing(piped, answer)).TwinOf(firstExec))
	}
	for _, bad := range []untrue{
		{"stream-3", "EXE-10", "a record of stream 3", frames{resumed, peer.Data(peer.Record(3, "never"))}},
		{"empty-record", "EXE-10", "a record of length 0", frames{resumed, peer.Data(peer.Record(1, ""))}},
		{"exit-in-record", "EXE-10", "exit inside a record", frames{resumed, peer.Data(peer.Record(1, "never")[:3]), peer.Exit(0)}},
		{"another-turn", "EXE-12", "resumed with turn 2", frames{peer.Position{Turn: 2}.Resumed(ample)}},
		{"replay", "EXE-12", "resumed with a replay", frames{peer.Position{Turn: 1, Output: 9, Replay: true}.Resumed(ample), peer.Bare(frame.ReplayBegin)}},
		{"eof-from-host", "EXE-1", "eof from the host", frames{resumed, peer.Bare(frame.EOF)}},
	} {
		cases = append(cases, extended("exec/refuse/"+bad.name, bad.requirement+" DEV-14", bad.about+" is refused, and nothing more is delivered", func(r *run) {
			s := r.asking(piped).connect()
			s.flow.Send(append(bad.frames, peer.Data(peer.Record(1, "never")))...)
			s.expectRefused("")
		}).TwinOf(firstExec))
	}
	return cases
}
