package soak

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// slack allows for the database pools, and for the node that has the control connection.
const slack = 12

// checkAftermath closes what is left, and wants everything to be as it was before.
func (c *cluster) checkAftermath(before map[string]int) {
	sessions := c.closeAll()
	c.insist("the end of every session's processes", func() error { // a PTY that started twice has no session to end it
		if left := running(c.mark); len(left) > 0 {
			return fmt.Errorf("still running: %q", left)
		}
		return nil
	})
	c.checkEndings(sessions)
	figure("%s", regexp.MustCompile(`.*`).Find(c.Run("audit", "verify"))) // AUD-5
	c.insist("nothing to be left over", func() (err error) {
		for what, n := range c.holdings() {
			if n > before[what]+slack {
				err = errors.Join(err, fmt.Errorf("%s: %d, and %d at the start", what, n, before[what]))
			}
		}
		if held := metric(c.t, c.Node, "bothy_relay_sessions") + metric(c.t, c.second, "bothy_relay_sessions"); held > 0 {
			err = errors.Join(err, fmt.Errorf("the nodes still relay %v sessions", held))
		}
		return err
	})
	figure("before: %v\n  after:  %v", before, c.holdings())
	forbidden := regexp.MustCompile(`.*(panic|\b[0-9a-f]{16} \d+|eyJ[\w-]{20}).*`) // a crash, a line of output, a token
	for _, log := range c.logs {
		if line := forbidden.FindString(log.String()); line != "" {
			c.t.Errorf("a log has the line %s", line)
		}
	}
}

func (c *cluster) closeAll() (sessions []api.Session) {
	c.insist("all sessions to be closed", func() (err error) {
		sessions, err = c.Owner().Sessions(c.t.Context(), nil)
		for _, s := range sessions {
			if s.State != api.SessionClosed {
				_, refusal := c.Owner().CloseSession(c.t.Context(), s.ID, "soak")
				err = errors.Join(err, refusal, fmt.Errorf("%s was %s", s.ID, s.State))
			}
		}
		return err
	})
	return sessions
}

// checkEndings wants one audit row for each end (AUD-1), and no session lost to the network or a node.
func (c *cluster) checkEndings(sessions []api.Session) {
	rows, reasons := map[protocol.ID]int{}, map[string]int{}
	for _, row := range c.Audit("terminal.terminate") {
		rows[row.SessionID]++
	}
	for _, s := range sessions {
		reasons[strings.TrimSuffix(string(s.CloseReason)+"/"+string(s.CloseDetail), "/")]++
		if rows[s.ID] != 1 {
			c.t.Errorf("the end of session %s has %d audit rows", s.ID, rows[s.ID])
		}
		explained := []protocol.CloseReason{protocol.ReasonClientClosed, protocol.ReasonClosedByOwner}
		if s.UserID == c.alice.ID {
			explained = append(explained, protocol.ReasonAccessRevoked)
		}
		if s.HostID == c.hosts["isolated"] { // its helper was killed
			explained = append(explained, protocol.ReasonHostPolicyViolation)
		}
		reason := s.CloseReason
		if reason == protocol.ReasonHostRestarted { // WSC-26: the host's report went down with its control connection
			reason = c.loggedEnd(s.ID)
		}
		overtaken := s.CloseDetail == protocol.DetailTokenInvalid // see viewer.react
		if !s.StartedAt.IsZero() && !overtaken && !slices.Contains(explained, reason) {
			c.t.Errorf("session %s had started, and ended as %s %s", s.ID, s.CloseReason, s.CloseDetail)
		}
	}
	figure("%d sessions ended: %v", len(sessions), reasons)
}

// loggedEnd returns the reason for which a host has ended a session by itself, if any.
func (c *cluster) loggedEnd(session protocol.ID) protocol.CloseReason {
	line := regexp.MustCompile(`msg="session ended" session=` + session.String() + `.* reason=(\w+)`)
	for _, log := range c.logs {
		if match := line.FindStringSubmatch(log.String()); match != nil {
			return protocol.CloseReason(match[1])
		}
	}
	return ""
}
