package device_test

import (
	"crypto/ed25519"
	"errors"
	"testing"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/lock"
)

type memoryLock struct{ device.LockState }

func (m *memoryLock) LoadLock() (device.LockState, error) { return m.LockState, nil }

func (m *memoryLock) UpdateLock(change func(*device.LockState) error) error {
	return change(&m.LockState)
}

// ownerOf returns a client that has begun a lock in store, and its lock key.
func ownerOf(store *memoryLock) (*device.Client, ed25519.PrivateKey) {
	_, key, _ := ed25519.GenerateKey(nil)
	c := must(device.New(device.Config{Server: "http://localhost:1", Key: key, Lock: store}))
	must(c.StartLock(key, "ann"))
	return c, key
}

// LCK-22
func TestARenewalUndoesNoRevocationThatCameMeanwhile(t *testing.T) {
	c, key := ownerOf(&memoryLock{})
	laptop := lock.Device{Code: lock.DeviceCode.Of("laptop"), Name: "laptop", Sub: protocol.NewID(), Accounts: []lock.Account{{Osu: "bob"}}, Exp: 1}
	lab := lock.Host{Name: "lab", HostID: protocol.NewID(), NoisePublicKey: protocol.Random32(), Exp: 1}
	second := lock.Key{Code: lock.KeyCode.Of("second"), Name: "second"}
	entries := []lock.Act{{SignDevice: &laptop}, {SignHost: &lab}, {AddKey: &second}}
	seen := must(c.SignLock(must(c.Lock()), key, false, entries...))

	for _, removal := range []lock.Act{{RevokeDevice: &laptop.Code}, {RevokeHost: &lab.Name}, {RemoveKey: &second.Code}} {
		if _, err := c.SignLock(seen, key, false, removal); err != nil {
			t.Fatalf("a removal has to go through whatever came between: %v", err)
		}
	}
	for _, renewal := range entries {
		if _, err := c.SignLock(seen, key, false, renewal); !errors.Is(err, device.ErrLockMoved) {
			t.Errorf("a renewal gives %v", err)
		}
	}
	if l := must(c.Lock()); len(l.Devices) != 0 || len(l.Hosts) != 0 || len(l.Keys) != 1 {
		t.Errorf("the lock trusts %v, %v and %v", l.Devices, l.Hosts, l.Keys)
	}
}

// LCK-7: an owner would otherwise sign the code of a key that everyone has.
func TestAStoreThatHasLostTheDeviceKeyIsDamaged(t *testing.T) {
	store := &memoryLock{}
	c, _ := ownerOf(store)
	store.DeviceKey = protocol.Bytes32{}
	if l, err := c.Lock(); err == nil {
		t.Errorf("the device has the code %s", l.DeviceCode)
	}
}
