// Package serverurl reads a server's URL as a person types it, in the same way for device, host and server.
package serverurl

import (
	"errors"
	"net/netip"
	"net/url"
	"strings"
)

// Normalize gives a URL its one spelling, without the space around it, capitals in scheme and
// host, a default port or a final slash. Pins are kept by this text. What is no URL comes out empty.
func Normalize(typed string) *url.URL {
	u, err := url.Parse(strings.TrimSpace(typed))
	if err != nil {
		return &url.URL{}
	}
	u.Host = strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	u.RawPath = strings.TrimRight(u.EscapedPath(), "/")
	u.Path, _ = url.PathUnescape(u.RawPath) // EscapedPath is always valid
	u.ForceQuery = false
	return u
}

// Parse normalizes the URL of a server that is to be dialled, and refuses one that must not be.
func Parse(typed string) (*url.URL, error) {
	u := Normalize(typed)
	if u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return nil, errors.New("the server's URL must look like https://terminal.example.org, with a path at most")
	}
	// Whoever can rewrite the traffic gets a device's tokens (DEV-30), and hands a host its token keys.
	if address, _ := netip.ParseAddr(u.Hostname()); u.Scheme == "http" && !address.IsLoopback() && u.Hostname() != "localhost" {
		return nil, errors.New("the server's URL must begin with https://, since plain http is only for a server on loopback")
	}
	return u, nil
}
