package main

import (
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"bothy.example/terminal/internal/testkit/browser"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// people carries out the ops of identity through the server's own routes, as an owner of its own.
type people struct {
	*instance
	admin    *device.Client
	devices  map[protocol.ID]*device.Client
	consoles map[protocol.ID]*browser.Browser
}

func (p *people) ops() map[string]op {
	p.devices, p.consoles = map[protocol.ID]*device.Client{}, map[protocol.ID]*browser.Browser{}
	return map[string]op{
		"add_person": p.addPerson, "login": p.login, "add_token": p.addToken, "add_group": p.addGroup, "audit": p.audit,
		"console_login":   p.consoleLogin,
		"console_step_up": func(r request) (object, error) { return nil, p.consoles[r.DeviceID].StepUp() },
		"set_owner": func(r request) (object, error) {
			return nil, p.do("PATCH /users/"+r.UserID.String(), api.UpdateUserRequest{Owner: &r.Owner}, nil)
		},
		"disable_person": func(r request) (object, error) {
			return nil, p.do("PATCH /users/"+r.UserID.String(), api.UpdateUserRequest{Disabled: new(true)}, nil)
		},
		"revoke_device": func(r request) (object, error) {
			return nil, p.do("POST /devices/"+r.DeviceID.String()+"/revoke", nil, nil)
		},
		"revoke_login": func(r request) (object, error) {
			return nil, p.do("POST /logins/"+p.devices[r.DeviceID].Tokens().LoginID.String()+"/revoke", nil, nil)
		},
		"logout": func(r request) (object, error) { return nil, p.devices[r.DeviceID].Logout(context.Background()) },
		"set_member": func(r request) (object, error) {
			method := map[bool]string{true: "PUT", false: "DELETE"}[r.Member]
			return nil, p.do(method+" /groups/"+r.GroupID.String()+"/members/"+r.UserID.String(), nil, nil)
		},
		"delete_group": func(r request) (object, error) { return nil, p.do("DELETE /groups/"+r.GroupID.String(), nil, nil) },
	}
}

// do calls a route as the adapter's owner, whom the operator's command lets in at the first call.
func (p *people) do(route string, body, answer any) error {
	if p.admin == nil {
		var invitation api.Invitation
		text, err := p.command("invite-owner", "adapter", "--json").Output()
		if err == nil {
			err = json.Unmarshal(text, &invitation)
		}
		if err == nil {
			p.admin, err = p.enrol(invitation.Code, newKey(), newKey())
		}
		if err != nil {
			return err
		}
	}
	method, path, _ := strings.Cut(route, " ")
	defer p.admin.Close() // its connection would not outlast a restart
	return p.admin.Do(context.Background(), device.Request{Method: method, Path: path, Body: body}, answer)
}

func newKey() crypto.Signer {
	seed := protocol.Random32()
	return ed25519.NewKeyFromSeed(seed[:])
}

func newName() string { return "n" + rand.Text() }

func (p *people) enrol(code string, key, stepUpKey crypto.Signer) (*device.Client, error) {
	public, err := protocol.NewJWK(stepUpKey.Public())
	if err != nil {
		return nil, err
	}
	client, err := device.New(device.Config{Server: p.url, TLS: p.tls, Key: key, StepUp: device.KeyStepUp(stepUpKey)})
	if err != nil {
		return nil, err
	}
	defer client.Close()
	if err := client.Enrol(context.Background(), api.EnrolRequest{Code: code, DeviceName: "device", StepUpJWK: &public}); err != nil {
		return nil, err
	}
	return client, nil
}

func (p *people) addPerson(r request) (object, error) {
	var user api.User
	err := p.do("POST /users", api.CreateUserRequest{Name: newName(), Owner: r.Owner}, &user)
	return object{"user_id": user.ID}, err
}

func (p *people) invite(person protocol.ID) (code string, err error) {
	var invitation api.Invitation
	err = p.do("POST /invitations", api.InvitationRequest{UserID: person}, &invitation)
	return invitation.Code, err
}

type privateJWK struct {
	Crv string           `json:"crv"`
	D   protocol.Bytes32 `json:"d"`
}

func (k privateJWK) signer() (crypto.Signer, error) {
	if k.Crv == "P-256" {
		return ecdsa.ParseRawPrivateKey(elliptic.P256(), k.D[:])
	}
	return ed25519.NewKeyFromSeed(k.D[:]), nil
}

func (p *people) login(r request) (object, error) {
	key, err := r.DPoPJWK.signer()
	if err != nil {
		return nil, err
	}
	stepUpKey, err := r.StepUpJWK.signer()
	if err != nil {
		return nil, err
	}
	code, err := p.invite(r.UserID)
	if err != nil {
		return nil, err
	}
	client, err := p.enrol(code, key, stepUpKey)
	if err != nil {
		return nil, err
	}
	tokens := client.Tokens()
	p.devices[tokens.DeviceID] = client
	return object{"device_id": tokens.DeviceID, "login_id": tokens.LoginID, "access_token": tokens.AccessToken}, nil
}

// A cookieTap keeps the header that sets a cookie, of which a jar keeps only a part.
type cookieTap struct {
	next   http.RoundTripper
	header string
}

func (t *cookieTap) RoundTrip(r *http.Request) (*http.Response, error) {
	answer, err := t.next.RoundTrip(r)
	if err == nil && answer.Header.Get("Set-Cookie") != "" {
		t.header = answer.Header.Get("Set-Cookie")
	}
	return answer, err
}

func (p *people) consoleLogin(r request) (object, error) {
	code, err := p.invite(r.UserID)
	if err != nil {
		return nil, err
	}
	console, err := browser.New(p.url, nil)
	if err != nil {
		return nil, err
	}
	tap := &cookieTap{next: &http.Transport{DisableKeepAlives: true, TLSClientConfig: p.tls}}
	console.Client.Transport = tap
	err = console.Accept(code)
	p.consoles[console.Me.DeviceID] = console
	return object{"device_id": console.Me.DeviceID, "set_cookie": tap.header}, err
}

func (p *people) addToken(r request) (object, error) {
	var token api.APIToken
	err := p.do("POST /tokens", api.APITokenRequest{Kind: r.Kind, Name: newName()}, &token)
	return object{"token": token.Token}, err
}

func (p *people) addGroup(request) (object, error) {
	var group api.Group
	err := p.do("POST /groups", api.GroupRequest{Name: newName()}, &group)
	return object{"group_id": group.ID}, err
}

func (p *people) audit(r request) (object, error) {
	if p.admin == nil {
		return nil, fmt.Errorf("nobody has made the host %s", r.HostID)
	}
	rows, err := device.List[api.AuditEntry](context.Background(), p.admin, "/audit", url.Values{"host_id": {r.HostID.String()}, "order": {"asc"}})
	return object{"rows": rows}, err
}
