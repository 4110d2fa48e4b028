package api

import (
	"strings"

	"bothy.example/terminal/reference/protocol"
)

// A Problem is an error answer (RFC 9457).
type Problem struct {
	Type              string                `json:"type"`
	Title             string                `json:"title"`
	Status            int                   `json:"status"`
	Code              string                `json:"code"`
	CorrelationID     string                `json:"correlation_id"`
	Reason            string                `json:"reason,omitzero"`
	Detail            string                `json:"detail,omitzero"`
	Hint              string                `json:"hint,omitzero"`
	Errors            []protocol.FieldError `json:"errors,omitempty"`
	AttemptsRemaining *int                  `json:"attempts_remaining,omitzero"`
}

func (p *Problem) Error() string {
	var text strings.Builder
	text.WriteString(p.Code)
	if p.Reason != "" {
		text.WriteString(" (" + p.Reason + ")")
	}
	if p.Detail != "" {
		text.WriteString(": " + p.Detail)
	}
	for _, e := range p.Errors {
		text.WriteString("; " + e.Pointer + ": " + e.Code)
	}
	return text.String()
}

// The codes of a [Problem].
const (
	CodeValidationFailed       = "validation_failed"
	CodeMalformedRequest       = "malformed_request"
	CodeUnauthenticated        = "unauthenticated"
	CodeTokenExpired           = "token_expired"
	CodeSessionRevoked         = "session_revoked"
	CodeUseDPoPNonce           = "use_dpop_nonce"
	CodeInvalidDPoPProof       = "invalid_dpop_proof"
	CodeStepUpRequired         = "step_up_required"
	CodeForbidden              = "forbidden"
	CodeTerminalDenied         = "terminal_denied"
	CodeNotFound               = "not_found"
	CodeConflict               = "conflict"
	CodeHostUnavailable        = "host_unavailable"
	CodeI6Violation            = "i6_violation"
	CodeFingerprintMismatch    = "fingerprint_mismatch"
	CodeInvalidStateTransition = "invalid_state_transition"
	CodeVersionConflict        = "version_conflict"
	CodePayloadTooLarge        = "payload_too_large"
	CodePreconditionRequired   = "precondition_required"
	CodeRateLimited            = "rate_limited"
	CodeInternalError          = "internal_error"
	CodeUnavailable            = "unavailable"
)

// The reasons of a [Problem].
const (
	ReasonSubjectKindNotAllowed = "subject_kind_not_allowed"
	ReasonCapabilityMissing     = "capability_missing"
	ReasonPasskeyRequired       = "passkey_required"
	ReasonServerHostOwnerOnly   = "server_host_owner_only"
	ReasonNotHostAssignee       = "not_host_assignee"
	ReasonI6HolderOnly          = "i6_holder_only"
	ReasonNoSessionUser         = "no_session_user"
	ReasonSessionLimit          = "session_limit"
	ReasonProfileUnknown        = "profile_unknown"
	ReasonExecMismatch          = "exec_mismatch"
	ReasonSessionUserTaken      = "session_user_taken"
)

// FieldSessionUserNotOnHost is the field code for an account that the host does not report.
const FieldSessionUserNotOnHost = "session_user_not_on_host"
