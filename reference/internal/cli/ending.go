package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/spf13/cobra"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/cli/shell"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

var errNotAgreed = errors.New("nothing was changed; --yes agrees beforehand")

// ending marks a command whose change may end sessions. It says whose first, and asks when at a terminal.
func (a *app) ending(c *cobra.Command) *cobra.Command {
	c.Flags().BoolVarP(&a.yes, "yes", "y", false, "do not ask before ending sessions")
	c.PreRun = func(*cobra.Command, []string) { a.mayEnd = true }
	return c
}

// send makes a request. If it is the change of an [app.ending] command, the person hears first what it will end.
func (a *app) send(ctx context.Context, r device.Request, answer any) error {
	if a.mayEnd && r.Method != http.MethodGet {
		a.mayEnd = false // a step-up makes requests of its own
		if err := a.agreeToEnd(ctx, r); err != nil {
			return err
		}
	}
	return a.client.Do(ctx, r, answer)
}

// agreeToEnd lets no failure of the preview hold up a revocation.
func (a *app) agreeToEnd(ctx context.Context, r device.Request) error {
	preview, err := a.client.Preview(ctx, r)
	var status int
	if refusal, ok := errors.AsType[*api.Problem](err); ok {
		status = refusal.Status
	}
	switch {
	case status == http.StatusForbidden, status == http.StatusConflict, status == http.StatusPreconditionFailed:
		return err // which the request would get too, after a step-up for nothing
	case status == http.StatusNotFound && a.asks(): // a server without the extension limits
		if live, err := a.sessions(ctx, protocol.ID{}, false); err != nil || len(live) == 0 {
			return nil //nolint:nilerr // the request itself says what is wrong
		}
		a.terminal.Say("This may end sessions, and the server cannot say which. 'bothy sessions' lists those that run.")
	case status == http.StatusTooManyRequests:
		a.terminal.Say("This may end sessions, and the server is too busy to say which.")
	case err != nil && (status == 0 || status >= http.StatusInternalServerError) && ctx.Err() == nil && a.asks():
		a.terminal.Say("This may end sessions, and the server has not said which.")
	case err != nil, preview.Count == 0:
		return nil //nolint:nilerr // the request itself says what is wrong
	default:
		a.sayEnds(ctx, preview)
	}
	return a.agree(ctx)
}

// asks is false for a script, which must not meet a question that it was not written for.
func (a *app) asks() bool { return !a.yes && !a.json && a.terminal.Attended() }

func (a *app) agree(ctx context.Context) error {
	if a.asks() && !a.terminal.Confirm(ctx, "Go on?") {
		return errNotAgreed
	}
	return nil
}

func (a *app) sayEnds(ctx context.Context, p api.Preview) {
	a.terminal.Say("This ends %s, with all %s processes:", either(p.Count == 1, "1 session", fmt.Sprint(p.Count, " sessions")), either(p.Count == 1, "its", "their"))
	a.listEnds(ctx, p)
}

func (a *app) listEnds(ctx context.Context, p api.Preview) {
	label := a.sessionNames(ctx, p.Sessions)
	for _, s := range p.Sessions {
		end := "at once"
		if d := s.Deadline; d != nil && d.InMS > 0 {
			end = shell.Ends(api.Millis(d.InMS), d.Reason)
		}
		a.terminal.Say("  %s of %s on %s, %s, opened %s: %s", sessionLabel(s), label.person(s.UserID), label.host(s.HostID), string(s.State), when(s.OpenedAt), end)
	}
	if more := p.Count - len(p.Sessions); more > 0 {
		a.terminal.Say("  and %d more", more)
	}
}
