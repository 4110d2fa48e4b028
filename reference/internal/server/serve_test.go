package server_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"math/big"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/server"
	. "bothy.example/terminal/reference/internal/server/servertest"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

// API-1; a server under /term, with and without the slash
func TestUnderAPath(t *testing.T) {
	t.Parallel()
	for _, path := range []string{"/term", "/term/"} {
		cfg := Config(t)
		cfg.Server.PublicURL = path
		s := Start(t, cfg)
		origin := s.Config.Origin()
		ann := s.Owner(t, "ann")
		grant := open(t, ann, connectHost(t, s, ann).id)
		Equal(t, "the stream's path", grant.StreamPath, "/api/v1/terminal/sessions/"+grant.Session.ID.String()+"/stream")
		OK(t, ann.With(func(c *device.Config) { c.Server = origin + "/term/" }).Send("GET /me", nil, nil))

		invitation := must.Get(s.InviteOwner(t.Context(), "bob", false))
		Equal(t, "the link", invitation.URL, origin+"/term/#invite="+invitation.Code)
		OK(t, s.Browser(t, invitation.Code).StepUp())
		Equal(t, "without the slash", Raw(t, "GET", origin+"/term", "").Header.Get("Location"), "/term/")
		if Raw(t, "GET", origin+"/term/", "").Header.Get("Content-Security-Policy") == "" {
			t.Error("the console is not under the path")
		}
		if p := Refused(t, Raw(t, "GET", origin+"/api/v1/me", "").Err, "not_found"); !strings.Contains(p.Detail, origin+"/term/") {
			t.Errorf("outside the path: %s", p.Detail)
		}
		Equal(t, "probes", Raw(t, "GET", origin+"/readyz", "").Text+Raw(t, "GET", origin+"/term/healthz", "").Text, "ok\nok\n")
	}
}

func certificatePair(serial int64) (cert, key []byte, leaf *x509.Certificate) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{SerialNumber: big.NewInt(serial), DNSNames: []string{"localhost"}, NotAfter: time.Now().Add(time.Hour)}
	der := must.Get(x509.CreateCertificate(rand.Reader, template, template, public, private))
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must.Get(x509.MarshalPKCS8PrivateKey(private))}), must.Get(x509.ParseCertificate(der))
}

// API-2
func TestTLSWithARenewal(t *testing.T) {
	t.Parallel()
	cfg, roots, written := Config(t), x509.NewCertPool(), time.Now()
	cfg.Server.PublicURL = "https://localhost"
	cfg.Server.TLSCertFile, cfg.Server.TLSKeyFile = filepath.Join(t.TempDir(), "cert"), filepath.Join(t.TempDir(), "key")
	write := func(file string, content []byte) {
		written = written.Add(time.Second) // a file's clock is coarser than this test
		OK(t, os.WriteFile(file, content, 0o600))
		OK(t, os.Chtimes(file, written, written))
	}
	cert, key, leaf := certificatePair(1)
	roots.AddCert(leaf)
	write(cfg.Server.TLSCertFile, cert)
	write(cfg.Server.TLSKeyFile, key)
	s := Start(t, cfg)
	d := s.NewDevice(t).With(Via(s), func(c *device.Config) { c.TLS = &tls.Config{RootCAs: roots} })
	OK(t, d.Redeem(must.Get(s.InviteOwner(t.Context(), "ann", false)).Code))
	Equal(t, "plain HTTP", Raw(t, "GET", "http://"+s.Direct+"/healthz", "").StatusCode, 400)

	serial := func() int64 {
		conn := must.Get(tls.Dial("tcp", s.Direct, &tls.Config{RootCAs: roots, ServerName: "localhost"}))
		defer conn.Close()
		return conn.ConnectionState().PeerCertificates[0].SerialNumber.Int64()
	}
	cert, key, leaf = certificatePair(2)
	roots.AddCert(leaf)
	write(cfg.Server.TLSCertFile, cert)
	Equal(t, "between the two writes", serial(), 1)
	write(cfg.Server.TLSKeyFile, key)
	Equal(t, "after them", serial(), 2)
}

// Clients try ::1 too, where another user could pose as the server.
func TestLocalhostIsServedOnBothAddresses(t *testing.T) {
	t.Parallel()
	cfg, address := Config(t), testkit.FreeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	cfg.Server.PublicURL = "http://localhost:" + port
	other, err := net.Listen("tcp", "[::1]:"+port)
	if err != nil {
		testkit.Skip(t, "this machine has no ::1", "sysctl net.ipv6.conf.lo.disable_ipv6=0")
	}
	s := must.Get(server.New(t.Context(), cfg, Log(t)))
	defer s.Close()
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if err := s.Serve(stopped, must.Get(net.Listen("tcp", address))); err == nil || !strings.Contains(err.Error(), "[::1]:"+port) {
		t.Errorf("beside another listener: %v", err)
	}
	other.Close()
	StartAt(t, cfg, address)
	Equal(t, "on 127.0.0.1", Raw(t, "GET", "http://"+address+"/healthz", "").Text, "ok\n")
	Equal(t, "on ::1", Raw(t, "GET", "http://[::1]:"+port+"/healthz", "").Text, "ok\n")
}

// API-16
func TestADatabaseOutage(t *testing.T) {
	t.Parallel()
	s := Start(t, PostgresConfig(t))
	ann := s.Owner(t, "ann")
	host := connectHost(t, s, ann)
	probes := func() [2]int {
		return [2]int{Raw(t, "GET", s.URL+"/healthz", "").StatusCode, Raw(t, "GET", s.URL+"/readyz", "").StatusCode}
	}
	OK(t, ann.StepUp(t.Context(), ann.StepUpKey))
	end := testkit.PostgresOutage(t, s.Config.Database.URL)
	Refused(t, ann.Send(openRoute(host.id), openRequest(), nil), "unavailable")
	Equal(t, "probes in the outage", probes(), [2]int{200, 503})
	end()
	testkit.Eventually(t, "an opening", func() bool { return ann.With().Send(openRoute(host.id), openRequest(), nil) == nil })
	Equal(t, "probes after it", probes(), [2]int{200, 200})
	Equal(t, "sessions", len(must.Get(ann.Sessions(t.Context(), nil))), 1)
}

func TestAShutdownTellsEveryoneToComeBack(t *testing.T) {
	t.Parallel()
	cfg := Config(t)
	cfg.Server.ShutdownTimeout = testkit.Patience
	s := Start(t, cfg)
	ann := s.Owner(t, "ann")
	host := connectHost(t, s, ann)
	s.Browser(t, ann.Invite(ann.ID()))
	wait := "/approvals/" + Call[api.Approval](ann, "POST /approvals", api.StepUpApprovalRequest{Action: api.ActionManage}).ID.String() + "/wait"
	db := s.DB(t)
	proofs := func() int { return must.Get(store.Column[int](db.Row(t.Context(), `SELECT COUNT(*) FROM spent`))) }
	before, waited := proofs(), make(chan api.ApprovalOutcome)
	go func() {
		var outcome api.ApprovalOutcome
		_ = ann.Send("POST "+wait, nil, &outcome)
		waited <- outcome
	}()
	testkit.Eventually(t, "the wait to arrive", func() bool { return proofs() > before })

	go s.Stop()
	var err error
	for err == nil {
		_, err = host.conn.Read(message.Control)
	}
	if !websocket.IsCloseError(err, int(protocol.CloseServerRestart)) {
		t.Errorf("the host got %v", err)
	}
	host.conn.Abort()
	Equal(t, "the request under way", (<-waited).State, api.ApprovalPending)
}

func TestMetricsAreApartAndNameNobody(t *testing.T) {
	t.Parallel()
	cfg := Config(t)
	cfg.Server.MetricsListen = testkit.FreeAddress(t)
	s := Start(t, cfg)
	ann := s.Owner(t, "annabel")
	host := connectHost(t, s, ann).id
	session := open(t, ann, host).Session.ID
	Raw(t, "ANNABEL", s.URL+"/api/v1/annabel", "")
	page := Raw(t, "GET", "http://"+cfg.Server.MetricsListen+"/metrics", "").Text
	if !strings.Contains(page, `bothy_http_requests_total{code="201",route="POST /hosts/{id}/terminal/sessions"} 1`) {
		t.Errorf("the opening is not counted:\n%s", page)
	}
	for _, private := range []string{"annabel", "workshop", ann.ID().String(), host.String(), session.String()} {
		if strings.Contains(strings.ToLower(page), private) {
			t.Errorf("the metrics name %s", private)
		}
	}
	Equal(t, "on the public listener", Raw(t, "GET", s.URL+"/metrics", "").StatusCode, 404)
}
