package host

import (
	"context"
	"fmt"
	"sync"
	"time"

	"bothy.example/terminal/reference/internal/host/sessions"
	"bothy.example/terminal/reference/internal/host/state"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/lock"
	"bothy.example/terminal/reference/protocol/message"
)

// expiryCheck is how soon a session ends after its device's entry has. A timer would miss a clock that is set.
const expiryCheck = time.Second

// A lockLog is what the service has of the lock's log.
type lockLog struct {
	sync.Mutex
	stored  lock.Trust // it outlasts an unlock, so that an older code undoes no revocation (LCK-6)
	arrived lock.Trust // of a log that has not come as far as root's code, and counts for nothing
}

func (s *service) loadLock() (err error) {
	if s.lockLog.stored, err = state.LockLog(s.Config.StateDir); err != nil {
		return err
	}
	if s.applyLock(); s.Config.Lock == "" && s.lockLog.stored.Seq() > 0 {
		s.Log.Warn("this host was locked, and its configuration no longer says so")
	}
	return nil
}

// applyLock puts root's setting and the stored log in force.
func (s *service) applyLock() {
	s.lockLog.Lock()
	defer s.lockLog.Unlock()
	c := s.config()
	l := sessions.Lock{Code: c.LockCode(), Console: c.LockAllowsConsole}
	if s.lockLog.stored.Holds(l.Code) { // LCK-6
		l.Trust = s.lockLog.stored
	}
	s.sessions.SetLock(l)
	signal(s.lockChanged)
	signal(s.lockWatch)
}

// takeStatements returns an error only if it could not store them. The next login brings them again.
func (s *service) takeStatements(statements []string) error {
	refusal, err := s.lockLog.extend(s.config().LockCode(), statements, s.state)
	if refusal != nil { // LCK-18
		s.Log.Warn("refused a statement of the lock", "error", refusal)
	}
	if err != nil {
		return fmt.Errorf("storing the lock's log: %w", err)
	}
	s.applyLock()
	return nil
}

func (l *lockLog) extend(code lock.Code, statements []string, dir *state.Dir) (refusal, err error) {
	l.Lock()
	defer l.Unlock()
	from := l.stored
	if !from.Holds(code) {
		from = l.arrived
		if first, err := lock.ParseStatement(statements[0]); err == nil && first.Seq == 1 {
			from = lock.Trust{} // the server begins again
		}
	}
	next, refusal := from.Extend(statements...)
	if !next.Holds(code) {
		l.arrived = next
	} else if next.Head() != l.stored.Head() {
		if err = dir.SaveLockLog(next); err == nil { // LCK-7
			l.stored, l.arrived = next, lock.Trust{}
		}
	}
	return refusal, err
}

// watchLock ends the sessions of devices whose entries expire (LCK-17).
func (s *service) watchLock(ctx context.Context) {
	for {
		var due <-chan time.Time
		if s.sessions.Lock().Locked() {
			due = time.After(expiryCheck)
		}
		select {
		case <-ctx.Done():
			return
		case <-s.lockWatch:
		case <-due:
			s.sessions.EnforceLock()
		}
	}
}

// lockReport returns the member lock of a report (LCK-18).
func (c *control) lockReport() *message.Lock {
	l := c.sessions.Lock()
	if !l.Locked() || !c.terms.Extensions.Has(protocol.ExtLock) {
		return nil
	}
	return &message.Lock{Code: string(l.Code), Seq: l.Trust.Seq(), Head: l.Trust.Head(), Console: l.Console}
}
