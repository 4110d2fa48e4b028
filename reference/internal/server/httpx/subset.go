package httpx

import (
	"errors"
	"net/http"
	"strings"

	"bothy.example/terminal/reference/protocol/api"
)

// ErrNoRoute is what a Subset returns for a request that is not for one of its routes.
var ErrNoRoute = errors.New("no such route")

// Subset returns a Handler for some of the routes that were added, for a request inside another.
// Such a request is neither counted nor logged, and its error is left to the caller.
func (rt *Router) Subset(routes ...string) Handler {
	mux := http.NewServeMux()
	for _, route := range routes {
		method, path, _ := strings.Cut(route, " ")
		h := rt.handlers[route]
		mux.HandleFunc(method+" "+api.Prefix+path, func(w http.ResponseWriter, r *http.Request) { w.(*outcome).err = h(w, r) })
	}
	mux.HandleFunc("/", func(http.ResponseWriter, *http.Request) {})
	return func(w http.ResponseWriter, r *http.Request) error {
		o := &outcome{w, ErrNoRoute}
		mux.ServeHTTP(o, r)
		return o.err
	}
}

type outcome struct {
	http.ResponseWriter
	err error
}
