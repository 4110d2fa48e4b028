package sessions

import (
	"errors"
	"slices"

	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/machine"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/admission"
	"bothy.example/terminal/reference/protocol/lock"
)

// A Lock is root's setting, with the trust that follows from it. The zero value is that of a host that is not locked.
type Lock struct {
	Code    lock.Code
	Console bool
	Trust   lock.Trust // empty until the log has come as far as Code
}

// Locked reports whether root has locked the host.
func (l Lock) Locked() bool { return l.Code != "" }

// Lock returns the lock in force.
func (t *Table) Lock() Lock {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.lock
}

// SetLock puts l in force, for the running sessions too.
func (t *Table) SetLock(l Lock) {
	t.mu.Lock()
	t.lock = l
	t.mu.Unlock()
	t.EnforceLock()
}

// EnforceLock ends the sessions that the lock no longer permits (LCK-17).
func (t *Table) EnforceLock() {
	if !t.Lock().Locked() {
		return
	}
	hostKey := t.Client.Identity.NoiseKey().Public()
	t.each(func(s *session) {
		if !s.hasPTY() {
			return
		}
		if err := s.permitted(t.Lock(), hostKey); err != nil {
			s.log.Warn("the lock ends a session", "error", err)
			s.step(stop(protocol.ReasonHostPolicyViolation, protocol.DetailLockRefused))
		}
	})
}

var errUnsigned = errors.New("no device has signed for it")

// permitted needs s.mu.
func (s *session) permitted(l Lock, hostKey protocol.Bytes32) error {
	switch {
	case !l.Locked(), l.Console && s.pass.Device == "":
		return nil
	case !l.Console && (s.pass.Device == "" || s.pass.Nonce == nil):
		return errUnsigned
	}
	return l.Trust.Permits(s.pass.Device, hostKey, s.opener.Sub, s.opener.Osu, s.table.Client.Now())
}

// refusalOf is the twelfth check (LCK-14, LCK-15).
func (l Lock) refusalOf(extensions protocol.Extensions) *admission.Refusal {
	if l.Locked() && !l.Console && !extensions.Has(protocol.ExtLock) {
		return &admission.Refusal{Check: 12, Detail: protocol.DetailLockRefused, Why: "this host is locked, and the device has not joined"}
	}
	return nil
}

// spoken returns what the lock adds to the extensions that a host speaks.
func (l Lock) spoken() protocol.Extensions {
	if l.Locked() {
		return "," + protocol.ExtLock
	}
	return ""
}

// checkOpening judges c by the lock as it is now, and sets c.pass (LCK-16). It needs s.mu.
func (s *session) checkOpening(c *connection, v machine.Verdict) *admission.Refusal {
	l, client := s.table.Lock(), s.table.Client
	if !l.Locked() || !c.inForce.Has(protocol.ExtLock) {
		return l.refusalOf(c.inForce)
	}
	on := lock.Channel{Hash: protocol.Bytes32(c.channel.HandshakeHash()), HostKey: client.Identity.NoiseKey().Public(), Claims: c.claims, Nonce: s.pass.Nonce}
	if i := slices.IndexFunc(v.Profiles, func(p config.Profile) bool { return p.Name == c.claims.Prf }); i >= 0 {
		on.Kind = v.Profiles[i].Kind
	}
	var err error
	if c.pass, err = l.Trust.Admit(c.opening, on, client.Now()); err != nil {
		return &admission.Refusal{Check: 12, Detail: protocol.DetailLockRefused, Why: err.Error()}
	}
	return nil
}

// screenStart refuses a start that the lock would, before it can ask a person or set off the checks.
func (s *session) screenStart(c *connection) error {
	verdict, _ := s.table.Judge.Verdict()
	s.mu.Lock()
	defer s.mu.Unlock()
	if refusal := s.checkOpening(c, verdict); refusal != nil {
		return s.refuseStart(c, refusal)
	}
	return nil
}
