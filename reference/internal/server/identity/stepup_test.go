package identity_test

import (
	"crypto/ed25519"
	"testing"
	"time"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/server/config"
	. "bothy.example/terminal/reference/internal/server/servertest"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/token"
)

func challenge(d *Device) api.StepUpChallenge {
	return Call[api.StepUpChallenge](d, "POST /auth/step-up/challenge", nil)
}

func answer(d *Device, ch api.StepUpChallenge, key ed25519.PrivateKey, login protocol.ID, at time.Time) error {
	signature := must.Get(token.SignStepUp(key, login, ch.Challenge, at))
	return d.Send("POST /auth/step-up/device-key", api.DeviceKeyStepUpRequest{ChallengeID: ch.ChallengeID, Signature: signature}, nil)
}

// manage makes an owner's change.
func manage(d *Device) error {
	return d.Send("POST /groups", api.GroupRequest{Name: "g" + protocol.NewID().String()}, nil)
}

// IDN-11, IDN-12
func TestStepUpByDeviceKey(t *testing.T) {
	Each(t, func(t *testing.T, cfg config.Config) {
		s := Start(t, cfg)
		ann, other := s.Owner(t, "ann").With(), s.Owner(t, "ann")
		login, now := ann.Tokens().LoginID, time.Now()
		renamed := challenge(ann)
		renamed.ChallengeID = protocol.NewID()
		for _, err := range []error{
			answer(ann, challenge(ann), ann.Key, login, now),
			answer(ann, challenge(ann), other.StepUpKey, login, now),
			answer(ann, challenge(ann), ann.StepUpKey, other.Tokens().LoginID, now),
			answer(ann, challenge(other), ann.StepUpKey, login, now),
			answer(ann, renamed, ann.StepUpKey, login, now),
		} {
			Refused(t, err, "unauthenticated signature_invalid")
		}
		Refused(t, answer(ann, challenge(ann), ann.StepUpKey, login, now.Add(-time.Hour)), "unauthenticated clock_skew")
		Refused(t, manage(ann), "step_up_required")

		ch := challenge(ann)
		Equal(t, "step-ups from one challenge", Race(6, func(int) error { return answer(ann, ch, ann.StepUpKey, login, time.Now()) }), 1)
		OK(t, manage(ann))
		Refused(t, manage(other.With()), "step_up_required")
	})
}

// IDN-11
func TestAChallengeExpires(t *testing.T) {
	t.Parallel()
	cfg := Config(t)
	cfg.Auth.ChallengeTTL = 20 * time.Millisecond
	ann := Start(t, cfg).Owner(t, "ann")
	ch := challenge(ann)
	testkit.Eventually(t, "the challenge to expire", func() bool { return time.Now().After(ch.ExpiresAt) })
	Refused(t, answer(ann, ch, ann.StepUpKey, ann.Tokens().LoginID, time.Now()), "unauthenticated challenge_unusable")
}

// IDN-14
func TestANewLoginDoesNotInheritTheStepUpKey(t *testing.T) {
	t.Parallel()
	ann := Start(t, Config(t)).Owner(t, "ann")
	OK(t, ann.Enrol(t.Context(), api.EnrolRequest{Code: ann.Invite(ann.ID()), DeviceName: "laptop"}))
	Refused(t, ann.StepUp(t.Context(), ann.StepUpKey), "forbidden no_step_up_key")
}

// IDN-15, AUD-2
func TestAnOwnersChangeNeedsAnOwnerAndARecentStepUp(t *testing.T) {
	EachStarted(t, func(t *testing.T, s *Server, ann *Device) {
		bob := ann.Person("bob")
		OK(t, bob.StepUp(t.Context(), bob.StepUpKey))
		Refused(t, manage(bob), "forbidden owner_required")
		denial := s.Audited(t, "group.create")[0]
		Equal(t, "the denial", []any{denial.Outcome, denial.ActorID, denial.DeviceID, string(denial.Detail)},
			[]any{"denied", bob.ID(), bob.Tokens().DeviceID, `{"code":"forbidden","reason":"owner_required"}`})

		change(t, s, `UPDATE logins SET step_up_at = $1, step_up_spent = TRUE`, time.Now().Add(-4*time.Minute))
		OK(t, manage(ann.With()))
		OK(t, manage(ann.With()))
		change(t, s, `UPDATE logins SET step_up_at = $1, step_up_spent = FALSE`, time.Now().Add(-5*time.Minute))
		Refused(t, manage(ann.With()), "step_up_required")
		Equal(t, "groups", len(list[api.Group](ann, "/groups")), 2)
	})
}
