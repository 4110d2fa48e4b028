package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/term"

	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/doctor"
	"bothy.example/terminal/reference/internal/host/local"
	"bothy.example/terminal/reference/internal/plan"
	"bothy.example/terminal/reference/internal/prompt"
)

// consult has a running service try the checks first, and says what acting on them would end (HST-49).
// It asks only at a terminal, so that scripts go on working.
func consult(ctx context.Context, c config.Config, consent plan.Consent) (report doctor.Report, act bool, err error) {
	report, f, err := forecast(ctx, c.StateDir, consent.DryRun)
	switch {
	case errors.Is(err, local.ErrOlder) && consent.DryRun:
		return report, false, fmt.Errorf("a dry run is not possible: %w", err)
	case errors.Is(err, local.ErrOlder):
		fmt.Fprintln(os.Stderr, "The running service is of an older release. It acts on the checks without a warning.")
		return report, true, nil
	case err != nil:
		return report, false, err
	case !f.Stops && len(f.Ends) == 0:
		return report, !consent.DryRun, nil
	}
	warn(report, f, consent.DryRun)
	if consent.DryRun {
		return report, false, nil
	}
	if act = consent.Yes || !term.IsTerminal(int(os.Stdin.Fd())) || prompt.Agreed(ctx, "Go ahead? If not, the findings are only shown."); !act {
		fmt.Fprintln(os.Stderr, "The service has not acted on these findings.")
	}
	return report, act, nil
}

// forecast waits for the entry scans only if they are to be shown or could end a session, as the run in earnest repeats them.
func forecast(ctx context.Context, stateDir string, shown bool) (report doctor.Report, f local.Forecast, err error) {
	status, err := local.StatusOf(ctx, stateDir)
	if err != nil {
		return report, f, err
	}
	defer local.EndTrial(ctx, stateDir)
	try := func(full bool) (result []byte, err error) {
		f, err = local.Trial(ctx, stateDir, full)
		return f.Local, err
	}
	if shown || len(status.Sessions) > 0 {
		report, err = settle(ctx, try)
	} else if _, err = try(true); err == nil {
		report, err = doctor.Decode(f.Local)
	}
	return report, f, err
}

func warn(report doctor.Report, f local.Forecast, dryRun bool) {
	fmt.Fprintln(os.Stderr, map[bool]string{true: "Without --dry-run, the service would act on:", false: "Warning: the service is about to act on:"}[dryRun])
	for _, problem := range report.Causes() {
		fmt.Fprintln(os.Stderr, " ", problem)
	}
	if f.Stops {
		fmt.Fprintln(os.Stderr, "That stops the service, until the cause is mended and you run bothy-host restart.")
	}
	if len(f.Ends) > 0 {
		fmt.Fprintln(os.Stderr, "That ends the sessions of:")
	}
	for _, line := range (local.Status{Sessions: f.Ends}).Describe(nil) {
		fmt.Fprintln(os.Stderr, " ", line)
	}
}

// away reports whether err says that no service answers, so that a command has to stand in for it.
func away(err error) bool {
	return errors.Is(err, local.ErrNotRunning) || errors.Is(err, fs.ErrPermission)
}
