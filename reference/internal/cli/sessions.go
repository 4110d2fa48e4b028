package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/names"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

func (a *app) sessionsCommand() *cobra.Command {
	return a.topic("sessions", "List and close sessions", a.listSessions,
		a.change("close SESSION|HOST", "End a session and its processes", a.closeSession, completeSessions))
}

func (a *app) listSessions(use string) *cobra.Command {
	var host string
	var closed bool
	c := a.command(use, "List your sessions, or everyone's for an owner", func(ctx context.Context, _ []string) error {
		hostID, err := hosts.id(ctx, a, host)
		if err != nil {
			return err
		}
		sessions, err := a.sessions(ctx, hostID, closed)
		if err != nil {
			return err
		}
		hostName := hosts.namer(ctx, a, each(sessions, hostOf)...)
		person := people.namer(ctx, a, each(sessions, func(s api.Session) protocol.ID { return s.UserID })...)
		return table(a, sessions, "ID HOST PERSON PROFILE STATE OPENED", func(s api.Session) []string {
			state := strings.TrimSpace(fmt.Sprint(s.State, " ", s.CloseReason, " ", s.CloseDetail))
			profile := s.Profile + either(s.Exec == "", "", " (command)")
			return []string{short(s.ID), hostName(s.HostID), person(s.UserID), profile, state, when(s.OpenedAt)}
		})
	})
	a.nameFlag(c, &host, "host", "only those on this `host`", hosts.complete)
	c.Flags().BoolVar(&closed, "all", false, "closed ones too")
	return c
}

func hostOf(s api.Session) protocol.ID { return s.HostID }

// sessions asks state by state, since the closed ones are many.
func (a *app) sessions(ctx context.Context, host protocol.ID, closedToo bool) ([]api.Session, error) {
	if closedToo {
		return a.client.Sessions(ctx, filter(map[string]any{"host_id": host}))
	}
	live := []api.Session{}
	for _, state := range []api.SessionState{api.SessionOpening, api.SessionActive, api.SessionDetached} {
		some, err := a.client.Sessions(ctx, filter(map[string]any{"host_id": host, "state": state}))
		if err != nil {
			return nil, err
		}
		for _, s := range some { // one may have changed its state meanwhile
			live = append(slices.DeleteFunc(live, func(seen api.Session) bool { return seen.ID == s.ID }), s)
		}
	}
	slices.SortFunc(live, func(x, y api.Session) int { return x.OpenedAt.Compare(y.OpenedAt) })
	return live, nil
}

// findSession takes an ID, an ID's end, a host with one session, or nothing if there is one in all.
func (a *app) findSession(ctx context.Context, args []string, ownOnly bool) (api.Session, error) {
	typed := strings.TrimSpace(strings.Join(args, ""))
	if len(args) > 0 && typed == "" { // as from a variable that is not set
		return api.Session{}, errors.New("the name of the session or host is empty")
	}
	if id, err := protocol.ParseID(strings.ToLower(typed)); err == nil {
		if session, err := a.client.Session(ctx, id); !device.IsProblem(err, api.CodeNotFound) {
			return session, err
		}
	}
	live, err := a.sessions(ctx, protocol.ID{}, false)
	if err != nil {
		return api.Session{}, err
	}
	hostName, me := hosts.namer(ctx, a, each(live, hostOf)...), a.client.Tokens().UserID
	live = slices.DeleteFunc(live, func(s api.Session) bool {
		onHost := typed == "" || names.Same(hostName(s.HostID), typed) || names.EndsIn(s.HostID, typed)
		onHost = onHost && !(ownOnly && s.Exec == string(protocol.ExtExec)) //nolint:staticcheck // no terminal can attach to that
		// Another person's session is only ever named by its ID.
		return !(onHost && s.UserID == me) && !(names.EndsIn(s.ID, typed) && (s.UserID == me || !ownOnly)) //nolint:staticcheck // reads as "neither way of naming it"
	})
	switch len(live) {
	case 0:
		return api.Session{}, errors.New("no such session is running: 'bothy sessions --all' shows how earlier ones ended")
	case 1:
		return live[0], nil
	}
	return api.Session{}, fmt.Errorf("name one of these sessions: %s", join(live, func(s api.Session) string {
		return fmt.Sprintf("%s (%s, %s)", short(s.ID), hostName(s.HostID), s.State)
	}))
}

func completeSessions(ctx context.Context, a *app) (ids []string, err error) {
	live, err := a.sessions(ctx, protocol.ID{}, false)
	for _, s := range live {
		ids = append(ids, short(s.ID))
	}
	return ids, err
}

func (a *app) closeSession(ctx context.Context, args []string) error {
	session, err := a.findSession(ctx, args, false)
	if err != nil {
		return err
	}
	if session, err = a.client.CloseSession(ctx, session.ID, a.reason); err != nil {
		return err
	}
	return a.done(session, "Session %s is closed.", short(session.ID))
}
