package openapi

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
)

// maxBody is above the API's limit, so that the server is the one to refuse.
const maxBody = 8 << 20

// Proxy forwards all requests, WebSockets too, to the server at target. It
// calls report with what [Check] says of each, before the client gets the answer.
func Proxy(target *url.URL, report func(route string, status int, err error)) http.Handler {
	transport := &http.Transport{DisableKeepAlives: true} // the server may be restarted
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		x := Exchange{Request: r}
		var err error
		if x.RequestBody, err = reread(&r.Body); err != nil {
			return
		}
		proxy := httputil.ReverseProxy{
			Transport: transport,
			Rewrite: func(p *httputil.ProxyRequest) {
				p.SetURL(target)
				p.Out.Host = p.In.Host
			},
			ModifyResponse: func(response *http.Response) (err error) {
				if x.Response = response; response.StatusCode != http.StatusSwitchingProtocols {
					if x.ResponseBody, err = reread(&response.Body); err != nil {
						return err
					}
				}
				route, fault := Check(x)
				report(route, response.StatusCode, fault)
				return nil
			},
			ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
		}
		proxy.ServeHTTP(w, r)
	})
}

// reread reads a body, and puts in its place one that can be read again.
func reread(body *io.ReadCloser) ([]byte, error) {
	defer (*body).Close()
	content, err := io.ReadAll(io.LimitReader(*body, maxBody))
	*body = io.NopCloser(bytes.NewReader(content))
	return content, err
}
