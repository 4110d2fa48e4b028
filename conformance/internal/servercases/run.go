// Package servercases holds the cases for a server, against which the runner plays hosts and devices.
// They speak no Noise, since a server cannot tell. conformance/SERVER.md defines the adapter's part.
package servercases

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
)

// The cases that the others build on, each on the one before.
const (
	personCase = "credential/first"
	pairCase   = "pair/first"
	loginCase  = "login/first"
	openCase   = "open/first"
)

// The features that a server's adapter may name.
const (
	console = "console"
	nodes   = "nodes"
	outage  = "outage"
)

// All returns the cases, each after those that it needs. Those with settings of their own stand together, so that
// the others share one server.
func All() []suite.Case {
	return slices.Concat(firstCases(), deadlineCases(), limitCases(), signCases(), flowCases(), restartCases(), rateCases(),
		credentialCases(), apiCases(), nameCases(), pairCases(), hostCases(), loginCases(), messageCases(), controlCases(), returnCases(),
		ruleCases(), attachCases(), grantCases(), seeingCases(), tokenCases(), streamCases(), relayCases(), endCases(),
		revocationCases(), raceCases(), auditCases(), extensionCases(), execCases(), ownLimitCases(), lockCases())
}

// settings are those of the specification, with times in milliseconds.
type settings map[string]int64

func ms(d time.Duration) int64 { return d.Milliseconds() }

const (
	perPerson = 5
	perHost   = 6
)

// usual are the settings that most cases share. What a case waits for must come by itself, and not by a sweep or a limit.
var usual = settings{
	"sweep_interval_ms": ms(time.Hour), "host_heartbeat_interval_ms": ms(time.Hour), "relay_stall_timeout_ms": ms(time.Hour),
	"open_timeout_ms": ms(10 * time.Minute), "host_auth_timeout_ms": ms(10 * time.Minute), "host_duplicate_probe_timeout_ms": ms(time.Minute),
	"step_up_max_age_ms": ms(10 * time.Minute), "quick_reattach_window_ms": ms(10 * time.Minute),
	"session_token_ttl_ms": ms(45 * time.Second), "max_sessions_per_person": perPerson, "max_sessions_per_host": perHost,
}

// A server is what an adapter has started.
type server struct {
	URL   string   `json:"url"`
	Nodes []string `json:"nodes"`
	CA    string   `json:"ca"`

	settings settings
	tls      *tls.Config // nil for the machine's authorities
}

// running holds the server that each adapter's last case has left in order, for the next case with the same settings.
var running sync.Map

// A run is one case. It makes its own people and hosts, so cases can share a server.
type run struct {
	*suite.Env
	server  *server
	owner   *person
	clients map[node]*http.Client
	// strict has every answer checked against the rules that all routes share.
	strict bool
	// span is the limit that a timed case waits out, and slowest its longest step that was no such wait.
	span, slowest time.Duration
}

// live is a case under the usual settings, which begins with an owner who has stepped up.
func live(name, requirements, about string, steps func(*run)) suite.Case {
	return under(nil, name, requirements, about, steps)
}

// under is live with further settings.
func under(further settings, name, requirements, about string, steps func(*run)) suite.Case {
	return chain(suite.New(name, requirements, about, func(e *suite.Env) { (&run{Env: e}).perform(further, steps) }))
}

func chain(c suite.Case) suite.Case {
	switch group := c.Group(); {
	case c.Name == personCase:
	case c.Name == pairCase:
		c.After = personCase
	case c.Name == loginCase:
		c.After = pairCase
	case c.Name == openCase || group == "login":
		c.After = loginCase
	default:
		c.After = openCase
	}
	return c
}

func (r *run) perform(further settings, steps func(*run)) {
	wanted := maps.Clone(usual)
	maps.Copy(wanted, further)
	if last, ok := running.LoadAndDelete(r.Adapter); ok && maps.Equal(last.(*server).settings, wanted) && wanted["rate_limit"] == 0 {
		r.use(last.(*server))
	} else {
		r.Do("stop", nil)
		r.start(wanted)
	}
	r.owner = r.newPerson(true).stepUp()
	steps(r)
	running.Store(r.Adapter, r.server)
}

func (r *run) start(with settings) {
	s := &server{settings: with}
	r.Start("start", adapter.Members{"settings": with}).Decode(r.Rule, s)
	if !strings.HasPrefix(s.URL, "http://") && !strings.HasPrefix(s.URL, "https://") || strings.HasSuffix(s.URL, "/") {
		r.Fail(r.Rule, "a result of start whose url begins with http:// or https://, and has no final slash", "%q", s.URL)
	}
	if r.Adapter.Info.Has(nodes) && len(s.Nodes) < 2 {
		r.Fail(r.Rule, "a result of start with two nodes, since the adapter names that feature", "%q", s.Nodes)
	}
	if s.CA != "" {
		s.tls = &tls.Config{RootCAs: x509.NewCertPool()}
		r.require(s.tls.RootCAs.AppendCertsFromPEM([]byte(s.CA)), "a result of start whose ca is a certificate in PEM", peer.Clip(s.CA, 100))
	}
	r.use(s)
}

func (r *run) use(s *server) {
	r.server, r.clients = s, map[node]*http.Client{}
	for _, n := range []node{near, far} {
		transport := &http.Transport{DialContext: s.dial(n), TLSClientConfig: s.tls, MaxIdleConnsPerHost: 8}
		r.Defer(transport.CloseIdleConnections)
		r.clients[n] = &http.Client{Transport: transport, Timeout: r.Patience() + 2*r.span,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	}
}

// ask has the adapter do something, and returns its result.
func ask[T any](r *run, op string, members adapter.Members) (result T) {
	r.Start(op, members).Decode(r.Rule, &result)
	return result
}

// rule makes id the requirement that the following steps cite.
func (r *run) rule(id string) { r.Rule = id }

// equal fails unless got is want.
func equal[T comparable](r *run, what string, want, got T) {
	peer.Equal(r.Script, r.Rule, what, want, got)
}

// require fails unless ok.
func (r *run) require(ok bool, expected string, actual any) {
	if !ok {
		r.Fail(r.Rule, expected, "%+v", actual)
	}
}

func (r *run) sleep(d time.Duration) { r.Watch(d, func() bool { return false }) }

// poll is for state that offers no event to wait on. look returns what it has found, and whether that is expected.
func poll[T any](r *run, expected string, look func() (T, bool)) T {
	for began := time.Now(); ; r.sleep(min(max(time.Since(began)/4, 10*time.Millisecond), 200*time.Millisecond)) {
		found, ok := look()
		if ok {
			return found
		}
		if waited := time.Since(began); waited > r.Patience()+2*r.span {
			r.Fail(r.Rule, expected, "%s after %s", peer.Clip(fmt.Sprint(shown(found)), 400), waited.Round(time.Second))
		}
	}
}

// together runs n steps at once.
func (r *run) together(n int, step func(i int)) {
	var done sync.WaitGroup
	start := make(chan struct{})
	for i := range n {
		done.Go(func() {
			<-start
			_ = r.Run(func() { step(i) }) // the script keeps a failure
		})
	}
	close(start)
	done.Wait()
	r.sleep(0) // which ends the case after a failure
}
