package identity

import (
	"context"
	"encoding/json"

	wa "github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/webauthn"

	"bothy.example/terminal/reference/internal/server/config"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// maxCredential bounds a WebAuthn answer, which is parsed under the write lock.
const maxCredential = 32 << 10

var (
	errNoPasskey      = conflict(api.ReasonPasskeysUnavailable, "this needs a passkey, and you have none; an invitation from an owner adds one")
	errNoRelyingParty = conflict(api.ReasonPasskeysUnavailable, "passkeys need a server.public_url with localhost or a full name, such as term.example.org")
	errPasskeyRefused = unauthenticated(api.ReasonPasskeyRefused, "the passkey is unknown here, did not verify its user, or answered another challenge")
	errDisabled       = unauthenticated(api.ReasonUserDisabled, "an owner has disabled this person")
)

// newRelyingParty returns nil for a public URL whose host is no domain name.
func newRelyingParty(cfg config.Config) *webauthn.WebAuthn {
	timeout := webauthn.TimeoutConfig{Timeout: cfg.Auth.ChallengeTTL}
	party, _ := webauthn.New(&webauthn.Config{
		RPID:                  cfg.Hostname(),
		RPDisplayName:         "Bothy terminal",
		RPOrigins:             []string{cfg.Origin()},
		AttestationPreference: wa.PreferNoAttestation,
		AuthenticatorSelection: wa.AuthenticatorSelection{
			RequireResidentKey: wa.ResidentKeyRequired(), // a login begins without a name
			ResidentKey:        wa.ResidentKeyRequirementRequired,
			UserVerification:   wa.VerificationRequired, // IDN-13
		},
		Timeouts: webauthn.TimeoutsConfig{Login: timeout, Registration: timeout},
		// Password managers add outputs that nobody asked for, and none is read.
		ExtensionsUnsolicitedOutputPolicy: wa.UnsolicitedOutputPolicyIgnore,
	})
	return party
}

// A holder is a person with their passkeys, as the WebAuthn library wants one.
type holder struct {
	api.User
	credentials []webauthn.Credential
}

func (h holder) WebAuthnID() []byte                         { return h.ID[:] }
func (h holder) WebAuthnName() string                       { return h.Name }
func (h holder) WebAuthnDisplayName() string                { return h.Name }
func (h holder) WebAuthnCredentials() []webauthn.Credential { return h.credentials }

func readHolder(ctx context.Context, q store.Querier, user protocol.ID) (h holder, err error) {
	if h.User, err = readUser(ctx, q, user); err != nil {
		return h, err
	}
	h.credentials, err = store.All(ctx, q, func(r store.Row) (c webauthn.Credential, err error) {
		err = r.Scan(store.JSON(&c))
		return c, err
	}, `SELECT credential FROM passkeys WHERE user_id = $1 ORDER BY id`, user)
	return h, err
}

// assertionOptions asks for one of a person's passkeys.
func (s *Service) assertionOptions(ctx context.Context, user protocol.ID, ch challenge) (json.RawMessage, error) {
	h, err := readHolder(ctx, s.db, user)
	if err != nil {
		return nil, err
	}
	if s.webauthn == nil || len(h.credentials) == 0 {
		return nil, errNoPasskey
	}
	options, _, err := s.webauthn.BeginLogin(h, webauthn.WithChallenge(ch.bytes()))
	if err != nil {
		return nil, err
	}
	return json.Marshal(options.Response)
}

// assert verifies a passkey's answer to ch, spends ch, and returns the passkey.
// It must be user's, unless user is zero.
func (s *Service) assert(ctx context.Context, tx *store.Tx, user protocol.ID, ch challenge, credential []byte) (api.Passkey, error) {
	p, used, err := s.verifyAssertion(ctx, tx, user, ch, credential)
	if err != nil {
		return p, err
	}
	if err := ch.spend(ctx, tx); err != nil {
		return p, err
	}
	if used.Authenticator.CloneWarning { // its counter did not advance
		return p, errPasskeyRefused
	}
	return p, changeOne(ctx, tx, `UPDATE passkeys SET credential = $1, last_used_at = $2 WHERE id = $3`, store.JSON(used), tx.Now, p.ID)
}

func (s *Service) verifyAssertion(ctx context.Context, q store.Querier, user protocol.ID, ch challenge, credential []byte) (p api.Passkey, used *webauthn.Credential, err error) {
	if s.webauthn == nil || len(credential) > maxCredential {
		return p, nil, errPasskeyRefused
	}
	answer, err := wa.ParseCredentialRequestResponseBytes(credential)
	if err != nil {
		return p, nil, errPasskeyRefused
	}
	p, err = scanPasskey(q.Row(ctx, selectPasskeys+` WHERE credential_id = $1`, protocol.EncodeBase64(answer.RawID)))
	if err != nil {
		return p, nil, orElse(err, errPasskeyRefused)
	}
	h, err := readHolder(ctx, q, p.UserID)
	if err != nil {
		return p, nil, err
	}
	_, session, err := s.webauthn.BeginLogin(h, webauthn.WithChallenge(ch.bytes()))
	if err == nil {
		used, err = s.webauthn.ValidateLogin(h, *session, answer)
	}
	if err != nil || !user.IsZero() && user != h.ID {
		return p, nil, errPasskeyRefused
	}
	if h.Disabled { // only the passkey's holder learns this (IDN-23)
		return p, nil, errDisabled
	}
	return p, used, nil
}

// beginRegistration gives the same result for the same challenge, so nothing is kept in between.
func (s *Service) beginRegistration(h holder, ch challenge) (*wa.CredentialCreation, *webauthn.SessionData, error) {
	if s.webauthn == nil {
		return nil, nil, errNoRelyingParty
	}
	if len(h.credentials) >= maxPasskeys {
		return nil, nil, conflict(api.ReasonLimitReached, "this person has too many passkeys; revoke one")
	}
	return s.webauthn.BeginRegistration(h,
		webauthn.WithExclusions(webauthn.Credentials(h.credentials).CredentialDescriptors()),
		func(o *wa.PublicKeyCredentialCreationOptions) error {
			o.Challenge = ch.bytes()
			return nil
		})
}

func (s *Service) registrationChallenge(ctx context.Context, user protocol.ID, ch challenge) (api.PasskeyChallenge, error) {
	answer := api.PasskeyChallenge{ChallengeID: ch.id, ExpiresAt: ch.expires}
	h, err := readHolder(ctx, s.db, user)
	if err != nil {
		return answer, err
	}
	options, _, err := s.beginRegistration(h, ch)
	if err == nil {
		answer.PasskeyOptions, err = json.Marshal(options.Response)
	}
	return answer, err
}

// verifyRegistration returns the new credential in an answer to ch, and spends ch.
func (s *Service) verifyRegistration(ctx context.Context, tx *store.Tx, h holder, ch challenge, credential []byte) (*webauthn.Credential, error) {
	_, session, err := s.beginRegistration(h, ch)
	if err != nil {
		return nil, err
	}
	if len(credential) > maxCredential {
		return nil, errPasskeyRefused
	}
	answer, err := wa.ParseCredentialCreationResponseBytes(credential)
	if err != nil {
		return nil, errPasskeyRefused
	}
	created, err := s.webauthn.CreateCredential(h, *session, answer)
	if err != nil {
		return nil, errPasskeyRefused
	}
	created.Attestation = webauthn.CredentialAttestation{} // never judged, so not kept
	return created, ch.spend(ctx, tx)
}
