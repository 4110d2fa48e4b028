package sessions

import (
	"fmt"
	"slices"

	"bothy.example/terminal/reference/internal/host/lifecycle"
	"bothy.example/terminal/reference/internal/host/machine"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/admission"
	"bothy.example/terminal/reference/protocol/channel"
	"bothy.example/terminal/reference/protocol/token"
)

// handshake reads message 1, and sends message 2 if its token is admitted.
func (c *connection) handshake() error {
	t, identity := c.table, c.table.Client.Identity
	message, err := c.socket.ReadBinary()
	if err != nil {
		return err
	}
	c.channel = channel.NewResponder(channel.Prologue(c.id, identity.HostID), identity.NoiseKey(), channel.GenerateKey())
	decision, err := c.admit(message)
	if err != nil { // ADM-16
		t.Log.Error("admitted nothing, since the spent token could not be stored", "session", c.id, "error", err)
		c.happen(openFailed(protocol.DetailPTYFailed)) // which leaves a PTY alone
		c.close(protocol.CloseInternalError, "")
		return err
	}
	if refusal := decision.Refusal; refusal != nil { // ADM-14
		t.Log.Warn("refused a handshake", "session", c.id, "error", refusal)
		c.close(refusal.Detail.Code(), refusal.Detail)
		return refusal
	}
	c.claims, c.replayDue = decision.Claims, decision.Claims.Att == token.Attach
	payload, err := channel.HostInfo{HostVersion: t.Client.Version, Profile: c.claims.Prf}.Encode()
	if err == nil {
		message, err = c.channel.WriteHandshake(payload)
	}
	if err != nil {
		c.close(protocol.CloseHandshakeFailed, protocol.DetailHandshakeFailed)
		return fmt.Errorf("writing message 2: %w", err)
	}
	return c.socket.WriteBinary(message)
}

func (c *connection) admit(message1 []byte) (decision admission.Decision, err error) {
	t := c.table
	payload, failure := c.channel.ReadHandshake(message1)
	t.admitting.Lock()
	defer t.admitting.Unlock()
	bindings := t.State.Bindings()
	t.mu.Lock()
	host, verdict := c.knowledge(bindings), t.verdict
	t.mu.Unlock()
	if failure != nil { // ADM-1
		decision.Refusal = &admission.Refusal{Check: 1, Detail: protocol.DetailHandshakeFailed, Why: "message 1 does not decrypt"}
	} else {
		request := admission.Request{Session: c.id, Token: string(payload), Ephemeral: c.channel.PeerEphemeral()}
		if decision, err = t.State.Admit(host, request, t.Client.Now()); err != nil {
			return decision, err
		}
		c.workdir = workdir(verdict, decision.Claims)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.observe(Observation{Session: c.id, Conn: c.number, Admission: &decision})
	return decision, nil
}

// knowledge is what the host knows that bears on this session. It needs table.mu.
func (s *session) knowledge(bindings map[string]protocol.ID) *admission.Host {
	t := s.table
	host := &admission.Host{
		ID: t.Client.Identity.HostID, Instance: t.Client.Identity.InstanceID, Keys: t.terms.Keys, Leeway: t.terms.Leeway,
		Profiles: t.offer.Profiles, SessionUsers: t.offer.SessionUsers, IsServerHost: t.offer.IsServerHost, Bindings: bindings,
	}
	if s.state.Running() || s.state.Phase == lifecycle.Starting {
		host.PTYs = map[protocol.ID]admission.PTY{s.id: s.opener}
	}
	return host
}

// stillFits repeats the checks that may have changed while the handshake
// waited (ADM-20), and closes the connection if one fails. It needs table.mu.
func (c *connection) stillFits(bindings map[string]protocol.ID) bool {
	refusal := c.knowledge(bindings).Fits(c.claims)
	if refusal == nil && workdir(c.table.verdict, c.claims) != c.workdir {
		refusal = &admission.Refusal{Check: 10, Detail: protocol.DetailProfileUnknown, Why: "wdi now names another folder"}
	}
	if refusal == nil {
		return true
	}
	c.table.Log.Warn("refused a start", "session", c.id, "error", refusal)
	c.table.observe(Observation{Session: c.id, Conn: c.number, Admission: &admission.Decision{Refusal: refusal}})
	c.close(refusal.Detail.Code(), refusal.Detail)
	c.step(openFailed(refusal.Detail)) // WSC-22
	return false
}

func workdir(v machine.Verdict, claims token.Claims) string {
	i := slices.IndexFunc(v.SessionUsers, func(u machine.SessionUser) bool { return u.Name == claims.Osu })
	if i < 0 || claims.Wdi == nil || *claims.Wdi >= len(v.SessionUsers[i].Workdirs) {
		return ""
	}
	return v.SessionUsers[i].Workdirs[*claims.Wdi].Path
}
