package device

import (
	"context"
	"fmt"
	"sync"

	"bothy.example/terminal/reference/protocol"
)

// A Pin is the key that a host had when this device last reached it.
type Pin struct {
	NoisePublicKey protocol.Bytes32 `json:"noise_public_key"`
	KeyGeneration  int64            `json:"key_generation"`
	KeyFingerprint string           `json:"key_fingerprint"`
}

// Pins keeps the pins of one server's hosts.
type Pins interface {
	Pin(host protocol.ID) (pin Pin, found bool, err error)
	SetPin(host protocol.ID, pin Pin) error
}

// A KeyChange is a host's key that is not the pinned one. As an error it says
// that the person did not agree, and nothing was sent to the host.
type KeyChange struct {
	Host            protocol.ID
	Pinned, Offered Pin
	// Computed says that the offered fingerprint is that of the offered key. Otherwise it is only
	// the server's word: the person has to be told, and a match with it proves nothing (CHN-15).
	Computed bool
}

func (k *KeyChange) Error() string {
	return fmt.Sprintf("the host's key has changed from %q to %q", k.Pinned.KeyFingerprint, k.Offered.KeyFingerprint)
}

// keyChange returns nil for the pinned key, and for a host that has no pin.
func (c *Client) keyChange(host protocol.ID, offered Pin, computed bool) (*KeyChange, error) {
	pinned, found, err := c.config.Pins.Pin(host)
	if err != nil {
		return nil, fmt.Errorf("reading the host's pin: %w", err)
	}
	if !found || pinned.NoisePublicKey == offered.NoisePublicKey { // DEV-23
		return nil, nil
	}
	return &KeyChange{host, pinned, offered, computed}, nil
}

// confirm returns the change as an error unless the person agrees to it.
func (c *Client) confirm(ctx context.Context, change *KeyChange) error {
	if c.config.ConfirmKey == nil || !c.config.ConfirmKey(ctx, *change) {
		return change
	}
	return nil
}

// pin keeps a key with which a handshake has succeeded (DEV-22, DEV-44).
func (c *Client) pin(host protocol.ID, pin Pin) error {
	stored, found, err := c.config.Pins.Pin(host)
	if err == nil && (!found || stored.NoisePublicKey != pin.NoisePublicKey) {
		err = c.config.Pins.SetPin(host, pin)
	}
	if err != nil {
		return fmt.Errorf("storing the host's pin: %w", err)
	}
	return nil
}

type memoryPins struct{ pins sync.Map }

func (m *memoryPins) Pin(host protocol.ID) (Pin, bool, error) {
	stored, _ := m.pins.Load(host)
	pin, found := stored.(Pin)
	return pin, found, nil
}

func (m *memoryPins) SetPin(host protocol.ID, pin Pin) error {
	m.pins.Store(host, pin)
	return nil
}
