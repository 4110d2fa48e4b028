package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"bothy.example/terminal/reference/internal/host/asroot/install"
	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/state"
)

func (a *app) sessionUser() *cobra.Command {
	return group("session-user", "Add, remove and list the accounts in which sessions run", a.addUser(), a.removeUser(), a.listUsers())
}

func (a *app) addUser() *cobra.Command {
	var existing, yes bool
	cmd := &cobra.Command{
		Use: "add NAME", Short: "Make an account and its helper, and reload the host", Args: cobra.ExactArgs(1), PreRunE: needRoot,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := a.agreeToReload(cmd.Context(), "", yes); err != nil {
				return err
			}
			if err := install.AddUser(cmd.Context(), a.configPath, args[0], existing); err != nil {
				return err
			}
			fmt.Printf("Added %s. An owner can assign it to one person once the host has reported it.\n", args[0])
			return a.applyChange(cmd.Context(), yes)
		},
	}
	yesFlag(cmd, &yes)
	cmd.Flags().BoolVar(&existing, "existing", false, "use an account that exists, and close its home to others")
	return cmd
}

func (a *app) removeUser() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use: "remove NAME", Short: "End an account's sessions and user services, drop its helper and working directories, and close its home",
		Args: cobra.ExactArgs(1), PreRunE: needRoot,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, name := cmd.Context(), args[0]
			if err := a.agreeToReload(ctx, name, yes); err != nil {
				return err
			}
			if err := install.RemoveUser(a.configPath, name); err != nil {
				return err
			}
			fmt.Printf("Removed %s. The account, its files and its cron jobs stay; userdel --remove %[1]s deletes the account.\n", name)
			applyErr := a.applyChange(ctx, yes)
			endErr := errors.Join(install.DropHelper(ctx, name), install.EndUserServices(ctx, name)) // also if the reload was refused (SUR-2)
			// Until it was ended, a session or a user service could open the home again, which HD9 refuses.
			if reopened, err := install.CloseFormerHome(name); err != nil || !reopened {
				return errors.Join(applyErr, endErr, err)
			}
			fmt.Println("A last session had opened the home again. It is closed now.")
			return errors.Join(a.applyChange(ctx, yes), endErr)
		},
	}
	yesFlag(cmd, &yes)
	return cmd
}

// agreeToReload also names the accounts that were taken out of the file by hand, since a reload applies all of it.
func (a *app) agreeToReload(ctx context.Context, removed string, yes bool) error {
	if c, err := config.Load(a.configPath); err == nil { // else the change itself says what is wrong
		return agreeToEnd(ctx, c.StateDir, unlisted(c, removed), yes)
	}
	return nil
}

type listedUser struct {
	Name       string `json:"name"`
	Configured bool   `json:"configured"`
	Bound      bool   `json:"bound"`
}

func (a *app) listUsers() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "list", Short: "List the session users, and the names that are spent", Args: cobra.NoArgs,
		RunE: a.asService(func(_ *cobra.Command, c config.Config, _ []string) error {
			bound, err := state.EverBound(c.StateDir)
			if err != nil {
				return err
			}
			users := []listedUser{}
			for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.SessionUsers, bound)))) {
				users = append(users, listedUser{name, slices.Contains(c.SessionUsers, name), slices.Contains(bound, name)})
			}
			if asJSON {
				return printJSON(users)
			}
			table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "NAME\tSTATE")
			for _, u := range users {
				fmt.Fprintf(table, "%s\t%s\n", u.Name, u.state())
			}
			return table.Flush()
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func (u listedUser) state() string {
	switch {
	case !u.Configured:
		return "removed; the name is spent"
	case u.Bound:
		return "tied to a person"
	}
	return "no session yet"
}
