package tunnel

import (
	"errors"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpproxy"
)

// ProxyFor returns the proxy that HTTPS_PROXY and NO_PROXY name for server, or
// nil. The library is asked only whether one applies: it would take a value that
// it cannot parse for none, or a part of the password for the proxy's name.
func ProxyFor(server *url.URL) (*url.URL, error) {
	env := httpproxy.FromEnvironment()
	text := strings.TrimSpace(env.HTTPSProxy)
	applies, _ := (&httpproxy.Config{HTTPSProxy: "any", NoProxy: env.NoProxy}).ProxyFunc()(server) // fails only under CGI
	if text == "" || applies == nil {
		return nil, nil
	}
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	proxy, err := url.Parse(text)
	if err != nil || proxy.Hostname() == "" || strings.Contains(proxy.Path+proxy.RawQuery+proxy.Fragment, "@") {
		return nil, errors.New("HTTPS_PROXY must look like http://user:password@host:port, with any / ? # or % of the password percent-encoded")
	}
	return proxy, nil
}
