package servertest

import (
	"context"
	"crypto/ed25519"
	"errors"
	"net"
	"net/url"
	"strings"
	"testing"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/internal/testkit/browser"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// A Device is a native device with its two keys.
type Device struct {
	*device.Client
	Key, StepUpKey ed25519.PrivateKey

	t      testing.TB
	server *Server
}

// NewDevice returns a device that is not logged in. It steps up by itself when the server asks.
func (s *Server) NewDevice(t testing.TB) *Device {
	d := &Device{Key: NewKey(), StepUpKey: NewKey(), t: t, server: s}
	return d.With(func(c *device.Config) { c.StepUp = device.KeyStepUp(d.StepUpKey) })
}

// NewKey returns a new Ed25519 key.
func NewKey() ed25519.PrivateKey {
	seed := protocol.Random32()
	return ed25519.NewKeyFromSeed(seed[:])
}

// With returns another client for d's login, which by default never steps up.
func (d *Device) With(changes ...func(*device.Config)) *Device {
	config, other := device.Config{Server: d.server.URL, Key: d.Key}, *d
	if d.Client != nil {
		config.Tokens = d.Tokens()
	}
	for _, change := range changes {
		change(&config)
	}
	other.Client = must.Get(device.New(config))
	d.t.Cleanup(other.Close)
	return &other
}

// Via makes a client talk to one node, past the proxy.
func Via(node *Server) func(*device.Config) {
	return func(c *device.Config) {
		c.Dial = func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, node.Direct)
		}
	}
}

// Redeem enrols d, with its step-up key.
func (d *Device) Redeem(code string) error {
	return d.Enrol(d.t.Context(), api.EnrolRequest{Code: code, DeviceName: "laptop", StepUpJWK: new(must.Get(protocol.NewJWK(d.StepUpKey.Public())))})
}

// Enrolled returns a new device that has redeemed code.
func (s *Server) Enrolled(t testing.TB, code string) *Device {
	t.Helper()
	d := s.NewDevice(t)
	OK(t, d.Redeem(code))
	return d
}

// Owner makes an owner as the operator does, and returns their device.
func (s *Server) Owner(t testing.TB, name string) *Device {
	t.Helper()
	return s.Enrolled(t, must.Get(s.InviteOwner(t.Context(), name, false)).Code)
}

// Browser returns a browser that has accepted an invitation, or is not logged in if code is empty.
func (s *Server) Browser(t testing.TB, code string) *browser.Browser {
	t.Helper()
	b := must.Get(browser.New(s.URL, nil))
	t.Cleanup(b.Client.CloseIdleConnections)
	if code != "" {
		OK(t, b.Accept(code))
	}
	return b
}

// ID returns the device's person.
func (d *Device) ID() protocol.ID { return d.Tokens().UserID }

// Send calls a route, written like "GET /users?name=ann". Body and answer may be nil.
func (d *Device) Send(route string, body, answer any) error {
	method, target, _ := strings.Cut(route, " ")
	path, query, _ := strings.Cut(target, "?")
	return d.Do(d.t.Context(), device.Request{Method: method, Path: path, Query: must.Get(url.ParseQuery(query)), Body: body}, answer)
}

// Call is Send for a request that has to succeed.
func Call[T any](d *Device, route string, body any) (answer T) {
	d.t.Helper()
	OK(d.t, d.Send(route, body, &answer))
	return answer
}

// Invite has d, an owner's, invite a person, and returns the code.
func (d *Device) Invite(person protocol.ID) string {
	d.t.Helper()
	return Call[api.Invitation](d, "POST /invitations", api.InvitationRequest{UserID: person}).Code
}

// Person has d, an owner's, add a person, and returns that person's device.
func (d *Device) Person(name string) *Device {
	d.t.Helper()
	return d.server.Enrolled(d.t, d.Invite(Call[api.User](d, "POST /users", api.CreateUserRequest{Name: name}).ID))
}

// OK ends the test on an error.
var OK = testkit.Check

// Refused ends the test unless err is the problem want: a code, or a code, a space and a reason.
func Refused(t testing.TB, err error, want string) api.Problem {
	t.Helper()
	p, ok := errors.AsType[*api.Problem](err)
	if !ok || strings.TrimSpace(p.Code+" "+p.Reason) != want {
		t.Fatalf("got %v, want the problem %s", err, want)
	}
	return *p
}
