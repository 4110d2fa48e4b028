package scenarios

import (
	"os/exec"
	"strings"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol/api"
)

func init() { register(duplicateSteps, "TM-T23") }

func duplicateSteps(sc stepper, w *world) {
	o := theOpening(w)
	var clone *instance.Host
	sc.Step(`^a copy of the host connects$`, func() {
		clone = instance.NewHost(w.T, o.host.Options)
		w.check(exec.Command("cp", "-a", o.host.StateDir+"/.", clone.StateDir).Run())
		clone.Run()
	})
	sc.Step(`^the host and its copy are closed with (\d+)$`, func(code string) {
		w.awaitCloseCode(o.host, code)
		w.awaitCloseCode(clone, code)
	})
	sc.Step(`^the host is closed with (\d+)$`, func(code string) { w.awaitCloseCode(o.host, code) })
	sc.Step(`^the copy is accepted$`, func() {
		testkit.Eventually(w.T, "a second login", func() bool { return len(o.audited("host.connect", api.AuditAllowed)) == 2 })
		w.instance().AwaitConnected(o.host, true)
	})
	sc.Step(`^the host is disabled for (\w+), which the audit shows$`, func(reason string) {
		view, rows := w.instance().View(o.host), o.audited("host.connect", api.AuditAllowed)
		if view.State != api.HostDisabled || view.DisabledReason != reason || view.Connected || !strings.Contains(string(rows[len(rows)-1].Detail), reason) {
			w.T.Fatalf("the host is %+v, and the audit has %+v", view, rows)
		}
	})
	sc.Step(`^an owner enables the host$`, func() {
		o.answer = w.changeHost(o.host.ID, "POST /state", api.HostStateRequest{State: api.HostActive, Reason: "test"})
	})
	sc.Step(`^the host is paired anew$`, func() {
		i := w.instance()
		i.Activate(o.host, i.NewCode(o.host))
		i.Owner().Client = i.Owner().With(func(*device.Config) {}) // a client without the old key's pin
	})
}
