package browser

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// A Browser is one person's browser on one server. A refusal is an *api.Problem.
type Browser struct {
	Server  *url.URL
	Client  *http.Client
	Header  http.Header // sent with every request
	Passkey *Passkey
	Me      api.Me // once logged in
}

// New returns a browser with a new passkey. The TLS configuration may be nil.
func New(server string, config *tls.Config) (*Browser, error) {
	u, err := url.Parse(server)
	if err != nil {
		return nil, err
	}
	jar, err := cookiejar.New(nil)
	passkey := NewPasskey(u)
	return &Browser{
		Server: u, Passkey: passkey,
		Client: &http.Client{Jar: jar, Timeout: 2 * testkit.Patience, Transport: &http.Transport{TLSClientConfig: config}},
		Header: http.Header{"Origin": {passkey.Party.Origin}, api.ConsoleHeader: {"1"}},
	}, err
}

// Do calls a path under /api/v1. Body and answer may be nil.
func (b *Browser) Do(method, path string, body, answer any) (err error) {
	var text []byte
	if body != nil {
		if text, err = protocol.EncodeJSON(body); err != nil {
			return err
		}
	}
	request, err := http.NewRequest(method, b.Server.String()+api.Prefix+path, bytes.NewReader(text))
	if err != nil {
		return err
	}
	request.Header = b.Header.Clone()
	request.Header.Set("Content-Type", "application/json")
	response, err := b.Client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if text, err = io.ReadAll(response.Body); err != nil {
		return err
	}
	if response.StatusCode >= http.StatusBadRequest {
		problem := new(api.Problem)
		if protocol.DecodeJSON(text, problem) != nil {
			return fmt.Errorf("%s %s: %s", method, path, response.Status)
		}
		return problem
	}
	if answer == nil {
		return nil
	}
	return protocol.DecodeJSON(text, answer)
}

// Accept registers the passkey with an invitation's code, and so logs in.
func (b *Browser) Accept(code string) error {
	var ch api.PasskeyChallenge
	if err := b.Do("POST", "/auth/invitation/challenge", api.InvitationChallengeRequest{Code: code}, &ch); err != nil {
		return err
	}
	credential, err := b.Passkey.Create(ch.PasskeyOptions)
	if err != nil {
		return err
	}
	return b.Do("POST", "/auth/invitation/accept", api.AcceptInvitationRequest{Code: code, DeviceName: "browser",
		AddPasskeyRequest: api.AddPasskeyRequest{ChallengeID: ch.ChallengeID, Credential: credential, PasskeyName: "passkey"}}, &b.Me)
}

// Answer fetches a challenge from path, and has the passkey sign it.
func (b *Browser) Answer(path string) (api.PasskeyStepUpRequest, error) {
	var ch struct {
		api.PasskeyChallenge
		Challenge string `json:"challenge,omitzero"`
	}
	if err := b.Do("POST", path, nil, &ch); err != nil {
		return api.PasskeyStepUpRequest{}, err
	}
	credential, err := b.Passkey.Get(ch.PasskeyOptions)
	return api.PasskeyStepUpRequest{ChallengeID: ch.ChallengeID, Credential: credential}, err
}

// Login logs in with the passkey.
func (b *Browser) Login() error {
	a, err := b.Answer("/auth/console/challenge")
	if err != nil {
		return err
	}
	return b.Do("POST", "/auth/console/login", api.ConsoleLoginRequest{ChallengeID: a.ChallengeID, Credential: a.Credential, DeviceName: "browser"}, &b.Me)
}

// StepUp steps up with the passkey.
func (b *Browser) StepUp() error {
	a, err := b.Answer("/auth/step-up/challenge")
	if err != nil {
		return err
	}
	return b.Do("POST", "/auth/step-up/passkey", a, nil)
}

// Approve approves a native device's request. The code is for a login.
func (b *Browser) Approve(id protocol.ID, code string) error {
	a, err := b.Answer("/approvals/" + id.String() + "/challenge")
	if err != nil {
		return err
	}
	return b.Do("POST", "/approvals/"+id.String()+"/approve", api.ApproveRequest{ChallengeID: a.ChallengeID, Credential: a.Credential, Code: code}, nil)
}
