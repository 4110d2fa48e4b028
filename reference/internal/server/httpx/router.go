// Package httpx is what all routes share: problems, strict bodies, paging,
// rate limits and the client's address.
package httpx

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// A Handler answers a request, or writes nothing and returns an error. An
// *api.Problem goes to the client as it is; any other error is only logged.
type Handler func(w http.ResponseWriter, r *http.Request) error

// A Router serves the routes under /api/v1.
type Router struct {
	mux      *http.ServeMux
	routes   []string
	handlers map[string]Handler
	log      *slog.Logger
	requests *prometheus.CounterVec
	seconds  *prometheus.HistogramVec
}

// NewRouter returns a router that answers every request with not_found.
func NewRouter(log *slog.Logger, metrics prometheus.Registerer) *Router {
	rt := &Router{
		mux: http.NewServeMux(), handlers: map[string]Handler{},
		log: log,
		requests: promauto.With(metrics).NewCounterVec(prometheus.CounterOpts{
			Name: "bothy_http_requests_total", Help: "API requests, by route and status.",
		}, []string{"route", "code"}),
		seconds: promauto.With(metrics).NewHistogramVec(prometheus.HistogramOpts{
			Name: "bothy_http_request_seconds", Help: "Time until an API request is answered, by route.",
			Buckets: []float64{.002, .01, .05, .25, 1, 5},
		}, []string{"route"}),
	}
	rt.mux.Handle("/", rt.serve("unknown", func(http.ResponseWriter, *http.Request) error {
		return Explain(NotFound(), "there is no such route, or it takes another method")
	}))
	return rt
}

// Handle adds a route, written like "POST /hosts/{id}/confirm".
func (rt *Router) Handle(route string, h Handler) {
	method, path, _ := strings.Cut(route, " ")
	rt.routes, rt.handlers[route] = append(rt.routes, route), h
	rt.mux.Handle(method+" "+api.Prefix+path, rt.serve(route, h))
}

// Routes lists what Handle was given.
func (rt *Router) Routes() []string { return rt.routes }

func (rt *Router) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store") // API-4
	rt.mux.ServeHTTP(w, r)
}

func (rt *Router) serve(route string, h Handler) http.Handler {
	label := prometheus.Labels{"route": route}
	return promhttp.InstrumentHandlerCounter(rt.requests.MustCurryWith(label),
		promhttp.InstrumentHandlerTimeToWriteHeader(rt.seconds.MustCurryWith(label),
			http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if err := call(h, w, r); err != nil {
					rt.fail(w, r, route, err)
				}
			})))
}

func call(h Handler, w http.ResponseWriter, r *http.Request) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	if r.ContentLength > protocol.MaxJSON { // API-6
		return tooLarge()
	}
	return h(w, r)
}

func (rt *Router) fail(w http.ResponseWriter, r *http.Request, route string, err error) {
	level := slog.LevelDebug
	p, ok := errors.AsType[*api.Problem](err)
	switch {
	case ok:
	case errors.Is(err, store.ErrNotFound):
		p = NotFound()
	case errors.Is(err, store.ErrUnavailable): // API-16
		p = Explain(Fail(http.StatusServiceUnavailable, api.CodeUnavailable, ""), "the server cannot reach its database; try again shortly")
		if r.Context().Err() == nil {
			level = slog.LevelWarn
		}
	default:
		p, level = Fail(http.StatusInternalServerError, api.CodeInternalError, ""), slog.LevelError
	}
	if limited, ok := errors.AsType[*rateLimited](err); ok {
		w.Header().Set("Retry-After", limited.seconds)
	}
	if p.Code == api.CodePayloadTooLarge { // or net/http would wait for more of the body before it answers
		w.Header().Set("Connection", "close")
	}
	id := WriteProblem(w, p)
	rt.log.Log(r.Context(), level, "request failed", "route", route, "status", p.Status, "correlation_id", id, "error", err)
}
