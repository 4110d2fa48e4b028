package scenarios

import (
	"errors"
	"fmt"
	"strings"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol/api"
)

// reportSteps look at what the server has been told.
func (h *isolatedHost) reportSteps(sc stepper) {
	sc.Step(`^the start is refused$`, func() error {
		testkit.Eventually(h.w.T, "the service manager to give up", func() bool { return h.startCount() > h.starts && h.refused() })
		testkit.Eventually(h.w.T, "the host to log in and go", func() bool { return h.loginCount() > h.logins && !h.view().Connected })
		return errors.Join(equal(h.startCount()-h.starts, 1, "starts"), equal(h.loginCount()-h.logins, 1, "logins"),
			equal(strings.Join(h.Processes("bothy-host"), ", "), "", "the service's processes"))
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
		h.awaitReport(want, func(view api.Host) (labels []string) {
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
