package scenarios

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"bothy.example/terminal/conformance/sandbox"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// operatorSteps are what root does on the host, and an owner on the server.
func (h *isolatedHost) operatorSteps(sc stepper) {
	sc.Step("^root runs `(.+)`$", func(script string) { h.mark(); h.output, h.exitCode = h.Sh(script), 0 })
	sc.Step("^root tries `(.+)`$", func(script string) { h.mark(); h.output, h.exitCode = h.Try(script) })
	sc.Step("^(\\w+) runs `(.+)` outside any session$", func(user, script string) error { return h.runAs(user, script) })
	sc.Step("^(\\w+) tries `(.+)` outside any session$", func(user, script string) { h.output, h.exitCode = h.As(user, script) })
	sc.Step(`^that (succeeds|fails) with "(.*)"$`, func(outcome, text string) error {
		if (h.exitCode == 0) != (outcome == "succeeds") || !strings.Contains(h.output, text) {
			return fmt.Errorf("exit code %d and %q", h.exitCode, h.output)
		}
		return nil
	})
	sc.Step(`^that exits with (\d+)$`, func(code int) error { return equal(h.exitCode, code, h.output) })
	sc.Step(`^(\S+) has the mode (\d+)$`, func(path, mode string) error { return equal(h.Sh(`stat -c %a "$1"`, path), mode, path) })
	sc.Step(`^(\S+) does not exist$`, func(path string) { h.Sh(`test ! -e "$1"`, path) })
	sc.Step(`^root restarts the host$`, func() { h.mark(); h.output, h.exitCode = h.Try("bothy-host restart") })
	sc.Step(`^root restarts the host with the session users alice and bob$`, func() {
		h.configure([]string{"alice", "bob"})
		h.mark()
		h.Restart()
	})
	sc.Step(`^the host is back$`, h.awaitLogin)
	sc.Step(`^the host was not restarted$`, func() error { return equal(h.startCount(), h.starts, "starts") })
	sc.Step(`^root runs the commands that doctor gives$`, h.followDoctor)
	sc.Step(`^doctor passes$`, func() error {
		if findings, passed := h.Doctor(); !passed {
			return fmt.Errorf("%+v", findings)
		}
		return nil
	})
	sc.Step(`^doctor fails with (\w+)(?: for (\w+))?(?: at (\S+))?$`, h.doctorFinds)
	sc.Step(`^an owner assigns the session user (\w+) to (\w+)$`, h.assign)
	sc.Step(`^assigning the session user (\w+) to (\w+) is refused with (.+)$`, func(user, name, want string) error {
		before := h.view().SessionUsers
		return errors.Join(equal(refusal(h.assign(user, name)), want, "the refusal"),
			equal(len(h.view().SessionUsers), len(before), "assignments"))
	})
	sc.Step(`^an owner ends (\w+)'s assignment$`, func(name string) error {
		return h.update(api.UpdateHostRequest{RevokeSessionUsers: []protocol.ID{h.person(name).ID}})
	})
}

func (h *isolatedHost) runAs(user, script string, args ...string) error {
	if output, code := h.As(user, script, args...); code != 0 {
		return errors.New(output)
	}
	return nil
}

func (h *isolatedHost) assign(user, name string) error {
	return h.update(api.UpdateHostRequest{AddSessionUsers: []api.AssignmentRequest{{UserID: h.person(name).ID, OSUser: user}}})
}

func (h *isolatedHost) doctorFinds(code, account, path string) error { // HST-39
	findings, passed := h.Doctor()
	if passed || !slices.ContainsFunc(findings, func(f sandbox.Finding) bool {
		return f.Code == code && !f.OK && f.Problem != "" && f.Mend != "" && (account == "" || f.Account == account) && (path == "" || f.Path == path)
	}) {
		return fmt.Errorf("passed=%v with %+v", passed, findings)
	}
	return nil
}

// followDoctor shows that each remedy is one.
func (h *isolatedHost) followDoctor() {
	findings, _ := h.Doctor()
	h.mark()
	var done []string
	for _, f := range findings {
		if remedy := strings.TrimSuffix(f.Mend, " && bothy-host restart"); !f.OK && !slices.Contains(done, remedy) {
			h.Sh(remedy)
			done = append(done, remedy)
		}
	}
}
