package main

import (
	"context"
	"errors"

	"bothy.example/terminal/reference/device"
)

func (s *store) LoadLock() (device.LockState, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lockDamaged {
		return device.LockState{}, errors.New("the lock cannot be read")
	}
	return s.lock, nil
}

func (s *store) UpdateLock(change func(*device.LockState) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	next := s.lock
	err := change(&next)
	if err == nil {
		s.lock = next
	}
	return err
}

func (d *deviceAdapter) joinLock(_ int64, m struct{ Code string }) (any, error) {
	if d.client == nil {
		return nil, device.ErrNoLogin
	}
	joined, err := d.client.JoinLock(context.Background(), m.Code, true)
	if err != nil {
		return nil, err
	}
	return object{"device_code": joined.DeviceCode}, nil
}
