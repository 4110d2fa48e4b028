package cli

import (
	"context"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"bothy.example/terminal/reference/protocol/api"
)

func (a *app) grantsCommand() *cobra.Command {
	return a.topic("grants", "List, make and revoke the right to open terminals", a.listGrants, a.addGrantCommand(),
		a.ending(a.change("revoke GRANT", "Revoke a grant, and end the sessions that rest on it", a.revokeGrant, grants.complete)))
}

func (a *app) listGrants(use string) *cobra.Command {
	return a.command(use, "List the grants in force", func(ctx context.Context, _ []string) error {
		all, err := grants.list(ctx, a, nil)
		if err != nil {
			return err
		}
		host, person, group := hosts.namer(ctx, a), people.namer(ctx, a), groups.namer(ctx, a)
		return table(a, all, "ID HOST TO EXPIRES BY REASON", func(g api.Grant) []string {
			to := either(g.SubjectKind == api.SubjectGroup, "group "+group(g.SubjectID), person(g.SubjectID))
			return []string{short(g.ID), host(g.TargetID), to, when(g.ExpiresAt), person(g.GrantedBy), g.Reason}
		})
	})
}

func (a *app) addGrantCommand() *cobra.Command {
	var toGroup bool
	var expires timeFlag
	c := a.change("add HOST PERSON|GROUP", "Let a person or a group open terminals on a host", func(ctx context.Context, args []string) (err error) {
		r := api.GrantRequest{
			SubjectKind: api.SubjectUser, TargetKind: api.TargetHost, Capabilities: []string{api.CapabilityTerminal},
			Reason: a.reason, ExpiresAt: expires.after(time.Now()),
		}
		subject := people.id
		if toGroup {
			r.SubjectKind, subject = api.SubjectGroup, groups.id
		}
		if r.TargetID, err = hosts.id(ctx, a, args[0]); err != nil {
			return err
		}
		if r.SubjectID, err = subject(ctx, a, args[1]); err != nil {
			return err
		}
		grant, err := call[api.Grant](ctx, a, http.MethodPost, grants.path, r)
		if err != nil {
			return err
		}
		return a.done(grant, "Grant %s is made.", short(grant.ID))
	}, hosts.complete, people.complete)
	c.Flags().BoolVar(&toGroup, "group", false, "the second argument is a group")
	c.Flags().Var(&expires, "expires", "end the grant after a time such as 8h or 30d, or on a date such as 2031-01-31")
	return c
}

func (a *app) revokeGrant(ctx context.Context, args []string) error {
	grant, err := grants.find(ctx, a, args[0])
	if err != nil {
		return err
	}
	if err := a.do(ctx, http.MethodPost, grants.at(grant)+"/revoke", api.ReasonRequest{Reason: a.reason}); err != nil {
		return err
	}
	return a.done(grant, "Grant %s is revoked.", short(grant.ID))
}
