// Package devicecases holds the live cases for a device, against which the runner plays server and host.
package devicecases

import (
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/spec"
)

// firstCase is the least that a device must do for any other case to tell something.
const firstCase = "open/first"

// All returns the cases, each after those that it needs.
func All() []suite.Case {
	return slices.Concat(openCases(), inputCases(), outputCases(), endCases(), authCases(), refusalCases(),
		grantCases(), helloCases(), handshakeCases(), channelCases(), frameCases(), closeCodeCases(), pinCases(),
		networkCases(), tlsCases(), urlCases(), loginCases(), againCases(), earlyCases(), secretCases(),
		offerCases(), timeoutCases(), bulkCases(), flowCases(), cutCases(), attemptCases(), outageCases(), untrueCases(), heldCases(), leavingCases(), edgeCases(), timerCases(), waitCases(), pacingCases(), terminalCases(), screenCases(), execCases(),
		lockCases())
}

// A run is one case: a new login on a new server with one host.
type run struct {
	*suite.Env
	server *peer.DeviceServer
	host   *peer.Host
	// strict says that the case is above the base level, where the code of a device's close counts.
	strict    bool
	disturbed int
}

func live(name, requirements, about string, steps func(*run)) suite.Case {
	var c suite.Case
	c = suite.New(name, requirements, about, func(e *suite.Env) {
		r := &run{Env: e, strict: c.Level != spec.Base, server: peer.NewDeviceServer(e.Script, e.Site().Origin)}
		if r.console() {
			r.server.Cookie = e.Site().Cookie
		}
		r.host = r.server.AddHost()
		e.Serve(r.server)
		r.login()
		steps(r)
		r.expectNewKeys()
	})
	if name != firstCase {
		c.After = firstCase
	}
	return c
}

func (r *run) console() bool { return r.Adapter.Info.Variant == adapter.Cookie }

// hardened returns a base case and its copy at the hardened level, in which the device has to close with 4104.
func hardened(name, requirements, about, twin string, steps func(*run)) []suite.Case {
	c := live(name, requirements, about, steps).TwinOf(twin)
	if c.Level != spec.Base {
		return []suite.Case{c}
	}
	return []suite.Case{c, live("close-4104/"+name, "DEV-31", "as "+name+", with the close code 4104", steps).TwinOf(name)}
}

// usedKeys holds the hash of each ephemeral key of the whole run, over all logins and copies of the adapter.
var usedKeys sync.Map

func (r *run) expectNewKeys() {
	for _, g := range r.grants() {
		if first, _ := usedKeys.LoadOrStore(g.Request.ClientEphemeralKeyHash, g); first != g {
			r.Fail("DEV-6", "a new random ephemeral key", "one from an earlier case, or from another copy of the adapter")
		}
	}
}

func (r *run) login(changes ...adapter.Members) {
	members := adapter.Members{"server": r.server.URL(), "device_id": r.server.DeviceID}
	if r.Site().TLS {
		members["ca"] = r.CA()
	}
	for _, change := range changes {
		maps.Copy(members, change)
	}
	if r.console() {
		members["passkey"] = r.server.Passkey
		r.Do("login", members)
		return
	}
	members["login_id"], members["access_token"], members["renewed_access_token"] = r.server.LoginID, r.server.AccessToken, r.server.RenewedToken
	var result struct {
		Key json.RawMessage `json:"step_up_jwk"`
	}
	r.Start("login", members).Decode(r.Rule, &result)
	var key protocol.JWK
	if err := protocol.DecodeOpenJSON(result.Key, &key); err != nil {
		r.Abort(&peer.Failure{
			Requirement: "DEV-5", Expected: "a public JWK as step_up_jwk in the result of login",
			Actual: err.Error() + ": " + peer.Clip(string(result.Key), 200), Hint: peer.EncodingHint(string(result.Key)),
		})
	}
	r.Update(func() { r.server.StepUpKey = key })
}

// open asks the device to open a session. changes replace members of the request.
func (r *run) open(changes ...adapter.Members) *attempt {
	return r.begin("open", adapter.Members{"profile": "shell"}, changes)
}

func (r *run) attach(session protocol.ID, changes ...adapter.Members) *attempt {
	return r.begin("attach", adapter.Members{"session_id": session}, changes)
}

func (r *run) begin(op string, members adapter.Members, changes []adapter.Members) *attempt {
	maps.Copy(members, adapter.Members{"host_id": r.host.ID, "cols": 80, "rows": 24, "accept_new_key": false})
	for _, change := range changes {
		maps.Copy(members, change)
	}
	a := &attempt{run: r, asked: members, earlier: len(r.grants()), next: peer.Read(r.Script, func() int { return len(r.server.Streams) })}
	a.call, r.Explain = r.Start(op, members), a.explain
	return a
}

func (r *run) write(text string) { r.Do("write", adapter.Members{"data": adapter.Hex(text)}) }

// try sends an op that the adapter may refuse. Once it has replied, all its earlier events are in.
func (r *run) try(op string, members adapter.Members) { r.Start(op, members).Try(r.Rule) }

func (r *run) grants() []*peer.SessionGrant {
	return peer.Read(r.Script, func() []*peer.SessionGrant { return slices.Clone(r.server.Grants) })
}

func (r *run) requests(route peer.Route) int {
	return peer.Read(r.Script, func() int { return r.server.Requests[route] })
}
