// Package admission decides whether a host answers a handshake. It is a pure
// function of what the host knows, the tokens it has spent, and the time.
package admission

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/message"
	"bothy.example/terminal/reference/protocol/token"
)

// A Host is what a host knows when it decides. Deciding never changes it.
type Host struct {
	ID, Instance protocol.ID
	Keys         protocol.JWKS
	Leeway       time.Duration
	Profiles     []message.Profile     // as reported
	SessionUsers []message.SessionUser // as reported
	IsServerHost bool
	Bindings     map[string]protocol.ID // session user to person
	PTYs         map[protocol.ID]PTY    // by session
}

// A PTY is a session's terminal, by the claims that opened it.
type PTY struct {
	Sub      protocol.ID
	Osu, Prf string
}

// A Request is a message 1 that has decrypted, and so passed ADM-1.
type Request struct {
	Session   protocol.ID // of the data connection
	Token     string
	Ephemeral protocol.Bytes32
}

// A Decision is the answer to a [Request].
type Decision struct {
	// Refusal is nil when the request is admitted.
	Refusal *Refusal
	// Claims are set when the request is admitted.
	Claims token.Claims
	// Spent says that the ledger changed, as it may on a refusal too. The host
	// stores it before it sends message 2, and admits nothing if it cannot (ADM-16).
	Spent bool
}

// A Refusal names the first check that failed.
type Refusal struct {
	Check  int // ADM-n
	Detail protocol.CloseDetail
	Why    string // for the host's log; it holds nothing of the token
}

func (r *Refusal) Error() string { return fmt.Sprintf("%s (ADM-%d): %s", r.Detail, r.Check, r.Why) }

// Admit makes checks 2 to 11 in order (ADM-13), and spends the token in the ledger.
func (h *Host) Admit(ledger *Ledger, r Request, now time.Time) Decision {
	claims, refusal := h.genuine(r)
	if refusal == nil {
		refusal = h.fresh(ledger, claims, now)
	}
	if refusal != nil {
		return Decision{Refusal: refusal}
	}
	ledger.Spend(claims.Jti, claims.Exp) // ADM-4
	ledger.Forget(now, h.Leeway)
	if claims.Cek != sha256.Sum256(r.Ephemeral[:]) { // ADM-5
		return Decision{Spent: true, Refusal: &Refusal{5, protocol.DetailTokenInvalid, "cek is of another ephemeral key"}}
	}
	if refusal := h.Fits(claims); refusal != nil {
		return Decision{Spent: true, Refusal: refusal}
	}
	return Decision{Spent: true, Claims: claims}
}

func (h *Host) genuine(r Request) (token.Claims, *Refusal) {
	claims, err := token.Verify(r.Token, h.Keys)
	var why string
	switch {
	case err != nil:
		why = err.Error()
	case claims.Aud != h.ID: // ADM-2
		why = "aud is another host"
	case claims.Sid != r.Session: // ADM-2
		why = "sid is another session"
	case claims.Iss != h.Instance: // ADM-12
		why = "iss is another instance"
	default:
		return claims, nil
	}
	return token.Claims{}, &Refusal{2, protocol.DetailTokenInvalid, why}
}

func (h *Host) fresh(ledger *Ledger, claims token.Claims, now time.Time) *Refusal {
	_, spent := ledger.Spent[claims.Jti]
	switch {
	case token.Expired(claims.Exp, now, h.Leeway): // ADM-3
		return &Refusal{3, protocol.DetailTokenExpired, "exp has passed by this host's clock"}
	case claims.Exp <= ledger.Floor: // ADM-17
		return &Refusal{3, protocol.DetailTokenExpired, "exp is not after that of a forgotten token"}
	case spent: // ADM-4
		return &Refusal{4, protocol.DetailTokenReplayed, "jti is spent"}
	}
	return nil
}

// Fits makes checks 6 to 11, which depend on state that can change while a
// handshake waits. The host repeats them when start arrives (ADM-20).
func (h *Host) Fits(c token.Claims) *Refusal {
	pty, running := h.PTYs[c.Sid]
	profile := slices.IndexFunc(h.Profiles, func(p message.Profile) bool { return p.Name == c.Prf })
	user := slices.IndexFunc(h.SessionUsers, func(u message.SessionUser) bool { return u.OSUser == c.Osu })
	holder, bound := h.Bindings[c.Osu]
	switch {
	case c.Att == token.Open && running: // ADM-6
		return &Refusal{6, protocol.DetailTokenInvalid, "the session has a PTY already"}
	case c.Att != token.Open && (!running || pty != PTY{c.Sub, c.Osu, c.Prf}): // ADM-6
		return &Refusal{6, protocol.DetailTokenInvalid, "the session has no PTY of this person, account and profile"}
	case profile < 0: // ADM-7
		return &Refusal{7, protocol.DetailProfileUnknown, "the profile is not offered"}
	case user < 0: // ADM-8
		return &Refusal{8, protocol.DetailSessionUserUnknown, "osu is not a session user"}
	case bound && holder != c.Sub: // ADM-9
		return &Refusal{9, protocol.DetailSessionUserMismatch, "osu is bound to another person"}
	case !workdirFits(c, h.Profiles[profile].Kind, len(h.SessionUsers[user].Workdirs)): // ADM-10
		return &Refusal{10, protocol.DetailProfileUnknown, "wdi is missing, not due or out of range"}
	case h.IsServerHost && !c.Own: // ADM-11
		return &Refusal{11, protocol.DetailServerHostOwnerOnly, "the server's machine is for owners"}
	}
	return nil
}

func workdirFits(c token.Claims, kind protocol.ProfileKind, workdirs int) bool {
	if kind != protocol.KindClaude || c.Att != token.Open {
		return c.Wdi == nil
	}
	return c.Wdi != nil && 0 <= *c.Wdi && *c.Wdi < workdirs
}
