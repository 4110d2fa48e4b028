package device

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"bothy.example/terminal/reference/protocol/api"
)

// preparedFor is how long an early answer serves. It is a quarter of a challenge's life.
const preparedFor = 30 * time.Second

// PrepareOpen asks, in the background, for what an open needs whatever its host. Call it before
// looking the host up, and then give the host in [Options]: the open takes three round trips fewer.
func (c *Client) PrepareOpen(ctx context.Context) {
	c.me.ask(ctx, c, Request{Method: http.MethodGet, Path: "/me"})
	c.challenge.ask(ctx, c, challengeRequest)
}

// An early holds an answer that was asked for ahead of its one use.
type early[T any] struct {
	wait atomic.Pointer[func(context.Context) *T]
}

func (e *early[T]) ask(ctx context.Context, c *Client, r Request) {
	r.NoWait = true
	answers, until := make(chan *T, 1), time.Now().Add(preparedFor).Round(0) // by the wall clock, which runs on in sleep
	go func() {
		defer close(answers)
		if answer := new(T); c.call(ctx, r, answer) == nil {
			answers <- answer
		}
	}()
	e.wait.Store(new(func(ctx context.Context) (answer *T) {
		select {
		case answer = <-answers:
		case <-ctx.Done():
		}
		if time.Now().After(until) {
			return nil
		}
		return answer
	}))
}

// take returns nil if there is no good answer. The caller then asks by itself, and so learns why.
func (e *early[T]) take(ctx context.Context) *T {
	if wait := e.wait.Swap(nil); wait != nil {
		return (*wait)(ctx)
	}
	return nil
}

// looksAllowed reports whether the facts that are at hand already show no refusal.
func (c *Client) looksAllowed(ctx context.Context, a attempt) bool {
	me := c.me.take(ctx)
	return me != nil && a.action == api.ActionOpen && a.Host != nil && a.Host.ID == a.target && c.refusalOf(ctx, a, a.Host, me) == nil
}
