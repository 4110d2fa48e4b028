package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"bothy.example/terminal/reference/internal/host/asroot/install"
	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/state"
	"bothy.example/terminal/reference/internal/lockview"
	"bothy.example/terminal/reference/protocol/lock"
)

const consoleWarning = "Warning: the console's code comes from the server, so whoever controls the server can open any shell on this host."

func (a *app) lock() *cobra.Command {
	var console, yes bool
	cmd := &cobra.Command{
		Use: "lock CODE", Short: "Open only for devices that an owner has signed, whatever the server says", Args: cobra.ExactArgs(1), PreRunE: needRoot,
		Long: "Open only for devices that an owner has signed, whatever the server says. Other sessions end.\n" +
			"CODE is the lock code from an owner's 'bothy lock status'. Get it from the owner, never from the server.",
		RunE: func(cmd *cobra.Command, args []string) error {
			code, err := lock.LockCode.Parse(args[0])
			if err != nil {
				return fmt.Errorf("that is no lock code: %w", err)
			}
			c, err := config.Load(a.configPath)
			if err != nil {
				return err
			}
			if console { // LCK-15
				fmt.Fprintln(os.Stderr, consoleWarning)
			}
			if err := agreeToLock(cmd.Context(), c, code, console, yes); err != nil {
				return err
			}
			if err := install.SetLock(a.configPath, code, console); err != nil {
				return err
			}
			if err := a.applyChange(cmd.Context(), yes); err != nil {
				return err
			}
			fmt.Println("The host is locked. bothy-host doctor shows whom it trusts.")
			if identity, err := state.ReadIdentity(c.StateDir); err == nil {
				fmt.Printf("Devices come here once an owner has run:\n\n  bothy lock sign-host HOST --fingerprint %s\n\n", identity.Fingerprint())
			}
			return nil
		},
	}
	yesFlag(cmd, &yes)
	cmd.Flags().BoolVar(&console, "allow-console", false, "let the browser console open too, which gives up the safety against the server")
	return cmd
}

// agreeToLock says which sessions the new setting ends (LCK-17).
func agreeToLock(ctx context.Context, c config.Config, code lock.Code, console, yes bool) error {
	trust, _ := state.LockLog(c.StateDir) // what cannot be read holds no code
	switch losesTrust := c.Lock != "" && !trust.Holds(code); {
	case losesTrust, c.Lock == "" && !console:
	case c.LockAllowsConsole && !console:
		fmt.Fprintln(os.Stderr, "Sessions that a signed device has opened stay. The service cannot list them apart from the console's.")
	default:
		return nil
	}
	return agreeToEnd(ctx, c.StateDir, nil, yes)
}

func (a *app) unlock() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use: "unlock", Short: "Open on the server's word alone again", Args: cobra.NoArgs, PreRunE: needRoot,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := install.SetLock(a.configPath, "", false); err != nil {
				return err
			}
			if err := a.applyChange(cmd.Context(), yes); err != nil {
				return err
			}
			fmt.Println("The host is not locked. Devices that have joined the lock refuse it, unless an owner signs it with --exposed.")
			return nil
		},
	}
	yesFlag(cmd, &yes)
	return cmd
}

// A lockReport is what the doctor says of the lock.
type lockReport struct {
	Locked   bool            `json:"locked"`
	Console  bool            `json:"console"`
	Code     lock.Code       `json:"lock_code,omitzero"` // of the latest statement
	Trusted  []lockview.Line `json:"trusted,omitzero"`
	Warnings []string        `json:"warnings,omitzero"`
}

// examineLock returns nil for a host that has never been locked.
func examineLock(c config.Config, now time.Time) *lockReport {
	r := &lockReport{Locked: c.Lock != "", Console: c.LockAllowsConsole}
	trust, err := state.LockLog(c.StateDir)
	switch {
	case !r.Locked && trust.Seq() == 0:
		return nil
	case err != nil:
		r.Warnings = []string{err.Error()}
	case !r.Locked:
		r.Warnings = []string{"This host was locked, and is not now. The server alone decides who opens."}
	case !trust.Holds(c.LockCode()):
		r.Warnings = []string{"The server has not sent the log with this host's lock code, so no device is trusted. Compare the code with an owner's bothy lock status."}
	default:
		r.Code = trust.Code()
		identity, _ := state.ReadIdentity(c.StateDir) // check HD4 tells of keys that cannot be read
		r.Trusted, r.Warnings = lockview.OnHost(trust, identity.NoiseKey().Public(), now)
	}
	return r
}

func (r *lockReport) print(w io.Writer) {
	if r == nil {
		return
	}
	if fmt.Fprintln(w); r.Code != "" {
		fmt.Fprintf(w, "This host is locked. The latest lock code is %s. It trusts:\n", r.Code)
		lockview.Print(w, r.Trusted)
	}
	for _, warning := range r.Warnings {
		fmt.Fprintln(w, "Warning:", warning)
	}
	if r.Console {
		fmt.Fprintln(w, consoleWarning)
	}
}
