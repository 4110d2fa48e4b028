package wsconn

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"os"
	"slices"
	"sync"
	"time"

	"bothy.example/terminal/internal/tunnel"
)

const (
	// spareLife is below the time for which servers and proxies wait for a first request.
	spareLife = 5 * time.Second
	// spareWait is the age at which a spare that is still being dialled may have met a dead network.
	spareWait = time.Second
	maxSpares = 4
)

// Spares makes TLS connections to one server, and can make a few ahead of their use.
// That takes the two round trips of TCP and TLS out of a wait. Nothing is sent on a spare.
type Spares struct {
	address, name string
	tcp           tunnel.DialFunc

	mu     sync.Mutex
	unused []*spare // oldest first
}

type spare struct {
	began  time.Time
	drop   context.CancelFunc
	dialed chan struct{} // closed when conn and err are set
	conn   net.Conn
	err    error
	taken  chan net.Conn
}

// NewSpares takes a server whose URL begins with https.
func NewSpares(server *url.URL, tcp tunnel.DialFunc) *Spares {
	return &Spares{address: net.JoinHostPort(server.Hostname(), cmp.Or(server.Port(), "443")), name: server.Hostname(), tcp: tcp}
}

func (s *Spares) dial(ctx context.Context, config *tls.Config) (net.Conn, error) {
	config = cmp.Or(config.Clone(), new(tls.Config))
	config.ServerName = cmp.Or(config.ServerName, s.name)
	raw, err := s.tcp(ctx, "tcp", s.address)
	if err != nil {
		return nil, err
	}
	conn := tls.Client(raw, config)
	if err := conn.HandshakeContext(ctx); err != nil {
		raw.Close()
		return nil, err
	}
	return conn, nil
}

// Prepare begins a spare, unless there are enough. The function that it returns waits for the handshake.
func (s *Spares) Prepare(config *tls.Config) (wait func() error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.unused) < maxSpares {
		ctx, drop := context.WithTimeout(context.Background(), spareLife)
		p := &spare{began: time.Now(), drop: drop, dialed: make(chan struct{}), taken: make(chan net.Conn, 1)}
		s.unused = append(s.unused, p)
		go s.keep(ctx, config, p)
	}
	p := s.unused[len(s.unused)-1]
	return func() error { <-p.dialed; return p.err }
}

// keep dials p, and watches it until it is taken, too old, or closed by the server.
func (s *Spares) keep(ctx context.Context, config *tls.Config, p *spare) {
	defer close(p.taken)
	defer p.drop()
	p.conn, p.err = s.dial(ctx, config)
	if close(p.dialed); p.err != nil {
		s.remove(p)
		return
	}
	woken := make(chan struct{})
	context.AfterFunc(ctx, func() { _ = p.conn.SetReadDeadline(time.Now()); close(woken) })
	_, err := p.conn.Read(make([]byte, 1))
	if s.remove(p) || !errors.Is(err, os.ErrDeadlineExceeded) {
		p.conn.Close()
		return
	}
	<-woken
	_ = p.conn.SetReadDeadline(time.Time{})
	p.taken <- p.conn
}

// remove reports whether p was still unused.
func (s *Spares) remove(p *spare) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.Index(s.unused, p)
	if i >= 0 {
		s.unused = slices.Delete(s.unused, i, i+1)
	}
	return i >= 0
}

// DialTLS returns a way to get a spare, or else a new connection. It goes to the one server, whatever the address.
func (s *Spares) DialTLS(config *tls.Config) tunnel.DialFunc {
	return func(ctx context.Context, _, _ string) (net.Conn, error) { return s.takeOrDial(ctx, config) }
}

func (s *Spares) takeOrDial(ctx context.Context, config *tls.Config) (net.Conn, error) {
	if p := s.take(); p != nil {
		select {
		case <-p.dialed:
		case <-ctx.Done():
		case <-time.After(time.Until(p.began.Add(spareWait))):
		}
		p.drop()
		if conn := <-p.taken; conn != nil {
			return conn, nil
		}
	}
	return s.dial(ctx, config)
}

func (s *Spares) take() *spare {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.unused) == 0 {
		return nil
	}
	p := s.unused[0]
	s.unused = s.unused[1:]
	return p
}

// Close drops the spares that there are.
func (s *Spares) Close() {
	for p := s.take(); p != nil; p = s.take() {
		p.drop()
		go func() {
			if conn := <-p.taken; conn != nil {
				conn.Close()
			}
		}()
	}
}
