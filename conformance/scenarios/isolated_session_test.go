package scenarios

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/frame"
)

// An isolatedSession is one attachment, as its person sees it.
type isolatedSession struct {
	*device.Attachment
	drop         func() // cuts the device's network
	shell        string // its process ID
	replay, live testkit.Buffer
	end          atomic.Pointer[error]
}

func (h *isolatedHost) sessionSteps(sc stepper) {
	sc.Step(`^(\w+) has a session$`, func(name string) { h.sessions[name] = h.openShell(name) })
	sc.Step(`^(\w+) can open a shell$`, func(name string) error { return h.openShell(name).CloseSession() })
	sc.Step("^(\\w+) types `(.+)`$", func(name, command string) { h.output, h.exitCode = h.typeInto(h.sessions[name], command) })
	sc.Step("^(\\w+) types `(.+)` and does not wait$", func(name, command string) error {
		_, err := io.WriteString(h.sessions[name], command+"\n")
		return err
	})
	sc.Step(`^(\w+)'s session goes on$`, h.goesOn)
	sc.Step(`^(\w+)'s stream is closed with (\d+) ?(\w*)$`, func(name string, code int, reason string) error {
		return cutOffWith(h.awaitEnd(h.sessions[name]), code, reason)
	})
	sc.Step(`^(\w+)'s session is closed and audited as (.+)$`, h.wantClosed)
	sc.Step(`^(\w+)'s session ends with (.+)$`, func(name, reasons string) error {
		_ = h.awaitEnd(h.sessions[name])
		h.awaitNoProcess(name)
		return h.wantClosed(name, reasons)
	})
	sc.Step(`^(\w+)'s opening of (\w+)(?: in working directory (\d+))? fails with (.+)$`, h.openingFails)
}

// connect has the person's device open or attach, on a line of its own.
func (h *isolatedHost) connect(name string, dial func(*device.Client) (*device.Attachment, error)) (*isolatedSession, error) {
	line, cut := context.WithCancel(context.Background())
	h.w.T.Cleanup(cut)
	a, err := dial(h.person(name).With(func(c *device.Config) {
		c.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, network, address)
			if err == nil {
				context.AfterFunc(line, func() { conn.Close() })
			}
			return conn, err
		}
	}))
	if err != nil {
		return nil, err
	}
	h.w.T.Cleanup(a.Detach)
	s := &isolatedSession{Attachment: a, drop: cut}
	go s.watch()
	return s, nil
}

func (s *isolatedSession) watch() {
	screen := &s.live
	f, err := s.Next()
	for ; err == nil; f, err = s.Next() {
		switch f.Type {
		case frame.ReplayBegin:
			screen = &s.replay
		case frame.ReplayEnd:
			screen = &s.live
		}
		_, _ = screen.Write(f.Data)
	}
	s.end.Store(&err)
}

func (h *isolatedHost) open(name, profile, index string) (*isolatedSession, error) {
	options := device.Options{Profile: profile, Cols: 200, Rows: 24, StepUp: true} // so that a refusal is the server's
	if profile == "claude" {
		i, _ := strconv.Atoi(index) // 0 if none is given
		options.WorkdirIndex = &i
	}
	return h.connect(name, func(c *device.Client) (*device.Attachment, error) { return c.Open(h.w.ctx, h.id, options) })
}

func (h *isolatedHost) openShell(name string) *isolatedSession {
	s, err := h.open(name, "shell", "")
	h.w.check(err)
	output, _ := h.typeInto(s, "echo $(id -un) $$")
	account, pid, _ := strings.Cut(output, " ")
	h.w.check(equal(account, name, "the account")) // HST-2
	s.shell = pid
	return s
}

func (h *isolatedHost) goesOn(name string) error {
	pid, _ := h.typeInto(h.sessions[name], "echo $$")
	return equal(pid, h.sessions[name].shell, "the shell's process")
}

// The quotes in typeInto keep the echo of the typed line from matching.
const typedResult = `(?s)BEGIN\r\n(.*)END (\d+)\r\n`

func (h *isolatedHost) typeInto(s *isolatedSession, command string) (output string, exitCode int) {
	_, err := fmt.Fprintf(s, "echo BEG''IN; %s; echo E''ND $?\n", command)
	h.w.check(err)
	match := s.live.Expect(h.w.T, typedResult)
	exitCode, _ = strconv.Atoi(match[2])
	return strings.TrimSpace(match[1]), exitCode
}

func (h *isolatedHost) awaitEnd(s *isolatedSession) error {
	testkit.Eventually(h.w.T, "the stream to end", func() bool { return s.end.Load() != nil })
	return *s.end.Load()
}

// closedAs returns a session's reason and detail, once its end is in the audit.
func (h *isolatedHost) closedAs(id protocol.ID) string {
	session := h.w.awaitSession(id, api.SessionClosed)
	rows := slices.DeleteFunc(h.w.instance().Audit("terminal.terminate"), func(row api.AuditEntry) bool { return row.SessionID != id })
	if len(rows) != 1 || !strings.Contains(string(rows[0].Detail), fmt.Sprintf(`"close_reason":%q`, session.CloseReason)) {
		h.w.T.Fatalf("the session is closed as %s, and the audit has %+v", session.CloseReason, rows)
	}
	return strings.TrimSpace(fmt.Sprint(session.CloseReason, " ", session.CloseDetail))
}

func (h *isolatedHost) wantClosed(name, reasons string) error {
	if got := h.closedAs(h.sessions[name].Session.ID); !slices.Contains(strings.Split(reasons, " or "), got) {
		return fmt.Errorf("it is closed as %s", got)
	}
	return nil
}

func (h *isolatedHost) openingFails(name, profile, index, want string) error {
	before := h.programsStarted()
	s, err := h.open(name, profile, index)
	if err == nil {
		testkit.Eventually(h.w.T, "the opening to fail", func() bool { return s.end.Load() != nil || s.live.String() != "" })
		if screen := s.live.String(); screen != "" {
			return fmt.Errorf("it opened, and shows %q", screen)
		}
		err = *s.end.Load()
	}
	got := refusal(err)
	if cut, ok := errors.AsType[*device.CutOff](err); ok {
		got = h.closedAs(cut.Session)
	}
	return errors.Join(equal(got, want, "the failure"), equal(h.programsStarted(), before, "programs started"))
}
