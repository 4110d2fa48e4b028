package hostcases

import (
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

func execRefusalCases() (cases []suite.Case) {
	for _, kind := range []protocol.Extensions{protocol.ExtExec, protocol.ExtExecPTY} {
		offer := protocol.ExtResume + "," + kind
		cases = append(cases,
			execCase(string(kind)+"/other-profiles", "EXE-7", "a profile of the kind command or claude runs no command", func(r *run) {
				r.agree(r.newOpen(), offer, protocol.ExtResume)
				r.agree(r.newClaudeOpen(0), offer, protocol.ExtResume)
			}),
			execCase(string(kind)+"/turned-off", "EXE-7", "a host whose operator has turned commands off leaves the name out", func(r *run) {
				r.agree(r.newLoginOpen(), offer, protocol.ExtResume)
			}))
	}
	eof := peer.Bare(frame.EOF)
	cases = append(cases,
		execCase("exec/answer", "EXE-7", "exec is not answered without resume, and never along with exec-pty", func(r *run) {
			r.agree(r.newLoginOpen(), protocol.ExtExec, "")
			r.agree(r.newLoginOpen(), "exec-pty,exec", "")
			r.agree(r.newLoginOpen(), "exec-pty,"+piped, piped)
		}),
		execCase("exec/refuse/no-command", "EXE-2 ADM-22", "start without command is refused", func(r *run) {
			a, flow := r.agree(r.newLoginOpen(), piped, piped)
			flow.Send(opened.Resume(ample), peer.Start(80, 24))
			r.expectRefused(a, flow, nil)
		}),
		execCase("exec/refuse/on-a-pty", "EXE-11 ADM-22", "an attach with exec to a session that has a PTY is refused", func(r *run) {
			(&command{session: r.running(ample)}).ask(piped, opened.Resume(ample), peer.Command("true")).expectRefused()
		}))
	for _, bad := range []struct {
		name, requirement, about string
		step                     func(*command)
	}{
		{"signal-19", "EXE-1", "a signal that is not in the table", func(c *command) { c.flow.Send(peer.Signal(19, 1)) }},
		{"shut-input", "EXE-1", "shut for stream 0", func(c *command) { c.flow.Send(peer.Shut(0)) }},
		{"detach", "EXE-2", "detach", func(c *command) { c.flow.Send(peer.Bare(frame.Detach)) }},
		{"data-after-eof", "EXE-13", "data on a later channel than eof", func(c *command) {
			c.flow.Send(eof)
			c.expectOutput("ended").again().flow.Send(peer.Data("never"))
		}},
		{"terminal", "EXE-11", "an attach without exec", func(c *command) { c.ask(protocol.ExtResume, opened.Resume(ample)) }},
		{"another-turn", "EXE-11", "an attach that names turn 2", func(c *command) { c.ask(piped, peer.Position{Turn: 2}.Resume(ample), peer.Command(c.line)) }},
		{"another-device", "EXE-11", "an attach from another device", func(c *command) {
			c.device = protocol.NewID()
			c.ask(piped, opened.Resume(ample), peer.Command(c.line))
		}},
		{"replay", "EXE-11", "an attach that asks for a replay", func(c *command) {
			c.ask(piped, peer.Position{Turn: 1, Replay: true}.Resume(ample), peer.Command(c.line))
		}},
	} {
		cases = append(cases, execCase("exec/refuse/"+bad.name, bad.requirement+" ADM-22", bad.about+" is refused", func(r *run) {
			c := r.command(piped, "cat; printf ended; sleep 1000")
			bad.step(c)
			c.expectRefused()
		}))
	}
	return cases
}
