package identity

import (
	"net/http"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/dpop"
)

// refresh keeps the refresh token. It is useless without the device's key, and
// replacing it would log a device out whenever an answer is lost (IDN-9).
//
// It is charged to the login: a limit that others can use up would log the device out too.
func (s *Service) refresh(w http.ResponseWriter, r *http.Request) error {
	w.Header().Set(dpop.NonceHeader, s.Nonce())
	proof, err := s.verifyProof(proofHeader(r), dpop.Request{Method: r.Method, URL: s.urlOf(r)})
	if err != nil {
		return s.countFailure(r, err)
	}
	var req api.RefreshRequest
	if err := httpx.Decode(r, &req); err != nil {
		return err
	}
	c, err := s.refreshCaller(r, req.RefreshToken, proof)
	if err != nil {
		return s.countFailure(r, err)
	}
	if err := s.charge(r, c.LoginID, proof); err != nil {
		return err
	}
	if err := s.extend(r.Context(), s.db, c); err != nil {
		return err
	}
	tokens, err := s.issueTokens(c, req.RefreshToken)
	return httpx.Reply(w, http.StatusOK, tokens, err)
}

func (s *Service) refreshCaller(r *http.Request, refreshToken string, proof *dpop.Proof) (Caller, error) {
	if api.RefreshToken.Check(refreshToken) != nil {
		return Caller{}, errNoCredential
	}
	c, err := caller(r.Context(), s.db, `l.secret_mac = $1`, s.keys.MAC(loginPurpose, refreshToken))
	if err != nil {
		return Caller{}, orElse(err, ErrLoginRevoked) // as after a restore of an older backup
	}
	if c.jkt != proof.Key.Thumbprint() {
		return Caller{}, s.audit.Refused(r.Context(), audit.Event{Action: "login.refresh", Target: c.LoginID},
			badProof("", "the proof's key is not this login's"))
	}
	return c, nil
}
