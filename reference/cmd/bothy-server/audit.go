package main

import (
	"bufio"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"bothy.example/terminal/reference/internal/server"
	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

func auditCommand() *cobra.Command {
	return group("audit", "Verify and export the audit chain", verifyCommand(), checkpointCommand(), exportCommand())
}

func verifyCommand() *cobra.Command {
	var typed []string
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Find an edited, removed or reordered row; with a checkpoint, also a cut-off end",
		Args:  cobra.NoArgs,
		RunE: withInstance(func(cmd *cobra.Command, _ []string, s *server.Server) error {
			var earlier []audit.Checkpoint
			for _, text := range typed {
				c, err := audit.ParseCheckpoint(text)
				if err != nil {
					return fmt.Errorf("--checkpoint: %w", err)
				}
				earlier = append(earlier, c)
			}
			last, err := s.Audit().Verify(cmd.Context(), earlier...)
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "The audit chain is intact, up to row %d.\nCheckpoint: %s\n", last.Seq, last)
			return err
		}),
	}
	cmd.Flags().StringArrayVar(&typed, "checkpoint", nil, "an earlier `checkpoint` that the chain must pass through; may be repeated")
	return cmd
}

func checkpointCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "checkpoint",
		Short: "Print the last row's number and hash, to be kept on another machine",
		Args:  cobra.NoArgs,
		RunE: withInstance(func(cmd *cobra.Command, _ []string, s *server.Server) error {
			head, err := s.Audit().Head(cmd.Context())
			if err == nil {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), head)
			}
			return err
		}),
	}
}

func exportCommand() *cobra.Command {
	var f audit.Filter
	var denied bool
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Print rows as JSON, one a line, oldest first",
		Args:  cobra.NoArgs,
		RunE: withInstance(func(cmd *cobra.Command, _ []string, s *server.Server) error {
			if denied {
				f.Outcome = api.AuditDenied
			}
			out := bufio.NewWriter(cmd.OutOrStdout())
			err := s.Audit().Export(cmd.Context(), f, func(e api.AuditEntry) error { return writeJSON(out, e) })
			return errors.Join(err, out.Flush())
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&f.Action, "action", "", "only this `action`, such as terminal.open")
	flags.BoolVar(&denied, "denied", false, "only denials")
	flags.Int64Var(&f.Cursor, "after", 0, "only rows after this row `number`")
	for name, id := range map[string]*protocol.ID{"actor": &f.Actor, "target": &f.Target, "host": &f.Host, "session": &f.Session} {
		flags.Func(name, "only rows whose "+name+" has this `ID`", func(text string) error { return id.UnmarshalText([]byte(text)) })
	}
	formats := []string{time.RFC3339Nano, time.DateOnly}
	flags.TimeVar(&f.Since, "since", time.Time{}, formats, "only rows from this `time` on: 2026-01-02 (UTC) or 2026-01-02T15:04:05+01:00")
	flags.TimeVar(&f.Until, "until", time.Time{}, formats, "only rows before this `time`")
	return cmd
}
