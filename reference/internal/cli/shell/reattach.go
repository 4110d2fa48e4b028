package shell

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"time"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol/api"
)

const (
	firstPause   = 250 * time.Millisecond
	longestPause = 3 * time.Second
	// reattachFor is the server's default detach_grace, after which the session is gone.
	reattachFor = 15 * time.Minute
	// firstPatience is for each step of an attach. The server may spend 6 s on probing the old stream.
	firstPatience = 8 * time.Second
)

var errHostAway = errors.New("the host is not connected to the server")

// passing reports whether attaching again later may mend err.
func passing(err error) bool {
	reaction, _ := device.React(err)
	return errors.Is(err, errHostAway) || reaction == device.Reattach || reaction == device.ReattachLater || reaction == device.Wait
}

// reattach looks whether an attach can succeed, and then makes it. Looks
// overlap, each on a new connection: one that a dead network has swallowed
// holds up no other, and one on a slow link still has its time.
func (s *Shell) reattach(ctx context.Context, err error) (*device.Attachment, error) {
	giveUp := time.After(reattachFor)
	looks, stopLooks := s.newLooks(ctx)
	defer func() { stopLooks() }()
	pause, patience, said := firstPause, firstPatience, ""
	next := time.NewTimer(pauseAfter(err, pause))
	for {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-giveUp:
			return nil, err
		case <-next.C:
			looks.start()
			pause = min(2*pause, longestPause)
			next.Reset(pauseAfter(nil, pause))
			continue
		case err = <-looks.answers:
		}
		if !passing(err) { // if the look was refused, the attach gives the server's reason
			stopLooks()
			var a *device.Attachment
			if a, err = s.connect(ctx, s.attachTo(ctx, s.Session, patience)); ctx.Err() != nil && err != nil {
				return nil, context.Cause(ctx)
			} else if !passing(err) {
				return a, err
			}
			if errors.Is(err, context.DeadlineExceeded) { // the link may be slow
				patience = min(2*patience, time.Minute)
			}
			looks, stopLooks = s.newLooks(ctx)
		}
		if _, wait := device.React(err); wait > 0 {
			next.Reset(pauseAfter(err, pause))
		}
		if why := whyWaiting(err); why != said && ctx.Err() == nil {
			said = why
			s.Terminal.Say("bothy: %s", why)
		}
	}
}

func pauseAfter(err error, pause time.Duration) time.Duration {
	_, wait := device.React(err)
	return min(wait, reattachFor) + pause/2 + rand.N(pause/2)
}

// whyWaiting leaves out details, such as a port, that differ from one attempt to the next.
func whyWaiting(err error) string {
	switch reaction, _ := device.React(err); {
	case errors.Is(err, errHostAway), device.IsProblem(err, api.CodeHostUnavailable):
		return "The host is not connected to the server. Waiting for it."
	case reaction == device.Wait:
		return "The server asks for a pause."
	case reaction == device.ReattachLater && !errors.As(err, new(*device.CutOff)):
		return "The server cannot be reached. Waiting for it."
	}
	return "The stream could not be set up. Trying again."
}

// looks ask the server about the host. Unlike attaches, they may overlap, and leave no refusal in the audit log.
type looks struct {
	start   func()
	answers chan error
}

func (s *Shell) newLooks(ctx context.Context) (looks, context.CancelFunc) {
	ctx, stop := context.WithCancel(ctx)
	answers, host, session := make(chan error), s.Options.Host.ID, s.Session
	get := func(path string) device.Request {
		return device.Request{Method: http.MethodGet, Path: path, NoWait: true}
	}
	look := func() error {
		h, err := device.Call[api.Host](ctx, s.Client, get("/hosts/"+host.String()))
		if err != nil || h.Connected {
			return err
		}
		state, err := device.Call[api.Session](ctx, s.Client, get("/terminal/sessions/"+session.String()))
		if err != nil || state.State == api.SessionClosed {
			return err
		}
		return errHostAway
	}
	return looks{answers: answers, start: func() {
		s.Client.Close() // an idle connection may have died unnoticed
		go func() {
			select {
			case answers <- look():
			case <-ctx.Done():
			}
		}()
	}}, stop
}
