package hostcases

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

const (
	firstExec    = "exec/first"
	firstExecPTY = "exec-pty/first"
	piped        = protocol.ExtResume + "," + protocol.ExtExec
	loginProfile = "login"
	// awaitGo has a command wait for [command.proceed].
	awaitGo = "until test -e go; do sleep 0.05; done; rm go; "
)

// execCase begins with a host that has a profile of the kind shell.
func execCase(name, requirements, about string, steps func(*run)) suite.Case {
	c := bare(name, requirements, about, func(r *run) {
		r.settings.Profiles = append(r.settings.Profiles, profile{Name: loginProfile, Kind: "shell"})
		r.settings.NoExec = strings.HasSuffix(name, "/turned-off")
		r.boot()
		steps(r)
	})
	if c.Also, c.Twin = protocol.ExtResume, firstExec; strings.HasPrefix(name, "exec-pty/") {
		c = c.In(protocol.ExtExecPTY).TwinOf(firstExecPTY)
	}
	if c.Twin == name {
		c.Twin = ""
	}
	return c
}

func (r *run) newLoginOpen() *peer.Attempt { return with(r.newOpen(), claim("prf", loginProfile)) }

// A command is a session that runs a line in the case's folder. It has no program that reports.
type command struct {
	*session
	line    string
	earlier []byte // the output of earlier channels
}

func (r *run) command(inForce protocol.Extensions, line string) *command {
	a, flow := r.agree(r.newLoginOpen(), inForce, inForce)
	c := &command{session: &session{&terminal{Attachment: a, r: r, id: a.Attempt.Session}, flow, a.Attempt.Claims["dev"]}}
	c.line = "cd '" + strings.ReplaceAll(r.dir, "'", `'\''`) + "'; " + line
	flow.Send(opened.Resume(ample), peer.Command(c.line), peer.Start(80, 24))
	r.server.Control.ExpectStarted(c.id)
	c.expectResumed("RES-9", opened)
	return c
}

// ask attaches with these extensions, and sends these frames before start.
func (c *command) ask(inForce protocol.Extensions, frames ...[]byte) *command {
	c.Attachment, c.flow = c.r.agree(with(c.newAttach(), claim("dev", c.device)), inForce, inForce)
	c.flow.Send(append(frames, peer.Start(80, 24))...)
	return c
}

// again attaches where the channel stopped, which it has cut.
func (c *command) again() *command {
	c.Drop()
	c.flow.AwaitClose(c.r.Rule, "the end of the connection")
	c.earlier = append(c.earlier, c.flow.Text()...)
	c.ask(piped, peer.Position{Turn: 1, Output: uint64(len(c.earlier))}.Resume(ample), peer.Command(c.line)).flow.Position(c.r.Rule)
	return c
}

func (c *command) proceed() { c.r.check(os.WriteFile(filepath.Join(c.r.dir, "go"), nil, 0o600)) }

// made reports whether the command makes this file within d.
func (c *command) made(file string, d time.Duration) bool {
	for end := time.Now().Add(d); time.Now().Before(end); c.r.Watch(settle/10, never) {
		if _, err := os.Stat(filepath.Join(c.r.dir, file)); err == nil {
			return true
		}
	}
	return false
}

func (c *command) expectFile(file string) {
	if !c.made(file, c.r.Patience()) {
		c.r.TimeOut(c.r.Rule, "the command goes on to make the file "+file, c.r.Patience())
	}
}

func (c *command) streams() (stdout, stderr string, ok bool) {
	return peer.Streams(slices.Concat(c.earlier, c.flow.Live))
}

// expectOutput waits for this much output, and compares all of it.
func (c *command) expectOutput(want string) *command {
	var got string
	var ok bool
	c.flow.Wait(c.r.Rule, "the output "+peer.Quote(want), func() bool {
		got, _, ok = c.streams()
		return !ok || len(got) >= len(want) || c.flow.Has(frame.Exit)
	})
	peer.Equal(c.r.Script, "EXE-9", "whether the output is a sequence of records", true, ok)
	peer.SameBytes(c.r.Script, c.r.Rule, "the output", want, got)
	return c
}

func (c *command) expectEnd(stdout, stderr string, code int32) {
	exit := c.flow.Await(c.r.Rule, frame.Exit)
	c.expectOutput(stdout)
	peer.SameBytes(c.r.Script, c.r.Rule, "the error output", stderr, peer.Read(c.r.Script, func() string { _, got, _ := c.streams(); return got }))
	peer.Equal(c.r.Script, c.r.Rule, "the exit code", code, exit.ExitCode)
	c.flow.Send(peer.Bare(frame.Close))
	c.r.server.Control.ExpectEnded("RES-25", c.id, protocol.ReasonProcessExited, "")
}

// keepsOutput has a command print more than a host keeps, while its device is away for this long.
func keepsOutput(away time.Duration) func(*run) {
	return func(r *run) {
		text := peer.Pattern(12 << 20)
		r.check(os.WriteFile(filepath.Join(r.dir, "text"), []byte(text), 0o600))
		c := r.command(piped, awaitGo+"cat text; touch printed")
		c.Drop()
		c.proceed()
		c.made("printed", away) // a host may keep that much
		c.again().expectEnd(text, "", 0)
	}
}

func execCases() []suite.Case {
	eof := peer.Bare(frame.EOF)
	return []suite.Case{
		execCase(firstExec, "EXE-9 EXE-2 EXE-7 EXE-16", "a command's two streams come apart, and then its exit code", func(r *run) {
			r.command(piped, "printf out; printf err >&2; printf put; exit 7").expectEnd("output", "err", 7)
		}),
		execCase("exec/line", "EXE-8", "the line reaches the shell byte for byte, and the program has pipes and no terminal", func(r *run) {
			const odd = "caf\xe9 \x01\"\\\n"
			r.command(piped, "printf %s '"+odd+"'; for f in 0 1 2; do test -t $f && echo $f; done; (: </dev/tty) 2>/dev/null && echo tty; exit 0").expectEnd(odd, "", 0)
		}),
		execCase("exec/not-logged", "EXE-8", "the command is neither logged nor stored", func(r *run) {
			secrets := map[string]string{"the command": rand.Text()}
			r.command(piped, ": "+secrets["the command"]).expectEnd("", "", 0)
			r.expectNotLogged(secrets)
			r.expectNotStored(secrets)
		}).Needs(adapter.Stderr),
		execCase("exec/input", "EXE-13 EXE-9", "input of every byte value is written in full before its end, also to a program that reads late", func(r *run) {
			c := r.command(piped, awaitGo+"cat")
			text := peer.Pattern(int(min(200_000, peer.Read(r.Script, func() uint64 { return c.flow.Limit }))))
			c.flow.Write(text)
			c.flow.Send(eof)
			r.Watch(settle, never)
			c.proceed()
			c.expectEnd(text, "", 0)
		}),
		execCase("exec/eof-again", "EXE-13", "eof on a second channel does no harm", func(r *run) {
			c := r.command(piped, "cat; printf ended; "+awaitGo)
			c.flow.Send(eof)
			c.expectOutput("ended").again().flow.Send(eof)
			r.Watch(settle, never)
			c.proceed()
			c.expectEnd("ended", "", 0)
		}),
		execCase("exec/closed-input", "EXE-13", "input for a program that has closed its own is taken and dropped", func(r *run) {
			c := r.command(piped, "exec <&-; "+awaitGo)
			c.flow.Write(peer.Numbered(mostRoom + 1))
			c.proceed()
			c.expectEnd("", "", 0)
		}),
		execCase("exec/signal/each", "EXE-14 EXE-16", "each signal reaches the whole process group, and ends it with 128 + n", func(r *run) {
			for _, n := range []byte{1, 2, 3, 9, 15} {
				c := r.command(piped, "ulimit -c 0; exec 2>/dev/null; sh -c 'printf ready; exec sleep 1000' | cat; exit").expectOutput("ready")
				c.flow.Send(peer.Signal(n, 1))
				c.expectEnd("ready", "", 128+int32(n))
			}
			c := r.command(piped, "trap : USR1; exec 2>/dev/null; sh -c 'printf ready; exec sleep 1000'; printf ' and on'").expectOutput("ready")
			c.flow.Send(peer.Signal(10, 1))
			c.expectEnd("ready and on", "", 0)
		}),
		execCase("exec/signal/once", "EXE-14", "a count that the host has had sends nothing, and a higher one sends one signal", func(r *run) {
			c := r.command(piped, "exec 2>/dev/null; trap 'printf 1' USR1; trap 'printf 2' USR2; printf ready; while :; do sleep 0.05; done").expectOutput("ready")
			c.flow.Send(peer.Signal(10, 2))
			c.expectOutput("ready1").again().flow.Send(peer.Signal(10, 2), peer.Signal(10, 1))
			r.Watch(settle, never)
			c.flow.Send(peer.Signal(12, 1))
			c.expectOutput("ready12").flow.Send(peer.Signal(10, 3))
			c.expectOutput("ready121")
		}),
		execCase("exec/shut", "EXE-15", "after shut, a write to that stream brings SIGPIPE, and the other stream goes on", func(r *run) {
			c := r.command(piped, `sh -c 'while echo; do sleep 0.05; done'; printf $? >&2`)
			c.flow.Send(peer.Shut(1), peer.Shut(1))
			c.flow.Await(r.Rule, frame.Exit)
			peer.Equal(r.Script, r.Rule, "the error output", "141", peer.Read(r.Script, func() string { _, got, _ := c.streams(); return got }))
		}),
		execCase("exec/left-behind", "EXE-16", "a silent process that holds the pipes holds up exit for at most 5 s, and is ended", func(r *run) {
			c := r.command(piped, "("+awaitGo+"touch outlived) & printf last")
			r.Within(5*time.Second, r.Rule, "exit", func() bool { return c.flow.Has(frame.Exit) })
			c.proceed()
			peer.Equal(r.Script, r.Rule, "whether the process outlives the session", false, c.made("outlived", settle))
			c.expectEnd("last", "", 0)
		}).Slow(),
		execCase("exec/exit-while-away", "EXE-16 EXE-11", "the last output and the exit code wait for the device, also after an exit that was lost", func(r *run) {
			c := r.command(piped, awaitGo+"printf last; touch ended; exit 9")
			c.Drop()
			c.proceed()
			c.expectFile("ended")
			c.again().flow.Await(r.Rule, frame.Exit)
			c.again().expectEnd("last", "", 9)
		}),
		execCase("exec/keeps-output", "EXE-11", "12 MiB that are printed without a device all arrive", keepsOutput(settle)),
		execCase("exec/keeps-output-for-long", "EXE-11", "they do so after more than 30 s too", keepsOutput(deviceLimit+2*time.Second)).Needs(adapter.Timers).Slow(),
		execCase("exec/idle", "EXE-18", "a command is not idle while its device sends acks, and is once they stop", func(r *run) {
			r.server.Settings.IdleTimeoutMS = (5 * shortLimit).Milliseconds()
			control, c := r.relogin(), r.command(piped, "sleep 1000")
			c.flow.Beat(shortLimit / 8)
			peer.Equal(r.Script, r.Rule, "whether the session has ended", false, r.Watch(8*shortLimit, func() bool { return c.flow.Over }))
			c.flow.Set(peer.Silent)
			control.ExpectEnded(r.Rule, c.id, protocol.ReasonIdleTimeout, "")
		}).Slow(),

		execCase(firstExecPTY, "EXE-8 EXE-2", "a command runs on a PTY, to which a device attaches with or without the extension", func(r *run) {
			const onPTY = protocol.ExtResume + "," + protocol.ExtExecPTY
			c := r.command(onPTY, "test -t 0 && printf terminal; "+awaitGo+"exit 3")
			c.flow.Expect(r.Rule, "terminal")
			at := peer.Position{Turn: 1, Output: 8}
			c.ask(onPTY, at.Resume(ample), peer.Command("touch second")).expectResumed(r.Rule, at)
			c.ask("").expectReplay("terminal")
			c.proceed()
			peer.Equal(r.Script, r.Rule, "the exit code", 3, c.flow.Await(r.Rule, frame.Exit).ExitCode)
			peer.Equal(r.Script, r.Rule, "whether the command of the attach has run", false, c.made("second", settle/10))
		}),
	}
}
