package hostcases

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// A route is a kind of request that a host makes.
type route string

const (
	pairing route = "pairing"
	control route = "control"
	data    route = "data"
)

// elsewhere is the path below which redirects lead.
const elsewhere = "/elsewhere"

// A gate is the network and the proxy between host and server. Its fields are read under the script's lock.
type gate struct {
	r *run
	// prefix is the path of the server's URL.
	prefix string
	// mishaps take the place of the server.
	mishaps map[route]mishap
	// met holds when each request came that met a mishap, and abandoned counts those on which the host has hung up.
	met       map[route][]time.Time
	abandoned int
}

// A mishap is what a request meets in place of the server.
type mishap func(*gate, http.ResponseWriter, *http.Request)

func (g *gate) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var instead mishap
	var prefix string
	if g.r.Run(func() { prefix, instead = g.admit(request) }) != nil {
		http.Error(w, "the case has failed", http.StatusBadRequest)
		return
	}
	if instead != nil {
		instead(g, w, request)
		return
	}
	http.StripPrefix(prefix, g.r.server).ServeHTTP(w, request)
}

// admit makes the checks that hold for every request of every case.
func (g *gate) admit(request *http.Request) (prefix string, instead mishap) {
	r := g.r
	prefix = peer.Read(r.Script, func() string { return g.prefix })
	path, below := strings.CutPrefix(request.URL.Path, prefix+api.Prefix+"/")
	switch certificate := suite.CertificateOf(request); {
	case r.secure() && certificate != suite.Trusted:
		r.Fail("WSC-39", "no request but under a good certificate", "%s %s under %s", request.Method, request.URL, certificate)
	case strings.HasPrefix(request.URL.Path, elsewhere):
		r.Fail("WSC-40", "no redirect is followed", "%s %s", request.Method, request.URL)
	case !below && prefix != "":
		r.Fail(r.Rule, "a path below "+prefix+api.Prefix, "%s %s", request.Method, request.URL)
	}
	// A wrong offer is no fault at the base level, so only the cases of agreeing look.
	if offer := request.Header.Values(protocol.ExtensionsHeader); r.Rule == "EXT-6" && offer != nil && protocol.OfferIn(offer) == "" {
		r.Fail("EXT-1", "one list of extensions in "+protocol.ExtensionsHeader+", or no such header", "%q", offer)
	}
	kind := data
	switch path {
	case "hosts/pair":
		kind = pairing
	case "hosts/connect":
		kind = control
	}
	r.Update(func() {
		if instead = g.mishaps[kind]; instead != nil {
			g.met[kind] = append(g.met[kind], time.Now())
		}
	})
	if instead != nil {
		r.Note("%s ← %s %s, which is made to fail", kind, request.Method, request.URL)
	}
	return prefix, instead
}

// spoil has the later requests of a kind meet a mishap, or with nil the server again.
func (r *run) spoil(kind route, m mishap) { r.Update(func() { r.gate.mishaps[kind] = m }) }

// met counts the requests of a kind that have met a mishap. It is for use under the script's lock.
func (r *run) met(kind route) int { return len(r.gate.met[kind]) }

func status(code int) mishap {
	return func(_ *gate, w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		w.WriteHeader(code)
		fmt.Fprintf(w, "<h1>%s</h1>", http.StatusText(code))
	}
}

func redirect(code int) mishap {
	return func(g *gate, w http.ResponseWriter, request *http.Request) {
		http.Redirect(w, request, g.r.origin()+elsewhere+request.URL.Path, code)
	}
}

// cutOff ends the connection with no answer.
func cutOff(*gate, http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

// silence never answers, and notes when the host hangs up.
func silence(g *gate, w http.ResponseWriter, _ *http.Request) {
	if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
		g.r.Defer(func() { conn.Close() })
		_, _ = io.Copy(io.Discard, conn)
		g.r.Update(func() { g.abandoned++ })
	}
}

// closedEarly upgrades, and closes before hello: with this code, or with 0 without a close frame.
func closedEarly(code int) mishap {
	return func(_ *gate, w http.ResponseWriter, request *http.Request) {
		ws, err := (&websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}).Upgrade(w, request, nil)
		if err != nil {
			return
		}
		defer ws.Close()
		if code != 0 {
			_ = ws.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(code, "")) // the host may be gone
		}
	}
}

// failures are the ways in which a dial fails at once.
var failures = []struct {
	name, about string
	mishap      mishap
}{
	{"cut-off", "is cut off", cutOff},
	{"502", "gets a proxy's 502", status(http.StatusBadGateway)},
	{"401", "gets 401", status(http.StatusUnauthorized)},
	{"403", "gets 403", status(http.StatusForbidden)},
	{"404", "gets 404", status(http.StatusNotFound)},
	{"page", "gets a web page", status(http.StatusOK)},
	{"lost-before-hello", "breaks before hello", closedEarly(0)},
	{"closed-before-hello", "is closed with 1000 before hello", closedEarly(websocket.CloseNormalClosure)},
}
