package main

import (
	"errors"

	"github.com/spf13/cobra"

	"bothy.example/terminal/conformance/vectorcheck"
)

func newVectorsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "vectors [FILE|DIR...]",
		Short: "Check vector files and recordings against the Go reference",
		Long: `Check vector files and recordings against the Go reference.

A file holds a recording, Noise test vectors in the format of the Noise wiki, or
this project's vectors. Handshakes are replayed as the device and as the host,
and the first step that differs is named. Entries for other protocols are
counted and passed over.

A directory stands for the .json files in and below it, and for .txt files that
hold a JSON object. Without arguments the built-in vectors and recordings are run.

Exit codes: 0 if every entry passes, 1 on a mismatch, 2 if the call or a file is
unusable or there is nothing to check.`,
		Example: `  bothy-conformance vectors
  bothy-conformance vectors my-recording.json
  bothy-conformance vectors cacophony.txt recordings/`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			run := vectorcheck.Run{Out: cmd.OutOrStdout()}
			if len(paths) == 0 {
				run.Embedded()
			}
			for _, path := range paths {
				run.Path(path)
			}
			err := run.Finish()
			if errors.Is(err, vectorcheck.ErrMismatch) {
				return errNotConforming
			}
			return err
		},
	}
}
