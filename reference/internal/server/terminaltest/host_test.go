package terminaltest

import (
	"time"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/fakehost"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
	"bothy.example/terminal/reference/protocol/token"
)

// A host is scripted by its test. It speaks no Noise, as the server cannot tell.
type host struct {
	*fakehost.Host
	w       *world
	id      protocol.ID
	control *socket
	hello   message.Hello // the latest
}

// createHost returns a host that has a code and keys, and has not paired.
func (w *world) createHost() *host {
	w.Helper()
	h := &host{w: w, Host: fakehost.New(
		[]message.Profile{{Name: "shell", DisplayName: "Shell", Kind: "shell"}, {Name: "agent", DisplayName: "Agent", Kind: "claude"}},
		[]message.SessionUser{{OSUser: "one", Workdirs: []string{"a", "b"}}, {OSUser: "two"}, {OSUser: "three"}, {OSUser: "boss", OwnerAccount: true}},
	)}
	h.newKeys(must.Get(w.owner.CreateHost(w.Context(), api.CreateHostRequest{Name: protocol.NewID().String(), Reason: "a test"})))
	return h
}

func (h *host) newKeys(code api.PairingCode) {
	h.id = code.HostID
	h.NewKeys(code.PairingCode)
}

func (p *person) pair(r api.PairRequest) (api.Paired, error) {
	return device.Call[api.Paired](p.w.Context(), p.Client, device.Request{Method: "POST", Path: "/hosts/pair", Body: r, Anonymous: true})
}

func (h *host) pair() *host {
	h.w.Helper()
	must.Get(h.w.owner.pair(h.Pairing))
	return h
}

// confirmation gives the owner the session user "one".
func (h *host) confirmation() api.ConfirmHostRequest {
	return api.ConfirmHostRequest{FingerprintPrefix: protocol.Fingerprint(h.Pairing.NoisePublicKey, h.Pairing.AuthPublicJWK.X)[:9],
		LLMCredentials: "none", Reason: "a test", SessionUsers: []api.AssignmentRequest{{UserID: h.w.owner.id, OSUser: "one"}}}
}

func (h *host) confirm(r api.ConfirmHostRequest) (api.Host, error) {
	return h.w.owner.manage("POST /hosts/{}/confirm", r, h.id)
}

// newHost returns an active, connected host.
func (w *world) newHost() *host {
	w.Helper()
	h := w.createHost().pair()
	must.Get(h.confirm(h.confirmation()))
	return h.connect()
}

func (h *host) fetch() api.Host {
	h.w.Helper()
	return must.Get(h.w.owner.Host(h.w.Context(), h.id))
}

func (h *host) update(r api.UpdateHostRequest) error {
	r.Reason = "a test"
	return errOf(h.w.owner.manage("PATCH /hosts/{}", r, h.id))
}

func (h *host) setState(state api.HostState) error {
	return errOf(h.w.owner.manage("POST /hosts/{}/state", api.HostStateRequest{State: state, Reason: "a test"}, h.id))
}

func (h *host) declare(llm protocol.LLMCredentials, holder protocol.ID) error {
	return errOf(h.w.owner.manage("PUT /hosts/{}/llm-credentials", api.LLMCredentialsRequest{LLMCredentials: llm, CredentialHolderID: holder, Reason: "a test"}, h.id))
}

func (h *host) rekey() api.PairingCode {
	return must.Get(call[api.PairingCode](h.w.owner, "POST /hosts/{}/pairing-code", because, h.id))
}

// assign makes p the assignee, with the session user "two".
func (h *host) assign(p *person) {
	h.w.Helper()
	check(h.w, h.update(api.UpdateHostRequest{AssignedUserID: p.id, AddSessionUsers: []api.AssignmentRequest{{UserID: p.id, OSUser: "two"}}}))
}

// admit gives p all that it takes to open.
func (h *host) admit(p *person) api.Grant {
	h.w.Helper()
	h.assign(p)
	return must.Get(h.w.owner.grant(grantTo("user", p.id, h.id)))
}

func (h *host) identify(s *socket) message.Identify {
	h.w.Helper()
	h.hello = next[message.Hello](s)
	return message.Identify{ProtocolVersion: 1, HostID: h.id, HostVersion: h.Pairing.HostVersion,
		Proof: must.Get(token.SignHostProof(h.AuthKey(), h.id, h.hello.Challenge, time.Now()))}
}

// login dials a control connection, and stops after identify.
func (h *host) login(n *node, live ...protocol.ID) *socket {
	h.w.Helper()
	s := h.w.dial(n, message.Control, api.ControlPath)
	s.send(message.ControlIdentify{Identify: h.identify(s), LiveSessions: live})
	return s
}

func (h *host) connect(live ...protocol.ID) *host {
	h.w.Helper()
	h.control = h.login(h.w.far, live...)
	next[message.Ready](h.control)
	h.report()
	return h
}

func (h *host) report() {
	h.w.Helper()
	h.control.send(h.Report)
	h.control.settled()
}

func (h *host) awaitGone() {
	h.w.Helper()
	testkit.Eventually(h.w, "the host to be gone", func() bool { return !h.fetch().Connected })
}

func (h *host) data(session protocol.ID) *socket { return h.dataOn(h.w.near, session) }

func (h *host) dataOn(n *node, session protocol.ID) *socket {
	h.w.Helper()
	s := h.w.dial(n, message.Data, api.DataPath(session))
	s.send(message.DataIdentify{Identify: h.identify(s), SessionID: session})
	return s
}

// wantOpen reads the session.open of a grant, and returns the session (WSC-19).
func (h *host) wantOpen(grant api.SessionGrant, err error) protocol.ID {
	h.w.Helper()
	check(h.w, err)
	open := next[message.SessionOpen](h.control)
	equal(h.w, "session.open", open, message.SessionOpen{
		SessionID: grant.Session.ID, DataPath: api.DataPath(grant.Session.ID), Profile: grant.Session.Profile, ExpiresAt: open.ExpiresAt})
	return grant.Session.ID
}

func (h *host) wantSessionClose(id protocol.ID, reason protocol.CloseReason) {
	h.w.Helper()
	equal(h.w, "session.close", next[message.SessionClose](h.control), message.SessionClose{SessionID: id, CloseReason: reason})
}

// A pair is both ends of one grant.
type pair struct {
	id           protocol.ID
	stream, data *socket
}

// meet brings the ends together, up to where a host would wait for start.
func (h *host) meet(p *person, id protocol.ID) pair {
	h.w.Helper()
	ends := pair{id, p.stream(id), h.data(id)}
	ends.exchange()
	return ends
}

func (p pair) exchange() {
	p.stream.t.Helper()
	p.stream.sendBytes("in")
	p.data.wantBytes("in")
	p.data.sendBytes("out")
	p.stream.wantBytes("out")
}

// run opens a session and makes it active.
func (h *host) run(p *person) pair {
	h.w.Helper()
	ends := h.meet(p, h.wantOpen(p.stepUp().open(h.id)))
	h.control.send(message.SessionStarted{SessionID: ends.id})
	h.control.settled()
	return ends
}

// runDetached opens a session and leaves it.
func (h *host) runDetached(p *person) protocol.ID {
	h.w.Helper()
	ends := h.run(p)
	ends.stream.close(1000, "")
	ends.data.wantClose(1000, "")
	return h.w.await(ends.id, api.SessionDetached).ID
}

func (p pair) wantClosed(reason protocol.CloseReason) {
	p.stream.t.Helper()
	p.stream.wantClose(4100, string(reason))
	p.data.wantClose(4100, string(reason))
}
