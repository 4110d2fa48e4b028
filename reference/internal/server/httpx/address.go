package httpx

import (
	"context"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"bothy.example/terminal/reference/protocol/api"
)

type clientKey struct{}

// maxFields bounds the header fields that a request keeps in memory, where a short one is 20 times its length.
const maxFields = 128

// Edge is the first handler of every request. It refuses plain HTTP from all
// but loopback and the proxies (API-2), and finds the client's address.
func Edge(proxies []netip.Prefix, next http.Handler) http.Handler {
	trusted := func(addr netip.Addr) bool {
		return slices.ContainsFunc(proxies, func(p netip.Prefix) bool { return p.Contains(addr) })
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if countFields(r.Header) > maxFields {
			w.Header().Set("Connection", "close")
			http.Error(w, "431 Request Header Fields Too Large", http.StatusRequestHeaderFieldsTooLarge) // as net/http answers long ones
			return
		}
		client := parseAddr(r.RemoteAddr)
		if r.TLS == nil && !client.IsLoopback() && !trusted(client) {
			WriteProblem(w, Explain(Fail(http.StatusForbidden, api.CodeForbidden, "tls_required"),
				"plain HTTP is served only on loopback and to server.trusted_proxies"))
			return
		}
		// Each proxy appends its peer. What lies further left is the client's own claim (API-15).
		for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
			addr := parseAddr(strings.TrimSpace(hop))
			if !trusted(client) || !addr.IsValid() {
				break
			}
			client = addr
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), clientKey{}, client)))
	})
}

func countFields(h http.Header) (n int) {
	for _, values := range h {
		n += len(values)
	}
	return n
}

// ClientAddr returns the address that a request came from, seen through the trusted proxies.
func ClientAddr(r *http.Request) netip.Addr {
	if addr, ok := r.Context().Value(clientKey{}).(netip.Addr); ok {
		return addr
	}
	return parseAddr(r.RemoteAddr)
}

// parseAddr reads an address with or without a port.
func parseAddr(text string) netip.Addr {
	addr, err := netip.ParseAddr(text)
	if err != nil {
		withPort, _ := netip.ParseAddrPort(text)
		addr = withPort.Addr()
	}
	return addr.Unmap().WithZone("")
}
