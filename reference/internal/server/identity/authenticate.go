package identity

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/authz"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/dpop"
)

// A Handler answers a request whose credential was valid.
type Handler func(w http.ResponseWriter, r *http.Request, c Caller) error

// With reads a part of the request for h, which does not run if that part is bad.
func With[T any](read func(*http.Request) (T, error), h func(http.ResponseWriter, *http.Request, Caller, T) error) Handler {
	return func(w http.ResponseWriter, r *http.Request, c Caller) error {
		part, err := read(r)
		if err != nil {
			return err
		}
		return h(w, r, c, part)
	}
}

// public wraps a route that needs no login in the limit for each address.
func (s *Service) public(h httpx.Handler) httpx.Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		w.Header().Set(dpop.NonceHeader, s.Nonce())
		if err := s.perAddress.Take(httpx.ClientAddr(r)); err != nil {
			return err
		}
		return h(w, r)
	}
}

// Authed wraps a route that needs a credential, and applies the limit for each person.
func (s *Service) Authed(h Handler) httpx.Handler {
	return s.authed(h, func(c Caller) protocol.ID { return c.Actor().ID })
}

// ForPeople guards a route. An agent or app is refused before anything else is
// looked at, and the denial is recorded under action (AUZ-1, AUZ-2).
func (s *Service) ForPeople(action string, h Handler) httpx.Handler {
	return s.Authed(func(w http.ResponseWriter, r *http.Request, c Caller) error {
		if c.Person() {
			return h(w, r, c)
		}
		event := audit.Event{Action: action, Actor: c.Actor()}
		switch id, _ := httpx.PathID(r, "id"); {
		case strings.Contains(r.Pattern, "/hosts/{id}"):
			event.Host = id
		case strings.Contains(r.Pattern, "/sessions/{id}"):
			event.Session = id
		default:
			event.Target = id
		}
		return s.audit.Refused(r.Context(), event, authz.SubjectKind.Problem())
	})
}

// authedPerLogin is Authed with a limit for each login, so that a stolen device cannot
// hold off its own revocation by using up its person's.
func (s *Service) authedPerLogin(h Handler) httpx.Handler {
	return s.authed(s.peopleOnly(h), func(c Caller) protocol.ID { return cmp.Or(c.LoginID, c.TokenID) })
}

func (s *Service) authed(h Handler, bucket func(Caller) protocol.ID) httpx.Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if c, ok := r.Context().Value(rehearserKey{}).(Caller); ok {
			return h(w, r, c)
		}
		w.Header().Set(dpop.NonceHeader, s.Nonce())
		c, proof, err := s.authenticate(r)
		if err != nil {
			return s.countFailure(r, err)
		}
		if err := s.charge(r, bucket(c), proof); err != nil {
			return err
		}
		return h(w, r, c)
	}
}

// charge spends the proof of a good credential, and a token of its bucket. A replayed
// request must not use up its victim's limit, nor a refused one write to the database.
func (s *Service) charge(r *http.Request, bucket protocol.ID, proof *dpop.Proof) error {
	if wait, ok := s.PerPerson.Peek(bucket); !ok {
		return httpx.RateLimited(wait)
	}
	if err := s.spendProof(r.Context(), proof); err != nil {
		return s.countFailure(r, err)
	}
	return s.PerPerson.Take(bucket)
}

// countFailure charges a bad credential to its address. Good ones are never
// charged, so a neighbour behind the same address cannot lock anyone out.
func (s *Service) countFailure(r *http.Request, err error) error {
	if p, ok := errors.AsType[*api.Problem](err); ok && (p.Code == api.CodeUnauthenticated || p.Code == api.CodeInvalidDPoPProof) {
		if limited := s.perAddress.Take(httpx.ClientAddr(r)); limited != nil {
			return limited
		}
	}
	return err
}

// authenticate leaves a native device's proof for the caller to spend.
func (s *Service) authenticate(r *http.Request) (c Caller, proof *dpop.Proof, err error) {
	scheme, credential, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	switch headers := len(r.Header.Values("Authorization")); {
	case headers == 0:
		c, err = s.consoleCaller(r)
	case headers == 1 && strings.EqualFold(scheme, "DPoP"):
		return s.nativeCaller(r.Context(), proofHeader(r), dpop.Request{Method: r.Method, URL: s.urlOf(r), AccessToken: credential})
	case headers == 1 && strings.EqualFold(scheme, "Bearer"):
		c, err = s.tokenCaller(r.Context(), credential)
	default:
		err = errNoCredential
	}
	return c, nil, err
}

func (s *Service) nativeCaller(ctx context.Context, proofText string, r dpop.Request) (Caller, *dpop.Proof, error) {
	claims, err := s.verifyAccessToken(r.AccessToken)
	if err != nil {
		return Caller{}, nil, err
	}
	c, err := caller(ctx, s.db, `l.id = $1`, claims.Sid)
	if err != nil {
		return Caller{}, nil, orElse(err, ErrLoginRevoked)
	}
	if claims.expired() {
		return Caller{}, nil, errTokenExpired
	}
	proof, err := s.verifyProof(proofText, r)
	if err == nil && proof.Key.Thumbprint() != claims.Cnf.Jkt { // IDN-2
		err = badProof("", "the proof's key is not the one to which the access token is bound")
	}
	return c, proof, err
}

// StreamCaller authenticates the identify message on the stream that r upgraded
// to (WSC-6). It applies no rate limit. The error is ErrLoginRevoked, another
// *api.Problem for a bad credential, or a failure of the server.
func (s *Service) StreamCaller(r *http.Request, device protocol.ID, accessToken, proofText string) (c Caller, err error) {
	var proof *dpop.Proof
	switch {
	case accessToken != "":
		request := dpop.Request{Method: http.MethodGet, URL: dpop.StreamURL(s.urlOf(r)), AccessToken: accessToken}
		c, proof, err = s.nativeCaller(r.Context(), proofText, request)
	case proofText == "" && r.Header.Get("Origin") != "":
		c, err = s.consoleCaller(r)
	default:
		err = errNoCredential
	}
	if err == nil && c.DeviceID != device {
		err = errNoCredential
	}
	if err == nil {
		err = s.spendProof(r.Context(), proof)
	}
	if err != nil {
		_ = s.countFailure(r, err) // on a stream a bad credential is told before a limit (WSC-7)
		return Caller{}, err
	}
	return c, nil
}

// urlOf returns the URL under which the client knows r, whatever its Host header says.
func (s *Service) urlOf(r *http.Request) string { return s.cfg.BaseURL() + r.URL.EscapedPath() }
