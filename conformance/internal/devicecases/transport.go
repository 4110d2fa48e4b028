package devicecases

import (
	"fmt"
	"net/http"
	"strings"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol/api"
)

// secure logs in anew over https, and gives the adapter the runner's authority.
func (r *run) secure() {
	r.Update(func() { r.server.Origin = r.Secure() })
	r.login(adapter.Members{"ca": r.CA()})
}

// guardTLS fails the case on a request that came without TLS or under a bad certificate. The others go to serve.
func (r *run) guardTLS(serve http.HandlerFunc) {
	r.Serve(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if suite.CertificateOf(request) == suite.Trusted {
			serve(w, request)
			return
		}
		_ = r.Run(func() { forbidden("DEV-30", "nothing but TLS with a certificate that verifies")(r, w, request) })
	}))
}

// expectUntrusted fails unless the attempt ends because the device has seen the certificate.
func (a *attempt) expectUntrusted(bad suite.Certificate) {
	a.expectNoStream()
	a.Wait(a.Rule, "a TLS handshake with "+bad.String(), func() bool { return a.Handshakes(bad) > 0 })
}

// badForRequests cuts the connections that a browser has kept from before the certificate changed.
func (r *run) badForRequests(bad suite.Certificate) {
	r.Present(bad)
	r.guardTLS(func(w http.ResponseWriter, request *http.Request) { cutConnection(r, w, request) })
	r.open().expectUntrusted(bad)
}

// badForStream changes the certificate with the grant. No connection outlasts its request, so the stream needs a new one.
func (r *run) badForStream(bad suite.Certificate) {
	r.guardTLS(func(w http.ResponseWriter, request *http.Request) {
		if upgrades(request) {
			cutConnection(r, w, request)
			return
		}
		if w.Header().Set("Connection", "close"); asksForGrant(request) {
			r.Present(bad)
		}
		r.server.ServeHTTP(w, request)
	})
	r.open().expectUntrusted(bad)
}

func tlsCases() []suite.Case {
	const works = "tls/open"
	cases := []suite.Case{
		live("http/untrusted-certificate", "DEV-30", "nothing is sent to a server whose certificate is self-signed", func(r *run) {
			r.Update(func() { r.server.Origin = r.Secure() })
			r.login()
			r.badForRequests(suite.SelfSigned)
		}).Only(adapter.Native).TwinOf(firstCase),
		live(works, "DEV-30 DEV-41 DEV-10", "with an https server, requests use https and the stream wss", func(r *run) {
			r.secure()
			r.needStepUp()
			r.guardTLS(r.server.ServeHTTP)
			r.attach(r.open().establish().echo().leave()).establish().echo()
		}).Needs(adapter.TLS),
	}
	for _, bad := range []struct {
		name string
		suite.Certificate
	}{{"self-signed", suite.SelfSigned}, {"wrong-name", suite.WrongName}, {"expired", suite.Expired}} {
		cases = append(cases,
			live("tls/"+bad.name, "DEV-30 DEV-41", fmt.Sprintf("no request is sent to a server with %s", bad), func(r *run) {
				r.secure()
				r.badForRequests(bad.Certificate)
			}).Needs(adapter.TLS).TwinOf(works),
			live("tls/stream-"+bad.name, "DEV-30 DEV-41", fmt.Sprintf("a stream that alone meets %s is not upgraded, nor tried without TLS", bad), func(r *run) {
				r.secure()
				r.badForStream(bad.Certificate)
			}).Needs(adapter.TLS).TwinOf(works))
	}
	return cases
}

func urlCases() []suite.Case {
	cases := []suite.Case{
		live("url/under-a-path", "DEV-41 DEV-1 DEV-10", "requests, the stream and their proofs keep the path of a server under /term", func(r *run) {
			r.Update(func() { r.server.Path = suite.SubPath })
			r.login()
			r.needStepUp()
			r.disturb(func(request *http.Request) bool {
				return !strings.HasPrefix(request.URL.Path, suite.SubPath+api.Prefix+"/")
			}, forbidden(r.Rule, "a path that begins with "+suite.SubPath+api.Prefix))
			everyRoute(r)
		}).TwinOf("open/attach"),
	}
	for _, c := range []struct {
		name   string
		chosen target
		status int
	}{
		{"request-302", asksForGrant, http.StatusFound},
		{"request-303", asksForGrant, http.StatusSeeOther},
		{"request-307", asksForGrant, http.StatusTemporaryRedirect},
		{"request-308", asksForGrant, http.StatusPermanentRedirect},
		{"upgrade-302", upgrades, http.StatusFound},
		{"upgrade-307", upgrades, http.StatusTemporaryRedirect},
	} {
		cases = append(cases, live("url/redirect-"+c.name, "DEV-38", "a redirect is not followed, and the attempt fails", func(r *run) {
			const moved = api.Prefix + "/moved"
			r.disturb(func(request *http.Request) bool { return c.chosen(request) || request.URL.Path == moved },
				func(r *run, w http.ResponseWriter, request *http.Request) {
					if request.URL.Path == moved {
						forbidden(r.Rule, "the redirect is not followed")(r, w, request)
					}
					http.Redirect(w, request, r.server.Origin+moved, c.status)
				})
			r.open().expectNoStream()
			peer.Equal(r.Script, r.Rule, "redirects that the device has met", 1, peer.Read(r.Script, func() int { return r.disturbed }))
		}).TwinOf(firstCase))
	}
	return cases
}
