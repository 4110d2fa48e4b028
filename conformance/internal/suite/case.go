// Package suite runs cases against an adapter, and gives the verdict.
package suite

import (
	"cmp"
	"net/http"
	"strings"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/spec"
)

// A Case is one test with one name.
type Case struct {
	Name         string     `json:"name"`
	About        string     `json:"about"`
	Requirements []string   `json:"requirements"`
	Level        spec.Level `json:"level"`
	// Extension is the one to which a case of that level belongs. Only an adapter that names it, and Also, gets the case.
	Extension protocol.Extensions `json:"extension,omitempty"`
	Also      protocol.Extensions `json:"-"`
	// Variant, if set, is the only variant of device to which the case applies.
	Variant string `json:"variant,omitempty"`
	// Responder marks a case for devices that offer a responder.
	Responder bool `json:"-"`
	// Feature, if set, is what an adapter must have in order to get the case.
	Feature string `json:"feature,omitempty"`
	// Waits marks a case that spends its time waiting for real timers.
	Waits bool `json:"-"`
	// Twin names an earlier case that differs in one point and succeeds. If
	// that fails, a refusal here would prove nothing, and this case is skipped.
	Twin string `json:"twin,omitempty"`
	// After names an earlier case whose steps this one builds on, and is skipped without.
	After string     `json:"-"`
	Run   func(*Env) `json:"-"`
}

// New returns a case. requirements are IDs with spaces between them; the first decides the level.
func New(name, requirements, about string, run func(*Env)) Case {
	c := Case{Name: name, About: about, Requirements: strings.Fields(requirements), Run: run}
	first, _ := spec.Lookup(c.Requirements[0]) // a test checks every ID
	c.Level, c.Extension = first.Level, extensionOf[first.ID[:min(3, len(first.ID))]]
	return c
}

// extensionOf goes by the prefix of a requirement. The rules of agreeing are tried with resume, unless a case says otherwise.
var extensionOf = map[string]protocol.Extensions{
	"EXT": protocol.ExtResume, "RES": protocol.ExtResume, "TRM": protocol.ExtTerminal, "END": protocol.ExtEndedAck,
	"SCR": protocol.ExtScreen, "EXE": protocol.ExtExec, "LIM": protocol.ExtLimits, "LCK": protocol.ExtLock,
}

// In returns c as a case of this extension.
func (c Case) In(extension protocol.Extensions) Case {
	c.Level, c.Extension = spec.Extension, extension
	return c
}

// Part names the part of a report in which the case is counted: its extension, or else its level.
func (c Case) Part() string { return cmp.Or(string(c.Extension), string(c.Level)) }

// TwinOf returns c with its twin.
func (c Case) TwinOf(twin string) Case {
	c.Twin = twin
	return c
}

// Only returns c for one variant of device.
func (c Case) Only(variant string) Case {
	c.Variant = variant
	return c
}

// Needs returns c for the adapters that have a feature.
func (c Case) Needs(feature string) Case {
	c.Feature = feature
	return c
}

// Slow returns c as a case that waits for real timers, which a spare copy of the adapter may take.
func (c Case) Slow() Case {
	c.Waits = true
	return c
}

// Group is the part of the name before the first slash, or before the second for a vector and in an extension.
func (c Case) Group() string {
	parts := strings.Split(c.Name, "/")
	if parts[0] == "vector" || c.Extension != "" && len(parts) > 2 {
		return parts[0] + "/" + parts[1]
	}
	return parts[0]
}

func (c Case) appliesTo(info adapter.Info) bool { return c.isFor(info) && info.Has(c.Feature) }

func (c Case) isFor(info adapter.Info) bool {
	return (c.Variant == "" || c.Variant == info.Variant) && (!c.Responder || info.Responder) && info.Speaks(c.Extension) && info.Speaks(c.Also)
}

// An Env is what a case runs in.
type Env struct {
	*peer.Script
	Adapter *adapter.Adapter
	// Rule is the case's first requirement.
	Rule string
	// Explain, if set, may add to a failure while the case's connections still stand.
	Explain func(*peer.Failure)

	site    *Site
	ownSite bool
	finally string
	tidy    func()

	handshakes [Expired + 1]int
}

// Finally has op sent when the case is over, and then tidy called.
func (e *Env) Finally(op string, tidy func()) { e.finally, e.tidy = op, tidy }

// release gives the port up last, so that a host that still dials meets no other case.
func (e *Env) release() {
	if e.tidy != nil {
		e.tidy()
	}
	if e.ownSite {
		e.site.Close()
	}
}

// Start sends a request to the adapter and returns at once.
func (e *Env) Start(op string, members adapter.Members) *adapter.Call {
	return e.Adapter.Start(e.Script, op, members)
}

// Do sends a request, and fails unless it gets a result.
func (e *Env) Do(op string, members adapter.Members) { e.Start(op, members).Result(e.Rule) }

// Site returns the site that the adapter dialled, or else one for this case alone.
func (e *Env) Site() *Site {
	if e.site == nil {
		site, err := Listen("127.0.0.1:0", nil)
		if err != nil {
			e.Abort(err)
		}
		e.site, e.ownSite = site, true
	}
	return e.site
}

// Serve has api answer the site's requests under /api/ until the case ends.
func (e *Env) Serve(api http.Handler) {
	site := e.Site()
	site.api.Store(&api)
	e.Defer(func() { site.api.Store(nil) })
}
