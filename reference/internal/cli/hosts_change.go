package cli

import (
	"context"
	"net/http"

	"github.com/spf13/cobra"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// changeHost sends a change under If-Match, and says what the host then is or has.
func (a *app) changeHost(ctx context.Context, name, method, route string, body any, result string) error {
	host, err := hosts.find(ctx, a, name)
	if err != nil {
		return err
	}
	var changed api.Host
	if err := a.send(ctx, device.Request{Method: method, Path: hosts.at(host) + route, Version: host.Version, Body: body}, &changed); err != nil {
		return err
	}
	return a.done(changed, "%s %s.", changed.Name, result)
}

func (a *app) patchHost(ctx context.Context, name string, r api.UpdateHostRequest, result string) error {
	r.Reason = a.reason
	return a.changeHost(ctx, name, http.MethodPatch, "", r, result)
}

func (a *app) renameHost(ctx context.Context, args []string) error {
	return a.patchHost(ctx, args[0], api.UpdateHostRequest{Name: &args[1]}, "is the host's new name")
}

func (a *app) assignHost(ctx context.Context, args []string) error {
	if len(args) == 1 {
		return a.patchHost(ctx, args[0], api.UpdateHostRequest{ClearAssignedUser: true}, "has no assignee")
	}
	person, err := people.find(ctx, a, args[1])
	if err != nil {
		return err
	}
	return a.patchHost(ctx, args[0], api.UpdateHostRequest{AssignedUserID: person.ID}, "is assigned to "+person.Name)
}

func (a *app) setHostState(state api.HostState) action {
	return func(ctx context.Context, args []string) error {
		return a.changeHost(ctx, args[0], http.MethodPost, "/state", api.HostStateRequest{State: state, Reason: a.reason}, "is "+string(state))
	}
}

func (a *app) llmCommand() *cobra.Command {
	var holder string
	c := a.change("llm HOST none|personal|organization", "Declare whose LLM login a host holds", func(ctx context.Context, args []string) error {
		llm, holderID, err := a.declaration(ctx, args[1], holder)
		if err != nil {
			return err
		}
		r := api.LLMCredentialsRequest{LLMCredentials: llm, CredentialHolderID: holderID, Reason: a.reason}
		return a.changeHost(ctx, args[0], http.MethodPut, "/llm-credentials", r, "is declared as "+string(llm))
	}, hosts.complete, llmDeclarations)
	a.nameFlag(c, &holder, "holder", holderUsage, people.complete)
	return a.ending(c)
}

func (a *app) sessionUserCommand() *cobra.Command {
	c := &cobra.Command{Use: "session-user", Short: "Give people their accounts on a host", Args: cobra.NoArgs}
	c.RunE = func(c *cobra.Command, _ []string) error { return c.Help() }
	c.AddCommand(
		a.change("add HOST PERSON ACCOUNT", "Give a person an account that the host reports; it never serves another", a.changeSessionUser, hosts.complete, people.complete),
		a.ending(a.change("remove HOST PERSON", "End a person's assignment and their sessions on the host", a.changeSessionUser, hosts.complete, people.complete)),
	)
	return c
}

func (a *app) changeSessionUser(ctx context.Context, args []string) error {
	person, err := people.find(ctx, a, args[1])
	if err != nil {
		return err
	}
	if len(args) == 2 {
		return a.patchHost(ctx, args[0], api.UpdateHostRequest{RevokeSessionUsers: []protocol.ID{person.ID}}, "has no account for "+person.Name)
	}
	r := api.UpdateHostRequest{AddSessionUsers: []api.AssignmentRequest{{UserID: person.ID, OSUser: args[2]}}}
	return a.patchHost(ctx, args[0], r, "runs the sessions of "+person.Name+" as "+args[2])
}
