// Package fakehost is a host for the server's tests. It pairs and logs in as the
// real one does, and leaves all that follows to the test.
package fakehost

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/host/link"
	"bothy.example/terminal/reference/internal/host/state"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

// A Host is a pair of keys, and what the host says of itself.
type Host struct {
	state.Identity
	Pairing api.PairRequest
	Report  message.Report
}

// New returns a host whose report passes every check. It has no keys yet.
func New(profiles []message.Profile, users []message.SessionUser) *Host {
	h := &Host{Report: message.Report{Profiles: profiles, SessionUsers: users}}
	for _, name := range message.Checks() {
		h.Report.Doctor = append(h.Report.Doctor, message.Finding{Check: name, OK: true})
	}
	return h
}

// NewKeys makes keys, and the request that pairs them by code.
func (h *Host) NewKeys(code string) {
	h.NoiseSeed, h.AuthSeed = protocol.Random32(), protocol.Random32()
	h.Pairing = api.PairRequest{PairingCode: code, NoisePublicKey: h.NoiseKey().Public(), AuthPublicJWK: protocol.Ed25519JWK(h.AuthPublic()),
		Platform: "linux", HostVersion: "1.0.0", Profiles: h.Report.Profiles, SessionUsers: h.Report.SessionUsers}
}

// Pair redeems a code with new keys, by way of any client of the server at url.
func (h *Host) Pair(ctx context.Context, client *device.Client, url, code string) (fingerprint string, err error) {
	h.NewKeys(code)
	paired, err := device.Call[api.Paired](ctx, client, device.Request{Method: http.MethodPost, Path: "/hosts/pair", Body: h.Pairing, Anonymous: true})
	h.ServerURL, h.HostID = url, paired.HostID
	return paired.KeyFingerprint, err
}

// Connect logs in on a control connection, awaits ready, and sends the report.
func (h *Host) Connect(ctx context.Context, live ...protocol.ID) (*link.Socket, link.Terms, error) {
	control, terms, err := h.login(ctx, message.Control, api.ControlPath, func(i message.Identify) message.Message {
		return message.ControlIdentify{Identify: i, LiveSessions: live}
	})
	if err != nil {
		return nil, terms, err
	}
	m, err := control.Read(message.Control)
	if _, ready := m.(*message.Ready); !ready {
		return nil, terms, fmt.Errorf("got %T in place of ready: %w", m, err)
	}
	return control, terms, control.Write(h.Report)
}

// Data logs in on the data connection that order asks for.
func (h *Host) Data(ctx context.Context, order *message.SessionOpen) (*link.Socket, error) {
	data, _, err := h.login(ctx, message.Data, order.DataPath, func(i message.Identify) message.Message {
		return message.DataIdentify{Identify: i, SessionID: order.SessionID}
	})
	return data, err
}

// login returns a socket that is dropped when ctx ends.
func (h *Host) login(ctx context.Context, c message.Channel, path string, identify func(message.Identify) message.Message) (*link.Socket, link.Terms, error) {
	network, err := link.NewNetwork(h.ServerURL, "", new(net.Dialer).DialContext)
	if err != nil {
		return nil, link.Terms{}, err
	}
	socket, terms, err := (&link.Client{Network: network, Identity: h.Identity, Version: "1.0.0", Now: time.Now}).Login(ctx, c, path, identify)
	if err == nil {
		context.AfterFunc(ctx, socket.Abort)
	}
	return socket, terms, err
}
