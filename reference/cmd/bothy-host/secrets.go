package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"bothy.example/terminal/reference/internal/host"
	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/state"
	"bothy.example/terminal/reference/internal/prompt"
)

func (a *app) pair() *cobra.Command {
	return &cobra.Command{
		Use: "pair SERVER_URL [CODE]", Short: "Make the host's keys, redeem a pairing code, and start the host", Args: cobra.RangeArgs(1, 2),
		Long: "Make the host's keys, redeem a pairing code, and start the host.\n" +
			"Without CODE it is read from standard input, where other accounts cannot see it.",
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := a.asService(pair)(cmd, args); err != nil || os.Geteuid() != 0 {
				return err
			}
			return a.restartIfManaged(cmd.Context())
		},
	}
}

func pair(cmd *cobra.Command, c config.Config, args []string) (err error) {
	o := host.PairOptions{Config: c, ServerURL: args[0]}
	if len(args) == 2 {
		o.Code = args[1]
	} else if o.Code, err = prompt.Secret(cmd.Context(), "Pairing code"); err != nil {
		return err
	}
	fingerprint, err := host.Pair(cmd.Context(), o)
	if errors.Is(err, state.ErrLocked) {
		return fmt.Errorf("%w; the service stops by itself when an owner makes a new pairing code for this host, or else stop it first", err)
	} else if err != nil {
		return err
	}
	fmt.Printf("Paired. An owner now confirms the host by typing the start of its fingerprint:\n\n  %s\n\n", fingerprint)
	return nil
}

func (a *app) fingerprint() *cobra.Command {
	return &cobra.Command{
		Use: "fingerprint", Short: "Show the fingerprint of the host's keys", Args: cobra.NoArgs,
		RunE: a.asService(func(_ *cobra.Command, c config.Config, _ []string) error {
			fingerprint, err := state.Fingerprint(c.StateDir)
			if err == nil {
				fmt.Println(fingerprint)
			}
			return err
		}),
	}
}

func (a *app) apiKey() *cobra.Command {
	const applies = "It applies to new sessions. To have the server told of the profiles at once: bothy-host doctor"
	return group("api-key", "Store the organization's API key for claude profiles", &cobra.Command{
		Use: "set", Short: "Read the key from the terminal or standard input",
		Args: func(_ *cobra.Command, args []string) error { // cobra's own message would repeat the key
			if len(args) > 0 {
				return errors.New("the key is not taken from the command line, where other accounts can read it; replace that key")
			}
			return nil
		},
		RunE: a.asService(func(cmd *cobra.Command, c config.Config, _ []string) error {
			key, err := prompt.Secret(cmd.Context(), "API key")
			if err != nil {
				return err
			}
			if err := state.WriteAPIKey(c.StateDir, key); err != nil {
				return err
			}
			fmt.Println("The key is stored.", applies)
			return nil
		}),
	}, &cobra.Command{
		Use: "remove", Short: "Delete the stored key", Args: cobra.NoArgs,
		RunE: a.asService(func(_ *cobra.Command, c config.Config, _ []string) error {
			if err := os.Remove(filepath.Join(c.StateDir, state.APIKeyFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			fmt.Println("No key is stored.", applies)
			return nil
		}),
	})
}
