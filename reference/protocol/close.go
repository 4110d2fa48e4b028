package protocol

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// A CloseCode is the status with which a WebSocket closes.
type CloseCode int

// The close codes.
const (
	CloseNormal           CloseCode = 1000
	CloseGoingAway        CloseCode = 1001
	CloseInternalError    CloseCode = 4000
	CloseDecodeError      CloseCode = 4002
	CloseAuthFailed       CloseCode = 4004
	CloseRateLimited      CloseCode = 4008 // the reason is made by RetryAfterReason
	CloseHeartbeatTimeout CloseCode = 4009
	CloseLoginRevoked     CloseCode = 4012
	CloseServerRestart    CloseCode = 4013
	CloseSlowConsumer     CloseCode = 4014
	CloseSessionClosed    CloseCode = 4100 // the reason is a CloseReason
	CloseTokenStale       CloseCode = 4101 // the reason is a CloseDetail
	CloseNoCounterpart    CloseCode = 4102
	CloseReplaced         CloseCode = 4103
	CloseHandshakeFailed  CloseCode = 4104 // the reason is a CloseDetail
	CloseHostUnpaired     CloseCode = 4110
	CloseHostDisabled     CloseCode = 4111
	CloseHostDuplicate    CloseCode = 4112
	CloseHostProofFailed  CloseCode = 4113
	CloseVersionTooOld    CloseCode = 4114
)

const (
	retryAfterPrefix = "retry_after="
	maxRetryAfter    = 1<<31 - 1
)

// RetryAfterReason writes the reason of a 4008, rounding up to whole seconds.
func RetryAfterReason(wait time.Duration) string {
	return retryAfterPrefix + strconv.FormatInt(int64(max(1, (wait+time.Second-1)/time.Second)), 10)
}

// ParseRetryAfter reads the reason of a 4008.
func ParseRetryAfter(reason string) (wait time.Duration, ok bool) {
	digits, found := strings.CutPrefix(reason, retryAfterPrefix)
	seconds, err := strconv.ParseUint(digits, 10, 64)
	if !found || err != nil || seconds > maxRetryAfter {
		return 0, false
	}
	return time.Duration(seconds) * time.Second, true
}

// A CloseReason says why a session ended.
type CloseReason string

// The reasons.
const (
	ReasonClientClosed        CloseReason = "client_closed"
	ReasonClosedByOwner       CloseReason = "closed_by_owner"
	ReasonProcessExited       CloseReason = "process_exited"
	ReasonIdleTimeout         CloseReason = "idle_timeout"
	ReasonMaxDuration         CloseReason = "max_duration"
	ReasonDetachExpired       CloseReason = "detach_expired"
	ReasonAccessRevoked       CloseReason = "access_revoked"
	ReasonI6Violation         CloseReason = "i6_violation"
	ReasonHostDisabled        CloseReason = "host_disabled"
	ReasonHostRetired         CloseReason = "host_retired"
	ReasonHostRekeyed         CloseReason = "host_rekeyed"
	ReasonHostRestarted       CloseReason = "host_restarted"
	ReasonUserDisabled        CloseReason = "user_disabled"
	ReasonDeviceRevoked       CloseReason = "device_revoked"
	ReasonSessionRevoked      CloseReason = "session_revoked" // the login was revoked
	ReasonLogout              CloseReason = "logout"
	ReasonOpenFailed          CloseReason = "open_failed"
	ReasonHostPolicyViolation CloseReason = "host_policy_violation"
)

// Valid reports whether the specification defines r.
func (r CloseReason) Valid() bool {
	return r.HasDetail() || slices.Contains([]CloseReason{
		ReasonClientClosed, ReasonClosedByOwner, ReasonProcessExited, ReasonIdleTimeout, ReasonMaxDuration,
		ReasonDetachExpired, ReasonAccessRevoked, ReasonI6Violation, ReasonHostDisabled, ReasonHostRetired,
		ReasonHostRekeyed, ReasonHostRestarted, ReasonUserDisabled, ReasonDeviceRevoked, ReasonSessionRevoked,
		ReasonLogout,
	}, r)
}

// HasDetail reports whether r comes with a [CloseDetail].
func (r CloseReason) HasDetail() bool { return r == ReasonOpenFailed || r == ReasonHostPolicyViolation }

// A CloseDetail says why a host refused or ended a session.
type CloseDetail string

// The details. The first eight are the refusals of admission.
const (
	DetailHandshakeFailed           CloseDetail = "handshake_failed"
	DetailTokenInvalid              CloseDetail = "token_invalid"
	DetailTokenExpired              CloseDetail = "token_expired"
	DetailTokenReplayed             CloseDetail = "token_replayed"
	DetailProfileUnknown            CloseDetail = "profile_unknown"
	DetailSessionUserUnknown        CloseDetail = "session_user_unknown"
	DetailSessionUserMismatch       CloseDetail = "session_user_mismatch"
	DetailServerHostOwnerOnly       CloseDetail = "server_host_owner_only"
	DetailLocalConfirmDenied        CloseDetail = "local_confirm_denied"
	DetailSubscriptionLoginDetected CloseDetail = "subscription_login_detected"
	DetailHelperUntrusted           CloseDetail = "helper_untrusted"
	DetailSharedLocation            CloseDetail = "shared_location"
	DetailPTYFailed                 CloseDetail = "pty_failed"
	DetailOpenTimeout               CloseDetail = "open_timeout"
	DetailLockRefused               CloseDetail = "lock_refused" // only from a locked host
)

// Valid reports whether the specification defines d.
func (d CloseDetail) Valid() bool {
	return slices.Contains([]CloseDetail{
		DetailHandshakeFailed, DetailTokenInvalid, DetailTokenExpired, DetailTokenReplayed, DetailProfileUnknown,
		DetailSessionUserUnknown, DetailSessionUserMismatch, DetailServerHostOwnerOnly, DetailLocalConfirmDenied,
		DetailSubscriptionLoginDetected, DetailHelperUntrusted, DetailSharedLocation, DetailPTYFailed,
		DetailOpenTimeout, DetailLockRefused,
	}, d)
}

// Code returns the close code with which a host refuses message 1 for d (ADM-14).
func (d CloseDetail) Code() CloseCode {
	if d == DetailTokenExpired || d == DetailTokenReplayed {
		return CloseTokenStale
	}
	return CloseHandshakeFailed
}
