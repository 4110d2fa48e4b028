package servertest

import (
	"io"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/dpop"
)

// An Answer is what a raw request got. Err is its problem, if it is one.
type Answer struct {
	*http.Response
	Text string
	Err  error
}

// Raw sends exactly these headers, given as names and values in turn. It follows no redirect.
func Raw(t testing.TB, method, url, body string, header ...string) Answer {
	t.Helper()
	request := must.Get(http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body)))
	for i := 0; i < len(header); i += 2 {
		request.Header.Add(header[i], header[i+1])
	}
	client := http.Client{
		Timeout: testkit.Patience, Transport: &http.Transport{DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	OK(t, err)
	defer response.Body.Close()
	a := Answer{Response: response, Text: string(must.Get(io.ReadAll(response.Body)))}
	if p := new(api.Problem); protocol.DecodeJSON([]byte(a.Text), p) == nil {
		a.Err = p
	}
	return a
}

// Nonce fetches a DPoP nonce.
func (s *Server) Nonce(t testing.TB) string {
	return Raw(t, http.MethodGet, s.URL+api.Prefix+"/me", "").Header.Get(dpop.NonceHeader)
}

// Headers returns, for Raw, what d would send with one request to a path under /api/v1.
func (d *Device) Headers(method, path string) []string {
	token := d.Tokens().AccessToken
	proof := must.Get(dpop.Sign(d.Key, dpop.Request{Method: method, URL: d.server.URL + api.Prefix + path, AccessToken: token}, d.server.Nonce(d.t), time.Now()))
	return []string{"Authorization", "DPoP " + token, dpop.Header, proof, "Content-Type", "application/json"}
}

// Audited returns the rows of an action, oldest first.
func (s *Server) Audited(t testing.TB, action string) []api.AuditEntry {
	return must.Get(s.Audit().List(t.Context(), audit.Filter{Action: action}, 1000))
}

// Race runs n attempts at once, and returns how many succeeded.
func Race(n int, attempt func(i int) error) int {
	var won atomic.Int64
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() {
			if attempt(i) == nil {
				won.Add(1)
			}
		})
	}
	all.Wait()
	return int(won.Load())
}

// Equal fails the test unless got is want.
func Equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}
