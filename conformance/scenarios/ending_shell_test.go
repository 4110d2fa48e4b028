package scenarios

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/cucumber/godog"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/frame"
)

// An endingShell is one attachment to a person's shell.
type endingShell struct {
	*device.Attachment
	pid          string
	replay, live testkit.Buffer
	end          atomic.Pointer[error]
}

func (e *ending) shellSteps(sc *godog.ScenarioContext) {
	sc.Step(`^(\w+) has a shell$`, e.open)
	sc.Step(`^bob has a shell with stubborn children$`, func() { e.open("bob"); e.startChildren() })
	sc.Step(`^bob's shell starts stubborn children$`, e.startChildren)
	sc.Step(`^bob's stubborn children run$`, func() error {
		if !e.childrenRun() {
			return fmt.Errorf("bob's processes are %q", e.Processes("bob"))
		}
		return nil
	})
	sc.Step(`^bob's shell sends (STOP|KILL) to its subreaper and its helper$`, func(signal string) {
		helper := e.run("bob", `ps -o ppid= -p $PPID`)
		if names := e.run("bob", `ps -o args= -p $PPID,`+helper); !strings.Contains(names, "bothy-reaper") || !strings.Contains(names, "pty-helper") {
			e.w.T.Fatalf("the shell's ancestors are %q", names)
		}
		if kill := "kill -" + signal + " $PPID " + helper; signal == "STOP" {
			e.run("bob", kill)
		} else {
			e.send("bob", kill)
		}
	})
	sc.Step(`^bob's shell leaves its cgroup$`, func() error {
		const show = "grep ^0:: /proc/self/cgroup"
		if before, after := e.run("bob", show), e.run("bob", "echo $$ >/sys/fs/cgroup/cgroup.procs; "+show); !strings.HasPrefix(before, "0::/session-") || after != "0::/" {
			return fmt.Errorf("it went from %q to %q", before, after)
		}
		return nil
	})
	sc.Step(`^(\w+)'s shell goes on$`, func(name string) error {
		if pid := e.run(name, "echo $$"); pid != e.shells[name].pid {
			return fmt.Errorf("the shell is process %s, and was %s", pid, e.shells[name].pid)
		}
		return nil
	})
	sc.Step(`^(\w+)'s stream is closed with (\d+) ?(\w*)$`, func(name string, code int, reason string) error {
		s := e.shells[name]
		testkit.Eventually(e.w.T, "the stream to end", func() bool { return s.end.Load() != nil })
		if cut, ok := errors.AsType[*device.CutOff](*s.end.Load()); !ok || int(cut.Code) != code || reason != "" && cut.Reason != reason {
			return fmt.Errorf("it ended with: %w", *s.end.Load())
		}
		return nil
	})
	sc.Step(`^none of (\w+)'s processes is left$`, func(name string) {
		testkit.Eventually(e.w.T, "the processes to end", func() bool { // a new helper may have come, for the checks
			return !slices.ContainsFunc(e.Processes(name), func(command string) bool { return !strings.HasSuffix(command, "pty-helper") })
		})
	})
	sc.Step(`^(\w+)'s session is closed and audited as (.+)$`, e.closedAs)
}

// client is the person's device, on a line that dropDevice cuts.
func (e *ending) client(name string) *device.Client {
	line, cut := context.WithCancel(context.Background())
	e.w.T.Cleanup(cut)
	e.dropDevice = cut
	return e.person(name).With(func(c *device.Config) {
		c.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, network, address)
			if err == nil {
				context.AfterFunc(line, func() { conn.Close() })
			}
			return conn, err
		}
	})
}

func (e *ending) open(name string) {
	a, err := e.client(name).Open(e.w.ctx, e.id, device.Options{Profile: "shell", Cols: 200, Rows: 24})
	e.w.check(err)
	s := e.watch(name, a)
	if s.pid = e.run(name, "echo $$"); e.run(name, "id -un") != name {
		e.w.T.Fatalf("%s's shell runs in another account", name)
	}
}

func (e *ending) watch(name string, a *device.Attachment) *endingShell {
	e.w.T.Cleanup(a.Detach)
	s := &endingShell{Attachment: a}
	e.shells[name] = s
	go func() {
		screen := &s.live
		f, err := a.Next()
		for ; err == nil; f, err = a.Next() {
			switch f.Type {
			case frame.ReplayBegin:
				screen = &s.replay
			case frame.ReplayEnd:
				screen = &s.live
			}
			_, _ = screen.Write(f.Data)
		}
		s.end.Store(&err)
	}()
	return s
}

func (e *ending) send(name, line string) {
	_, err := io.WriteString(e.shells[name], line+"\n")
	e.w.check(err)
}

// The quotes in run keep the echo of the typed line from matching.
var endingOutput = regexp.MustCompile(`(?s)BEGIN\r\n(.*)END\r\n`)

// run returns what a command prints.
func (e *ending) run(name, command string) string {
	s := e.shells[name]
	seen := len(s.live.String())
	e.send(name, "echo BEG''IN; "+command+"; echo E''ND")
	var match []string
	testkit.Eventually(e.w.T, "the end of "+command, func() bool {
		end := s.end.Load()
		if match = endingOutput.FindStringSubmatch(s.live.String()[seen:]); match == nil && end != nil {
			e.w.T.Fatalf("%s's stream ended with: %v", name, *end)
		}
		return match != nil
	})
	return strings.TrimSpace(match[1])
}

func (e *ending) startChildren() {
	e.run("bob", `(trap '' HUP TERM; setsid sleep 998 & nohup sleep 999 &) >/dev/null 2>&1`)
	testkit.Eventually(e.w.T, "the children to run", e.childrenRun)
}

func (e *ending) childrenRun() bool {
	running := e.Processes("bob")
	return slices.Contains(running, "sleep 998") && slices.Contains(running, "sleep 999")
}

func (e *ending) closedAs(name, reasons string) error {
	var s api.Session
	testkit.Eventually(e.w.T, "the server to close the session", func() bool { s = e.session(name); return s.State == api.SessionClosed })
	var audited []protocol.CloseReason
	for _, entry := range e.w.instance().Audit("terminal.terminate") {
		var detail struct {
			Reason protocol.CloseReason `json:"close_reason"`
		}
		if e.w.check(json.Unmarshal(entry.Detail, &detail)); entry.SessionID == s.ID {
			audited = append(audited, detail.Reason)
		}
	}
	if !slices.Contains(strings.Split(reasons, " or "), string(s.CloseReason)) || !slices.Equal(audited, []protocol.CloseReason{s.CloseReason}) {
		return fmt.Errorf("it is closed as %s, and audited as %v", s.CloseReason, audited)
	}
	return nil
}
