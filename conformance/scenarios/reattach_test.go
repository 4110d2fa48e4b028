package scenarios

import (
	"net/http"
	"time"

	"bothy.example/terminal/internal/testkit/browser"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

func init() { register(reattachSteps, "TM-T12") }

func reattachSteps(sc stepper, w *world) {
	o, grants := theOpening(w), 0
	var console *browser.Browser
	consoleAttach := func() error {
		body := api.AttachRequest{Cols: 80, Rows: 24, ClientEphemeralKeyHash: protocol.Random32()}
		return console.Do(http.MethodPost, "/terminal/sessions/"+o.terminal.Session.ID.String()+"/attach", body, nil)
	}
	sc.Step(`^another device of (\w+) attaches without a step-up$`, func(name string) {
		i := w.instance()
		o.attach(neverSteppingUp(i.Enrol(i.Invite(i.Person(name).ID))))
	})
	sc.Step(`^the session has been detached for (\d+) seconds?$`, func(seconds int) {
		time.Sleep(time.Until(o.await(api.SessionDetached).DetachedAt.Add(time.Duration(seconds) * time.Second)))
	})
	// The new grant detaches the session, and makes the console its device and login.
	sc.Step(`^the console of (\w+) has taken the session over, and left it$`, func(name string) {
		console = w.browserOf(w.instance().Person(name))
		w.check(console.StepUp())
		w.check(consoleAttach())
		o.wantStreamClosed(int(protocol.CloseReplaced), "")
		grants++
	})
	sc.Step(`^the console attaches with(out)? a passkey$`, func(out string) {
		if out == "" {
			w.check(console.StepUp())
		}
		o.answer = consoleAttach()
	})
	sc.Step(`^the session has had no new session grant$`, func() {
		o.await(api.SessionDetached)
		if rows := o.audited("terminal.attach", api.AuditAllowed); len(rows) != grants {
			w.T.Fatalf("the audit has %+v", rows)
		}
	})
}
