package scenarios

import (
	"io"
	"time"

	"bothy.example/terminal/reference/protocol/api"
)

func init() { register(timeLimitSteps, "TM-T11") }

func timeLimitSteps(sc stepper, w *world) {
	o := theOpening(w)
	sc.Step(`^the shell prints without pause$`, func() error {
		_, err := io.WriteString(o.terminal, "while :; do echo busy; sleep 0.2; done\n")
		return err
	})
	sc.Step(`^the person keeps typing for (\d+) seconds$`, func(seconds int) {
		for start := time.Now(); time.Since(start) < time.Duration(seconds)*time.Second; time.Sleep(200 * time.Millisecond) {
			_, _ = io.WriteString(o.terminal, "\n") // the next step tells whether the stream has ended
		}
	})
	sc.Step(`^it was ended by the (host|system)$`, func(actor string) {
		o.await(api.SessionClosed)
		if rows := o.audited("terminal.terminate", api.AuditAllowed); len(rows) != 1 || rows[0].ActorKind != actor {
			w.T.Fatalf("the audit has %+v", rows)
		}
	})
}
