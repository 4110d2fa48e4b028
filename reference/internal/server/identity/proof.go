package identity

import (
	"context"
	"crypto/sha256"
	"errors"
	"net/http"
	"strconv"
	"time"

	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/dpop"
	"bothy.example/terminal/reference/protocol/token"
)

// A nonce is good from one period before its own until one after, which
// covers nodes whose clocks differ. Every node derives the same ones.
const noncePeriod = 5 * time.Minute

// Nonce returns the current DPoP nonce.
func (s *Service) Nonce() string { return s.nonceAt(time.Now()) }

func (s *Service) nonceAt(t time.Time) string {
	return s.keys.MAC("nonce", strconv.FormatInt(t.Truncate(noncePeriod).Unix(), 10))[:22]
}

func (s *Service) knowsNonce(nonce string, now time.Time) bool {
	return nonce == s.nonceAt(now) || nonce == s.nonceAt(now.Add(-noncePeriod)) || nonce == s.nonceAt(now.Add(noncePeriod))
}

func badProof(reason, detail string) *api.Problem {
	return refuse(http.StatusUnauthorized, api.CodeInvalidDPoPProof, reason, detail)
}

const clockSkew = "this device's clock is too far from the server's; set it right"

func proofHeader(r *http.Request) string {
	if proofs := r.Header.Values(dpop.Header); len(proofs) == 1 {
		return proofs[0]
	}
	return ""
}

// verifyProof checks all of IDN-2 and IDN-3 that does not depend on whose key it is.
func (s *Service) verifyProof(text string, r dpop.Request) (*dpop.Proof, error) {
	proof, err := dpop.Verify(text, r)
	now := time.Now()
	switch {
	case err != nil:
		p := badProof("", err.Error())
		p.Hint = "this server's address is " + s.cfg.BaseURL()
		return nil, p
	case !s.knowsNonce(proof.Nonce, now):
		return nil, refuse(http.StatusUnauthorized, api.CodeUseDPoPNonce, "", "repeat the request with the nonce in the DPoP-Nonce header")
	case token.CheckIssuedAt(proof.Iat, now, s.cfg.Auth.ClockLeeway) != nil:
		return nil, badProof(api.ReasonClockSkew, clockSkew)
	}
	return &proof, nil
}

// spendProof refuses a proof that any node has seen (IDN-4). A nil proof passes.
func (s *Service) spendProof(ctx context.Context, p *dpop.Proof) error {
	if p == nil {
		return nil
	}
	id := protocol.Bytes32(sha256.Sum256([]byte(p.Key.Thumbprint() + p.Jti)))
	err := spend(ctx, s.db, id.String(), time.Unix(p.Iat+1, 0).Add(s.cfg.Auth.ClockLeeway))
	if errors.Is(err, errSpent) {
		return badProof("", "this proof was used before")
	}
	return err
}

// deviceKey returns the thumbprint of the key that proves a request without an access token.
func (s *Service) deviceKey(r *http.Request) (jkt string, err error) {
	proof, err := s.verifyProof(proofHeader(r), dpop.Request{Method: r.Method, URL: s.urlOf(r)})
	if err != nil {
		return "", err
	}
	return proof.Key.Thumbprint(), s.spendProof(r.Context(), proof)
}

var errSpent = errors.New("spent")

func spend(ctx context.Context, q store.Querier, id string, expires time.Time) error {
	n, err := q.Exec(ctx, `INSERT INTO spent (id, expires_at) VALUES ($1, $2) ON CONFLICT DO NOTHING`, id, expires)
	if err == nil && n == 0 {
		return errSpent
	}
	return err
}
