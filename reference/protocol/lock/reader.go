package lock

import (
	"slices"
	"sync/atomic"
)

// A Reader turns a stored log into trust again and again, and verifies only what
// has been added since. The zero value is ready, and goroutines may share it.
type Reader struct{ latest atomic.Pointer[Trust] }

// Read returns what a whole log comes to, or the refusal of a statement in it.
func (r *Reader) Read(log []string) (Trust, error) {
	var known Trust
	if latest := r.latest.Load(); latest != nil && latest.LeadsTo(log) {
		known = *latest
	}
	trust, err := known.Extend(log[known.Seq():]...)
	if err != nil {
		return Trust{}, err
	}
	r.latest.Store(&trust)
	return trust, nil
}

// LeadsTo reports whether log begins with all of t's statements.
func (t Trust) LeadsTo(log []string) bool {
	return len(log) >= len(t.Log) && slices.Equal(t.Log, log[:len(t.Log)])
}
