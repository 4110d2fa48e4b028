package httpx

import (
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// Fail returns a problem. The reason may be empty.
func Fail(status int, code, reason string) *api.Problem {
	return &api.Problem{Status: status, Code: code, Reason: reason}
}

// Explain returns a copy of p with a sentence for people.
func Explain(p *api.Problem, detail string) *api.Problem {
	explained := *p
	explained.Detail = detail
	return &explained
}

// NotFound is the answer for what does not exist and for what the caller may not see.
func NotFound() *api.Problem { return Fail(http.StatusNotFound, api.CodeNotFound, "") }

// OrNotFound turns a missing row into the problem that the audit counts as a denial.
func OrNotFound(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return NotFound()
	}
	return err
}

// Invalid refuses one member of a body, or one query parameter, as "/name".
func Invalid(pointer, code string) *api.Problem {
	p := Fail(http.StatusBadRequest, api.CodeValidationFailed, "")
	p.Errors = []protocol.FieldError{{Pointer: pointer, Code: code}}
	return p
}

func malformed(detail string) *api.Problem {
	return Explain(Fail(http.StatusBadRequest, api.CodeMalformedRequest, ""), detail)
}

func tooLarge() *api.Problem {
	return Explain(Fail(http.StatusRequestEntityTooLarge, api.CodePayloadTooLarge, ""), "a body is at most 1 MiB")
}

// RateLimited returns a 429 that is sent with Retry-After (API-13).
func RateLimited(wait time.Duration) error {
	return &rateLimited{strconv.FormatInt(int64(max(1, (wait+time.Second-1)/time.Second)), 10)}
}

type rateLimited struct{ seconds string }

func (e *rateLimited) Error() string { return e.Unwrap().Error() }

func (e *rateLimited) Unwrap() error {
	return Explain(Fail(http.StatusTooManyRequests, api.CodeRateLimited, ""), "too many requests; try again in "+e.seconds+" s")
}

// WriteProblem completes p and answers with it (API-8). It returns the correlation ID.
func WriteProblem(w http.ResponseWriter, p *api.Problem) string {
	answer := *p
	answer.Type = api.Prefix + "/problems/" + p.Code
	answer.CorrelationID = protocol.NewID().String()
	if answer.Title == "" {
		answer.Title = strings.ToUpper(p.Code[:1]) + strings.NewReplacer("_", " ", "dpop", "DPoP").Replace(p.Code[1:])
	}
	if p.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", challenge(p.Code))
	}
	_ = write(w, p.Status, "application/problem+json", answer) // a problem always encodes
	return answer.CorrelationID
}

// challenge gives the errors of RFC 9449 in the place where its clients look.
func challenge(code string) string {
	switch code {
	case api.CodeUseDPoPNonce, api.CodeInvalidDPoPProof:
		return `DPoP error="` + code + `", algs="EdDSA ES256"`
	case api.CodeTokenExpired, api.CodeSessionRevoked:
		return `DPoP error="invalid_token", algs="EdDSA ES256"`
	}
	return `DPoP algs="EdDSA ES256"`
}
