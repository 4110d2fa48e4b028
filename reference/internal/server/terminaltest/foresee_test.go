package terminaltest

import (
	"cmp"
	"context"
	"errors"
	"testing"
	"time"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/server/config"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// AUZ-13: no step-up is fresh here, so from rule 6 on the server says only that it wants one.
func TestTheGoClientAsksForNoStepUpBeforeARefusal(t *testing.T) {
	each(t, func(w *world) {
		h, ann := w.newHost(), w.newPerson(false)
		asked := errors.New("the person was asked")
		client := must.Get(device.New(device.Config{Server: publicURL, Key: ann.key, Dial: w.near.dial, Tokens: ann.Tokens(),
			StepUp: func(context.Context, *device.Client, api.StepUpApprovalRequest) error { return asked }}))

		defer client.Close()
		options := device.Options{Profile: "other", Cols: 80, Rows: 24}
		open := func() error { return errOf(client.Open(w.Context(), h.id, options)) }
		h.Report.IsServerHost = true
		h.report()
		refused(w, errOf(client.Open(w.Context(), protocol.NewID(), options)), "404 not_found")
		check(w, h.update(api.UpdateHostRequest{AssignedUserID: ann.id}))
		refused(w, open(), "403 forbidden capability_missing")
		check(w, h.update(api.UpdateHostRequest{ClearAssignedUser: true}))
		must.Get(w.owner.grant(grantTo("user", ann.id, h.id)))
		refused(w, open(), "403 terminal_denied server_host_owner_only")
		h.Report.IsServerHost = false
		h.report()
		refused(w, open(), "403 terminal_denied not_host_assignee")
		check(w, h.update(api.UpdateHostRequest{AssignedUserID: ann.id}))
		refused(w, open(), "403 terminal_denied no_session_user")
		h.assign(ann)
		check(w, h.setState("disabled"))
		refused(w, open(), "409 host_unavailable")
		check(w, h.setState("active"))
		h.connect()
		refused(w, open(), "403 terminal_denied profile_unknown")
		if options.Profile = "shell"; !errors.Is(open(), asked) {
			w.Error("an opening that may succeed asks for no step-up")
		}
	}, terminal(func(l *limits) { l.StepUpMaxAge = time.Millisecond }))
}

func TestAPreparedOpenIsNotMisledByWhatHasAged(t *testing.T) {
	w := oneNode(t, terminal(func(l *limits) { l.StepUpMaxAge = time.Millisecond }), func(c *config.Config) { c.Auth.ChallengeTTL = time.Second })
	h, ann, steppedUp := w.newHost(), w.newPerson(false), errors.New("stepped up")
	client := must.Get(device.New(device.Config{Server: publicURL, Key: ann.key, Dial: w.near.dial, Tokens: ann.Tokens(),
		StepUp: func(ctx context.Context, c *device.Client, _ api.StepUpApprovalRequest) error {
			time.Sleep(time.Second) // the person types, and the early challenge expires
			return cmp.Or(c.StepUp(ctx, ann.stepUpKey), steppedUp)
		}}))
	defer client.Close()
	open := func(host api.Host) error {
		client.PrepareOpen(w.Context())
		return errOf(client.Open(w.Context(), h.id, device.Options{Profile: "shell", Cols: 80, Rows: 24, Host: &host}))
	}
	must.Get(w.owner.grant(grantTo("user", ann.id, h.id)))
	unassigned := h.fetch()
	refused(w, open(unassigned), "403 terminal_denied not_host_assignee")
	h.admit(ann)
	if err := open(unassigned); !errors.Is(err, steppedUp) {
		t.Errorf("got %v", err)
	}
}
