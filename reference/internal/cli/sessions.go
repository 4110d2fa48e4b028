package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/cli/screen"
	"bothy.example/terminal/reference/internal/cli/shell"
	"bothy.example/terminal/reference/internal/names"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

func (a *app) sessionsCommand() *cobra.Command {
	return a.topic("sessions", "List, name and close sessions", a.listSessions,
		a.command("rename SESSION|HOST [NAME]", "Name a session of yours, or take its name away", a.renameSession, completeSessions),
		a.ending(a.change("close SESSION|HOST", "End a session and its processes", a.closeSession, completeSessions)))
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
		label := a.sessionNames(ctx, sessions)
		// Scripts count on the places of the first six.
		return table(a, sessions, "ID HOST PERSON PROFILE STATE OPENED NAME DEVICE ENDS", func(s api.Session) []string {
			state := strings.TrimSpace(fmt.Sprint(s.State, " ", s.CloseReason, " ", s.CloseDetail))
			profile := s.Profile + either(s.Exec == "", "", " (command)")
			var ends string
			if d := s.Deadline; d != nil {
				ends = shell.Ends(api.Millis(d.InMS), d.Reason)
			}
			return []string{short(s.ID), label.host(s.HostID), label.person(s.UserID), profile, state, when(s.OpenedAt), s.Name, label.device(s.DeviceID), ends}
		})
	})
	a.nameFlag(c, &host, "host", "only those on this `host`", hosts.complete)
	c.Flags().BoolVar(&closed, "all", false, "closed ones too")
	return c
}

func hostOf(s api.Session) protocol.ID { return s.HostID }

type sessionNamers struct{ host, person, device namer }

func (a *app) sessionNames(ctx context.Context, all []api.Session) sessionNamers {
	return sessionNamers{
		hosts.namer(ctx, a, each(all, hostOf)...),
		people.namer(ctx, a, each(all, func(s api.Session) protocol.ID { return s.UserID })...),
		devices.namer(ctx, a, each(all, func(s api.Session) protocol.ID { return s.DeviceID })...),
	}
}

func sessionLabel(s api.Session) string {
	return short(s.ID) + either(s.Name == "", "", ` "`+s.Name+`"`)
}

// sessions asks state by state, since the closed ones are many.
func (a *app) sessions(ctx context.Context, host protocol.ID, closedToo bool) ([]api.Session, error) {
	if closedToo {
		return a.client.Sessions(ctx, device.WithLimits(filter(map[string]any{"host_id": host})))
	}
	live := []api.Session{}
	for _, state := range []api.SessionState{api.SessionOpening, api.SessionActive, api.SessionDetached} {
		some, err := a.client.Sessions(ctx, device.WithLimits(filter(map[string]any{"host_id": host, "state": state})))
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

// findSession takes an ID, an ID's end, a name, a host with one session, or nothing if there is one in all (LIM-12).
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
	named := func(s api.Session) bool { return s.UserID == me && s.Name != "" && names.Same(s.Name, typed) }
	var namesake protocol.ID // a session that is called as its host stands for that host
	if i := slices.IndexFunc(live, named); i >= 0 {
		namesake = live[i].HostID
	}
	live = slices.DeleteFunc(live, func(s api.Session) bool {
		if named(s) {
			return false
		}
		onHost := typed == "" || s.HostID != namesake && (names.Same(hostName(s.HostID), typed) || names.EndsIn(s.HostID, typed))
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
		return fmt.Sprintf("%s (%s, %s)", sessionLabel(s), hostName(s.HostID), s.State)
	}))
}

func completeSessions(ctx context.Context, a *app) (ids []string, err error) {
	live, err := a.sessions(ctx, protocol.ID{}, false)
	for _, s := range live {
		if ids = append(ids, short(s.ID)); s.Name != "" && s.UserID == a.client.Tokens().UserID {
			ids = append(ids, screen.Text(s.Name))
		}
	}
	return ids, err
}

// checkNameIsFree spares the person a step-up that a refusal would follow. The server has the last word.
func (a *app) checkNameIsFree(ctx context.Context, name string) error {
	if name == "" {
		return nil
	}
	live, err := a.sessions(ctx, protocol.ID{}, false)
	for _, s := range live {
		if s.UserID == a.client.Tokens().UserID && s.Name != "" && names.Same(s.Name, name) {
			return fmt.Errorf("you have a session named %q already: 'bothy attach %s' returns to it", s.Name, short(s.ID))
		}
	}
	return err
}

func (a *app) renameSession(ctx context.Context, args []string) error {
	name := strings.Join(args[1:], "")
	if len(args) > 1 && strings.TrimSpace(name) == "" { // as from a variable that is not set
		return errors.New("the new name is empty; leave it out to take the name away")
	}
	found, err := a.findSession(ctx, args[:1], true)
	switch {
	case err != nil:
		return err
	case found.UserID != a.client.Tokens().UserID:
		return errors.New("only a session's own person can name it")
	}
	session, err := a.client.RenameSession(ctx, found.ID, name)
	if device.IsProblem(err, api.CodeNotFound) { // the session has just been found
		return device.ErrNoNames
	} else if err != nil {
		return err
	}
	return a.done(session, "Session %s %s.", short(session.ID), either(session.Name == "", "has no name", "is named "+session.Name))
}

func (a *app) closeSession(ctx context.Context, args []string) error {
	session, err := a.findSession(ctx, args, false)
	if err != nil {
		return err
	}
	if session.UserID != a.client.Tokens().UserID && session.State != api.SessionClosed {
		session.Deadline = nil
		a.sayEnds(ctx, api.Preview{Sessions: []api.Session{session}, Count: 1})
		if err := a.agree(ctx); err != nil {
			return err
		}
	}
	if session, err = a.client.CloseSession(ctx, session.ID, a.reason); err != nil {
		return err
	}
	return a.done(session, "Session %s is closed.", short(session.ID))
}
