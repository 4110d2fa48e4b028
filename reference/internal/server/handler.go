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
		} else if !s.databaseAnswers() {
			probeAnswer(w, http.StatusServiceUnavailable, "the database does not answer")
		} else {
			probeAnswer(w, http.StatusOK, "ok")
		}
	})
}

// databaseAnswers shares one query among all who ask at once, since anyone may ask.
func (s *Server) databaseAnswers() bool {
	_, err, _ := s.pings.Do("", func() (any, error) {
		ctx, cancel := context.WithTimeout(context.Background(), readyTimeout)
		defer cancel()
		return nil, s.db.Ping(ctx)
	})
	return err == nil
}

func probeAnswer(w http.ResponseWriter, status int, text string) {
	w.Header().Set("Cache-Control", "no-store")
	http.Error(w, text, status)
}
