package cli

import (
	"context"
	"net/http"

	"github.com/spf13/cobra"

	"bothy.example/terminal/reference/protocol/api"
)

func (a *app) groupsCommand() *cobra.Command {
	list := listing(a, groups, "List the groups", "NAME ID MEMBERS", func(g api.Group, person namer) []string {
		return []string{g.Name, short(g.ID), join(g.MemberIDs, person)}
	})
	return a.topic("groups", "List and change groups of people", list,
		a.command("add NAME", "Add a group", a.addGroup),
		a.command("rename GROUP NAME", "Rename a group", a.renameGroup, groups.complete),
		a.ending(a.command("remove GROUP", "Remove a group with its grants", a.removeGroup, groups.complete)),
		a.command("join GROUP PERSON", "Put a person into a group", a.setMember(http.MethodPut, "is in"), groups.complete, people.complete),
		a.ending(a.command("leave GROUP PERSON", "Take a person out of a group", a.setMember(http.MethodDelete, "is not in"), groups.complete, people.complete)),
	)
}

func (a *app) addGroup(ctx context.Context, args []string) error {
	group, err := call[api.Group](ctx, a, http.MethodPost, groups.path, api.GroupRequest{Name: args[0]})
	if err != nil {
		return err
	}
	return a.done(group, "Group %s is added.", group.Name)
}

func (a *app) renameGroup(ctx context.Context, args []string) error {
	group, err := groups.find(ctx, a, args[0])
	if err != nil {
		return err
	}
	if err := a.do(ctx, http.MethodPatch, groups.at(group), api.GroupRequest{Name: args[1]}); err != nil {
		return err
	}
	if group, err = call[api.Group](ctx, a, http.MethodGet, groups.at(group), nil); err != nil { // the name as the server stored it
		return err
	}
	return a.done(group, "%s is the group's new name.", group.Name)
}

func (a *app) removeGroup(ctx context.Context, args []string) error {
	group, err := groups.find(ctx, a, args[0])
	if err != nil {
		return err
	}
	if err := a.do(ctx, http.MethodDelete, groups.at(group), nil); err != nil {
		return err
	}
	return a.done(group, "Group %s is removed.", group.Name)
}

func (a *app) setMember(method, result string) action {
	return func(ctx context.Context, args []string) error {
		group, err := groups.find(ctx, a, args[0])
		if err != nil {
			return err
		}
		person, err := people.find(ctx, a, args[1])
		if err != nil {
			return err
		}
		if err := a.do(ctx, method, groups.at(group)+"/members/"+person.ID.String(), nil); err != nil {
			return err
		}
		if group, err = call[api.Group](ctx, a, http.MethodGet, groups.at(group), nil); err != nil {
			return err
		}
		return a.done(group, "%s %s %s.", person.Name, result, group.Name)
	}
}
