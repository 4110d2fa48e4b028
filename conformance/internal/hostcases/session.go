package hostcases

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/channel"
	"bothy.example/terminal/reference/protocol/frame"
)

func (r *run) newClaudeOpen(wdi int) *peer.Attempt {
	a := r.newOpen()
	a.Claims["prf"], a.Claims["wdi"] = "claude", wdi
	return a
}

func (r *run) expectHostInfo(a *peer.Attachment, profile string) {
	info, err := channel.ParseHostInfo(a.HostInfo)
	if version := r.server.Control.Identify.HostVersion; err != nil || info != (channel.HostInfo{HostVersion: version, Profile: profile}) {
		r.Fail("CHN-4", fmt.Sprintf(`{"v":1,"host_version":%q,"profile":%q}`, version, profile), "%s", peer.Clip(string(a.HostInfo), 200))
	}
}

func openCases() []suite.Case {
	return []suite.Case{
		live(openCase, "ADM-14 ADM-20 WSC-20 WSC-21 CHN-1 CHN-2 CHN-8 FRM-6", "a right token gets message 2, and start gets a PTY that echoes", func(r *run) {
			r.open().echo("FRM-6")
		}),
		live("open/message-2", "CHN-4 ADM-20", "message 2 names the version and the token's profile, which then runs", func(r *run) {
			a := r.newOpen()
			a.Claims["prf"] = "other"
			attachment := r.admit(a)
			r.expectHostInfo(attachment, "other")
			r.start(attachment)
		}),
		live("open/fresh-key", "CHN-7", "every handshake has a new ephemeral key, also after a restart", func(r *run) {
			t := r.open()
			seen := map[string]bool{string(t.HostEphemeral): true}
			afterRestart := func() *peer.Attempt {
				r.restart()
				r.setClock(time.Now().Add(time.Minute))
				return r.newOpen()
			}
			for _, next := range []func() *peer.Attempt{r.newOpen, t.newAttach, afterRestart} {
				key := r.admit(next()).HostEphemeral
				if seen[string(key)] {
					r.Fail(r.Rule, "a new key in each message 2", "%x again", key)
				}
				seen[string(key)] = true
			}
		}),
		live("open/size", "FRM-7", "the program starts at the size in start", func(r *run) {
			first := r.open().program.first
			peer.Equal(r.Script, r.Rule, "the PTY's size", "132x50", fmt.Sprintf("%dx%d", first.Cols, first.Rows))
		}),
		live("open/resize", "FRM-7", "resize sets the size", func(r *run) {
			t := r.open()
			for _, size := range [][2]uint16{{0x0102, 0x0304}, {0x0102, 1}, {0xffff, 1}, {132, 50}} {
				t.SendFrames(peer.Resize(size[0], size[1]))
				t.echo("FRM-6").expectSize(int(size[0]), int(size[1]))
			}
		}),
		live("open/workdir", "ADM-10", "a claude profile starts in the working directory that wdi names", func(r *run) {
			t := r.start(r.admit(r.newClaudeOpen(1)))
			peer.Equal(r.Script, r.Rule, "the working directory", r.settings.SessionUsers[0].Workdirs[1].Path, t.program.first.Dir)
		}),
		live("open/large-input", "FRM-6 CHN-9", "frames of the largest size and of every byte value reach the program", func(r *run) {
			t := r.open()
			t.SendFrames(peer.Data(peer.Pattern(frame.MaxData)), peer.Data(peer.Pattern(frame.MaxData)))
			t.program.expectInput(r.Rule, strings.Repeat(peer.Pattern(frame.MaxData), 2))
		}),
		live("open/large-output", "FRM-6 CHN-9 FRM-1", "300,000 bytes of every value arrive unchanged", func(r *run) {
			t := r.open()
			t.program.tell(order{Print: []byte(peer.Pattern(300_000))})
			t.ExpectData(r.Rule, peer.Pattern(300_000))
		}),
		live("open/two-sessions", "FRM-6 ADM-20", "two sessions keep their bytes apart", func(r *run) {
			first, second := r.open(), r.open()
			first.echo(r.Rule)
			second.echo(r.Rule)
		}),
		bare("open/local-confirm", "HST-16 WSC-21", "a host that asks for local confirmation says so, and starts once it has it", func(r *run) {
			r.settings.LocalConfirm = "agree"
			r.boot()
			peer.Equal(r.Script, "WSC-12", "require_local_confirm", true, r.server.Control.Report.RequireLocalConfirm)
			r.open().echo("FRM-6")
		}),
		bare("open/local-confirm-denied", "HST-16 WSC-22", "a denied confirmation is reported, and starts no PTY", func(r *run) {
			r.settings.LocalConfirm = "deny"
			r.boot()
			a := r.admit(r.newOpen())
			a.SendFrames(peer.Start(80, 24))
			r.server.Control.ExpectEnded(r.Rule, a.Attempt.Session, protocol.ReasonOpenFailed, protocol.DetailLocalConfirmDenied)
		}).TwinOf("open/local-confirm"),
	}
}

const attachCase = "attach/replay"

func attachCases() []suite.Case {
	return []suite.Case{
		live(attachCase, "FRM-10 LIF-12", "an attach replays what was printed before and during the detach, between brackets", func(r *run) {
			t := r.open().echo("FRM-6").detach()
			t.program.do("LIF-12", order{Print: []byte(" while away")})
			replayed := t.attach()
			rest, ok := strings.CutPrefix("pong while away", replayed)
			if !ok || len(replayed) < len("pong") {
				r.Fail(r.Rule, `the replay "pong while away"`, "%s", peer.Quote(replayed))
			}
			t.ExpectData("LIF-12", rest) // if the host had yet to read it
			t.echo(r.Rule)
		}),
		live("attach/empty", "FRM-10", "an empty scrollback is two brackets", func(r *run) {
			peer.SameBytes(r.Script, r.Rule, "the replay", "", r.open().detach().attach())
		}),
		live("attach/no-started", "WSC-21", "an attach is not reported as a start", func(r *run) { r.open().detach().expectAlive() }),
		live("attach/size", "FRM-7", "the start of an attach sets the size", func(r *run) {
			t := r.open().detach()
			t.attach()
			t.echo("FRM-6").expectSize(100, 30)
		}),
		live("attach/seamless", "FRM-10", "while the program prints, replay turns into live output with no byte lost or repeated", seamless),
		live("attach/reads-while-detached", "LIF-12", "a detached program can print more than a PTY holds", func(r *run) {
			r.open().detach().program.do(r.Rule, order{Print: bytes.Repeat([]byte("line\r\n"), 50_000)})
		}),
		live("attach/displaces", "FRM-10 ADM-18", "an attach takes over from a running attachment, whose input then goes nowhere", func(r *run) {
			t := r.open()
			older := t.Attachment
			t.attach()
			older.SendFrames(peer.Data("from the older"))
			older.Close(protocol.CloseNormal, "")
			older.AwaitClose(r.Rule, "the answer to a close")
			t.echo(r.Rule)
		}),
		live("attach/scrollback-not-on-disk", "LIF-12", "no output is written to the state directory", notOnDisk),
	}
}

func seamless(r *run) {
	t := r.open().detach()
	t.Attachment = r.admit(t.newAttach())
	var printed strings.Builder
	for i := range 600 {
		if i == 100 {
			t.SendFrames(peer.Start(80, 24))
		}
		line := fmt.Sprintf("%d,", i)
		printed.WriteString(line)
		t.program.do(r.Rule, order{Print: []byte(line)})
	}
	replayed := t.replay()
	peer.SameBytes(r.Script, r.Rule, "the replay", printed.String()[:min(len(replayed), printed.Len())], replayed)
	t.ExpectData(r.Rule, printed.String()[len(replayed):])
	t.echo(r.Rule)
}

func notOnDisk(r *run) {
	t, canary := r.open(), rand.Text()
	t.program.tell(order{Print: []byte(canary)})
	t.ExpectData("FRM-6", canary)
	t.detach().attach()
	r.expectNotStored(map[string]string{"output": canary})
}
