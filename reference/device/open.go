package device

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"time"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/channel"
	"bothy.example/terminal/reference/protocol/lock"
)

// Options describe the terminal to open or attach to.
type Options struct {
	Cols, Rows uint16
	// Profile and WorkdirIndex are for an open. The index is for profiles of kind claude.
	Profile      string
	WorkdirIndex *int
	// Name is for an open too. A server without the extension limits refuses it with [ErrNoNames].
	Name string
	// Host is the host that the person means. Give at least its ID for an
	// attach: a grant that named another host would meet another pin, or none.
	// With its key, the person hears of a change before a step-up is spent.
	Host *api.Host
	// HostName and Kind count on a device that has joined a lock. HostName is the name under which an owner
	// must have signed the host: give it whenever the person has named one. Give Kind if the profile was
	// chosen for its kind. A profile of kind claude then needs its WorkdirIndex, even if that is 0.
	HostName string
	Kind     protocol.ProfileKind
	// StepUp steps up before anything is asked, as 4101 demands. Without it the
	// client first looks at the host, and spares the person a step-up that a refusal would follow.
	StepUp bool
	// Timeout, unless it is 0, bounds the request for a grant, and again the
	// handshake. The time that the person takes over a question does not count.
	Timeout time.Duration
}

// Open starts a session on a host. The context bounds the opening, not the session.
func (c *Client) Open(ctx context.Context, host protocol.ID, o Options) (*Attachment, error) {
	return c.connect(ctx, attempt{Options: o, action: api.ActionOpen, target: host})
}

// Attach takes up a session again, and displaces any other attachment to it.
func (c *Client) Attach(ctx context.Context, session protocol.ID, o Options) (*Attachment, error) {
	return c.connect(ctx, attempt{Options: o, action: api.ActionAttach, target: session})
}

// An attempt is one request for a grant.
type attempt struct {
	Options
	action api.Action
	target protocol.ID
	agreed *KeyChange // the new key to which the person has agreed

	wish   *wish
	lock   *Lock     // nil unless the device has joined
	signed lock.Host // the entry of the grant's host

	// These are for a [Terminal], which sends start by itself.
	offer   protocol.Extensions
	granted func(api.Session) // is told before the stream is dialled
}

func (c *Client) connect(ctx context.Context, a attempt) (*Attachment, error) {
	if a.Cols == 0 || a.Rows == 0 {
		return nil, errSize
	}
	var err error
	if a.lock, err = c.Lock(); err != nil {
		return nil, err
	}
	if a.wish == nil {
		a.wish = newWish(a.action, a.Options)
	}
	if h := a.Host; h != nil && h.KeyFingerprint != "" && a.lock == nil {
		fingerprint, computed := h.Fingerprint()
		change, err := c.keyChange(h.ID, Pin{h.NoisePublicKey, h.KeyGeneration, fingerprint}, computed)
		if change != nil {
			a.agreed, err = change, c.confirm(ctx, change)
		}
		if err != nil {
			return nil, err
		}
	}
	for {
		attachment, change, err := c.try(ctx, a)
		switch {
		case change == nil:
			return attachment, c.forgetIfRevoked(err)
		case a.agreed != nil: // a key that changes twice is not put to the person again
			return nil, change
		}
		if err := c.confirm(ctx, change); err != nil {
			return nil, err
		}
		a.agreed = change
	}
}

// try uses one ephemeral key and one grant, unless the grant brings a key that the person has not seen.
func (c *Client) try(ctx context.Context, a attempt) (*Attachment, *KeyChange, error) {
	ephemeral := channel.GenerateKey() // DEV-6
	grant, err := c.grant(ctx, a, ephemeral.Hash())
	if err != nil {
		return nil, nil, err
	}
	var change *KeyChange
	if _, computed := grant.Fingerprint(); a.lock == nil {
		change, err = c.keyChange(grant.Session.HostID, pinOf(grant), computed)
	} else {
		err = c.vouch(ctx, &a, grant)
	}
	if err != nil || change != nil && !a.agrees(change) { // DEV-23
		if a.action == api.ActionOpen {
			c.abandon(ctx, grant, "the host's key is not the trusted one")
		}
		return nil, change, err
	}
	ctx, cancel := a.bound(ctx)
	defer cancel()
	if a.granted != nil {
		a.granted(grant.Session)
	}
	attachment, err := c.dial(ctx, grant, ephemeral, a)
	if errors.Is(err, ErrNoCommands) { // EXE-4
		c.abandon(ctx, grant, "the host runs no commands")
	}
	if errors.Is(err, lock.ErrHostExposed) && a.action == api.ActionOpen { // LCK-13
		c.abandon(ctx, grant, "the host is not locked")
	}
	return attachment, nil, err
}

// abandon closes a session that will not start. Should that fail, it ends at its opening deadline.
func (c *Client) abandon(ctx context.Context, grant api.SessionGrant, reason string) {
	_, _ = c.CloseSession(ctx, grant.Session.ID, reason)
}

func (a attempt) agrees(change *KeyChange) bool {
	return a.agreed != nil && a.agreed.Host == change.Host && a.agreed.Offered.NoisePublicKey == change.Offered.NoisePublicKey
}

func pinOf(g api.SessionGrant) Pin {
	fingerprint, _ := g.Fingerprint()
	return Pin{g.NoisePublicKey, g.KeyGeneration, fingerprint}
}

func (a attempt) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	if a.Timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, a.Timeout)
}

// grant steps up before it asks if it knows that it must, and never before a
// refusal that it can foresee. It asks even then, so that the server has the
// last word and the audit log has the attempt.
func (c *Client) grant(ctx context.Context, a attempt, cek protocol.Bytes32) (grant api.SessionGrant, err error) {
	spent := func() {}
	defer func() { spent() }()
	ask := func() error {
		defer spent()
		ctx, cancel := a.bound(ctx)
		defer cancel()
		if err := c.call(ctx, a.request(cek), &grant); err != nil {
			return orNoNames(err)
		}
		return a.check(grant)
	}
	var foreseen *api.Problem
	stepUp := func() (err error) {
		if !a.StepUp {
			if foreseen, err = c.foresee(ctx, a); foreseen != nil || err != nil {
				return err
			}
		}
		ctx, cancel := context.WithCancel(ctx)
		spent = cancel
		if err := c.config.StepUp(ctx, c, api.StepUpApprovalRequest{Action: a.action, TargetID: a.target, ClientEphemeralKeyHash: cek}); err != nil {
			return stepUpError(err)
		}
		return nil
	}
	if c.config.StepUp != nil && (a.action == api.ActionOpen || a.StepUp) {
		if err = stepUp(); err != nil {
			return grant, err
		}
	}
	if err = ask(); !IsProblem(err, api.CodeStepUpRequired) || c.config.StepUp == nil {
		return grant, err
	}
	if foreseen == nil {
		err = stepUp()
	}
	switch {
	case foreseen != nil:
		err = &HTTPError{Problem: foreseen}
	case err == nil:
		err = ask()
	}
	return grant, err
}

func (a attempt) request(cek protocol.Bytes32) Request { // DEV-7
	pinChanged := a.agreed != nil // DEV-24
	if a.action == api.ActionAttach {
		return Request{Method: http.MethodPost, Path: sessionPath(a.target) + "/attach", offer: a.wholeOffer(), Body: api.AttachRequest{
			Cols: a.Cols, Rows: a.Rows, ClientEphemeralKeyHash: cek, PinChanged: pinChanged,
		}}
	}
	return Request{Method: http.MethodPost, Path: hostPath(a.target) + "/terminal/sessions", offer: a.wholeOffer(), Body: api.OpenRequest{
		Profile: a.Profile, WorkdirIndex: a.WorkdirIndex, Name: optional(a.Name),
		Cols: a.Cols, Rows: a.Rows, ClientEphemeralKeyHash: cek, PinChanged: pinChanged,
	}}
}

// streamPath has no dot and no escape, so it cannot lead elsewhere.
var streamPath = regexp.MustCompile(`^/api/v1/terminal/sessions/[A-Za-z0-9/_-]+$`)

// maxStreamPath is apart from the pattern, where it would cost every start a millisecond.
const maxStreamPath = len("/api/v1/terminal/sessions/") + 256

func (a attempt) check(g api.SessionGrant) error {
	switch {
	case g.NoiseProtocol != protocol.Noise || g.PrologueVersion != protocol.Name: // DEV-8
		return errors.New("the server's grant is for another protocol")
	case a.action == api.ActionOpen && g.Session.HostID != a.target, a.action == api.ActionAttach && g.Session.ID != a.target: // DEV-9
		return errors.New("the server's grant is for another host or session")
	case a.Host != nil && g.Session.HostID != a.Host.ID: // DEV-39
		return errors.New("the server's grant is for another host")
	case len(g.StreamPath) > maxStreamPath || !streamPath.MatchString(g.StreamPath): // DEV-9
		return errors.New("the server's grant has an unusable stream_path")
	}
	return nil
}
