// Command bothy-conformance checks implementations of bothy-terminal/1.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"bothy.example/terminal/internal/version"
)

// errNotConforming gives exit code 1. The command has already said what is wrong.
var errNotConforming = errors.New("not conforming")

func main() { os.Exit(exitCode(newRoot())) }

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "bothy-conformance",
		Short: "Check an implementation of bothy-terminal/1",
		Long: `Check an implementation of bothy-terminal/1.

Exit codes: 0 if everything passes, 1 if something does not conform,
2 if the call or its input is unusable.`,
		Version:       version.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cmd.PrintErr(cmd.UsageString())
			return errors.New("name a command")
		},
	}
	root.AddCommand(newDeviceCommand(), newHostCommand(), newServerCommand(), newProgramCommand(), newVectorsCommand())
	return root
}

func exitCode(root *cobra.Command) int {
	switch err := root.Execute(); {
	case err == nil:
		return 0
	case errors.Is(err, errNotConforming):
		return 1
	default:
		fmt.Fprintf(root.ErrOrStderr(), "%s: %v\n", root.Name(), err)
		return 2
	}
}
