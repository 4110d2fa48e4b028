package httpx

import (
	"maps"
	"net/netip"
	"sync"
	"time"

	"bothy.example/terminal/reference/internal/server/config"
)

// maxBuckets bounds a limiter's memory. Keys past it share one bucket.
const maxBuckets = 1 << 16

// A Limiter is a token bucket for each key. A key is any comparable value;
// an IPv6 address stands for its /64, which one subscriber holds whole.
type Limiter struct {
	cost time.Duration // the time in which one token comes back

	mu     sync.Mutex
	fullAt map[any]time.Time // a bucket that is full has no entry
	pruned time.Time
}

// NewLimiter returns a limiter with all buckets full.
func NewLimiter(n config.PerMinute) *Limiter {
	return &Limiter{cost: time.Minute / time.Duration(n), fullAt: map[any]time.Time{}}
}

// Allow takes a token from key's bucket, or says how long until there is one.
func (l *Limiter) Allow(key any) (retryAfter time.Duration, ok bool) { return l.ask(key, true) }

// Peek is Allow without taking the token.
func (l *Limiter) Peek(key any) (retryAfter time.Duration, ok bool) { return l.ask(key, false) }

// Take is Allow with the refusal as a problem.
func (l *Limiter) Take(key any) error {
	if wait, ok := l.Allow(key); !ok {
		return RateLimited(wait)
	}
	return nil
}

func subscriber(key any) any {
	if addr, ok := key.(netip.Addr); ok && addr.Is6() {
		return netip.PrefixFrom(addr, 64).Masked()
	}
	return key
}

func (l *Limiter) ask(key any, take bool) (time.Duration, bool) {
	key = subscriber(key)
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	if now.Sub(l.pruned) > time.Minute {
		maps.DeleteFunc(l.fullAt, func(_ any, at time.Time) bool { return at.Before(now) })
		l.pruned = now
	}
	if _, known := l.fullAt[key]; !known && len(l.fullAt) >= maxBuckets {
		key = nil
	}
	debt := max(l.fullAt[key].Sub(now), 0) + l.cost
	if debt > time.Minute {
		return debt - time.Minute, false
	}
	if take {
		l.fullAt[key] = now.Add(debt)
	}
	return 0, true
}
