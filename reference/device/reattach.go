package device

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"time"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

const (
	// Attempts are at least shortestPause apart (RES-20).
	shortestPause = 210 * time.Millisecond
	longestPause  = 2500 * time.Millisecond
	// reattachFor is the server's default detach_grace, after which the session is gone unless its host has a longer one.
	reattachFor = 15 * time.Minute
	// firstPatience is for each step of an attach. The server may spend 6 s on probing the old stream.
	firstPatience = 8 * time.Second
	// firstTries bounds the attaches of a terminal that has never had a link. Each
	// may cost a step-up, and a proxy that lets no WebSocket through will not change its mind.
	firstTries = 3
)

// ErrHostAway is the cause of a link that is down because the host is not connected to the server.
var ErrHostAway = errors.New("the host is not connected to the server")

// passing reports whether trying again later may mend err.
func passing(err error) bool {
	reaction, _ := React(err)
	return reaction == Reattach || reaction == ReattachLater || reaction == Wait
}

// stale reports whether a new access token or step-up may mend err.
func stale(err error) bool {
	reaction, _ := React(err)
	return reaction == Refresh || reaction == StepUp
}

func mendable(err error) bool { return passing(err) || stale(err) }

// connectFirst notes the session as soon as it is granted, so that a cut leads back to it, and not to a second one.
func (t *Terminal) connectFirst(ctx context.Context, a attempt) (*Attachment, error) {
	a.wish = t.wish
	a.granted = func(s api.Session) { t.Session = s }
	attachment, err := t.client.connect(ctx, a)
	if reaction, _ := React(err); reaction == StepUp && t.opened { // the refusal has ended that session
		a.StepUp, t.Session = true, api.Session{}
		if attachment, err = t.client.connect(ctx, a); stale(err) {
			t.Session = api.Session{}
		}
	}
	return attachment, err
}

// A pace is what one attempt leaves to the next, also across a link that never came up.
type pace struct {
	pause, patience time.Duration
	attached        time.Time // when the latest attach began
	giveUp          time.Time
	stale           bool // the latest failure was a stale token
	justUp          bool // nothing has been tried since a link was up
	tries           int  // left, or below 0 for no limit
}

// next returns the pause before the next look, and backs off (DEV-36).
func (p *pace) next(err error) time.Duration {
	_, wait := React(err)
	pause := p.pause/2 + rand.N(p.pause/2)
	p.pause = min(4*p.pause, longestPause)
	return min(wait, reattachFor) + pause
}

// stayAttached replaces each link that is lost, until the terminal ends (RES-20).
func (t *Terminal) stayAttached(ctx context.Context) {
	fresh := func(attached time.Time, tries int) pace {
		return pace{pause: shortestPause / 2, patience: firstPatience, attached: attached, giveUp: time.Now().Add(t.deadlines.reattachFor()), tries: tries, justUp: t.wasUp}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	p := fresh(time.Now(), firstTries)
	for {
		if l := t.link; l != nil { // a wait on t.changed would wake this goroutine for every key
			t.mu.Unlock()
			select {
			case <-l.lost:
			case <-ctx.Done():
			}
			t.mu.Lock()
		}
		if ctx.Err() != nil {
			return
		}
		if t.wasUp {
			p, t.wasUp = fresh(p.attached, -1), false
		} else if t.links > 0 {
			p.tries = -1
		}
		cause := t.cause
		t.mu.Unlock()
		a, err := t.reattach(ctx, cause, &p)
		t.mu.Lock()
		switch {
		case ctx.Err() == nil && err == nil:
			t.join(a)
		case ctx.Err() == nil:
			t.finish(err)
		case err == nil:
			a.socket.hangUp(protocol.CloseNormal, "")
		}
	}
}

// reattach looks whether an attach can succeed, and then makes it. Looks
// overlap, each on a new connection: one that a dead network has swallowed
// holds up no other, and one on a slow link still has its time.
func (t *Terminal) reattach(ctx context.Context, cause error, p *pace) (*Attachment, error) {
	for {
		if p.tries == 0 || p.stale && stale(cause) { // DEV-37
			return nil, cause
		}
		if err := t.awaitHost(ctx, cause, p); err != nil {
			return nil, err
		}
		a, err := t.attach(ctx, cause, p)
		if !mendable(err) {
			return a, err
		}
		if errors.Is(err, context.DeadlineExceeded) { // the link may be slow
			p.patience = min(2*p.patience, time.Minute)
		}
		cause = err
		t.lockAndBlame(err)
	}
}

func (t *Terminal) attach(ctx context.Context, cause error, p *pace) (*Attachment, error) {
	reaction, _ := React(cause)
	p.attached, p.stale, p.tries = time.Now(), stale(cause), p.tries-1
	if reaction == Refresh { // DEV-20
		if err := t.client.Refresh(ctx); err != nil {
			return nil, err
		}
	}
	t.mu.Lock()
	o := Options{Cols: t.cols, Rows: t.rows, Host: &api.Host{ID: t.Session.HostID}, StepUp: reaction == StepUp, Timeout: p.patience}
	t.mu.Unlock()
	return t.client.connect(ctx, attempt{Options: o, action: api.ActionAttach, target: t.Session.ID, offer: t.offer(), wish: t.wish})
}

// awaitHost returns nil when a look finds nothing that waiting would mend. If the look was refused, the attach gives the server's reason.
func (t *Terminal) awaitHost(ctx context.Context, err error, p *pace) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	answers, giveUp := make(chan error), time.After(time.Until(p.giveUp))
	pause, look := p.next(err), t.look
	if p.justUp && wasReset(err) && t.client.spares != nil {
		pause, look = 0, t.connectAhead
	}
	p.justUp = false
	next := time.NewTimer(max(pause, time.Until(p.attached.Add(shortestPause))))
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-giveUp:
			return err
		case <-next.C:
			t.client.Close() // an idle connection may have died unnoticed
			go func(look func(context.Context) error) {
				select {
				case answers <- look(ctx):
				case <-ctx.Done():
				}
			}(look)
			look = t.look
			next.Reset(max(p.next(nil), shortestPause))
		case err = <-answers:
			if !passing(err) {
				return nil
			}
			if _, wait := React(err); wait > 0 {
				next.Reset(p.next(err))
			}
			t.lockAndBlame(err)
		}
	}
}

// wasReset reports whether a stream broke with no word from the server, and with no silence that hints at a dead network.
func wasReset(err error) bool {
	cut, ok := errors.AsType[*CutOff](err)
	return ok && cut.Code == CloseLost && !errors.Is(cut.Cause, errSilent)
}

// connectAhead is the first look after a reset, where nothing says that the host has gone. It only
// makes the connections for the attach and the stream, which shows that the server is in reach.
func (t *Terminal) connectAhead(context.Context) error {
	wait := t.client.spares.Prepare(t.client.config.TLS)
	t.client.spares.Prepare(t.client.config.TLS)
	if err := wait(); err != nil {
		return &CutOff{Session: t.Session.ID, Code: CloseLost, Cause: err}
	}
	return nil
}

// look asks the server about the host. Unlike attaches, looks may overlap, need no step-up, and leave no refusal in the audit log.
func (t *Terminal) look(ctx context.Context) error {
	var host api.Host
	if err := t.client.call(ctx, Request{Method: http.MethodGet, Path: hostPath(t.Session.HostID), NoWait: true}, &host); err != nil || host.Connected {
		return err
	}
	var session api.Session
	if err := t.client.call(ctx, Request{Method: http.MethodGet, Path: sessionPath(t.Session.ID), NoWait: true}, &session); err != nil || session.State == api.SessionClosed {
		return err
	}
	return ErrHostAway
}

func (t *Terminal) lockAndBlame(err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.blame(err)
}
