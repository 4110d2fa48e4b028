package device

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/frame"
	"bothy.example/terminal/reference/protocol/lock"
)

// A wish is one request of the person's, across all the attaches that it leads to (LCK-10).
type wish struct {
	lock.Wish
	hostName string      // as asked for, or else as first signed (LCK-12)
	started  atomic.Bool // the host has shown that the program runs
}

func newWish(action api.Action, o Options) *wish {
	w := &wish{hostName: o.HostName}
	if action == api.ActionOpen {
		w.Nonce, w.Start = new(protocol.Random32()), &lock.Start{Prf: o.Profile, Wdi: o.WorkdirIndex}
		if o.Kind != "" {
			w.Start.Kind = &o.Kind
		}
	}
	return w
}

// heard notes a frame from the host. An ack may come before the program has started.
func (w *wish) heard(f frame.Frame) {
	if f.Type != frame.Ack && !w.started.Load() {
		w.started.Store(true)
	}
}

// wholeOffer adds the lock to the offer of a device that has joined (LCK-11).
func (a attempt) wholeOffer() protocol.Extensions {
	if a.lock == nil {
		return a.offer
	}
	return protocol.Extensions(strings.TrimPrefix(string(a.offer+","+protocol.ExtLock), ","))
}

// vouch takes the place of the pin for a device that has joined (LCK-11, LCK-12).
func (c *Client) vouch(ctx context.Context, a *attempt, grant api.SessionGrant) (err error) {
	check := func() (err error) {
		a.signed, err = a.lock.Vouch(grant.Session.HostID, grant.NoisePublicKey, a.wish.hostName, time.Now())
		return err
	}
	if grant.LockSeq > a.lock.Seq() || check() != nil {
		ctx, cancel := a.bound(ctx)
		defer cancel()
		// The server can withhold statements anyway, so its refusal is no reason to stop.
		if a.lock, err = c.UpdateLock(ctx); err != nil && (a.lock == nil || passing(err) || !errors.As(err, new(*HTTPError))) {
			return err
		}
	}
	if err = check(); err == nil {
		a.wish.hostName = a.signed.Name
	}
	return err
}

// sign judges message 2 (LCK-13), and makes the lock frame if one is due (LCK-9).
func (a *Attachment) sign(asked attempt) error {
	if err := asked.signed.Accepts(a.Host.Extensions, a.Host.Console); err != nil || !a.Host.Extensions.Has(protocol.ExtLock) {
		return err
	}
	wish := a.wish.Wish
	if a.wish.started.Load() {
		wish.Start = nil
	}
	opening, err := asked.lock.SignOpening(asked.lock.key, protocol.Bytes32(a.channel.HandshakeHash()), wish)
	a.opening = []frame.Frame{{Type: frame.Lock, Data: []byte(opening)}}
	return err
}
