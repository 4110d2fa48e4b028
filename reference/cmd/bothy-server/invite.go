package main

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"bothy.example/terminal/reference/internal/server"
	"bothy.example/terminal/reference/protocol"
)

func inviteOwnerCommand() *cobra.Command {
	var reset, asJSON bool
	cmd := &cobra.Command{
		Use:   "invite-owner NAME",
		Short: "Make the first owner, or let a locked-out one back in",
		Long: "Makes NAME an owner, creating or enabling that person if need be, and prints a one-time\n" +
			"invitation for them. The server may be running.",
		Args: cobra.ExactArgs(1),
		RunE: withServer(func(cmd *cobra.Command, args []string, s *server.Server) error {
			invitation, err := s.InviteOwner(cmd.Context(), protocol.TrimCode(args[0]), reset)
			if err != nil {
				return err
			}
			if asJSON {
				return writeJSON(cmd.OutOrStdout(), invitation)
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s is an owner. This invitation works once, until %s.\n\n"+
				"In a browser, to register a passkey:\n  %s\n\nOr, for the command line or an app, the code alone:\n  %s\n",
				args[0], moment(invitation.ExpiresAt), invitation.URL, invitation.Code)
			return err
		}),
	}
	cmd.Flags().BoolVar(&reset, "reset", false, "first revoke the person's devices and passkeys, as after a loss or theft")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the invitation as JSON")
	return cmd
}

func writeJSON(w io.Writer, v any) error {
	text, err := protocol.EncodeJSON(v)
	if err == nil {
		_, err = w.Write(append(text, '\n'))
	}
	return err
}

func moment(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }
