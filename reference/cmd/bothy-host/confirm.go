package main

import (
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/local"
	"bothy.example/terminal/reference/protocol"
)

func (a *app) confirm() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "confirm", Short: "List, allow or deny the sessions that wait under require_local_confirm", Args: cobra.NoArgs,
		RunE: a.asService(func(cmd *cobra.Command, c config.Config, _ []string) error {
			requests, err := local.Pending(cmd.Context(), c.StateDir)
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(append([]local.Request{}, requests...))
			case len(requests) == 0:
				fmt.Println("No session is waiting.")
				return nil
			}
			return printRequests(requests)
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.AddCommand(a.answer("allow", "Let a waiting session start or attach", true), a.answer("deny", "Refuse a waiting session", false))
	return cmd
}

func printRequests(requests []local.Request) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SESSION\tWANTS TO\tPROFILE\tSESSION USER\tDEVICE\tTIME LEFT")
	for _, r := range requests {
		action := map[bool]string{false: "open", true: "attach"}[r.Attach]
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", r.Session, action, r.Profile, r.SessionUser, r.Device, time.Until(r.Deadline).Round(time.Second))
	}
	fmt.Fprintln(table, "\nAnswer with: bothy-host confirm allow SESSION, or deny")
	return table.Flush()
}

func (a *app) answer(verb, short string, allow bool) *cobra.Command {
	return &cobra.Command{
		Use: verb + " SESSION", Short: short, Args: cobra.ExactArgs(1),
		RunE: a.asService(func(cmd *cobra.Command, c config.Config, args []string) error {
			session, err := protocol.ParseID(strings.ToLower(strings.TrimSpace(args[0])))
			if err != nil {
				return fmt.Errorf("%q is no session ID; bothy-host confirm lists them", args[0])
			}
			return local.Answer(cmd.Context(), c.StateDir, session, allow)
		}),
	}
}
