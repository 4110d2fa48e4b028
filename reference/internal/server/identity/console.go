package identity

import (
	"encoding/json"
	"net/http"

	"github.com/go-webauthn/webauthn/webauthn"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

const cookieKind protocol.CodeKind = "con"

// cookie is kept from scripts, from other sites and, by its prefix, from other hosts (IDN-6).
func (s *Service) cookie(value string, maxAge int) *http.Cookie {
	name := "bothy_console"
	if s.cfg.Secure() && s.cfg.Prefix() == "" {
		name = "__Host-" + name
	} else if s.cfg.Secure() { // __Host- would send it to all that shares the host
		name = "__Secure-" + name
	}
	return &http.Cookie{
		Name: name, Value: value, Path: s.cfg.Prefix() + "/", MaxAge: maxAge,
		Secure: s.cfg.Secure(), HttpOnly: true, SameSite: http.SameSiteStrictMode,
	}
}

// ForeignOrigin reports whether r comes from a page that is not this server's.
func (s *Service) ForeignOrigin(r *http.Request) bool {
	origins := r.Header.Values("Origin")
	return len(origins) > 1 || len(origins) == 1 && origins[0] != s.cfg.Origin()
}

// fromConsole refuses what another site could make a browser send (IDN-6).
func (s *Service) fromConsole(r *http.Request) error {
	if s.ForeignOrigin(r) {
		return forbidden(api.ReasonForeignRequest, "the console works only at "+s.cfg.BaseURL())
	}
	if r.Method != http.MethodGet && r.Method != http.MethodHead && r.Header.Get(api.ConsoleHeader) != "1" {
		return forbidden(api.ReasonForeignRequest, "a console's write needs the header "+api.ConsoleHeader+": 1")
	}
	return nil
}

func (s *Service) consoleCaller(r *http.Request) (Caller, error) {
	cookies := r.CookiesNamed(s.cookie("", 0).Name)
	if len(cookies) != 1 || cookieKind.Check(cookies[0].Value) != nil { // a second one was planted
		return Caller{}, errNoCredential
	}
	if err := s.fromConsole(r); err != nil {
		return Caller{}, err
	}
	c, err := caller(r.Context(), s.db, `l.secret_mac = $1`, s.keys.MAC(loginPurpose, cookies[0].Value))
	return c, orElse(err, errNoCredential)
}

func (s *Service) consoleChallenge(w http.ResponseWriter, _ *http.Request) error {
	if s.webauthn == nil {
		return errNoRelyingParty
	}
	ch := s.challenge(protocol.NewID(), forConsoleLogin, protocol.ID{})
	options, _, err := s.webauthn.BeginDiscoverableLogin(webauthn.WithChallenge(ch.bytes()))
	if err != nil {
		return err
	}
	text, err := json.Marshal(options.Response)
	return httpx.Reply(w, http.StatusOK, api.PasskeyChallenge{ChallengeID: ch.id, ExpiresAt: ch.expires, PasskeyOptions: text}, err)
}

func (s *Service) consoleLogin(w http.ResponseWriter, r *http.Request) error {
	var req api.ConsoleLoginRequest
	if err := httpx.Decode(r, &req); err != nil {
		return err
	}
	ctx, ch := r.Context(), s.challenge(req.ChallengeID, forConsoleLogin, protocol.ID{})
	if p, _, err := s.verifyAssertion(ctx, s.db, protocol.ID{}, ch, req.Credential); err != nil { // a stranger gets no write lock
		return s.audit.Refused(ctx, audit.Event{Action: actionLogin, Target: p.UserID}, err)
	}
	return s.admitConsole(w, r, req.DeviceName, func(tx *store.Tx, _ *audit.Event) (api.Passkey, error) {
		return s.assert(ctx, tx, protocol.ID{}, ch, req.Credential)
	})
}

func (s *Service) invitationChallenge(w http.ResponseWriter, r *http.Request) error {
	var req api.InvitationChallengeRequest
	if err := httpx.Decode(r, &req); err != nil {
		return err
	}
	invitation, err := s.findInvitation(r.Context(), s.db, req.Code)
	if err != nil {
		return err
	}
	answer, err := s.registrationChallenge(r.Context(), invitation.UserID, s.challenge(protocol.NewID(), forInvitation, invitation.ID))
	return httpx.Reply(w, http.StatusOK, answer, err)
}

func (s *Service) acceptInvitation(w http.ResponseWriter, r *http.Request) error {
	var req api.AcceptInvitationRequest
	if err := httpx.Decode(r, &req); err != nil {
		return err
	}
	ctx := r.Context()
	if err := s.screenInvitation(ctx, req.Code); err != nil {
		return err
	}
	return s.admitConsole(w, r, req.DeviceName, func(tx *store.Tx, e *audit.Event) (api.Passkey, error) {
		invitation, err := s.redeem(ctx, tx, e, req.Code)
		if err != nil {
			return api.Passkey{}, err
		}
		p, err := s.register(ctx, tx, invitation.UserID, s.challenge(req.ChallengeID, forInvitation, invitation.ID), req.AddPasskeyRequest)
		if err != nil {
			return p, err
		}
		return p, s.audit.Append(ctx, tx, audit.Event{Action: "passkey.add", Actor: audit.Actor{Kind: api.SubjectUser, ID: p.UserID}, Target: p.ID})
	})
}

// admitConsole logs a browser in as the holder of the passkey that prove returns.
func (s *Service) admitConsole(w http.ResponseWriter, r *http.Request, deviceName string, prove func(*store.Tx, *audit.Event) (api.Passkey, error)) error {
	if err := s.fromConsole(r); err != nil {
		return err
	}
	if err := httpx.CheckText("/device_name", deviceName, maxName); err != nil {
		return err
	}
	var c Caller
	var secret string
	e := audit.Event{Action: actionLogin}
	if err := s.audit.Write(r.Context(), &e, func(tx *store.Tx) error {
		p, err := prove(tx, &e)
		if err == nil {
			c, secret, err = s.admit(r.Context(), tx, &e, admission{user: p.UserID, passkey: p.ID, deviceName: deviceName})
		}
		return err
	}); err != nil {
		return err
	}
	// The server ends the login, so the cookie only has to outlast it.
	http.SetCookie(w, s.cookie(secret, int(max(s.cfg.Auth.LoginTTL, s.cfg.Auth.ConsoleLoginTTL).Seconds())))
	return s.me(w, r, c)
}
