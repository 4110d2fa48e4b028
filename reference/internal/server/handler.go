package server

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"bothy.example/terminal/reference/internal/server/console"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/protocol/api"
)

const readyTimeout = 2 * time.Second

// handler serves everything under the public URL's path (API-1).
func (s *Server) handler() http.Handler {
	site := http.NewServeMux()
	site.Handle(api.Prefix+"/", s.router)
	site.Handle("/", console.Handler(s.cfg))
	s.addProbes(site)
	prefix := s.cfg.Prefix()
	if prefix == "" {
		return httpx.Edge(s.cfg.Server.TrustedProxies, site)
	}
	root := http.NewServeMux()
	root.Handle(prefix+"/", http.StripPrefix(prefix, site)) // which also redirects the path without its slash
	if s.Beside != nil {
		both := http.NewServeMux()
		both.Handle(prefix+"/", httpx.Edge(s.cfg.Server.TrustedProxies, root))
		both.Handle("/", s.Beside)
		return both
	}
	root.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		httpx.WriteProblem(w, httpx.Explain(httpx.NotFound(),
			"this server lives under "+s.cfg.BaseURL()+"/; a proxy must pass that path on unchanged"))
	})
	s.addProbes(root)
	return httpx.Edge(s.cfg.Server.TrustedProxies, root)
}

// metricsHandler serves server.metrics_listen. The public listener shows no metrics.
func (s *Server) metricsHandler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(s.metrics, promhttp.HandlerOpts{MaxRequestsInFlight: 4}))
	s.addProbes(mux)
	return mux
}

func (s *Server) addProbes(mux *http.ServeMux) {
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { probeAnswer(w, http.StatusOK, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if s.draining.Load() {
			probeAnswer(w, http.StatusServiceUnavailable, "shutting down")
		} else if !s.databaseReady() {
			probeAnswer(w, http.StatusServiceUnavailable, "the database does not answer, or takes no writes")
		} else {
			probeAnswer(w, http.StatusOK, "ok")
		}
	})
}

// databaseReady shares one check among all who ask at once, since anyone may ask.
// A check that is slow goes on without them, as it may be looking for the primary.
func (s *Server) databaseReady() bool {
	select {
	case result := <-s.pings.DoChan("", func() (any, error) { return nil, s.db.Ready(context.Background()) }):
		return result.Err == nil
	case <-time.After(readyTimeout):
		return false
	}
}

func probeAnswer(w http.ResponseWriter, status int, text string) {
	w.Header().Set("Cache-Control", "no-store")
	http.Error(w, text, status)
}
