package scenarios

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/reference/protocol/api"
)

func init() { register(canarySteps, "TM-T06") }

func canarySteps(sc stepper, w *world) {
	o, c, typed, printed := theOpening(w), theCanaries(w), strings.ToLower(rand.Text()), rand.Text()
	c.canaries = []string{typed, printed}
	c.places["the host's log"] = func() string { return o.host.Log.String() }
	c.places["the host's state files"] = func() string { return w.filesIn(o.host.StateDir) }
	wantShown := func() {
		w.check(o.answer)
		for _, canary := range c.canaries {
			_, err := o.readUntil(canary)
			w.check(err)
		}
	}
	sc.Step(`^one canary is typed and another is printed$`, func() {
		file := filepath.Join(w.T.TempDir(), "canary")
		w.check(os.WriteFile(file, []byte(printed+"\n"), 0o600))
		_, err := fmt.Fprintf(o.terminal, ": %s; cat '%s'\n", typed, file)
		w.check(err)
		wantShown()
	})
	sc.Step(`^the replay shows both canaries$`, wantShown)
	sc.Step(`^the shell exits$`, func() {
		_, err := io.WriteString(o.terminal, "exit\n")
		w.check(err)
		o.wantEnd("process_exited")
	})
	sc.Step(`^a host reports a canary as the name of a profile$`, func() {
		o.host = w.instance().AddHost(instance.HostOptions{Commands: map[string][]string{typed: {"/bin/true"}}})
	})
	sc.Step(`^a request has the canary as the name of an unknown member$`, func() {
		o.answer = w.admin().Do(w.ctx, request("POST /groups", map[string]int{typed: 1}), nil)
		o.wantProblem(http.StatusBadRequest, api.CodeValidationFailed, "")
	})
}
