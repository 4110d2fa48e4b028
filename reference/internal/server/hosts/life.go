// Package hosts keeps the hosts: their lifecycle, the routes by which owners
// manage them and their grants, and their logins.
package hosts

import "bothy.example/terminal/reference/protocol/api"

// Why a host is disabled.
const (
	DisabledByOwner   = "owner"
	DisabledDuplicate = "duplicate_connection"
)

// Life is a host's place in its lifecycle.
type Life struct {
	State          api.HostState
	KeyGeneration  int64
	WrongTries     int // fingerprints mistyped for the present keys
	DisabledReason string
}

// Created returns the Life of a new host.
func Created() Life { return Life{State: api.HostPairing, KeyGeneration: 1} }

// An Event moves a host through its lifecycle.
type Event int

// The events.
const (
	Paired     Event = iota + 1 // the host redeemed its code
	Confirmed                   // an owner typed its fingerprint
	Mistyped                    // an owner typed another
	Disabled                    // by an owner
	Enabled                     // by an owner
	Retired                     // by an owner
	Rekeyed                     // an owner made a new pairing code
	Duplicated                  // two control connections were alive at once
)

// Step returns the Life after e, or l and false if e cannot happen now (LIF-1).
// A host in pairing has no keys: the caller discards them.
func (l Life) Step(e Event, maxTries int) (Life, bool) {
	to := func(state api.HostState, reason string) (Life, bool) {
		return Life{State: state, KeyGeneration: l.KeyGeneration, DisabledReason: reason}, true
	}
	switch from := l.State; {
	case from == api.HostRetired:
	case e == Retired:
		return to(api.HostRetired, "")
	case e == Rekeyed: // LIF-6
		l.KeyGeneration++
		return to(api.HostPairing, "")
	case e == Paired && from == api.HostPairing:
		return to(api.HostConfirming, "")
	case e == Confirmed && from == api.HostConfirming:
		return to(api.HostActive, "")
	case e == Mistyped && from == api.HostConfirming: // LIF-5
		if l.WrongTries++; l.WrongTries >= maxTries {
			return to(api.HostPairing, "")
		}
		return l, true
	case e == Disabled && from == api.HostActive:
		return to(api.HostDisabled, DisabledByOwner)
	case e == Enabled && from == api.HostDisabled && l.DisabledReason == DisabledByOwner:
		return to(api.HostActive, "")
	case e == Duplicated && from != api.HostPairing: // WSC-28
		return to(api.HostDisabled, DisabledDuplicate)
	}
	return l, false
}
