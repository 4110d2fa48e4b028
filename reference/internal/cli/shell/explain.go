package shell

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/lock"
)

const raiseLimits = " An owner can raise the host's limits: see 'bothy hosts limits'."

var reasons = map[protocol.CloseReason]string{
	protocol.ReasonClientClosed:        "You closed the session.",
	protocol.ReasonClosedByOwner:       "An owner closed the session.",
	protocol.ReasonProcessExited:       "The program ended, but its output may be cut off.",
	protocol.ReasonIdleTimeout:         "The session ended because it was idle for too long." + raiseLimits,
	protocol.ReasonMaxDuration:         "The session reached its longest duration." + raiseLimits,
	protocol.ReasonDetachExpired:       "The session ended because it was detached for too long." + raiseLimits,
	protocol.ReasonAccessRevoked:       "The session ended because you lost access to the host.",
	protocol.ReasonI6Violation:         "The session ended because the host now holds another person's LLM subscription.",
	protocol.ReasonHostDisabled:        "The session ended because the host was disabled.",
	protocol.ReasonHostRetired:         "The session ended because the host was retired.",
	protocol.ReasonHostRekeyed:         "The session ended because the host is being paired anew.",
	protocol.ReasonHostRestarted:       "The session ended because the host restarted.",
	protocol.ReasonUserDisabled:        "The session ended because your account was disabled.",
	protocol.ReasonDeviceRevoked:       "The session ended because its device was revoked.",
	protocol.ReasonSessionRevoked:      "The session ended because its login was revoked or has expired.",
	protocol.ReasonLogout:              "The session ended because you logged out.",
	protocol.ReasonOpenFailed:          "The host did not open the session.",
	protocol.ReasonHostPolicyViolation: "The session ended because a check on the host failed.",
}

var details = map[protocol.CloseDetail]string{
	protocol.DetailHandshakeFailed:           "A message did not decrypt: the host has another key, or someone tampers with the stream.",
	protocol.DetailTokenInvalid:              "The host does not accept the server's token for this session.",
	protocol.DetailTokenExpired:              "The token had expired on arrival: check the host's clock.",
	protocol.DetailTokenReplayed:             "The token had been used before.",
	protocol.DetailProfileUnknown:            "The host does not offer that profile or working directory.",
	protocol.DetailSessionUserUnknown:        "Your session user is not set up on the host, or its account has expired.",
	protocol.DetailSessionUserMismatch:       "Your session user is bound to another person: an owner has to assign you a new one.",
	protocol.DetailServerHostOwnerOnly:       "The host is the server's own machine, which is for owners.",
	protocol.DetailLocalConfirmDenied:        "Nobody on the host agreed in time.",
	protocol.DetailSubscriptionLoginDetected: "An account on the host holds a personal LLM login: its operator has to remove it.",
	protocol.DetailHelperUntrusted:           "The host cannot trust the program that starts shells: its operator should run bothy-host doctor.",
	protocol.DetailSharedLocation:            "Another account can reach your files or programs: the host's operator should run bothy-host doctor.",
	protocol.DetailPTYFailed:                 "The program could not be started, or the host's disk is full. The host's operator finds the cause in its log, or with bothy-host doctor.",
	protocol.DetailLockRefused:               "The host is locked, and does not accept this device's signature: 'bothy lock status' may say why, and the host's log does.",
	protocol.DetailOpenTimeout:               "The opening took too long.",
}

var codes = map[protocol.CloseCode]string{
	protocol.CloseNormal:           "The server closed the stream.",
	protocol.CloseGoingAway:        "The server is going away.",
	device.CloseLost:               "The connection was lost.",
	protocol.CloseAuthFailed:       "The server did not accept this device's login.",
	protocol.CloseRateLimited:      "The server asks for a pause.",
	protocol.CloseHeartbeatTimeout: "The connection was silent for too long.",
	protocol.CloseLoginRevoked:     "This device's login was revoked.",
	protocol.CloseServerRestart:    "The server is restarting.",
	protocol.CloseSlowConsumer:     "This terminal took no output for too long.",
	protocol.CloseSessionClosed:    "The session is closed.",
	protocol.CloseTokenStale:       "The host refused a stale token.",
	protocol.CloseNoCounterpart:    "The host is not there.",
	protocol.CloseReplaced:         "The session was attached somewhere else.",
	protocol.CloseHandshakeFailed:  "WARNING: the secure channel to the host failed.",
}

// Explain says in plain words what went wrong. The result may hold a peer's text.
func Explain(err error) string {
	if cut, ok := errors.AsType[*device.CutOff](err); ok {
		return explainCutOff(cut)
	}
	if problem, ok := errors.AsType[*api.Problem](err); ok {
		return explainProblem(problem)
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		return explainNetwork(request.Err)
	}
	if errors.Is(err, device.ErrNoCommands) {
		return "This host or its server does not run commands: one of them is too old, or the host's operator has set allow_exec = false. Nothing has run."
	}
	for _, refusal := range []error{lock.ErrHostUnknown, lock.ErrHostKey, lock.ErrHostName, lock.ErrHostExpired, lock.ErrHostExposed} {
		if errors.Is(err, refusal) {
			return fmt.Sprintf("The lock refuses: %v. Nothing that you typed was sent. 'bothy lock status' shows what is signed.", err)
		}
	}
	return err.Error()
}

func explainNetwork(cause error) string {
	text := fmt.Sprintf("The server cannot be reached: %v.", cause)
	if _, ok := errors.AsType[x509.UnknownAuthorityError](cause); ok {
		return text + " For a private certificate authority, log in with --ca-file."
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](cause); ok && invalid.Reason == x509.Expired {
		return text + " If the certificate is current, this machine's clock is wrong."
	}
	return text
}

// ExplainEnd says why a closed session ended.
func ExplainEnd(s api.Session) string {
	return sentences(reasons[s.CloseReason], details[s.CloseDetail], codesOf(string(s.CloseReason), string(s.CloseDetail)))
}

func explainCutOff(cut *device.CutOff) string {
	text := codes[cut.Code]
	if reason := reasons[protocol.CloseReason(cut.Reason)]; cut.Code == protocol.CloseSessionClosed && reason != "" {
		text = reason
	} else if cut.Code == protocol.CloseInternalError && cut.Reason == "host_failed" { // RLY-21
		text = "The host could not admit you, perhaps because its disk is full: its log says why."
	} else if cut.Reason == string(protocol.DetailLockRefused) {
		text = ""
	} else if text == "" {
		text = "The stream was cut off."
	}
	refinement := cut.Reason
	if refinement == "" && cut.Cause != nil {
		refinement = cut.Cause.Error()
	}
	return sentences(text, details[protocol.CloseDetail(cut.Reason)], codesOf(fmt.Sprint(cut.Code), refinement))
}

func explainProblem(p *api.Problem) string {
	parts := []string{p.Detail}
	if p.Detail == "" {
		parts[0] = p.Title
	}
	for _, field := range p.Errors {
		parts = append(parts, fmt.Sprintf("%s: %s.", strings.TrimPrefix(field.Pointer, "/"), strings.ReplaceAll(field.Code, "_", " ")))
	}
	if len(p.Errors) == 1 && p.Detail != "" { // the detail is about that field, as in "it must not be empty"
		parts = []string{strings.TrimSuffix(parts[1], ".") + ";", strings.TrimSuffix(p.Detail, ".") + "."}
	}
	if p.AttemptsRemaining != nil {
		parts = append(parts, fmt.Sprintf("Tries left: %d.", *p.AttemptsRemaining))
	}
	return sentences(append(parts, p.Hint, codesOf(p.Code, p.Reason))...)
}

func codesOf(code, refinement string) string { return "(" + sentences(code, refinement) + ")" }

func sentences(parts ...string) string {
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}
