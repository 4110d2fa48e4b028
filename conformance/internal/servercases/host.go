package servercases

import (
	"crypto/ecdh"
	"crypto/ed25519"
	"crypto/rand"
	"fmt"
	"net/http"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

// A host is scripted by its case. It sends nothing unless told to, not even heartbeats.
type host struct {
	r        *run
	id       protocol.ID
	instance protocol.ID
	key      ed25519.PrivateKey
	pairing  api.PairRequest
	report   message.Report
	offer    []string      // of extensions
	hello    message.Hello // the latest
	control  *socket
}

func newName() string { return "host-" + rand.Text() }

// createHost returns a host that has a code and keys, and has not paired.
func (r *run) createHost() *host {
	h := &host{r: r, report: message.Report{
		Profiles: []message.Profile{{Name: "shell", DisplayName: "Shell", Kind: "shell"}, {Name: "agent", DisplayName: "Agent", Kind: "claude"}},
		SessionUsers: []message.SessionUser{
			{OSUser: "one", Workdirs: []string{"a", "b"}}, {OSUser: "two", Workdirs: []string{"a"}}, {OSUser: "three"}, {OSUser: "boss", OwnerAccount: true}},
	}}
	for _, name := range message.Checks() {
		h.report.Doctor = append(h.report.Doctor, message.Finding{Check: name, OK: true})
	}
	return h.newKeys(body[api.PairingCode](r.owner.call("POST /hosts", api.CreateHostRequest{Name: newName(), Reason: why})))
}

func (h *host) newKeys(code api.PairingCode) *host {
	h.id, h.key = code.HostID, newKey()
	h.pairing = api.PairRequest{
		PairingCode: code.PairingCode, NoisePublicKey: protocol.Bytes32(must.Get(ecdh.X25519().GenerateKey(nil)).PublicKey().Bytes()),
		AuthPublicJWK: publicJWK(h.key), Platform: "linux", HostVersion: "1.0.0", Profiles: h.report.Profiles, SessionUsers: h.report.SessionUsers,
	}
	return h
}

func (h *host) rekey() *host {
	return h.newKeys(body[api.PairingCode](h.r.owner.call("POST /hosts/{}/pairing-code", because, h.id)))
}

func (r *run) redeem(q any) *answer { return r.send(near, to("POST /hosts/pair", q)) }

func (h *host) pair() *host {
	h.instance = body[api.Paired](h.r.redeem(h.pairing)).InstanceID
	return h
}

func (h *host) fingerprint() string {
	return protocol.Fingerprint(h.pairing.NoisePublicKey, h.pairing.AuthPublicJWK.X)
}

// confirmation has the first 8 characters of the fingerprint, and gives the owner the session user "one".
func (h *host) confirmation() api.ConfirmHostRequest {
	return api.ConfirmHostRequest{FingerprintPrefix: h.fingerprint()[:9], LLMCredentials: "organization", Reason: why,
		SessionUsers: []api.AssignmentRequest{{UserID: h.r.owner.id, OSUser: "one"}}}
}

func (h *host) confirm(q api.ConfirmHostRequest) *answer {
	return h.manage("POST /hosts/{}/confirm", q)
}

func (h *host) activate() *host {
	h.pair().confirm(h.confirmation()).ok()
	return h
}

// newHost returns an active, connected host, on which the owner may open.
func (r *run) newHost() *host { return r.createHost().activate().connect() }

func (h *host) view() api.Host { return body[api.Host](h.r.owner.call("GET /hosts/{}", nil, h.id)) }

// change returns a request that changes h at its present version.
func (h *host) change(route string, body any) request {
	return to(route, body, h.id).with("If-Match", fmt.Sprintf(`"%d"`, h.view().Version))
}

func (h *host) manage(route string, body any) *answer { return h.r.owner.do(h.change(route, body)) }

func (h *host) update(q api.UpdateHostRequest) *answer {
	q.Reason = why
	return h.manage("PATCH /hosts/{}", q)
}

func (h *host) setState(state api.HostState) *answer {
	return h.manage("POST /hosts/{}/state", api.HostStateRequest{State: state, Reason: why})
}

const declareRoute = "PUT /hosts/{}/llm-credentials"

func declaration(llm protocol.LLMCredentials, holder *person) api.LLMCredentialsRequest {
	q := api.LLMCredentialsRequest{LLMCredentials: llm, Reason: why}
	if holder != nil {
		q.CredentialHolderID = holder.id
	}
	return q
}

func (h *host) declare(llm protocol.LLMCredentials, holder *person) *answer {
	return h.manage(declareRoute, declaration(llm, holder))
}

func (h *host) addSessionUser(p *person, name string, revoke ...protocol.ID) *answer {
	return h.update(api.UpdateHostRequest{AddSessionUsers: []api.AssignmentRequest{{UserID: p.id, OSUser: name}}, RevokeSessionUsers: revoke})
}

// assign makes p the assignee, with the session user "two".
func (h *host) assign(p *person) {
	h.update(api.UpdateHostRequest{AssignedUserID: p.id, AddSessionUsers: []api.AssignmentRequest{{UserID: p.id, OSUser: "two"}}}).ok()
}

// grant returns the ID of a new grant to p in person.
func (h *host) grant(p *person) protocol.ID {
	return body[api.Grant](h.r.owner.grant(grantTo("user", p.id, h.id))).ID
}

// admit gives p all that it takes to open, and returns the grant.
func (h *host) admit(p *person) protocol.ID {
	h.assign(p)
	return h.grant(p)
}

// identify reads hello, and returns the right answer.
func (h *host) identify(s *socket) message.Identify {
	h.hello = next[message.Hello](s)
	return message.Identify{ProtocolVersion: 1, HostID: h.id, HostVersion: h.pairing.HostVersion,
		Proof: h.proofWith(func(*proof) {})}
}

func (h *host) dialControl(n node) *socket {
	return h.r.dial(n, message.Control, api.ControlPath, http.Header{protocol.ExtensionsHeader: h.offer})
}

// login dials a control connection, and stops after identify.
func (h *host) login(n node, live ...protocol.ID) *socket {
	s := h.dialControl(n)
	s.send(message.ControlIdentify{Identify: h.identify(s), LiveSessions: live})
	return s
}

func (h *host) connect(live ...protocol.ID) *host {
	h.control = h.login(far, live...)
	next[message.Ready](h.control)
	h.sendReport()
	return h
}

// sendReport returns when the server shows the report, which it knows by its os_version if it shows that.
func (h *host) sendReport() {
	h.report.OSVersion = rand.Text()
	h.control.send(h.report)
	h.control.sync()
	poll(h.r, "a host that is connected, with its latest report", func() (api.Host, bool) {
		view := h.view()
		return view, view.Connected && (view.OSVersion == "" || view.OSVersion == h.report.OSVersion)
	})
}

// disconnect returns when the server has noticed.
func (h *host) disconnect() {
	h.control.drop()
	h.awaitGone()
}

func (h *host) awaitGone() {
	poll(h.r, "a host that is not connected", func() (api.Host, bool) { view := h.view(); return view, !view.Connected })
}

func (h *host) data(session protocol.ID) *socket { return h.dataOn(near, session) }

func (h *host) dataOn(n node, session protocol.ID) *socket {
	s := h.r.dial(n, message.Data, api.DataPath(session), nil)
	s.send(message.DataIdentify{Identify: h.identify(s), SessionID: session})
	return s
}

// expectError sends m, which the server has to refuse while it keeps the connection.
func (h *host) expectError(m message.Message, code string) {
	h.control.send(m)
	refusal := find[message.Error](h.control, nil)
	equal(h.r, "the op and code of the error", m.Op()+" "+code, refusal.FailedOp+" "+refusal.Code)
}
