package peer

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol"
)

// No sabotage of the Go device can reach the checks of a console, so they are seen to fail here.
func TestAConsolesRequestIsChecked(t *testing.T) {
	hash := protocol.Bytes32{0xfb, 0xff}.String()
	for _, c := range []struct {
		hash   string
		change func(http.Header)
		want   string
	}{
		{hash, func(http.Header) {}, ""},
		{hash, func(h http.Header) { h.Del("Cookie") }, "DEV-3: expected the console's cookie"},
		{hash, func(h http.Header) { h.Del("X-Console-Request") }, "DEV-3: expected X-Console-Request"},
		{hash, func(h http.Header) { h.Set("Authorization", "DPoP x") }, "DEV-3: expected no Authorization"},
		{hash, func(h http.Header) { h.Set("Content-Type", "text/plain") }, "DEV-7: expected Content-Type"},
		{hash + "=", func(http.Header) {}, "the base64 is padded"},
		{strings.NewReplacer("-", "+", "_", "/").Replace(hash), func(http.Header) {}, "base64url uses '-' and '_'"},
		{strings.Repeat("ab", 32), func(http.Header) {}, "written in hex"},
	} {
		s := NewScript(t.Context(), testkit.Patience)
		server := NewDeviceServer(s, "http://127.0.0.1")
		server.Cookie = "secret"
		request := httptest.NewRequest(http.MethodPost, "/api/v1/hosts/"+server.AddHost().ID.String()+"/terminal/sessions",
			strings.NewReader(`{"profile":"shell","cols":80,"rows":24,"client_ephemeral_key_hash":"`+c.hash+`"}`))
		request.Header = http.Header{"Cookie": {CookieName + "=secret"}, "X-Console-Request": {"1"}, "Content-Type": {"application/json"}}
		c.change(request.Header)
		answer := httptest.NewRecorder()
		server.ServeHTTP(answer, request)
		err := s.Run(func() {})
		if granted := answer.Code == http.StatusCreated; granted != (c.want == "") || !granted && !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %d and %v, want %q", answer.Code, err, c.want)
		}
	}
}

func TestABadProofGetsAHint(t *testing.T) {
	for claims, want := range map[string]string{`{"iat":1767323045000}`: "iat is in milliseconds; it takes seconds", `{"iat":1767323045}`: ""} {
		s := NewScript(t.Context(), testkit.Patience)
		err := s.Run(func() { badJWS(s, "DEV-1", "a proof", "e30."+protocol.EncodeBase64([]byte(claims))+".AA", io.EOF) })
		if failure, ok := errors.AsType[*Failure](err); !ok || failure.Hint != want {
			t.Errorf("%s: got %v, want the hint %q", claims, err, want)
		}
	}
}
