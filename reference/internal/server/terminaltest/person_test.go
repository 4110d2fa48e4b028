package terminaltest

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/server/servertest"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/dpop"
	"bothy.example/terminal/reference/protocol/message"
)

var because = api.ReasonRequest{Reason: "a test"}

// A person is one device of a person. It steps up only when told to.
type person struct {
	*device.Client
	w              *world
	id             protocol.ID
	key, stepUpKey ed25519.PrivateKey
}

func (w *world) enrol(code string) *person {
	p := (&person{w: w, key: servertest.NewKey(), stepUpKey: servertest.NewKey()}).via(w.near)
	jwk := must.Get(protocol.NewJWK(p.stepUpKey.Public()))
	check(w, p.Enrol(w.Context(), api.EnrolRequest{Code: code, DeviceName: "laptop", StepUpJWK: &jwk}))
	p.id = p.Tokens().UserID
	return p.stepUp()
}

// via returns the same login, talking to a node.
func (p *person) via(n *node) *person {
	q, config := *p, device.Config{Server: publicURL, Key: p.key, Dial: n.dial}
	if p.Client != nil {
		config.Tokens = p.Tokens()
	}
	q.Client = must.Get(device.New(config))
	p.w.Cleanup(q.Close)
	return &q
}

func (w *world) newPerson(owner bool) *person {
	user := must.Get(call[api.User](w.owner, "POST /users", api.CreateUserRequest{Name: "p" + protocol.NewID().String(), Owner: owner}))
	return w.newDevice(user.ID)
}

func (w *world) newDevice(user protocol.ID) *person {
	return w.enrol(must.Get(call[api.Invitation](w.owner, "POST /invitations", api.InvitationRequest{UserID: user})).Code)
}

func (p *person) stepUp() *person {
	p.w.Helper()
	check(p.w, p.StepUp(p.w.Context(), p.stepUpKey))
	return p
}

// call makes a request. Each {} in route takes the next ID.
func call[T any](p *person, route string, body any, ids ...protocol.ID) (T, error) {
	return device.Call[T](p.w.Context(), p.Client, request(route, body, ids...))
}

func (p *person) do(route string, body any, ids ...protocol.ID) error {
	return p.Do(p.w.Context(), request(route, body, ids...), nil)
}

func request(route string, body any, ids ...protocol.ID) device.Request {
	for _, id := range ids {
		route = strings.Replace(route, "{}", id.String(), 1)
	}
	method, path, _ := strings.Cut(route, " ")
	return device.Request{Method: method, Path: path, Body: body}
}

// manage changes a host at its present version.
func (p *person) manage(route string, body any, host protocol.ID) (api.Host, error) {
	r := request(route, body, host)
	r.Version = must.Get(p.w.owner.Host(p.w.Context(), host)).Version
	return device.Call[api.Host](p.w.Context(), p.Client, r)
}

func grantTo(kind string, subject, host protocol.ID) api.GrantRequest {
	return api.GrantRequest{SubjectKind: kind, SubjectID: subject, TargetKind: "host", TargetID: host, Capabilities: []string{"terminal"}, Reason: "a test"}
}

func (p *person) grant(r api.GrantRequest) (api.Grant, error) {
	return call[api.Grant](p, "POST /grants", r)
}

func shell() api.OpenRequest {
	return api.OpenRequest{Profile: "shell", Cols: 80, Rows: 24, ClientEphemeralKeyHash: protocol.Random32()}
}

func (p *person) open(host protocol.ID) (api.SessionGrant, error) { return p.openWith(host, shell()) }

func (p *person) openWith(host protocol.ID, r api.OpenRequest) (api.SessionGrant, error) {
	return call[api.SessionGrant](p, "POST /hosts/{}/terminal/sessions", r, host)
}

func (p *person) attach(session protocol.ID) (api.SessionGrant, error) {
	return call[api.SessionGrant](p, "POST /terminal/sessions/{}/attach", api.AttachRequest{Cols: 80, Rows: 24, ClientEphemeralKeyHash: protocol.Random32()}, session)
}

// stream dials a session's stream on the node that its ends meet on.
func (p *person) stream(session protocol.ID) *socket { return p.streamOn(p.w.near, session, nil) }

func (p *person) streamOn(n *node, session protocol.ID, spoil func(*message.StreamIdentify)) *socket {
	p.w.Helper()
	s, tokens := p.w.dial(n, message.Stream, api.StreamPath(session)), p.Tokens()
	proof := dpop.Request{Method: "GET", URL: dpop.StreamURL(publicURL + api.StreamPath(session)), AccessToken: tokens.AccessToken}
	identify := message.StreamIdentify{ProtocolVersion: 1, DeviceID: tokens.DeviceID, AccessToken: tokens.AccessToken,
		DPoP: must.Get(dpop.Sign(p.key, proof, next[message.StreamHello](s).DPoPNonce, time.Now()))}
	if spoil != nil {
		spoil(&identify)
	}
	s.send(identify)
	return s
}

// outcome writes an answer as "ok", or as status, code and what else it names.
func outcome(err error) string {
	p, ok := errors.AsType[*api.Problem](err)
	switch {
	case err == nil:
		return "ok"
	case !ok:
		return err.Error()
	}
	text := fmt.Sprint(p.Status, " ", p.Code, " ", p.Reason)
	for _, e := range p.Errors {
		text += " " + e.Pointer + " " + e.Code
	}
	return strings.Join(strings.Fields(text), " ")
}

func errOf[T any](_ T, err error) error { return err }

func refused(t testing.TB, err error, want string) {
	t.Helper()
	equal(t, "the answer", outcome(err), want)
}
