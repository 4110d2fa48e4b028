package scenarios

import (
	"errors"
	"net/http"
	"time"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/testkit/browser"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/token"
)

func init() { register(stepUpSteps, "TM-T07") }

type stepUps struct {
	*opening
	device  *instance.Person
	console *browser.Browser
	losers  []error
}

func stepUpSteps(sc stepper, w *world) {
	s := &stepUps{opening: theOpening(w)}
	owner := func() *instance.Person { return w.instance().Owner() }
	sc.Step(`^a new device of owner opens without a step-up$`, func() {
		s.device = w.instance().Enrol(w.instance().Invite(owner().ID))
		s.adopt(neverSteppingUp(s.device).Open(w.ctx, s.host.ID, countedShell))
	})
	sc.Step(`^that device steps up and opens$`, func() { s.adopt(s.device.Open(w.ctx, s.host.ID, countedShell)) })
	sc.Step(`^owner steps up and waits until it is no longer valid$`, func() {
		challenge := instance.Must[api.StepUpChallenge](owner(), http.MethodPost, "/auth/step-up/challenge", nil)
		request := s.signed(challenge, owner().Tokens().LoginID)
		time.Sleep(time.Until(instance.Must[api.StepUp](owner(), http.MethodPost, "/auth/step-up/device-key", request).ValidUntil))
	})
	sc.Step(`^owner opens without a further step-up$`, func() { s.adopt(neverSteppingUp(owner()).Open(w.ctx, s.host.ID, countedShell)) })
	sc.Step(`^owner steps up once and opens (\d+) times at once$`, s.race)
	sc.Step(`^one opening wins, and the others get (\w+)$`, func(code string) {
		for _, err := range s.losers {
			if !device.IsProblem(err, code) {
				w.T.Fatalf("a loser got %v", err)
			}
		}
		s.wantRecord(1, len(s.losers), code)
	})
	sc.Step(`^owner has logged in to the console with a passkey$`, func() { s.console = s.browserOf(owner()) })
	sc.Step(`^the console offers (.+), and opens$`, func(proof string) {
		s.offer(proof)
		s.answer = s.console.Do(http.MethodPost, "/hosts/"+s.host.ID.String()+"/terminal/sessions",
			api.OpenRequest{Profile: countedShell.Profile, Cols: 80, Rows: 24, ClientEphemeralKeyHash: protocol.Random32()}, nil)
	})
}

func (s *stepUps) signed(challenge api.StepUpChallenge, login protocol.ID) api.DeviceKeyStepUpRequest {
	signature, err := token.SignStepUp(s.instance().Owner().StepUpKey, login, challenge.Challenge, time.Now())
	s.check(err)
	return api.DeviceKeyStepUpRequest{ChallengeID: challenge.ChallengeID, Signature: signature}
}

func (w *world) browserOf(p *instance.Person) *browser.Browser {
	b, err := browser.New(w.instance().URL, nil)
	w.check(err)
	w.check(b.Accept(w.instance().Invite(p.ID).Code))
	return b
}

// offer leaves it to the opening to show whether the proof counted.
func (s *stepUps) offer(proof string) {
	own := *s.console.Passkey
	var err error
	switch proof {
	case "nothing but its login":
		return
	case "a passkey that verifies its user":
		s.check(s.console.StepUp())
		return
	case "a passkey that does not verify its user":
		s.console.Passkey.Authenticator.Options.UserNotVerified = true
		err = s.console.StepUp()
	case "another person's passkey":
		s.console.Passkey = s.browserOf(s.instance().Person("alice")).Passkey
		err = s.console.StepUp()
	case "the step-up key of the same person's device":
		var challenge api.StepUpChallenge
		s.check(s.console.Do(http.MethodPost, "/auth/step-up/challenge", nil, &challenge))
		err = s.console.Do(http.MethodPost, "/auth/step-up/device-key", s.signed(challenge, s.console.Me.LoginID), nil)
	}
	if p, ok := errors.AsType[*api.Problem](err); !ok || p.Status != http.StatusUnauthorized {
		s.T.Fatalf("the step-up gave %v", err)
	}
	s.console.Passkey = &own
}

func (s *stepUps) race(racers int) {
	owner := s.instance().Owner()
	s.check(owner.StepUp(s.ctx, owner.StepUpKey))
	type result struct {
		terminal *device.Attachment
		err      error
	}
	results := make(chan result)
	for range racers {
		client := neverSteppingUp(owner)
		go func() {
			terminal, err := client.Open(s.ctx, s.host.ID, countedShell)
			results <- result{terminal, err}
		}()
	}
	for range racers {
		if r := <-results; r.err == nil {
			s.adopt(r.terminal, nil)
		} else {
			s.losers = append(s.losers, r.err)
		}
	}
}
