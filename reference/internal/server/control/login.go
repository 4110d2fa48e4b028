package control

import (
	"context"
	"errors"
	"net/http"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/bus"
	"bothy.example/terminal/reference/internal/server/hosts"
	"bothy.example/terminal/reference/internal/server/relay"
	"bothy.example/terminal/reference/internal/server/sessions"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

// maxRounds bounds how often a login starts over because another has overtaken it.
const maxRounds = 3

var (
	errSuperseded = relay.Close{Code: protocol.CloseHeartbeatTimeout}
	errOvertaken  = errors.New("another login came first")
)

// serve returns why the connection has ended.
func (s *Service) serve(r *http.Request, socket *relay.Conn) (err error) {
	login, err := s.Hosts.Login(s.Node.Context(), r, socket, message.Control)
	if err != nil {
		return err
	}
	c := newConnection(s, socket, login)
	defer func() { c.disconnect(err) }()
	for round, h := 1, login.Host; ; round++ {
		if err = c.probeOlder(s.Node.Context(), h); err == nil {
			h, err = c.takeOver(s.Node.Context(), h.Connection, login)
		}
		switch {
		case err == nil:
			s.Log.Info("a host has connected", "host", h.ID, "name", h.Name)
			return c.run(h)
		case !errors.Is(err, errOvertaken):
			return err
		case round == maxRounds:
			return errSuperseded
		}
	}
}

// probeOlder returns nil if h has no control connection that answers (WSC-28).
func (c *connection) probeOlder(ctx context.Context, h *hosts.Host) error {
	if h.Node.IsZero() {
		return nil
	}
	if alive, err := c.s.Node.Probe(ctx, bus.Note{Topic: bus.ProbeHost, Node: h.Node, Host: h.ID}); !alive {
		return err
	}
	// An honest host may have given up on this login, and made the other since.
	// Its close may be lost, so only an answer shows that both are held at once.
	if !c.socket.Answers(c.s.Terminal.HostDuplicateProbeTimeout) {
		// Whoever has copied the keys can stay silent on purpose, so the operator hears of it all the same.
		c.s.Log.Warn("refused a second, silent login of a connected host; if this repeats, its keys may have been copied", "host", c.host)
		c.s.Audit.Deny(ctx, audit.Event{Action: "host.connect", Actor: audit.Host(c.host), Host: c.host}, api.CodeConflict, "silent_duplicate")
		return errSuperseded
	}
	if err := c.s.DB.Write(ctx, func(tx *store.Tx) error { return c.disableDuplicate(ctx, tx) }); err != nil {
		return err
	}
	return relay.Close{Code: protocol.CloseHostDuplicate}
}

func (c *connection) disableDuplicate(ctx context.Context, tx *store.Tx) error {
	h, err := hosts.Load(ctx, tx, c.host)
	if err != nil || h.AuthKey != c.key || !c.s.Hosts.Apply(tx, h, hosts.Duplicated) {
		return err
	}
	h.Version++
	tx.AfterCommit(func() {
		c.s.duplicates.Inc()
		c.s.Log.Warn("a host's keys are in use twice; it is disabled until it is paired anew", "host", c.host)
	})
	if err := h.Save(ctx, tx); err != nil {
		return err
	}
	return c.s.Audit.Append(ctx, tx, audit.Event{Action: "host.connect", Actor: audit.Host(c.host), Host: c.host,
		Detail: map[string]any{"state": h.State, "reason": h.DisabledReason}})
}

// takeOver makes c the host's connection, if the one before is still the one that was probed.
func (c *connection) takeOver(ctx context.Context, probed int64, login hosts.Login) (h *hosts.Host, err error) {
	err = c.s.DB.Write(ctx, func(tx *store.Tx) (err error) {
		if h, err = hosts.Load(ctx, tx, c.host); err != nil {
			return err
		}
		if err := h.Dismissal(c.key); err != nil {
			return err
		}
		if h.Connection != probed {
			return errOvertaken
		}
		h.Connection++
		h.Node, h.Reported, h.HostVersion, h.LastSeenAt = c.s.Node.ID, false, login.HostVersion, tx.Now
		ignored := h.Limits.Ignored
		h.Limits.Ignored = !c.extensions.Has(protocol.ExtLimits) // LIM-2
		c.number = h.Connection
		tx.OnRollback(func() { c.number = 0 }) // the next login gets that number
		c.s.add(c)                             // before the commit, so that no note and no probe can miss it
		c.s.Bus.Publish(tx, bus.Note{Topic: bus.HostChanged, Host: c.host})
		if err := h.Save(ctx, tx); err != nil {
			return err
		}
		if err := c.s.Audit.Append(ctx, tx, audit.Event{Action: "host.connect", Actor: audit.Host(c.host), Host: c.host,
			Detail: map[string]any{"host_version": audit.Name(h.HostVersion)}}); err != nil {
			return err
		}
		if err := c.reconcile(ctx, tx, login.LiveSessions); err != nil || ignored == h.Limits.Ignored {
			return err
		}
		return c.s.Sessions.FollowLimits(ctx, tx, c.host)
	})
	return h, err
}

// WSC-26
func (c *connection) reconcile(ctx context.Context, tx *store.Tx, listed []protocol.ID) error {
	rows, err := sessions.LiveOn(ctx, tx, c.host)
	if err != nil {
		return err
	}
	for _, id := range listed {
		c.held[id] = 0
	}
	for _, r := range rows {
		e := sessions.Event{Kind: sessions.Started}
		if _, isListed := c.held[r.ID]; !isListed {
			e.Kind = sessions.Unlisted
		} else if r.State == api.SessionDetached {
			// An attach under way may have been announced to a dead connection.
			// Its device does better to try again than to wait for the deadline.
			e = sessions.Event{Kind: sessions.Parted, Generation: r.Generation}
		}
		if _, err := c.s.Sessions.Apply(ctx, tx, r, e, audit.Host(c.host)); err != nil {
			return err
		}
		if r.State != api.SessionClosed {
			c.held[r.ID] = r.Generation // a session grant is announced on one connection only (WSC-19)
		}
	}
	return nil
}

// disconnect does not hold up the close code for a database that is away.
func (c *connection) disconnect(why error) {
	c.s.byHost.CompareAndDelete(c.host, c)
	close(c.gone)
	if c.number == 0 || c.s.Node.Context().Err() != nil { // a node that has left holds no connection
		return
	}
	go func() {
		c.s.Node.LogFailure("record that a host has gone", c.s.Node.WriteEventually(func(ctx context.Context, tx *store.Tx) error { return c.recordEnd(ctx, tx, why) }))
	}()
}
