package host

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"bothy.example/terminal/internal/wsconn"
	"bothy.example/terminal/reference/internal/host/link"
	"bothy.example/terminal/reference/protocol"
)

const maxRetryAfter = time.Hour

// dismissals are the close codes after which a host stops dialling (WSC-30).
var dismissals = map[protocol.CloseCode]string{
	protocol.CloseHostUnpaired:  "it does not know this host's key; pair again with a new code",
	protocol.CloseHostDuplicate: "a second machine is using this host's keys; find the copy, then pair again with a new code",
	protocol.CloseVersionTooOld: "it no longer speaks this protocol version; upgrade bothy-host",
}

// stayConnected holds one control connection at a time (WSC-29) until ctx ends or the service must stop.
func (s *service) stayConnected(ctx context.Context) {
	var loginTook time.Duration
	for backoff, lost := s.MinBackoff, time.Now(); ; backoff = min(2*backoff, s.MaxBackoff) {
		began, timeout := time.Now(), link.DialTimeout
		if awaited, _ := s.sessions.Devices(); awaited {
			// A dial that a dead network has swallowed must not be waited out. A link that is only slow gets its time later.
			timeout = max(s.ProbeInterval, 2*loginTook, time.Since(lost)/8)
		}
		terms, err := s.control(ctx, timeout)
		if terms.Heartbeat > 0 {
			lost, loginTook = time.Now(), terms.Took
		}
		if ctx.Err() != nil {
			return
		}
		code, reason := wsconn.CloseOf(err)
		if why, dismissed := dismissals[code]; dismissed {
			err = fmt.Errorf("%w: %s (close code %d)", ErrDismissed, why, code)
		}
		if errors.Is(err, ErrDismissed) || errors.Is(err, ErrRefused) {
			s.stop(err)
			return
		}
		if terms.Heartbeat > 0 && time.Since(began) > s.MaxBackoff {
			backoff = s.MinBackoff
		}
		awaited, _ := s.sessions.Devices()
		if awaited {
			backoff = min(backoff, s.ProbeInterval)
		}
		pause := backoff/2 + rand.N(backoff/2+1) // WSC-31
		if awaited && (errors.Is(err, errSilent) || time.Since(began) >= timeout && terms.Heartbeat == 0) {
			pause = 0 // the silence was pause enough
		}
		switch code {
		case protocol.CloseHostDisabled:
			s.sessions.CloseAll()
			pause, err = s.MaxBackoff, fmt.Errorf("an owner has disabled or retired this host: %w", err)
		case protocol.CloseRateLimited:
			wait, _ := protocol.ParseRetryAfter(reason)
			pause += min(wait, maxRetryAfter)
		case protocol.CloseHostProofFailed:
			err = blameClock(err, terms)
		}
		if latest, _ := s.judge.current(); latest.refusal == nil {
			s.Started()
		}
		s.Log.Warn("no control connection", "error", err, "next_attempt_in", pause.Round(time.Millisecond))
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// blameClock names the clock if it is why the server refused the proof, which counts whole seconds.
func blameClock(err error, terms link.Terms) error {
	if terms.Skew.Abs() < terms.Leeway-time.Second {
		return fmt.Errorf("the server refused this host's proof: %w", err)
	}
	side := map[bool]string{true: "ahead of", false: "behind"}[terms.Skew > 0]
	return fmt.Errorf("this machine's clock is %v %s the server's, and only %v is allowed; set the clock: %w",
		terms.Skew.Abs().Round(time.Second), side, terms.Leeway, err)
}
