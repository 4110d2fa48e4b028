package soak

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

// A viewer keeps one session going through whatever happens. It also leaves,
// returns and closes by itself, so that faults meet sessions in every state.
type viewer struct {
	t      *testing.T
	client *device.Client
	host   protocol.ID
	random *rand.Rand

	session protocol.ID
	name    string

	live, checked, connections atomic.Int64 // frames of live output, all bytes, all connections
}

func (v *viewer) run(ctx context.Context) {
	const firstPatience = 500 * time.Millisecond // a session grant that a fault has swallowed is not waited out
	for patience := firstPatience; ctx.Err() == nil; {
		a, err := v.connect(ctx, patience)
		if errors.Is(err, context.DeadlineExceeded) {
			patience = min(2*patience, testkit.Patience/4)
		} else if err == nil {
			patience, err = firstPatience, v.watch(ctx, a)
		}
		v.react(err)
	}
}

func (v *viewer) connect(ctx context.Context, patience time.Duration) (a *device.Attachment, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if o := (device.Options{Profile: "numbering", Cols: 80, Rows: 24, StepUp: true}); v.session.IsZero() {
		a, err = v.client.Open(ctx, v.host, o)
	} else {
		a, err = v.client.Attach(ctx, v.session, o)
	}
	if err == nil {
		v.session = a.Session.ID
		return a, nil
	}
	return nil, errors.Join(err, ctx.Err())
}

// watch returns how the connection ended.
func (v *viewer) watch(ctx context.Context, a *device.Attachment) error {
	v.connections.Add(1)
	defer a.Detach()
	defer context.AfterFunc(ctx, a.Detach)()
	leave, closing := a.Detach, v.random.IntN(4) == 0
	if closing {
		leave = func() { _ = a.CloseSession() } // if it fails, the session stays until the end of the test
	}
	defer time.AfterFunc(time.Duration(100+v.random.IntN(3000))*time.Millisecond, leave).Stop()
	lines := follower{name: v.name}
	for replaying := false; ; v.name = lines.name {
		f, err := a.Next()
		if err != nil {
			if closing && errors.Is(err, device.ErrDetached) {
				v.forget()
			}
			return err
		}
		switch f.Type {
		case frame.ReplayBegin:
			replaying = true
			lines.replay()
		case frame.ReplayEnd:
			replaying = false
		case frame.Exit:
			v.t.Errorf("session %s has exited with %d", v.session, f.ExitCode)
		}
		if err := lines.take(f.Data); err != nil { // FRM-10
			v.t.Errorf("session %s: %v", v.session, err)
			return err
		}
		if v.checked.Add(int64(len(f.Data))); !replaying && len(f.Data) > 0 {
			v.live.Add(1)
		}
	}
}

func (v *viewer) forget() { v.session, v.name = protocol.ID{}, "" }

func (v *viewer) react(err error) {
	if cut, ok := errors.AsType[*device.CutOff](err); ok {
		v.session = cut.Session
		// ADM-6: an attach has overtaken the host's word that the PTY has begun, or has ended.
		if cut.Cause == nil && cut.Reason == string(protocol.DetailTokenInvalid) {
			v.forget()
			return
		}
	}
	switch reaction, _ := device.React(err); reaction {
	case device.Warn, device.Logout: // a changed byte shows as a message that does not decrypt
		v.t.Errorf("session %s: no fault should lead to this: %v", v.session, err)
		fallthrough
	case device.Closed:
		v.forget()
	case device.Stop:
	default:
		time.Sleep(50 * time.Millisecond)
	}
}
