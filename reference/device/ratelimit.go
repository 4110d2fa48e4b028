package device

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"
)

// maxRateLimitWait bounds the waits of one request together. The reference
// server's buckets refill within this time.
const maxRateLimitWait = time.Minute

// waitOutRateLimit repeats try after each 429, no sooner than the server says (DEV-4).
// It returns the refusal at once if the wait would pass the bound or the context's deadline.
func (c *Client) waitOutRateLimit(ctx context.Context, try func() error) error {
	for left := maxRateLimitWait; ; {
		err := try()
		refused, ok := errors.AsType[*HTTPError](err)
		if !ok || refused.Status != http.StatusTooManyRequests {
			return err
		}
		wait := max(refused.RetryAfter, time.Second) // a proxy may name no time
		if deadline, set := ctx.Deadline(); wait > left || set && wait > time.Until(deadline) {
			return err
		}
		left -= wait
		if c.config.OnRateLimit != nil {
			c.config.OnRateLimit(wait)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// retryAfter reads seconds, or the date that a proxy may send instead.
func retryAfter(header http.Header) time.Duration {
	text := header.Get("Retry-After")
	if date, err := http.ParseTime(text); err == nil {
		return max(time.Until(date), 0)
	}
	seconds, _ := strconv.ParseUint(text, 10, 31)
	return time.Duration(seconds) * time.Second
}
