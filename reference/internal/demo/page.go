package demo

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httputil"

	"bothy.example/terminal/internal/serverurl"
)

// prefix is where the server lives when a development server has the rest of its origin.
const prefix = "/bothy"

// pageProxy shows a development server on the demo's own origin. Cookies, passkeys and the
// server's rule on origins (WSC-5, IDN-6) then work as they do in production.
func pageProxy(development, host string) (http.Handler, error) {
	target, err := serverurl.Parse(development)
	if err != nil || target.Path != "" {
		return nil, errors.New("the development server's URL must look like http://localhost:5173, with no path, and with https unless it is on loopback")
	}
	proxy := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, fmt.Sprintf("the development server at %s does not answer: %v", target, err), http.StatusBadGateway)
		},
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The development server sees only its own name, so it can no longer refuse a site that points its name at loopback.
		if r.Host != host {
			http.Error(w, "the page is at http://"+host+"/", http.StatusMisdirectedRequest)
			return
		}
		proxy.ServeHTTP(w, r)
	}), nil
}
