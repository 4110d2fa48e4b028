package doctor

import (
	"context"
	"errors"
	"fmt"
)

// checkExpiry is HD1's look at accounts that the machine has locked out (HST-47). A date can pass at any time, so every run looks.
func (d *Doctor) checkExpiry(ctx context.Context) (findings []Finding) {
	if d.Expired == nil {
		return nil
	}
	d.each(func(p *person) {
		expired, err := d.Expired(ctx, p.Name)
		d.mu.Lock()
		defer d.mu.Unlock()
		if p.expiryErr = err; err == nil {
			p.expired = expired
		}
	})
	for _, p := range d.people {
		if p.expired {
			findings = append(findings, warning(hd1, codeExpired, "the account %s has expired, and has no sessions until it is renewed", p.Name).
				of(p.Name).mend("usermod --expiredate '' %s  # only if it should be in use", p.Name))
		}
		if p.expiryErr != nil {
			findings = append(findings, warning(hd1, "expiry_unchecked", "whether %s has expired is not known: %v", p.Name, p.expiryErr).
				of(p.Name).mend("pwck -r  # or start the service manager anew"))
		}
	}
	return findings
}

// ExpiryKnown fails if root did not answer for user in the latest run. Such silence
// ends no session, and a service manager that is too old to know the question holds up none.
func (d *Doctor) ExpiryKnown(user string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, p := range d.people {
		if p.Name == user && p.expiryErr != nil && !errors.Is(p.expiryErr, errors.ErrUnsupported) {
			return fmt.Errorf("asking whether the account has expired: %w", p.expiryErr)
		}
	}
	return nil
}
