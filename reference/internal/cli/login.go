package cli

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/cli/home"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// newDevice describes the device that a login or an enrolment makes.
type newDevice struct {
	name, caFile string
	stepUpKey    bool
}

func (d *newDevice) flags(c *cobra.Command) {
	hostname, _ := os.Hostname()
	c.Flags().StringVar(&d.name, "name", cmp.Or(hostname, "command line"), "what to call this device")
	c.Flags().StringVar(&d.caFile, "ca-file", "", "trust only the certificate authority in this PEM `file`")
}

func (a *app) loginCommand() *cobra.Command {
	var d newDevice
	c := a.offline("login URL", "Log this device in, approved with your passkey in a browser", func(ctx context.Context, args []string) error {
		return a.logIn(ctx, args[0], d, func(stepUpKey *protocol.JWK) error {
			return a.loginInBrowser(ctx, api.LoginApprovalRequest{DeviceName: d.name, StepUpJWK: stepUpKey})
		})
	})
	d.flags(c)
	c.Flags().BoolVar(&d.stepUpKey, "step-up-key", false, "make a step-up key under a passphrase, for a machine with no browser at hand")
	return c
}

func (a *app) enrolCommand() *cobra.Command {
	d := newDevice{stepUpKey: true}
	c := a.offline("enrol URL [CODE]", "Log this device in with an invitation, and give it a step-up key", func(ctx context.Context, args []string) error {
		server, code, err := a.invitation(ctx, args)
		if err != nil {
			return err
		}
		return a.logIn(ctx, server, d, func(stepUpKey *protocol.JWK) error {
			return a.client.Enrol(ctx, api.EnrolRequest{Code: code, DeviceName: d.name, StepUpJWK: stepUpKey})
		})
	})
	c.Long = c.Short + ".\n\nGive the invitation's link alone, or the server's URL and the code. A missing code is asked for."
	c.Aliases = []string{"enroll"}
	d.flags(c)
	return c
}

func (a *app) invitation(ctx context.Context, args []string) (server, code string, err error) {
	server, code, _ = strings.Cut(args[0], "#invite=")
	if len(args) > 1 {
		code = args[1]
	} else if code == "" {
		if code, err = a.terminal.Ask(ctx, "Invitation code: "); err != nil {
			return "", "", fmt.Errorf("no invitation code was given: %w", err)
		}
	}
	code = protocol.TrimCode(code)
	return server, code, api.InvitationCode.Check(code)
}

// logIn makes the device's keys, and stores them once the server has taken them.
func (a *app) logIn(ctx context.Context, server string, d newDevice, admit func(stepUpKey *protocol.JWK) error) error {
	dir, login, err := a.newLogin(server, d.caFile)
	if err != nil {
		return err
	}
	var stepUpKey *protocol.JWK
	if d.stepUpKey {
		passphrase, err := a.newPassphrase(ctx, "step-up key")
		if err != nil {
			return err
		}
		public, private, _ := ed25519.GenerateKey(nil) // the system's randomness does not fail
		login.StepUpKey, stepUpKey = home.Lock(private, passphrase), new(protocol.Ed25519JWK(protocol.Bytes32(public)))
	}
	if err := admit(stepUpKey); err != nil {
		return err
	}
	login.Tokens = a.client.Tokens()
	if err := dir.Update(func(s *home.State) { s.Login = login }); err != nil {
		return err
	}
	return a.whoami(ctx, nil)
}

// newLogin finds what it can wrong before a one-time code is spent.
func (a *app) newLogin(server, caFile string) (home.Dir, *home.Login, error) {
	dir, state, err := a.load()
	if err != nil {
		return "", nil, err
	}
	if state.Login != nil {
		return "", nil, fmt.Errorf("this device is logged in to %s: run 'bothy logout' first, or use another --home", state.Login.Server)
	}
	login := &home.Login{Key: protocol.Random32()}
	if login.Server, err = device.BaseURL(server); err == nil && caFile != "" {
		login.CA, err = readText(caFile)
		login.CA += "\n" // an empty file must not come to mean the system's authorities
	}
	if err == nil {
		err = a.useLogin(dir, login)
	}
	if err == nil {
		err = dir.Update(func(*home.State) {})
	}
	return dir, login, err
}

func (a *app) logoutCommand() *cobra.Command {
	var local bool
	c := a.command("logout", "End this device's login and its sessions", func(ctx context.Context, _ []string) error {
		if local {
			if err := a.client.SetTokens(api.Tokens{}); err != nil {
				return err
			}
			return a.done(struct{}{}, "The login is erased here. The server still knows this device.")
		}
		if err := a.agreeToEnd(ctx, device.Request{Method: http.MethodPost, Path: "/auth/logout"}); errors.Is(err, errNotAgreed) {
			return err
		}
		if err := a.client.Logout(ctx); err != nil {
			a.terminal.Say("bothy: The login still stands. If the server is gone for good, --local forgets it here.")
			return err
		}
		return a.done(struct{}{}, "Logged out.")
	})
	c.Flags().BoolVar(&local, "local", false, "only erase the login here; revoke the device from another one")
	return a.ending(c)
}

func (a *app) whoamiCommand() *cobra.Command {
	return a.command("whoami", "Show who this device is logged in as", a.whoami)
}

func (a *app) whoami(ctx context.Context, _ []string) error {
	me, err := a.me(ctx)
	if err != nil {
		return err
	}
	return a.done(me, "Logged in to %s as %s%s.", a.client.Server(), me.User.Name, either(me.User.Owner, ", an owner", ""))
}
