package device

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// CloseLost stands for a connection that broke without a close code.
const CloseLost protocol.CloseCode = 1006

// A CutOff is a stream that ended without an exit frame, during the handshake
// or after it. Whatever its code, it is no proof that the output is whole (DEV-19).
type CutOff struct {
	Session protocol.ID
	Code    protocol.CloseCode
	Reason  string // the peer's text
	// Cause is set when the connection broke, or this device closed it on a fault.
	Cause error
}

func (e *CutOff) Error() string {
	if e.Cause != nil {
		return fmt.Sprintf("the stream was cut off (%d): %v", e.Code, e.Cause)
	}
	return fmt.Sprintf("the stream was cut off (%d %q)", e.Code, e.Reason)
}

func (e *CutOff) Unwrap() error { return e.Cause }

// A Reaction is what the specification has a device do after an error.
type Reaction string

// The reactions (DEV-4, DEV-20). The client itself carries out Logout, and a
// [Terminal] those that lead to another attach. The rest are the caller's.
const (
	Stop          Reaction = "stop"           // the session may live on
	Reattach      Reaction = "reattach"       // attach again, backing off
	ReattachLater Reaction = "reattach_later" // the same, after a pause
	Wait          Reaction = "wait"           // no new attempt before the time given
	Refresh       Reaction = "refresh"        // call Client.Refresh, then attach again
	Logout        Reaction = "logout"         // the login has ended
	StepUp        Reaction = "step_up"        // open or attach again with Options.StepUp
	Closed        Reaction = "closed"         // the session is over
	Replaced      Reaction = "replaced"       // another attachment has taken over
	Warn          Reaction = "warn"           // show a hard warning, and do not try again
	Report        Reaction = "report"         // show the error and stop
)

var reactions = map[protocol.CloseCode]Reaction{
	protocol.CloseNormal:           Stop,
	protocol.CloseGoingAway:        Reattach,
	1005:                           Reattach,
	CloseLost:                      Reattach,
	protocol.CloseAuthFailed:       Refresh,
	protocol.CloseRateLimited:      Wait,
	protocol.CloseHeartbeatTimeout: Reattach,
	protocol.CloseLoginRevoked:     Logout,
	protocol.CloseServerRestart:    Reattach,
	protocol.CloseSlowConsumer:     Reattach,
	protocol.CloseSessionClosed:    Closed,
	protocol.CloseTokenStale:       StepUp,
	protocol.CloseNoCounterpart:    ReattachLater,
	protocol.CloseReplaced:         Replaced,
	protocol.CloseHandshakeFailed:  Warn,
}

// React returns the reaction to any error of this package, and with [Wait] the
// time that the server has named, if any.
func React(err error) (Reaction, time.Duration) {
	if errors.Is(err, ErrDetached) || errors.Is(err, context.Canceled) {
		return Stop, 0
	}
	if errors.Is(err, ErrClosed) {
		return Closed, 0
	}
	if cut, ok := errors.AsType[*CutOff](err); ok && reactions[cut.Code] != "" {
		wait, _ := protocol.ParseRetryAfter(cut.Reason)
		return reactions[cut.Code], wait
	}
	if refused, ok := errors.AsType[*HTTPError](err); ok {
		return refused.reaction(), refused.RetryAfter
	}
	if _, changed := errors.AsType[*KeyChange](err); changed {
		return Warn, 0
	}
	if unreachable(err) || errors.Is(err, ErrHostAway) {
		return ReattachLater, 0
	}
	return Report, 0
}

func (e *HTTPError) reaction() Reaction {
	switch {
	case e.Code == api.CodeSessionRevoked:
		return Logout
	case e.Code == api.CodeInvalidStateTransition:
		return Closed
	case e.Status == http.StatusTooManyRequests:
		return Wait
	case e.Code == api.CodeHostUnavailable || e.Status >= http.StatusInternalServerError:
		return ReattachLater
	}
	return Report
}

// unreachable reports whether a request got no whole answer. The ways in which
// a network or a forwarder can fail have no end, so it lists those that waiting does not mend.
func unreachable(err error) bool {
	request, ok := errors.AsType[*url.Error](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err) // DEV-30
	return ok && !untrusted && request.Op != "parse"
}
