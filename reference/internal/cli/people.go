package cli

import (
	"context"
	"fmt"
	"net/http"

	"github.com/spf13/cobra"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol/api"
)

func (a *app) peopleCommand() *cobra.Command {
	set := func(use, short, result string, r api.UpdateUserRequest) *cobra.Command {
		return a.command(use, short, func(ctx context.Context, args []string) error {
			if len(args) > 1 {
				r.Name = &args[1]
			}
			return a.changePerson(ctx, args[0], r, result)
		}, people.complete)
	}
	list := listing(a, people, "List the people", "NAME ID ROLE STATE ADDED", func(u api.User, _ namer) []string {
		return []string{u.Name, short(u.ID), either(u.Owner, "owner", "member"), either(u.Disabled, "disabled", "enabled"), when(u.CreatedAt)}
	})
	return a.topic("people", "List, add, invite and disable people", list, a.addPersonCommand(),
		a.command("invite PERSON", "Make an invitation, good for one passkey or one device", a.invitePerson, people.complete),
		a.command("uninvite PERSON", "Withdraw a person's unused invitations", a.uninvitePerson, people.complete),
		set("rename PERSON NAME", "Rename a person", "is the person's new name", api.UpdateUserRequest{}),
		a.ending(set("disable PERSON", "End a person's logins and sessions, and refuse new ones", "is disabled", api.UpdateUserRequest{Disabled: new(true)})),
		set("enable PERSON", "Let a disabled person log in again", "is enabled", api.UpdateUserRequest{Disabled: new(false)}),
		set("promote PERSON", "Make a person an owner", "is an owner", api.UpdateUserRequest{Owner: new(true)}),
		a.ending(set("demote PERSON", "Take the owner role from a person", "is no owner", api.UpdateUserRequest{Owner: new(false)})),
	)
}

func (a *app) addPersonCommand() *cobra.Command {
	var owner bool
	c := a.command("add NAME", "Add a person and make their invitation", func(ctx context.Context, args []string) error {
		person, err := call[api.User](ctx, a, http.MethodPost, people.path, api.CreateUserRequest{Name: args[0], Owner: owner})
		if err != nil {
			return err
		}
		return a.invite(ctx, person)
	})
	c.Flags().BoolVar(&owner, "owner", false, "make them an owner")
	return c
}

func (a *app) invitePerson(ctx context.Context, args []string) error {
	person, err := people.find(ctx, a, args[0])
	if err != nil {
		return err
	}
	return a.invite(ctx, person)
}

func (a *app) invite(ctx context.Context, person api.User) error {
	invitation, err := call[api.Invitation](ctx, a, http.MethodPost, "/invitations", api.InvitationRequest{UserID: person.ID})
	if err != nil {
		return err
	}
	return a.show(invitation,
		[]string{fmt.Sprintf("Give this link to %s alone. It works once, until %s, in a browser or with 'bothy enrol':", person.Name, when(invitation.ExpiresAt))},
		[]string{"  " + invitation.URL})
}

func (a *app) uninvitePerson(ctx context.Context, args []string) error {
	person, err := people.find(ctx, a, args[0])
	if err != nil {
		return err
	}
	theirs, err := device.List[api.Invitation](ctx, a.client, "/invitations", filter(map[string]any{"user_id": person.ID}))
	if err != nil {
		return err
	}
	for _, invitation := range theirs {
		if err := a.do(ctx, http.MethodPost, "/invitations/"+invitation.ID.String()+"/revoke", nil); err != nil {
			return err
		}
	}
	return a.done(theirs, "Invitations withdrawn: %d.", len(theirs))
}

func (a *app) changePerson(ctx context.Context, name string, r api.UpdateUserRequest, result string) error {
	person, err := people.find(ctx, a, name)
	if err != nil {
		return err
	}
	if person, err = call[api.User](ctx, a, http.MethodPatch, people.at(person), r); err != nil {
		return err
	}
	return a.done(person, "%s %s.", person.Name, result)
}
