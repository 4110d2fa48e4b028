package httpx

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// serve runs one request through a router with one route, and returns the problem and the log.
func serve(t *testing.T, h Handler, r *http.Request) (w *httptest.ResponseRecorder, p api.Problem, logged string) {
	t.Helper()
	var log strings.Builder
	router := NewRouter(slog.New(slog.NewTextHandler(&log, nil)), prometheus.NewRegistry())
	router.Handle("POST /x", h)
	w = httptest.NewRecorder()
	router.ServeHTTP(w, r)
	if w.Header().Get("Cache-Control") != "no-store" { // API-4
		t.Error("the answer may be cached")
	}
	if w.Code >= 400 { // API-8, API-3
		if err := protocol.DecodeJSON(w.Body.Bytes(), &p); err != nil || p.Status != w.Code || p.Type != "/api/v1/problems/"+p.Code ||
			w.Header().Get("Content-Type") != "application/problem+json" {
			t.Errorf("not a problem: %s (%v)", w.Body, err)
		}
	}
	return w, p, log.String()
}

// API-5, API-6
func TestBodies(t *testing.T) {
	decode := func(w http.ResponseWriter, r *http.Request) error {
		_, err := Body[api.ReasonRequest](r)
		return NoContent(w, err)
	}
	const good = `{"reason":"x"}`
	full := good + strings.Repeat(" ", 1<<20-len(good))
	for _, c := range []struct{ kind, body, want string }{
		{"application/json", good, "204  []"},
		{"Application/JSON; charset=utf-8", full, "204  []"},
		{"application/json", full + " ", "413 payload_too_large []"},
		{"text/plain", good, "400 malformed_request []"},
		{"application/json", "", "400 malformed_request []"},
		{"application/json", good + good, "400 malformed_request []"},
		{"application/json", `{"reason":"x","reason":"y"}`, "400 malformed_request []"},
		{"application/json", "{\"reason\":\"\xff\"}", "400 malformed_request []"},
		{"application/json", `{"reason":` + strings.Repeat("[", 100000), "400 malformed_request []"},
		{"application/json", `{}`, "400 validation_failed [{/reason required}]"},
		{"application/json", `{"reason":null}`, "400 validation_failed [{/reason invalid}]"},
		{"application/json", `{"reason":1}`, "400 validation_failed [{/reason invalid}]"},
		{"application/json", `{"Reason":"x"}`, "400 validation_failed [{/Reason unknown_member}]"},
	} {
		for _, body := range []io.Reader{strings.NewReader(c.body), io.MultiReader(strings.NewReader(c.body))} { // with a length, and chunked
			r := httptest.NewRequest("POST", "/api/v1/x", body)
			r.Header.Set("Content-Type", c.kind)
			if w, p, _ := serve(t, decode, r); fmt.Sprintf("%d %s %v", w.Code, p.Code, p.Errors) != c.want {
				t.Errorf("%.40q: got %s, want %s", c.body, w.Body, c.want)
			}
		}
	}
}

func TestSlowLargeBodiesLeaveRoomForSmallOnes(t *testing.T) {
	large := strings.Repeat(" ", smallBody+1)
	for range cap(largeBodies) {
		r, w := io.Pipe()
		done := make(chan error)
		go func() { _, err := readBody(r); done <- err }()
		defer func() { w.Close(); <-done }()
		_, _ = io.WriteString(w, large)
	}
	if _, err := readBody(strings.NewReader(large)); err == nil {
		t.Error("one more large body was read")
	}
	if _, err := readBody(strings.NewReader("{}")); err != nil {
		t.Error(err)
	}
}

// API-8, API-13, API-16
func TestErrorsBecomeProblems(t *testing.T) {
	for want, fail := range map[string]func() error{
		"500 internal_error": func() error { return errors.New("the cause") },
		"500":                func() error { panic("the cause") },
		"503 unavailable":    func() error { return fmt.Errorf("%w: the cause", store.ErrUnavailable) },
		"404 not_found":      func() error { return store.ErrNotFound },
		"429 rate_limited 2": func() error { return RateLimited(1001 * time.Millisecond) },
	} {
		w, p, log := serve(t, func(http.ResponseWriter, *http.Request) error { return fail() }, httptest.NewRequest("POST", "/api/v1/x", nil))
		if got := fmt.Sprint(w.Code, " ", p.Code, " ", w.Header().Get("Retry-After")); !strings.HasPrefix(got, want) || strings.Contains(w.Body.String(), "the cause") {
			t.Errorf("got %s %s, want %s", got, w.Body, want)
		}
		if w.Code >= 500 && (!strings.Contains(log, p.CorrelationID) || !strings.Contains(log, "the cause")) {
			t.Errorf("%s: the log has %q", want, log)
		}
	}
	if _, p, _ := serve(t, nil, httptest.NewRequest("GET", "/api/v1/x", nil)); p.Code != api.CodeNotFound {
		t.Errorf("another method gave %+v", p)
	}
}

// API-2, API-15
func TestEdge(t *testing.T) {
	edge := Edge([]netip.Prefix{netip.MustParsePrefix("10.0.0.0/24")}, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, ClientAddr(r))
	}))
	for _, c := range []struct {
		peer      string
		tls       bool
		forwarded []string
		want      string
	}{
		{"192.0.2.1", false, []string{"127.0.0.1"}, "tls_required"},
		{"192.0.2.1", true, []string{"192.0.2.9"}, "192.0.2.1"},
		{"127.0.0.1", false, []string{"192.0.2.9"}, "127.0.0.1"},
		{"10.0.0.1", false, nil, "10.0.0.1"},
		{"[::ffff:10.0.0.1]", false, []string{"192.0.2.9:4000"}, "192.0.2.9"},
		{"10.0.0.1", false, []string{"192.0.2.66, 192.0.2.9", "10.0.0.2"}, "192.0.2.9"},
		{"10.0.0.1", false, []string{"192.0.2.66, unknown"}, "10.0.0.1"},
	} {
		r, w := httptest.NewRequest("GET", "/", nil), httptest.NewRecorder()
		r.RemoteAddr, r.Header["X-Forwarded-For"] = c.peer+":1234", c.forwarded
		if c.tls {
			r.TLS = &tls.ConnectionState{}
		}
		if edge.ServeHTTP(w, r); !strings.Contains(w.Body.String(), c.want) {
			t.Errorf("%+v: got %s", c, w.Body)
		}
	}
}

// API-13
func TestLimiter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := NewLimiter(6)
		passed := func(key any) (n int) {
			for n < 100 && l.Take(key) == nil {
				n++
			}
			return n
		}
		expect := func(what string, got, want int) {
			if got != want {
				t.Errorf("%s: got %d, want %d", what, got, want)
			}
		}
		expect("a full bucket", passed(netip.MustParseAddr("2001:db8::1")), 6)
		expect("the same /64", passed(netip.MustParseAddr("2001:db8::2")), 0)
		expect("another key", passed("a"), 6)
		wait, _ := l.Peek("a")
		expect("seconds to wait", int(wait.Seconds()), 10)
		time.Sleep(2 * wait)
		expect("after two waits", passed("a"), 2)
		for key := range 2 * maxBuckets {
			l.Allow(key)
		}
		expect("buckets in a flood", len(l.fullAt), maxBuckets+1)
		time.Sleep(time.Hour)
		expect("after an hour", passed("a"), 6)
		expect("buckets then", len(l.fullAt), 1)
	})
}
