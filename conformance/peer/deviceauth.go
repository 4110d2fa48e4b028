package peer

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"regexp"
	"strings"
	"time"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/dpop"
	"bothy.example/terminal/reference/protocol/jws"
	"bothy.example/terminal/reference/protocol/token"
)

// clockSlack allows for a phone's clock, and still catches milliseconds and local time.
const clockSlack = 10 * time.Minute

// authenticate returns nil for a good credential, and a 401 for one that a right device may send.
func (d *DeviceServer) authenticate(r *http.Request) *Answer {
	d.checkURL(r)
	if d.Cookie != "" {
		d.checkConsole(r)
		return nil
	}
	accessToken, ok := strings.CutPrefix(r.Header.Get("Authorization"), "DPoP ")
	if !ok || !d.issued(accessToken) {
		if object, err := jws.Parse(accessToken); err == nil && object.Header.Typ == accessTokenType {
			return Problem(http.StatusUnauthorized, api.CodeUnauthenticated, "") // left over from an earlier script
		}
		d.s.Fail("DEV-1", "Authorization: DPoP <access token>", "%q", Clip(r.Header.Get("Authorization"), 40))
	}
	proof := d.checkProof("DEV-1", r.Header.Get(dpop.Header),
		dpop.Request{Method: r.Method, URL: d.URL() + r.URL.Path, AccessToken: accessToken})
	var refusal *Answer
	d.s.Update(func() {
		switch {
		case d.Nonce != "" && proof.Nonce != d.Nonce && (proof.Nonce == "" || proof.Nonce != d.helloNonce):
			d.NonceRefusals++
			d.s.Note("http   the proof's nonce is %q; the answer's header DPoP-Nonce is %q", proof.Nonce, d.Nonce)
			refusal = Problem(http.StatusUnauthorized, api.CodeUseDPoPNonce, "")
		case d.TokenExpired && accessToken == d.AccessToken:
			d.TokenRefusals++
			refusal = Problem(http.StatusUnauthorized, api.CodeTokenExpired, "")
		}
	})
	return refusal
}

// refresh is for a library with the reference server's renewal built in. Renewal is not part of the protocol, so nothing is checked.
func (d *DeviceServer) refresh(w http.ResponseWriter, r *http.Request) {
	readBody(d.s, r)
	(&Answer{Status: http.StatusOK, Body: api.Tokens{
		UserID: d.UserID, DeviceID: d.DeviceID, LoginID: d.LoginID, AccessToken: d.RenewedToken, ExpiresIn: 600, RefreshToken: d.refreshToken,
	}}).send(d.s, w)
}

func (d *DeviceServer) issued(accessToken string) bool {
	return accessToken == d.AccessToken || accessToken == d.RenewedToken
}

// Leaks reports whether text holds one of the tokens that the server has handed out.
func (d *DeviceServer) Leaks(text string) bool {
	return Read(d.s, func() bool {
		leaks := strings.Contains(text, d.AccessToken) || strings.Contains(text, d.RenewedToken) || strings.Contains(text, d.refreshToken)
		for _, grant := range d.Grants {
			leaks = leaks || strings.Contains(text, grant.Token)
		}
		return leaks
	})
}

func (d *DeviceServer) checkURL(r *http.Request) {
	if d.Leaks(r.URL.String()) {
		d.s.Fail("DEV-29", "no token in a URL", "%s", Clip(r.URL.String(), 120))
	}
}

func (d *DeviceServer) checkConsole(r *http.Request) {
	if cookie, err := r.Cookie(CookieName); err != nil || cookie.Value != d.Cookie {
		d.s.Fail("DEV-3", "the console's cookie", "a request without it")
	}
	for _, name := range []string{"Authorization", dpop.Header} {
		if r.Header.Get(name) != "" {
			d.s.Fail("DEV-3", "no "+name+" header from a console", "one")
		}
	}
	if mark := r.Header.Get("X-Console-Request"); r.Method == http.MethodPost && mark != "1" {
		d.s.Fail("DEV-3", "X-Console-Request: 1", "%q", mark)
	}
}

func (d *DeviceServer) checkProof(requirement, text string, request dpop.Request) dpop.Proof {
	proof, err := dpop.Verify(text, request)
	if err == nil {
		err = token.CheckIssuedAt(proof.Iat, time.Now(), clockSlack)
	}
	if err != nil {
		badJWS(d.s, requirement, fmt.Sprintf("a DPoP proof of %s %s", request.Method, request.URL), text, err)
	}
	var repeated bool
	d.s.Update(func() {
		repeated, d.jtis[proof.Jti], d.LatestIat = d.jtis[proof.Jti], true, proof.Iat
		if d.dpopKey == (protocol.JWK{}) {
			d.dpopKey = proof.Key
		}
	})
	if repeated {
		d.s.Fail("DEV-1", "a new jti in every proof", "%q again", proof.Jti)
	}
	if proof.Key != d.dpopKey {
		d.s.Fail("DEV-1", "every proof by the key to which the token is bound", "a proof by another key")
	}
	return proof
}

var iatInMilliseconds = regexp.MustCompile(`"iat":\s*\d{13}\b`)

func badJWS(s *Script, requirement, expected, text string, err error) {
	failure := &Failure{Requirement: requirement, Expected: expected, Actual: fmt.Sprintf("%v: %q", err, Clip(text, 200)), Hint: EncodingHint(text)}
	if parts := strings.Split(text, "."); len(parts) == 3 && failure.Hint == "" {
		header, _ := protocol.DecodeBase64(parts[0]) // what does not decode is shown as nothing
		claims, _ := protocol.DecodeBase64(parts[1])
		signature, _ := protocol.DecodeBase64(parts[2])
		failure.Actual = fmt.Sprintf("%v: header %s, claims %s", err, Clip(string(header), 300), Clip(string(claims), 400))
		failure.Hint = EncodingHint("[" + string(header) + "," + string(claims) + "]")
		if len(signature) > 64 && signature[0] == 0x30 {
			failure.Hint = "the signature is in DER; ES256 takes r ‖ s, 64 bytes"
		} else if iatInMilliseconds.Match(claims) {
			failure.Hint = "iat is in milliseconds; it takes seconds"
		}
	}
	s.Abort(failure)
}

func (d *DeviceServer) challenge(*http.Request, []byte) *Answer {
	c := api.StepUpChallenge{ChallengeID: protocol.NewID(), Challenge: protocol.Random32().String(), ExpiresAt: d.now().Add(2 * time.Minute)}
	if d.Cookie != "" {
		c.PasskeyOptions = fmt.Appendf(nil, `{"challenge":%q,"userVerification":"required"}`, c.Challenge)
	}
	d.s.Update(func() { d.challenges[c.ChallengeID] = c.Challenge })
	return &Answer{Status: http.StatusOK, Body: c}
}

func (d *DeviceServer) spendChallenge(id protocol.ID) (challenge string) {
	d.s.Update(func() {
		challenge = d.challenges[id]
		delete(d.challenges, id)
	})
	if challenge == "" {
		d.s.Fail("DEV-5", "one answer to a new challenge", "an answer to %s, which is spent or unknown", id)
	}
	return challenge
}

func (d *DeviceServer) deviceKey(r *http.Request, body []byte) *Answer {
	var request api.DeviceKeyStepUpRequest
	decodeBody(d.s, "DEV-5", r, body, &request)
	challenge := d.spendChallenge(request.ChallengeID)
	key := Read(d.s, func() protocol.JWK { return d.StepUpKey })
	if err := token.VerifyStepUp(request.Signature, key, d.LoginID, challenge, time.Now(), clockSlack); err != nil {
		expected := fmt.Sprintf("a JWS by the step-up key, with alg alone in its header, challenge %s, sid %s and iat", challenge, d.LoginID)
		badJWS(d.s, "DEV-5", expected, request.Signature, err)
	}
	return d.stepUp()
}

func (d *DeviceServer) passkey(r *http.Request, body []byte) *Answer {
	var request api.PasskeyStepUpRequest
	decodeBody(d.s, "DEV-5", r, body, &request)
	d.spendChallenge(request.ChallengeID)
	var got any
	if json.Unmarshal(request.Credential, &got) != nil || !reflect.DeepEqual(got, any(object(d.Passkey))) {
		d.s.Fail("DEV-5", "the credential "+string(d.Passkey), "%s", Clip(string(request.Credential), wireWidth))
	}
	return d.stepUp()
}

func (d *DeviceServer) stepUp() *Answer {
	d.s.Update(func() { d.steppedUp, d.StepUps = true, d.StepUps+1 })
	return &Answer{Status: http.StatusOK, Body: api.StepUp{StepUpAt: d.now(), ValidUntil: d.now().Add(time.Minute)}}
}

// NewLogin lets the next proof bind the tokens to another key.
func (d *DeviceServer) NewLogin() { d.s.Update(func() { d.dpopKey = protocol.JWK{} }) }

// ForgetStepUp takes back a step-up that no grant has spent.
func (d *DeviceServer) ForgetStepUp() { d.s.Update(func() { d.steppedUp = false }) }

// StepUpRequired returns the refusal of a request that needs a step-up.
func (d *DeviceServer) StepUpRequired() *Answer {
	if d.Cookie != "" {
		return Problem(http.StatusUnauthorized, api.CodeStepUpRequired, api.ReasonPasskeyRequired)
	}
	return Problem(http.StatusUnauthorized, api.CodeStepUpRequired, "")
}

// NewNonce makes the server demand a nonce that the device has not seen.
func (d *DeviceServer) NewNonce() { d.s.Update(func() { d.Nonce = rand.Text() }) }
