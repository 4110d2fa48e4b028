package lock

import (
	"errors"
	"time"

	"bothy.example/terminal/reference/protocol"
)

// The ways in which a device that has joined refuses a host.
var (
	ErrHostUnknown = errors.New("no owner has signed this host")                                    // LCK-12
	ErrHostKey     = errors.New("the server gives another key for this host than an owner signed")  // LCK-12
	ErrHostName    = errors.New("the server leads to another host than the one that was asked for") // LCK-12
	ErrHostExpired = errors.New("the owner's signature of this host has expired")                   // LCK-12
	ErrHostExposed = errors.New("the host is not locked, or allows the console")                    // LCK-13
)

// Vouch returns the entry by which a device may send message 1 to the host of a session grant (LCK-12).
// The name is the one that the person gave, or empty.
func (t Trust) Vouch(id protocol.ID, key protocol.Bytes32, name string, now time.Time) (Host, error) {
	entry, found := find(t.Hosts, func(h Host) bool { return h.HostID == id })
	switch {
	case !found:
		return Host{}, ErrHostUnknown
	case name != "" && entry.Name != name:
		return Host{}, ErrHostName
	case entry.NoisePublicKey != key:
		return Host{}, ErrHostKey
	case now.Unix() >= entry.Exp:
		return Host{}, ErrHostExpired
	}
	return entry, nil
}

// Accepts says whether a device may send a frame to h after this message 2 (LCK-13).
func (h Host) Accepts(inForce protocol.Extensions, console protocol.Flag) error {
	if locked := inForce.Has(protocol.ExtLock) && !bool(console); !locked && !bool(h.Exposed) {
		return ErrHostExposed
	}
	return nil
}
