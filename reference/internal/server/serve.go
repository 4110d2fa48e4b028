package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/bus"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/keys"
	"bothy.example/terminal/reference/internal/server/store"
)

// keyRefresh is how often a node reads the signing keys, in case it missed the
// note. With SQLite the operator's commands cannot send one.
const keyRefresh = 2 * time.Second

// maxHTTPConnections does not count WebSockets. With unfinished headers, one can hold 250 KiB.
const maxHTTPConnections = 1024

// Serve answers on l, on the other address of localhost and on server.metrics_listen,
// where those apply, until ctx ends. It then closes every WebSocket with 4013,
// lets requests under way finish, and returns nil. It always closes l.
func (s *Server) Serve(ctx context.Context, l net.Listener) error {
	defer l.Close()
	servers, err := s.listen(l)
	for l := range servers {
		defer l.Close()
	}
	if err != nil {
		return err
	}

	group, ctx := errgroup.WithContext(ctx)
	work, stopWork := context.WithCancel(context.WithoutCancel(ctx)) // it has to outlast the connections
	group.Go(func() error { s.node.KeepLease(work, s.sessions.SweepSoon); return nil })
	group.Go(func() error { s.sessions.Run(work); return nil })
	group.Go(func() error { s.control.Run(work); return nil })
	group.Go(func() error { return s.maintain(ctx) })
	for l, server := range servers {
		group.Go(func() error {
			if err := server.Serve(l); !errors.Is(err, http.ErrServerClosed) {
				return err
			}
			return nil
		})
	}
	<-ctx.Done()
	s.shutdown(context.WithoutCancel(ctx), servers)
	stopWork()
	return group.Wait()
}

func (s *Server) httpServer(h http.Handler) *http.Server {
	return &http.Server{
		Handler:           h,
		ReadHeaderTimeout: 10 * time.Second, // the TLS handshake too
		ReadTimeout:       20 * time.Second,
		WriteTimeout:      time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    12 << 10, // net/http allows 4 KiB more
		ConnState:         httpx.NewLobby(maxHTTPConnections).ConnState(s.cfg.Server.TrustedProxies),
		ErrorLog:          slog.NewLogLogger(s.log.Handler(), slog.LevelDebug), // strangers' failed handshakes
	}
}

func (s *Server) shutdown(ctx context.Context, servers map[net.Listener]*http.Server) {
	ctx, cancel := context.WithTimeout(ctx, s.cfg.Server.ShutdownTimeout)
	defer cancel()
	s.draining.Store(true)
	s.identity.Shutdown()
	var done sync.WaitGroup
	for _, server := range servers {
		done.Go(func() {
			if server.Shutdown(ctx) != nil {
				server.Close()
			}
		})
	}
	s.node.Leave(ctx, s.sessions.Detach)
	done.Wait()
	if err := s.audit.Flush(ctx); err != nil {
		s.log.Warn("could not record the number of unlisted denials", "error", err)
	}
}

// maintain does the periodic work. It fails only if the node must not go on.
func (s *Server) maintain(ctx context.Context) error {
	rotated := make(chan struct{}, 1)
	wake := func(bus.Note) {
		select {
		case rotated <- struct{}{}:
		default:
		}
	}
	s.bus.Subscribe(bus.KeysChanged, wake)
	s.bus.Subscribe(bus.Resync, wake)
	refresh, sweep, summary := time.Tick(keyRefresh), time.Tick(s.cfg.Terminal.SweepInterval), time.Tick(audit.SummaryInterval)
	for {
		var err error
		select {
		case <-ctx.Done():
			return nil
		case <-rotated:
			err = s.keys.Reload(ctx)
		case <-refresh:
			if err = s.keys.Reload(ctx); errors.Is(err, store.ErrUnavailable) {
				continue // the sweep reports an outage often enough
			}
		case <-sweep:
			err = s.identity.Sweep(ctx)
		case <-summary:
			err = s.audit.Summarize(ctx)
		}
		if errors.Is(err, keys.ErrWrongSecret) {
			return err
		}
		if err != nil && ctx.Err() == nil {
			s.log.Warn("periodic work failed, and will be tried again", "error", err)
		}
	}
}
