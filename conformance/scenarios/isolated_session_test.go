package scenarios

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cucumber/godog"

	"bothy.example/terminal/conformance/sandbox"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// An isolatedSession is a terminal as its person sees it.
type isolatedSession struct {
	*device.Attachment
	screen testkit.Buffer
	over   chan struct{}
	err    error
}

func (h *isolatedHost) sessionSteps(sc *godog.ScenarioContext) {
	sc.Step(`^(\w+) has a session$`, h.openShell)
	sc.Step(`^(\w+) can open a shell$`, func(name string) error {
		earlier := h.sessions[name]
		defer func() { h.sessions[name] = earlier }()
		if err := h.openShell(name); err != nil {
			return err
		}
		return h.sessions[name].CloseSession()
	})
	sc.Step("^(\\w+) types `(.+)`$", func(name, command string) { h.output, h.exitCode = h.typeInto(h.sessions[name], command) })
	sc.Step("^(\\w+) types `(.+)` and does not wait$", func(name, command string) error {
		_, err := io.WriteString(h.sessions[name], command+"\n")
		return err
	})
	sc.Step(`^(\w+)'s session goes on$`, func(name string) error { return h.whoami(h.sessions[name], name) })
	sc.Step(`^(\w+)'s session ends with (.+)$`, func(name, want string) error {
		s := h.sessions[name]
		h.awaitEnd(s)
		testkit.Eventually(h.w.T, "the session's processes to end", func() bool { return len(h.programs(name)) == 0 })
		return isolatedEqual(h.closedAs(s.Session.ID), want, "the end")
	})
	sc.Step(`^nothing of (\w+)'s runs$`, func(name string) {
		testkit.Eventually(h.w.T, "the account's processes to end", func() bool { return len(h.programs(name)) == 0 })
	})
	sc.Step(`^(\w+) opens (\w+)(?: in working directory (\d+))?$`, func(name, profile, index string) error {
		s, err := h.open(name, profile, index)
		if err != nil {
			return err
		}
		h.awaitEnd(s)
		h.output = s.screen.String()
		return s.err
	})
	sc.Step(`^(\w+)'s opening of (\w+)(?: in working directory (\d+))? fails with (.+)$`, h.openingFails)
	sc.Step(`^the agent shows (\S+)$`, func(line string) error {
		if !slices.Contains(strings.Split(h.output, "\r\n"), line) {
			return fmt.Errorf("it shows:\n%s", h.output)
		}
		return nil
	})
	sc.Step(`^the agent shows no (\S+)$`, func(text string) error { return isolatedEqual(strings.Contains(h.output, text), false, h.output) })
	sc.Step(`^the log of starts (has|lacks) "(.+)"$`, func(has, text string) error {
		log := h.Read(sandbox.Starts)
		return isolatedEqual(strings.Contains(log, text), has == "has", log)
	})
}

func (h *isolatedHost) open(name, profile, index string) (*isolatedSession, error) {
	options := device.Options{Profile: profile, Cols: 200, Rows: 24}
	if profile == "claude" {
		i, _ := strconv.Atoi(index) // 0 if none is given
		options.WorkdirIndex = &i
	}
	a, err := h.person(name).Open(h.w.ctx, h.id, options)
	if err != nil {
		return nil, err
	}
	h.w.T.Cleanup(a.Detach)
	s := &isolatedSession{Attachment: a, over: make(chan struct{})}
	go func() {
		defer close(s.over)
		_, s.err = io.Copy(&s.screen, a)
	}()
	return s, nil
}

func (s *isolatedSession) ended() bool {
	select {
	case <-s.over:
		return true
	default:
		return false
	}
}

func (h *isolatedHost) awaitEnd(s *isolatedSession) {
	testkit.Eventually(h.w.T, "the stream to end", s.ended)
}

func (h *isolatedHost) openShell(name string) (err error) {
	if h.sessions[name], err = h.open(name, "shell", ""); err != nil {
		return err
	}
	return h.whoami(h.sessions[name], name)
}

func (h *isolatedHost) whoami(s *isolatedSession, name string) error { // HST-2
	for _, a := range h.view().SessionUsers {
		if a.UserID == h.person(name).ID {
			output, _ := h.typeInto(s, "id -un")
			return isolatedEqual(output, a.OSUser, "the account")
		}
	}
	return errors.New("no session user is assigned")
}

// The quotes keep the echo of the typed line from matching.
var isolatedResult = regexp.MustCompile(`(?s)BEGIN\r\n(.*)END (\d+)\r\n`)

func (h *isolatedHost) typeInto(s *isolatedSession, command string) (output string, exitCode int) {
	seen := len(s.screen.String())
	_, err := fmt.Fprintf(s, "echo BEG''IN; %s; echo E''ND $?\n", command)
	h.w.check(err)
	var match []string
	testkit.Eventually(h.w.T, "the end of "+command, func() bool {
		over := s.ended()
		if match = isolatedResult.FindStringSubmatch(s.screen.String()[seen:]); match == nil && over {
			h.w.T.Fatalf("the session ended with %v: %s", s.err, h.closedAs(s.Session.ID))
		}
		return match != nil
	})
	exitCode, _ = strconv.Atoi(match[2])
	return strings.TrimSpace(match[1]), exitCode
}

// programs returns what runs in an account beside its helper and the checks.
func (h *isolatedHost) programs(user string) []string {
	return slices.DeleteFunc(h.Processes(user), func(command string) bool { return strings.HasSuffix(command, "pty-helper") })
}

func (h *isolatedHost) closedAs(id protocol.ID) string {
	var session api.Session
	testkit.Eventually(h.w.T, "the server to close the session", func() bool {
		var err error
		session, err = h.w.instance().Owner().Session(h.w.ctx, id)
		h.w.check(err)
		return session.State == api.SessionClosed
	})
	return strings.TrimSpace(fmt.Sprint(session.CloseReason, " ", session.CloseDetail))
}

// programsStarted leaves out the calls that HD6 makes.
func (h *isolatedHost) programsStarted() int {
	log := h.Read(sandbox.Starts)
	return strings.Count(log, "\n") - strings.Count(log, " auth status\n")
}

func (h *isolatedHost) openingFails(name, profile, index, want string) error {
	before, got := h.programsStarted(), ""
	s, err := h.open(name, profile, index)
	if err == nil {
		testkit.Eventually(h.w.T, "the opening to fail", func() bool { return s.ended() || s.screen.String() != "" })
		if screen := s.screen.String(); screen != "" {
			return fmt.Errorf("it opened, and shows %q", screen)
		}
		err = s.err
	}
	if cut, ok := errors.AsType[*device.CutOff](err); ok {
		got = h.closedAs(cut.Session)
	} else {
		got = isolatedProblem(err)
	}
	return errors.Join(isolatedEqual(got, want, "the failure"), isolatedEqual(h.programsStarted(), before, "programs started"))
}
