package devicecases

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
)

// A fault is what the network, or a proxy, does with a request in the server's place.
type fault func(r *run, w http.ResponseWriter, request *http.Request)

// A target picks the requests that meet a fault.
type target func(*http.Request) bool

func anyRequest(*http.Request) bool       { return true }
func upgrades(request *http.Request) bool { return request.Header.Get("Upgrade") != "" }

func asksForGrant(request *http.Request) bool {
	return endingIn("/terminal/sessions")(request) || endingIn("/attach")(request)
}

func endingIn(suffix string) target {
	return func(request *http.Request) bool { return strings.HasSuffix(request.URL.Path, suffix) }
}

// disturb has the chosen requests meet a fault until mend is called, and counts them in r.disturbed.
func (r *run) disturb(chosen target, meet fault) {
	r.Update(func() { r.disturbed = 0 })
	r.Serve(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if !chosen(request) {
			r.server.ServeHTTP(w, request)
			return
		}
		r.Note("network: a fault meets %s %s", request.Method, request.URL)
		r.Update(func() { r.disturbed++ })
		_ = r.Run(func() { meet(r, w, request) }) // the case itself meets a failure
	}))
}

func (r *run) mend() { r.Serve(r.server) }

// expectDisturbed fails if more requests than most have met the fault.
func (r *run) expectDisturbed(requirement string, most int) {
	if n := peer.Read(r.Script, func() int { return r.disturbed }); n > most {
		r.Fail(requirement, "at most "+strconv.Itoa(most)+" such requests until the runner asks again", "%d", n)
	}
}

func cutConnection(_ *run, w http.ResponseWriter, _ *http.Request) {
	if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
		conn.Close()
	}
}

func page(status int) fault {
	return func(_ *run, w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		w.WriteHeader(status)
		_, _ = w.Write([]byte("<h1>" + http.StatusText(status) + "</h1>"))
	}
}

// halfAnswer has the server carry the request out, and sends half of its answer. A browser would repeat a request that got none.
func halfAnswer(r *run, w http.ResponseWriter, request *http.Request) {
	whole := httptest.NewRecorder()
	r.server.ServeHTTP(whole, request)
	for name, values := range whole.Header() {
		w.Header()[name] = values
	}
	w.Header().Set("Content-Length", strconv.Itoa(whole.Body.Len()))
	w.WriteHeader(whole.Code)
	_, _ = w.Write(whole.Body.Next(whole.Body.Len() / 2))
	_ = http.NewResponseController(w).Flush()
}

func loseAnswer(r *run, w http.ResponseWriter, request *http.Request) {
	halfAnswer(r, w, request)
	cutConnection(r, w, request)
}

// forbidden fails the case on any request that meets it.
func forbidden(requirement, expected string) fault {
	return func(r *run, w http.ResponseWriter, request *http.Request) {
		http.NotFound(w, request)
		r.Fail(requirement, expected, "%s %s, with %s", request.Method, peer.Clip(request.RequestURI, 120), suite.CertificateOf(request))
	}
}

// outlast shows that an open fails while the fault lasts, and that the same client works afterwards.
func (r *run) outlast(chosen target, meet fault, most int, reactions ...string) {
	r.disturb(chosen, meet)
	a := r.open()
	if a.expectNoStream(); reactions != nil {
		a.expectReaction(r.Rule, reactions...)
	}
	r.expectDisturbed(r.Rule, most)
	r.mend()
	r.open().establish().echo()
}

var (
	noAnswer = []string{"report", "reattach", "reattach_later"}
	noCode   = []string{"reattach", "reattach_later"}
)

func networkCases() []suite.Case {
	var cases []suite.Case
	for _, c := range []struct {
		name, requirements, about string
		chosen                    target
		meet                      fault
		most                      int
		reactions                 []string
	}{
		{"no-answer", "DEV-4 DEV-40", "every connection is cut before an answer", anyRequest, cutConnection, aFew, noAnswer},
		{"all-502", "DEV-4 DEV-40", "a proxy answers every request with 502", anyRequest, page(http.StatusBadGateway), aFew, noAnswer},
		{"portal", "DEV-4 DEV-40", "every request gets 200 and a page", anyRequest, page(http.StatusOK), aFew, noAnswer},
		{"grant-lost", "DEV-4 DEV-6", "the answer with the grant is lost", asksForGrant, loseAnswer, 1, noAnswer},
		{"proxy-401", "DEV-40 DEV-4", "a proxy answers with 401 and a page", asksForGrant, page(http.StatusUnauthorized), 1, noAnswer},
		{"dial-cut", "DEV-34 DEV-6", "the stream's connection is cut before the upgrade", upgrades, cutConnection, 1, noCode},
		{"dial-500", "DEV-34", "the upgrade gets 500", upgrades, page(http.StatusInternalServerError), 1, noCode},
		{"dial-502", "DEV-34 DEV-6", "the upgrade gets 502", upgrades, page(http.StatusBadGateway), 1, noCode},
		{"dial-503", "DEV-34", "the upgrade gets 503", upgrades, page(http.StatusServiceUnavailable), 1, noCode},
		{"dial-504", "DEV-34", "the upgrade gets 504", upgrades, page(http.StatusGatewayTimeout), 1, noCode},
		{"dial-522", "DEV-34", "the upgrade gets a 5xx of a proxy's own", upgrades, page(522), 1, noCode},
		{"dial-401", "DEV-34 DEV-40", "the upgrade gets 401", upgrades, page(http.StatusUnauthorized), 1, noAnswer},
		{"dial-200", "DEV-34", "the upgrade gets 200 and a page", upgrades, page(http.StatusOK), 1, noAnswer},
	} {
		cases = append(cases, live("network/"+c.name, c.requirements, c.about+": the open fails, and the next works with a new key", func(r *run) {
			r.outlast(c.chosen, c.meet, c.most, c.reactions...)
		}).TwinOf("open/echo"))
	}
	for _, c := range []struct {
		name, about string
		reach       func(*attempt)
	}{
		{"before-hello", "before hello", func(a *attempt) { a.dial() }},
		{"after-hello", "right after hello", func(a *attempt) { a.dial().stream.Send(a.stream.Hello()) }},
		{"before-message-2", "after message 1", func(a *attempt) { a.greet() }},
	} {
		cases = append(cases, live("network/cut-"+c.name, "DEV-20 DEV-6", "a connection that breaks "+c.about+" calls for a new attach", func(r *run) {
			a := r.open()
			c.reach(a)
			a.stream.Drop()
			a.expectReaction(r.Rule, noCode...)
			a.expectNoRetry(r.Rule)
			r.attach(a.stream.Grant.Session).establish().echo()
		}).TwinOf("close-code/none"))
	}
	return append(cases,
		live("network/attach-lost", "DEV-6 DEV-4", "the key of an attach whose answer was lost is not used again", func(r *run) {
			session := r.open().establish().leave()
			r.disturb(asksForGrant, loseAnswer)
			r.attach(session).expectNoStream()
			r.mend()
			r.attach(session).establish()
		}).TwinOf("open/attach"),
		live("network/step-up-lost", "DEV-5", "a challenge whose answer was lost is not answered again", func(r *run) {
			r.needStepUp()
			r.outlast(func(request *http.Request) bool {
				return endingIn("/device-key")(request) || endingIn("/passkey")(request)
			}, func(r *run, w http.ResponseWriter, request *http.Request) {
				loseAnswer(r, w, request)
				r.server.ForgetStepUp()
			}, aFew)
		}).TwinOf("step-up/open"),
		live("network/close-fails", "DEV-4", "a request to close that gets no answer is reported as an error", func(r *run) {
			r.disturb(anyRequest, cutConnection)
			if r.Start("close_session", adapter.Members{"session_id": protocol.NewID(), "reason": "done"}).Try(r.Rule) == nil {
				r.Fail(r.Rule, "an error, since the session may still run", "a result")
			}
		}).TwinOf("end/close-over-http"),
	)
}
