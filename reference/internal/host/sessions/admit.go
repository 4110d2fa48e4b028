package sessions

import (
	"fmt"
	"slices"

	"bothy.example/terminal/reference/internal/host/machine"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/admission"
	"bothy.example/terminal/reference/protocol/channel"
	"bothy.example/terminal/reference/protocol/token"
)

// handshake reads message 1, and sends message 2 if its token is admitted.
func (s *session) handshake(c *connection) error {
	client := s.table.Client
	message, err := c.socket.ReadBinary()
	if err != nil {
		return err
	}
	c.channel = channel.NewResponder(channel.Prologue(s.id, client.Identity.HostID), client.Identity.NoiseKey(), channel.GenerateKey())
	refusal, err := s.admit(c, message)
	if err != nil { // ADM-16
		s.log.Error("admitted nothing, since the spent token could not be stored", "error", err)
		s.lockAndStep(openFailed(protocol.DetailPTYFailed)) // which leaves a PTY alone
		c.close(protocol.CloseInternalError, "")
		return err
	}
	locked := s.table.Lock()
	if refusal == nil {
		refusal = locked.refusalOf(c.claims.Ext.Answer(protocol.ExtLock))
	}
	if refusal != nil { // ADM-14
		s.log.Warn("refused a handshake", "error", refusal)
		c.refuse(refusal.Detail)
		return refusal
	}
	c.inForce = c.claims.Ext.Answer(s.spoken() + locked.spoken()) // EXT-3
	c.inForce = s.table.withExec(c.inForce, c.claims)
	c.channel.Agree(c.inForce)
	console := protocol.Flag(locked.Console && c.inForce.Has(protocol.ExtLock)) // LCK-15
	payload, err := channel.HostInfo{Console: console, HostVersion: client.Version, Profile: c.claims.Prf, Extensions: c.inForce}.Encode()
	if err == nil {
		message, err = c.channel.WriteHandshake(payload)
	}
	if err != nil {
		c.refuse(protocol.DetailHandshakeFailed)
		return fmt.Errorf("writing message 2: %w", err)
	}
	return c.socket.WriteBinary(message)
}

// admit makes the checks on message 1. What changes while it writes to disk, recheck sees.
func (s *session) admit(c *connection, message1 []byte) (*admission.Refusal, error) {
	payload, err := c.channel.ReadHandshake(message1)
	if err != nil { // ADM-1
		return &admission.Refusal{Check: 1, Detail: protocol.DetailHandshakeFailed, Why: "message 1 does not decrypt"}, nil
	}
	t := s.table
	verdict, _ := t.Judge.Verdict()
	s.mu.Lock()
	host := s.admissionHost(verdict)
	s.mu.Unlock()
	decision, err := t.State.Admit(host, admission.Request{Session: s.id, Token: string(payload), Ephemeral: c.channel.PeerEphemeral()}, t.Client.Now())
	c.claims, c.workdir = decision.Claims, workdir(verdict, decision.Claims)
	return decision.Refusal, err
}

// admissionHost is what the host knows that bears on this session. It needs s.mu.
func (s *session) admissionHost(v machine.Verdict) *admission.Host {
	t, terms, offer := s.table, s.table.latestTerms(), v.Report()
	host := &admission.Host{
		ID: t.Client.Identity.HostID, Instance: t.Client.Identity.InstanceID, Keys: terms.Keys, Leeway: terms.Leeway,
		Profiles: offer.Profiles, SessionUsers: offer.SessionUsers, IsServerHost: offer.IsServerHost, Bindings: t.State.Bindings(),
	}
	if s.hasPTY() {
		host.PTYs = map[protocol.ID]admission.PTY{s.id: s.opener}
	}
	return host
}

// recheck says why a start may not go on under v. It repeats the checks whose
// answer may have changed while the handshake waited (ADM-20), and needs s.mu.
func (s *session) recheck(c *connection, v machine.Verdict) error {
	if err := c.ctx.Err(); err != nil {
		return err
	}
	refusal := s.admissionHost(v).Fits(c.claims)
	if refusal == nil && workdir(v, c.claims) != c.workdir {
		refusal = &admission.Refusal{Check: 10, Detail: protocol.DetailProfileUnknown, Why: "wdi now names another folder"}
	}
	if refusal == nil {
		refusal = s.checkOpening(c, v)
	}
	if refusal != nil {
		return s.refuseStart(c, refusal)
	}
	if detail := v.Bar(c.claims.Osu); detail != "" {
		return machine.Refusal(detail)
	}
	return nil
}

// refuseStart leaves a program that runs alone. It needs s.mu.
func (s *session) refuseStart(c *connection, refusal *admission.Refusal) error {
	s.log.Warn("refused a start", "error", refusal)
	c.refuse(refusal.Detail)
	s.step(openFailed(refusal.Detail)) // WSC-22
	return refusal
}

func workdir(v machine.Verdict, claims token.Claims) string {
	i := slices.IndexFunc(v.SessionUsers, func(u machine.SessionUser) bool { return u.Name == claims.Osu })
	if i < 0 || claims.Wdi == nil || *claims.Wdi >= len(v.SessionUsers[i].Workdirs) {
		return ""
	}
	return v.SessionUsers[i].Workdirs[*claims.Wdi].Path
}
