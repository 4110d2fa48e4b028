package sessions

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/authz"
	"bothy.example/terminal/reference/internal/server/bus"
	"bothy.example/terminal/reference/internal/server/hosts"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/identity"
	"bothy.example/terminal/reference/internal/server/node"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/token"
)

// An opening is an open or an attach on its way to a session grant.
type opening struct {
	*Service
	caller  identity.Caller
	intent  identity.Intent
	event   audit.Event
	session *Session // for an open, not saved yet
	host    *hosts.Host
	request authz.Request
	stepUp  identity.StepUp
	offer   protocol.Offer
	lockSeq int
}

// channelExtensions are those between device and host that this server lets through.
const channelExtensions = protocol.ExtResume + "," + protocol.ExtTerminal + "," + protocol.ExtScreen + "," +
	protocol.ExtExec + "," + protocol.ExtExecPTY + "," + protocol.ExtLock

func (s *Service) newOpening(r *http.Request, c identity.Caller, action api.Action, body api.AttachRequest) (*opening, error) {
	target, err := httpx.PathID(r, "id")
	switch {
	case err != nil:
		return nil, err
	case body.Cols == 0:
		return nil, httpx.Invalid("/cols", protocol.FieldInvalid)
	case body.Rows == 0:
		return nil, httpx.Invalid("/rows", protocol.FieldInvalid)
	}
	o := &opening{Service: s, caller: c, event: audit.Event{Action: "terminal." + string(action), Actor: c.Actor()},
		intent: identity.Intent{Action: action, Target: target, CEK: body.ClientEphemeralKeyHash}}
	o.offer = protocol.OfferIn(r.Header.Values(protocol.ExtensionsHeader))
	if body.PinChanged {
		o.event.Set("pin_changed", true)
	}
	return o, nil
}

func (s *Service) open(w http.ResponseWriter, r *http.Request, c identity.Caller, req api.OpenRequest) error {
	o, err := s.newOpening(r, c, api.ActionOpen, api.AttachRequest{
		Cols: req.Cols, Rows: req.Rows, ClientEphemeralKeyHash: req.ClientEphemeralKeyHash, PinChanged: req.PinChanged})
	if err != nil {
		return err
	}
	ctx := r.Context()
	o.event.Host = o.intent.Target
	o.session = &Session{Host: o.intent.Target, Person: c.UserID, Profile: req.Profile, Workdir: req.WorkdirIndex}
	if o.session.Exec = o.kind(); o.session.Exec != "" { // EXE-5
		o.event.Set("exec", true)
	}
	err = s.Audit.Write(ctx, &o.event, func(tx *store.Tx) error {
		if err := o.session.claimName(ctx, tx, req.Name); err != nil { // before anyone is asked for a step-up
			return err
		}
		if err := o.countSessions(ctx, tx); err != nil {
			return err
		}
		if err := o.authorize(ctx, tx); err != nil {
			return err
		}
		o.session.ID, o.session.SessionUser, o.session.Life = protocol.NewID(), o.request.Person.SessionUser, Opened(tx.Now, s.limitsOf(o.session))
		o.event.Session = o.session.ID
		return s.save(ctx, tx, o.session)
	})
	return o.reply(w, http.StatusCreated, err)
}

// kind returns the kind of session that the request asks for (EXE-5).
func (o *opening) kind() protocol.Extensions {
	return o.offer.Answer(protocol.ExtExec + "," + protocol.ExtExecPTY).Exec()
}

func (o *opening) countSessions(ctx context.Context, tx *store.Tx) error {
	const count = `SELECT count(*) FROM sessions WHERE ` + live + ` AND closed_at IS NULL`
	return tx.Row(ctx, `SELECT (`+count+` AND user_id = $1), (`+count+` AND host_id = $2)`, o.session.Person, o.session.Host).
		Scan(&o.request.PersonSessions, &o.request.HostSessions)
}

func (s *Service) attach(w http.ResponseWriter, r *http.Request, c identity.Caller, req api.AttachRequest) error {
	o, err := s.newOpening(r, c, api.ActionAttach, req)
	if err != nil {
		return err
	}
	ctx := r.Context()
	o.event.Session = o.intent.Target
	o.awaitStart(ctx)
	err = o.attach(ctx)
	if p, ok := errors.AsType[*api.Problem](err); ok && p.Code == api.CodeStepUpRequired && o.request.Resumes() && o.session.State == api.SessionActive {
		err = o.attachIfSilent(ctx, err)
	}
	return o.reply(w, http.StatusOK, s.Audit.Refused(ctx, o.event, err))
}

// startPoll is how often a waiting attach reads its row, which any node may change.
const startPoll = 25 * time.Millisecond

// awaitStart lets a session.started that may be on its way arrive, so that the
// token says attach if there is a PTY (LIF-22). It leaves errors to attach.
func (o *opening) awaitStart(ctx context.Context) {
	for now := time.Now(); ; time.Sleep(startPoll) {
		r, err := Load(ctx, o.DB, o.intent.Target)
		if err != nil || r.Person != o.caller.UserID || !time.Now().Before(r.StartDue(now, o.limitsOf(r))) {
			return
		}
	}
}

// attachIfSilent serves a device whose network has dropped, and whose session
// therefore still looks active (RLY-17).
func (o *opening) attachIfSilent(ctx context.Context, refusal error) error {
	if o.session.SessionGrant != Claimed {
		return refusal
	}
	lives, err := store.Column[bool](o.DB.Row(ctx, `SELECT `+node.Lives("$1"), o.session.Node))
	if lives {
		lives, err = o.Node.Probe(ctx, bus.Note{Topic: bus.ProbeStream, Node: o.session.Node, Session: o.session.ID})
	}
	if err != nil || lives {
		return cmp.Or(err, refusal)
	}
	if err := o.DB.Write(ctx, func(tx *store.Tx) error {
		_, _, err := o.step(ctx, tx, o.session.ID, Event{Kind: Parted, Generation: o.session.Generation}, audit.System)
		return err
	}); err != nil {
		return err
	}
	return o.attach(ctx)
}

func (o *opening) attach(ctx context.Context) error {
	return o.DB.Write(ctx, func(tx *store.Tx) (err error) {
		if o.session, err = Load(ctx, tx, o.intent.Target); err != nil {
			return httpx.OrNotFound(err)
		}
		// A limit that has passed counts, even if no sweep has seen it yet.
		now, _ := o.session.Step(Event{Kind: Tick}, tx.Now, o.limitsOf(o.session))
		o.event.Host = o.session.Host
		o.request.Attach = &authz.Session{Person: o.session.Person, Origin: o.session.Origin, State: now.State, DetachedAt: now.DetachedAt}
		if err := o.authorize(ctx, tx); err != nil {
			return err
		}
		o.event.Set("quick", !o.request.StepUp)
		if _, err := o.Apply(ctx, tx, o.session, Event{Kind: Reissued}, o.event.Actor); err != nil {
			return err
		}
		return o.Audit.Append(ctx, tx, o.event)
	})
}

// authorize gathers the facts and decides. It runs under the write lock, so
// they hold until the session grant is committed (AUZ-21).
func (o *opening) authorize(ctx context.Context, tx *store.Tx) error {
	if err := o.gather(ctx, tx); err != nil {
		return err
	}
	switch rule := authz.Authorize(o.request, tx.Now, o.ruleLimits()); rule {
	case authz.Allowed, authz.StepUp:
		if err := o.checkLock(ctx, tx); err != nil {
			return err
		} else if rule == authz.StepUp {
			return o.caller.StepUpRequired()
		}
	default:
		return rule.Problem()
	}
	o.session.Origin, o.session.Connection, o.session.Node = o.request.Origin, o.host.Connection, protocol.ID{}
	o.event.Set("profile", audit.Name(o.session.Profile))
	o.event.Set("os_user", audit.Name(o.request.Person.SessionUser))
	if assignee := o.host.Assignee; !assignee.IsZero() && assignee != o.caller.UserID { // AUZ-20
		o.event.Set("foreign_assignee", true)
	}
	if !o.request.StepUp {
		return nil
	}
	return o.Identity.SpendStepUp(ctx, tx, o.stepUp) // AUZ-15
}

func (s *Service) ruleLimits() authz.Limits {
	t := s.Terminal
	return authz.Limits{SessionsPerPerson: t.MaxSessionsPerPerson, SessionsPerHost: t.MaxSessionsPerHost, QuickReattach: t.QuickReattachWindow}
}

func (o *opening) gather(ctx context.Context, tx *store.Tx) (err error) {
	c, q := &o.caller, &o.request
	if err := o.Identity.Recheck(ctx, tx, c); err != nil {
		return err
	}
	if o.host, err = hosts.Load(ctx, tx, o.session.Host); err != nil {
		return httpx.OrNotFound(err)
	}
	o.session.hostLimits = o.host.Limits
	if q.Person, err = hosts.Standing(ctx, tx, o.host.ID, c.UserID, c.Owner, tx.Now); err != nil {
		return err
	}
	o.stepUp, err = o.Identity.StepUp(ctx, tx, *c, o.intent)
	q.Authenticated, q.IsPerson, q.Console, q.StepUp = true, c.Person(), c.Console, o.stepUp.Fresh
	q.Origin, q.Host = authz.Origin{Device: c.DeviceID, Login: c.LoginID}, o.host.Facts()
	q.Profile, q.WorkdirIndex = o.session.Profile, o.session.Workdir
	q.Kind, q.AskedKind = o.session.Exec, o.kind()
	return err
}

// reply answers with the session grant, unless there is an error.
func (o *opening) reply(w http.ResponseWriter, status int, err error) error {
	if p, ok := errors.AsType[*api.Problem](err); ok {
		o.metrics.denials.WithLabelValues(cmp.Or(p.Reason, p.Code)).Inc()
	}
	if err != nil {
		return err
	}
	claims := o.claims(time.Now())
	kid, key := o.Keys.Signer()
	text, err := token.Issue(key, kid, claims)
	if err != nil {
		return err
	}
	o.metrics.sessionGrants.WithLabelValues(string(o.intent.Action)).Inc()
	return httpx.Reply(w, status, api.SessionGrant{
		Session: o.view(o.session), SessionToken: text, SessionTokenExpiresAt: time.Unix(claims.Exp, 0), StreamPath: api.StreamPath(o.session.ID),
		NoisePublicKey: o.host.NoiseKey, KeyFingerprint: o.host.Fingerprint(), KeyGeneration: o.host.KeyGeneration,
		NoiseProtocol: protocol.Noise, PrologueVersion: protocol.Name, AuthPublicKey: o.host.AuthKey, LockSeq: o.lockSeq,
	}, nil)
}

// TOK-2, TOK-3
func (o *opening) claims(now time.Time) token.Claims {
	att := token.Attach
	if o.request.Starts() {
		att = token.Open
	}
	return token.Claims{
		Iss: o.Keys.Instance, Aud: o.host.ID, Sub: o.caller.UserID, Dev: o.caller.DeviceID, Sid: o.session.ID, Jti: protocol.NewID(),
		Iat: now.Unix(), Exp: now.Unix() + int64(o.Terminal.SessionTokenTTL/time.Second), Cek: o.intent.CEK,
		Prf: o.session.Profile, Osu: o.session.SessionUser, Wdi: o.request.Workdir(), Own: o.caller.Owner, Att: att,
		Ext: protocol.Offer(o.offer.Answer(channelExtensions)), // EXT-2
	}
}
