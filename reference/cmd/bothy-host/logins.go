package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"bothy.example/terminal/reference/internal/host/boundary/manager"
	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/helper"
	"bothy.example/terminal/reference/internal/host/layout"
	"bothy.example/terminal/reference/internal/host/local"
	"bothy.example/terminal/reference/internal/host/state"
	"bothy.example/terminal/reference/internal/plan"
)

// A loginsFunc shows or removes the subscription logins of one account.
type loginsFunc func(ctx context.Context, user string, remove bool) (steps []string, err error)

func (a *app) removeLogin() *cobra.Command {
	var consent plan.Consent
	cmd := &cobra.Command{
		Use: "remove-login [NAME]...", Short: "Show the subscription logins that this host may not have, and remove them",
		Long: "Show where the named session users, or all, keep a subscription login, and remove it once you agree.\n" +
			"Each account's own helper does the work, and no secret is shown. A running host then lifts its halt or block.",
		RunE: a.asService(func(cmd *cobra.Command, c config.Config, users []string) error {
			if len(users) == 0 {
				users = c.SessionUsers
			}
			if _, err := local.StatusOf(cmd.Context(), c.StateDir); away(err) {
				return a.removeLoginsAlone(cmd.Context(), c, consent, users)
			}
			return removeLogins(cmd.Context(), consent, users, func(ctx context.Context, user string, remove bool) ([]string, error) {
				return local.Logins(ctx, c.StateDir, user, remove)
			})
		}),
	}
	consent.Register(cmd)
	return cmd
}

// removeLoginsAlone stands in for a service that a login has kept from starting.
func (a *app) removeLoginsAlone(ctx context.Context, c config.Config, consent plan.Consent, users []string) error {
	if err := yieldToSuccessor(ctx); err != nil {
		return err
	}
	dir, err := state.Open(c.StateDir) // a helper serves one channel
	if err != nil {
		return err
	}
	defer dir.Close()
	pool := helper.NewPool(manager.Client{}, slog.New(slog.DiscardHandler))
	defer pool.Close()
	checks := a.newDoctor(c, layout.Program, pool)
	defer fmt.Fprintln(os.Stderr, "The service is not running. Once no check fails: bothy-host restart")
	return removeLogins(ctx, consent, users, func(ctx context.Context, user string, remove bool) ([]string, error) {
		return checks.Logins(ctx, dir.Declaration(), user, remove)
	})
}

// removeLogins passes over an account that cannot be examined, which must not keep the others' logins in place.
func removeLogins(ctx context.Context, consent plan.Consent, users []string, logins loginsFunc) (failed error) {
	var p plan.Plan
	for _, user := range users {
		steps, err := logins(ctx, user, false)
		if failed = errors.Join(failed, err); len(steps) > 0 {
			p.Add(func(ctx context.Context) error {
				_, err := logins(ctx, user, true)
				return err
			}, "%s, as %s", strings.Join(steps, "; "), user)
		}
	}
	if len(p) == 0 && failed != nil {
		return failed
	}
	return errors.Join(failed, consent.CarryOut(ctx, p))
}
