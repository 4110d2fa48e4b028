package main

import (
	"context"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"sync"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// A store keeps what the library saves, so that it outlasts a restart.
type store struct {
	mu     sync.Mutex
	tokens api.Tokens
	pins   map[protocol.ID]device.Pin
	lock   device.LockState

	pinsDamaged, lockDamaged bool // never both, since one error would hide what the device does about the other
}

func (s *store) Pin(host protocol.ID) (device.Pin, bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pinsDamaged {
		return device.Pin{}, false, errors.New("the pins cannot be read")
	}
	pin, found := s.pins[host]
	return pin, found, nil
}

func (s *store) SetPin(host protocol.ID, pin device.Pin) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pins[host] = pin
	return nil
}

func (s *store) saveTokens(tokens api.Tokens) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tokens = tokens
	return nil
}

// login uses one key of each kind, so that a run covers both algorithms.
func (d *deviceAdapter) login(_ int64, m struct {
	Server      string      `json:"server"`
	CA          string      `json:"ca"`
	Device      protocol.ID `json:"device_id"`
	Login       protocol.ID `json:"login_id"`
	AccessToken string      `json:"access_token"`
}) (any, error) {
	dpopKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	public, stepUpKey, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	d.store = &store{
		tokens: api.Tokens{DeviceID: m.Device, LoginID: m.Login, AccessToken: m.AccessToken, RefreshToken: "any"},
		pins:   map[protocol.ID]device.Pin{},
	}
	d.config = device.Config{
		Server: m.Server, Key: dpopKey, StepUp: device.KeyStepUp(stepUpKey), Pins: d.store, Lock: d.store, SaveTokens: d.store.saveTokens,
		ConfirmKey: func(_ context.Context, change device.KeyChange) bool { return d.confirm(change) },
	}
	if m.CA != "" {
		d.config.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
		d.config.TLS.RootCAs.AppendCertsFromPEM([]byte(m.CA))
	}
	return object{"step_up_jwk": protocol.Ed25519JWK(protocol.Bytes32(public))}, d.restart()
}

func (d *deviceAdapter) damagePins(request) (any, error) {
	if d.store != nil {
		d.store.mu.Lock()
		joined := len(d.store.lock.Log) > 0
		d.store.pinsDamaged, d.store.lockDamaged = !joined, joined
		d.store.mu.Unlock()
	}
	return nil, d.restart()
}

// restart makes a new client from the keys and the store.
func (d *deviceAdapter) restart() (err error) {
	if d.store == nil {
		return device.ErrNoLogin
	}
	if d.drop(); d.client != nil {
		d.client.Close()
	}
	d.store.mu.Lock()
	d.config.Tokens = d.store.tokens
	d.store.mu.Unlock()
	d.client, err = device.New(d.config)
	return err
}
