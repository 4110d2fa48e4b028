package main

import (
	"errors"
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"bothy.example/terminal/reference/internal/server"
)

func keysCommand() *cobra.Command {
	return group("keys", "List and rotate the signing keys, or replace the master secret", listKeysCommand(), rotateCommand(), replaceSecretCommand())
}

func listKeysCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the signing keys that hosts accept",
		Args:  cobra.NoArgs,
		RunE: withInstance(func(cmd *cobra.Command, _ []string, s *server.Server) error {
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "KID\tSIGNS FROM\tRETIRES")
			for _, k := range s.Keys() {
				retires := "-"
				if !k.RetiresAt.IsZero() {
					retires = moment(k.RetiresAt)
				}
				fmt.Fprintf(table, "%s\t%s\t%s\n", k.Kid, moment(k.SignsFrom), retires)
			}
			return table.Flush()
		}),
	}
}

func rotateCommand() *cobra.Command {
	var now bool
	cmd := &cobra.Command{
		Use:   "rotate",
		Short: "Add a signing key, which takes over once every host knows it",
		Args:  cobra.NoArgs,
		RunE: withInstance(func(cmd *cobra.Command, _ []string, s *server.Server) error {
			key, err := s.RotateKey(cmd.Context(), now)
			if err == nil {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "The key %s signs from %s.\n", key.Kid, moment(key.SignsFrom))
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&now, "now", false, "discard the other keys at once, as after a leak; openings under way may fail")
	return cmd
}

func replaceSecretCommand() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:   "replace-secret",
		Short: "Replace a master secret that has leaked; this ends all logins",
		Args:  cobra.NoArgs,
		RunE: withInstance(func(cmd *cobra.Command, _ []string, s *server.Server) error {
			if !yes {
				return errors.New("this ends every login, session, invitation and token, and stops running nodes; add --yes to go ahead")
			}
			old, err := s.ReplaceSecret(cmd.Context())
			if err == nil {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "The master secret is replaced, and all logins have ended; passkeys still work.\n"+
					"Copy the new secret to every node and to your backup of it. Earlier backups need %s.\n", old)
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&yes, "yes", false, "go ahead")
	return cmd
}
