package cli

import (
	"context"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"bothy.example/terminal/reference/protocol/api"
)

// revokeCommand makes the command that revokes one thing of a kind.
func revokeCommand[T any](a *app, k kind[T], use, short string) *cobra.Command {
	return a.command(use, short, func(ctx context.Context, args []string) error {
		item, err := k.find(ctx, a, args[0])
		if err != nil {
			return err
		}
		if err := a.do(ctx, http.MethodPost, k.at(item)+"/revoke", nil); err != nil {
			return err
		}
		_, name := k.identify(item)
		return a.done(item, "The %s %s is revoked.", k.noun, name)
	}, k.complete)
}

func (a *app) devicesCommand() *cobra.Command {
	list := listing(a, devices, "List your devices, or everyone's for an owner", "NAME ID PERSON KIND STEP-UP LAST-SEEN", func(d api.Device, person namer) []string {
		name := d.Name + either(d.ID == a.client.Tokens().DeviceID, " (this one)", "")
		return []string{name, short(d.ID), person(d.UserID), d.Kind, either(d.HasStepUpKey, "key", "passkey"), when(d.LastSeenAt)}
	})
	return a.topic("devices", "List and revoke devices", list, a.ending(revokeCommand(a, devices, "revoke DEVICE", "End a device's login and its sessions")))
}

func (a *app) passkeysCommand() *cobra.Command {
	list := listing(a, passkeys, "List your passkeys, or everyone's for an owner", "NAME ID PERSON ADDED LAST-USED", func(p api.Passkey, person namer) []string {
		return []string{p.Name, short(p.ID), person(p.UserID), when(p.CreatedAt), when(p.LastUsedAt)}
	})
	return a.topic("passkeys", "List and revoke passkeys", list, a.ending(revokeCommand(a, passkeys, "revoke PASSKEY", "Revoke a passkey")))
}

func (a *app) tokensCommand() *cobra.Command {
	list := listing(a, tokens, "List the tokens", "NAME ID KIND BY EXPIRES", func(t api.APIToken, person namer) []string {
		return []string{t.Name, short(t.ID), t.Kind, person(t.CreatedBy), when(t.ExpiresAt)}
	})
	var expires timeFlag
	add := a.command("add agent|app NAME", "Make a token, which is shown once and opens no terminal", func(ctx context.Context, args []string) error {
		token, err := call[api.APIToken](ctx, a, http.MethodPost, tokens.path, api.APITokenRequest{Kind: args[0], Name: args[1], ExpiresAt: expires.after(time.Now())})
		if err != nil {
			return err
		}
		return a.done(token, "%s", token.Token)
	}, words(api.SubjectAgent, api.SubjectApp))
	add.Flags().Var(&expires, "expires", "end the token after a time such as 30d, or on a date")
	return a.topic("tokens", "List, make and revoke the tokens of agents and apps", list, add, revokeCommand(a, tokens, "revoke TOKEN", "Revoke a token"))
}
