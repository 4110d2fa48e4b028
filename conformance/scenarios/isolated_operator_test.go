package scenarios

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cucumber/godog"

	"bothy.example/terminal/conformance/sandbox"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// operatorSteps are what root does on the host, and an owner on the server.
func (h *isolatedHost) operatorSteps(sc *godog.ScenarioContext) {
	sc.Step("^root runs `(.+)`$", func(script string) { h.mark(); h.output, h.exitCode = h.Sh(script), 0 })
	sc.Step("^root tries `(.+)`$", func(script string) { h.mark(); h.output, h.exitCode = h.Try(script) })
	sc.Step("^(\\w+) runs `(.+)` outside any session$", func(user, script string) error {
		if output, code := h.As(user, script); code != 0 {
			return errors.New(output)
		}
		return nil
	})
	sc.Step("^(\\w+) tries `(.+)` outside any session$", func(user, script string) { h.output, h.exitCode = h.As(user, script) })
	sc.Step(`^that (succeeds|fails) with "(.*)"$`, func(outcome, text string) error {
		if (h.exitCode == 0) != (outcome == "succeeds") || !strings.Contains(h.output, text) {
			return fmt.Errorf("exit code %d and %q", h.exitCode, h.output)
		}
		return nil
	})
	sc.Step(`^that exits with (\d+)$`, func(code int) error { return isolatedEqual(h.exitCode, code, h.output) })
	sc.Step(`^(\S+) has the mode (\d+)$`, func(path, mode string) error { return isolatedEqual(h.Sh(`stat -c %a "$1"`, path), mode, path) })
	sc.Step(`^(\S+) does not exist$`, func(path string) { h.Sh(`test ! -e "$1"`, path) })
	sc.Step(`^root restarts the host$`, func() { h.mark(); h.Restart() })
	sc.Step(`^root restarts the host with the session users alice and bob$`, func() {
		h.configure([]string{"alice", "bob"})
		h.mark()
		h.Restart()
	})
	sc.Step(`^the host is back$`, h.awaitLogin)
	sc.Step(`^the host was not restarted$`, func() error { return isolatedEqual(h.startCount(), h.starts, "starts") })
	sc.Step(`^root runs the commands that doctor gives$`, h.followDoctor)
	sc.Step(`^doctor passes$`, func() error {
		if findings, passed := h.Doctor(); !passed {
			return fmt.Errorf("%+v", findings)
		}
		return nil
	})
	sc.Step(`^doctor (fails with|warns of) (\w+)(?: for (\w+))?(?: at (\S+))?$`, h.doctorFinds)
	sc.Step(`^an owner assigns the session user (\w+) to (\w+)$`, func(user, name string) error { return h.assign(user, name) })
	sc.Step(`^assigning the session user (\w+) to (\w+) is refused with (.+)$`, func(user, name, want string) error {
		before := h.view().SessionUsers
		return errors.Join(isolatedEqual(isolatedProblem(h.assign(user, name)), want, "the refusal"),
			isolatedEqual(len(h.view().SessionUsers), len(before), "assignments"))
	})
	sc.Step(`^an owner ends (\w+)'s assignment$`, func(name string) error {
		return h.update(api.UpdateHostRequest{RevokeSessionUsers: []protocol.ID{h.person(name).ID}})
	})
}

func (h *isolatedHost) assign(user, name string) error {
	return h.update(api.UpdateHostRequest{AddSessionUsers: []api.AssignmentRequest{{UserID: h.person(name).ID, OSUser: user}}})
}

func (h *isolatedHost) doctorFinds(outcome, code, account, path string) error { // HST-39
	findings, passed := h.Doctor()
	warning := outcome == "warns of"
	if passed != warning || !slices.ContainsFunc(findings, func(f sandbox.Finding) bool {
		return f.Code == code && f.OK == warning && f.Problem != "" && (warning || f.Mend != "") &&
			(account == "" || f.Account == account) && (path == "" || f.Path == path)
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

func isolatedEqual[T comparable](got, want T, what string) error {
	if got != want {
		return fmt.Errorf("%s: got %v, want %v", what, got, want)
	}
	return nil
}

// isolatedProblem gives a refusal's status and its most specific code.
func isolatedProblem(err error) string {
	refusal, ok := errors.AsType[*device.HTTPError](err)
	switch {
	case !ok:
		return fmt.Sprint(err)
	case len(refusal.Errors) > 0:
		return fmt.Sprint(refusal.Status, " ", refusal.Errors[0].Code)
	case refusal.Reason != "":
		return fmt.Sprint(refusal.Status, " ", refusal.Reason)
	}
	return fmt.Sprint(refusal.Status, " ", refusal.Code)
}

// reportSteps look at what the server has been told.
func (h *isolatedHost) reportSteps(sc *godog.ScenarioContext) {
	sc.Step(`^the start is refused$`, func() error {
		testkit.Eventually(h.w.T, "the service manager to give up", func() bool { return h.startCount() > h.starts && h.refused() })
		testkit.Eventually(h.w.T, "the host to log in and go", func() bool { return h.loginCount() > h.logins && !h.view().Connected })
		return errors.Join(isolatedEqual(h.startCount()-h.starts, 1, "starts"), isolatedEqual(h.loginCount()-h.logins, 1, "logins"),
			isolatedEqual(strings.Join(h.Processes("bothy-host"), ", "), "", "the service's processes"))
	})
	sc.Step(`^the service stops and is not started again$`, func() { testkit.Eventually(h.w.T, "the service to stop", h.refused) })
	sc.Step(`^the report has the (failure|warning) (\w+) (\w+), naming (.+)$`, func(kind, check, code, names string) {
		h.awaitReport(names, func(view api.Host) (named []string) {
			for _, f := range view.Doctor {
				if f.Check == check && f.Code == code && f.OK == (kind == "warning") {
					named = append(named, map[bool]string{true: "nobody"}[f.SessionUser == ""]+f.SessionUser)
				}
			}
			return named
		})
	})
	sc.Step(`^the report has no failure$`, func() {
		h.awaitReport("", func(view api.Host) (failures []string) {
			for _, f := range view.Doctor {
				if !f.OK {
					failures = append(failures, f.Code)
				}
			}
			return failures
		})
	})
	sc.Step(`^the report offers (?:only )?the profiles? (.+)$`, func(want string) {
		h.awaitReport(want, func(view api.Host) (names []string) {
			for _, p := range view.Profiles {
				names = append(names, p.Name)
			}
			return names
		})
	})
	sc.Step(`^the report lists the session users? (.+)$`, func(want string) {
		h.awaitReport(want, func(view api.Host) (names []string) {
			for _, u := range view.ReportedSessionUsers {
				names = append(names, u.OSUser)
			}
			return names
		})
	})
	sc.Step(`^of (\w+)'s working directories the report lists (.+)$`, func(user, want string) {
		h.awaitReport(strings.TrimSuffix(want, "none"), func(view api.Host) (labels []string) {
			for _, u := range view.ReportedSessionUsers {
				if u.OSUser == user {
					labels = u.Workdirs
				}
			}
			return labels
		})
	})
	sc.Step(`^the server knows nothing of "(.+)"$`, func(text string) error {
		if view := fmt.Sprintf("%+v", h.view()); strings.Contains(view+h.w.instance().Log.String(), text) {
			return fmt.Errorf("it is in the server's log, or in %s", view)
		}
		return nil
	})
}

// awaitReport waits until the latest report gives the list want, whose items are joined by "and".
func (h *isolatedHost) awaitReport(want string, list func(api.Host) []string) {
	var view api.Host
	defer func() {
		if h.w.T.Failed() {
			h.w.T.Logf("the report: %+v %+v %+v", view.Doctor, view.Profiles, view.ReportedSessionUsers)
		}
	}()
	testkit.Eventually(h.w.T, "a report with "+want, func() bool {
		view = h.view()
		return len(view.Doctor) > 0 && strings.Join(list(view), " and ") == want
	})
}
