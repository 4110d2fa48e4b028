package wsconn

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"testing"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
)

// A site is a server with the spares for it, and counts their connections.
type site struct {
	*Spares
	server        *httptest.Server
	trust         *tls.Config
	dials, closed atomic.Int32
}

func newSite(t *testing.T) *site {
	s := &site{server: httptest.NewUnstartedServer(http.NotFoundHandler())}
	s.server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateClosed {
			s.closed.Add(1)
		}
	}
	s.server.StartTLS()
	t.Cleanup(s.server.Close)
	s.trust = s.server.Client().Transport.(*http.Transport).TLSClientConfig
	s.Spares = NewSpares(must.Get(url.Parse(s.server.URL)),
		func(ctx context.Context, network, address string) (net.Conn, error) {
			s.dials.Add(1)
			return new(net.Dialer).DialContext(ctx, network, address)
		})
	t.Cleanup(s.Close)
	return s
}

// request makes one, and checks how many dials there have been by then.
func (s *site) request(t *testing.T, dials int32) {
	t.Helper()
	conn, err := s.DialTLS(s.trust)(t.Context(), "", "")
	testkit.Check(t, err)
	defer conn.Close()
	_, _ = io.WriteString(conn, "GET / HTTP/1.0\r\n\r\n")
	if answer, err := io.ReadAll(conn); len(answer) == 0 || s.dials.Load() != dials {
		t.Fatalf("got %q and %v after %d dials, want an answer after %d", answer, err, s.dials.Load(), dials)
	}
}

func TestASpareServesOnce(t *testing.T) {
	s := newSite(t)
	testkit.Check(t, s.Prepare(s.trust)())
	s.request(t, 1)
	s.request(t, 2)
}

func TestASpareThatTheServerHasClosedIsNotUsed(t *testing.T) {
	s := newSite(t)
	testkit.Check(t, s.Prepare(s.trust)())
	s.server.CloseClientConnections()
	testkit.Eventually(t, "the spare to go", func() bool { s.mu.Lock(); defer s.mu.Unlock(); return len(s.unused) == 0 })
	s.request(t, 2)
}

func TestASpareOnADeadNetworkHoldsUpNoDial(t *testing.T) {
	s := newSite(t)
	tcp, swallowed := s.tcp, make(chan struct{})
	s.tcp = func(ctx context.Context, _, _ string) (net.Conn, error) {
		close(swallowed)
		<-ctx.Done()
		return nil, ctx.Err()
	}
	wait := s.Prepare(s.trust)
	<-swallowed
	s.tcp = tcp
	if s.request(t, 1); wait() != context.Canceled { //nolint:errorlint // as the dial above gives it
		t.Errorf("the spare was waited for until %v", wait())
	}
}

func TestSparesAreFewAndEndWithClose(t *testing.T) {
	s := newSite(t)
	for range 3 * maxSpares {
		testkit.Check(t, s.Prepare(s.trust)())
	}
	s.Close()
	testkit.Eventually(t, "the spares to close", func() bool { return s.closed.Load() == s.dials.Load() })
	if n := s.dials.Load(); n != maxSpares {
		t.Errorf("there were %d", n)
	}
}

// DEV-30, WSC-39
func TestASpareVerifiesTheServer(t *testing.T) {
	s := newSite(t)
	if _, refused := s.Prepare(nil)().(*tls.CertificateVerificationError); !refused { //nolint:errorlint // it is not wrapped
		t.Error("an unknown authority was trusted")
	}
}
