package identity

import (
	"context"
	"errors"
	"net/http"
	"time"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/naming"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

const (
	maxLogins    = 200 // live ones, for each person
	loginPurpose = "login"
	actionLogin  = "login.create"
)

// An admission is all that a new login is made of.
type admission struct {
	user       protocol.ID
	passkey    protocol.ID // that let it in, if one did
	deviceName string
	jkt        string // empty for a console
	stepUpKey  *protocol.JWK
}

// checkDevice validates what a native device says of itself.
func checkDevice(name string, stepUpKey *protocol.JWK, jkt string) error {
	if stepUpKey != nil {
		if _, err := stepUpKey.Public(); err != nil {
			return httpx.Explain(httpx.Invalid("/step_up_jwk", protocol.FieldInvalid), err.Error())
		}
		if stepUpKey.Thumbprint() == jkt { // IDN-14
			return httpx.Explain(httpx.Invalid("/step_up_jwk", protocol.FieldInvalid), "the step-up key must differ from the DPoP key")
		}
	}
	return httpx.CheckText("/device_name", name, maxName)
}

// admit makes a login, and returns it with its refresh token or cookie. It fills in e.
func (s *Service) admit(ctx context.Context, tx *store.Tx, e *audit.Event, a admission) (c Caller, secret string, err error) {
	if err := requireBelow(ctx, tx, maxLogins, "this person has too many logins; revoke some devices",
		`SELECT COUNT(*) FROM logins WHERE user_id = $1 AND ended_at IS NULL`, a.user); err != nil {
		return c, "", err
	}
	device, err := admitDevice(ctx, tx, a)
	if err != nil {
		return c, "", err
	}
	id, secret, lifetime := protocol.NewID(), api.RefreshToken.New(), s.cfg.Auth.LoginTTL
	var stepUp time.Time
	if a.jkt == "" { // the passkey just shown serves for changes, but each opening takes its own
		secret, lifetime, stepUp = cookieKind.New(), s.cfg.Auth.ConsoleLoginTTL, tx.Now
	}
	if _, err := tx.Exec(ctx, `
		INSERT INTO logins (id, user_id, device_id, passkey_id, secret_mac, created_at, expires_at, step_up_at, step_up_spent)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, TRUE)`,
		id, a.user, device, a.passkey, s.keys.MAC(loginPurpose, secret), tx.Now, tx.Now.Add(lifetime), stepUp); err != nil {
		return c, "", err
	}
	if c, err = caller(ctx, tx, `l.id = $1`, id); err != nil {
		return c, "", err
	}
	e.Actor, e.Target = c.Actor(), id
	e.Set("passkey_id", a.passkey)
	e.Set("step_up_key", a.stepUpKey != nil)
	return c, secret, nil
}

// admitDevice finds a native device again by its key. Its earlier login ends:
// the step-up key belongs to the device, and this login may bring another.
func admitDevice(ctx context.Context, tx *store.Tx, a admission) (id protocol.ID, err error) {
	kind, jkt, key := api.DeviceConsole, any(nil), any(nil)
	if a.jkt != "" {
		kind, jkt = api.DeviceNative, a.jkt
	}
	if a.stepUpKey != nil {
		key = store.JSON(a.stepUpKey)
	}
	err = tx.Row(ctx, `SELECT id FROM devices WHERE user_id = $1 AND jkt = $2 AND revoked_at IS NULL`, a.user, jkt).Scan(&id)
	if errors.Is(err, store.ErrNotFound) {
		id = protocol.NewID()
	} else if err != nil {
		return id, err
	}
	if _, err := endLogins(ctx, tx, protocol.ReasonLogout, `device_id = $3`, id); err != nil {
		return id, err
	}
	name, err := naming.Among(`devices WHERE user_id = $1 AND `+loggedIn, a.user, tx.Now).Fit(ctx, tx, id, a.deviceName, maxName)
	if err != nil {
		return id, err
	}
	_, err = tx.Exec(ctx, `
		INSERT INTO devices (id, user_id, kind, name, jkt, step_up_key, created_at, last_seen_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $7)
		ON CONFLICT (id) DO UPDATE SET name = $4, step_up_key = $6, last_seen_at = $7`, id, a.user, kind, name, jkt, key, tx.Now)
	return id, err
}

// endLogins ends the live logins that match, and with them their terminal
// sessions (IDN-10). In the condition $1 is now, and args begin at $3.
func endLogins(ctx context.Context, tx *store.Tx, reason protocol.CloseReason, condition string, args ...any) (int64, error) {
	n, err := tx.Exec(ctx, `UPDATE logins SET ended_at = $1, end_reason = $2 WHERE ended_at IS NULL AND (`+condition+`)`,
		append([]any{tx.Now, reason}, args...)...)
	if n > 0 {
		tx.RightsChanged()
	}
	return n, err
}

// extend restarts a login's lifetime.
func (s *Service) extend(ctx context.Context, q store.Querier, c Caller) error {
	now, lifetime := store.Now(), s.cfg.Auth.LoginTTL
	if c.Console {
		lifetime = s.cfg.Auth.ConsoleLoginTTL
	}
	if _, err := q.Exec(ctx, `UPDATE logins SET expires_at = $1 WHERE id = $2 AND ended_at IS NULL AND expires_at > $3`,
		now.Add(lifetime), c.LoginID, now); err != nil {
		return err
	}
	_, err := q.Exec(ctx, `UPDATE devices SET last_seen_at = $1 WHERE id = $2`, now, c.DeviceID)
	return err
}

func (s *Service) enrol(w http.ResponseWriter, r *http.Request) error {
	jkt, err := s.deviceKey(r)
	if err != nil {
		return err
	}
	var req api.EnrolRequest
	if err := httpx.Decode(r, &req); err != nil {
		return err
	}
	if err := checkDevice(req.DeviceName, req.StepUpJWK, jkt); err != nil {
		return err
	}
	if err := s.screenInvitation(r.Context(), req.Code); err != nil {
		return err
	}
	var tokens api.Tokens
	ctx, e := r.Context(), audit.Event{Action: actionLogin}
	err = s.audit.Write(ctx, &e, func(tx *store.Tx) error {
		invitation, err := s.redeem(ctx, tx, &e, req.Code)
		if err != nil {
			return err
		}
		c, secret, err := s.admit(ctx, tx, &e, admission{user: invitation.UserID, deviceName: req.DeviceName, jkt: jkt, stepUpKey: req.StepUpJWK})
		if err == nil {
			tokens, err = s.issueTokens(c, secret)
		}
		return err
	})
	return httpx.Reply(w, http.StatusCreated, tokens, err)
}

func (s *Service) logout(w http.ResponseWriter, r *http.Request, c Caller) error {
	if err := s.change(r.Context(), &c, &audit.Event{Action: "login.logout", Target: c.LoginID}, func(tx *store.Tx) error {
		_, err := endLogins(r.Context(), tx, protocol.ReasonLogout, `id = $3`, c.LoginID)
		return err
	}); err != nil {
		return err
	}
	if c.Console {
		http.SetCookie(w, s.cookie("", -1))
	}
	return httpx.NoContent(w, nil)
}
