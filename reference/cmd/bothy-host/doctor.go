package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"bothy.example/terminal/reference/internal/host/boundary/manager"
	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/doctor"
	"bothy.example/terminal/reference/internal/host/helper"
	"bothy.example/terminal/reference/internal/host/layout"
	"bothy.example/terminal/reference/internal/host/local"
	"bothy.example/terminal/reference/internal/host/machine"
	"bothy.example/terminal/reference/internal/host/state"
	"bothy.example/terminal/reference/internal/plan"
)

const (
	pollInterval = 100 * time.Millisecond
	lockPatience = time.Minute
)

func (a *app) doctor() *cobra.Command {
	var asJSON bool
	var consent plan.Consent
	cmd := &cobra.Command{
		Use: "doctor", Short: "Run the checks, and say how to mend each finding", Args: cobra.NoArgs,
		Long: "Run the checks HD1 to HD11, and exit with 1 if one fails.\nA running service makes the run itself, acts on it and reports it to the server.\n" +
			"If that would stop the service or end sessions, doctor says so first, and asks when at a terminal.",
		RunE: func(cmd *cobra.Command, args []string) error {
			if runtime.GOOS != "linux" {
				report, err := doctor.Decode(new(doctor.Doctor).Full(cmd.Context(), machine.Situation{}).Local)
				return errors.Join(err, show(report, nil, asJSON))
			}
			return a.asService(func(cmd *cobra.Command, c config.Config, _ []string) error {
				report, err := a.examine(cmd.Context(), c, consent)
				if err != nil {
					return err
				}
				return show(report, examineLock(c, time.Now()), asJSON)
			})(cmd, args)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the findings as JSON")
	consent.Register(cmd)
	return cmd
}

func (a *app) newDoctor(c config.Config, program string, pool *helper.Pool) *doctor.Doctor {
	return &doctor.Doctor{Config: c, ConfigPath: a.configPath, Program: program, Helpers: pool, Expired: manager.Client{}.Expired}
}

func show(report doctor.Report, locked *lockReport, asJSON bool) error {
	if !asJSON {
		report.Print(os.Stdout)
		locked.print(os.Stdout)
	} else if err := printJSON(struct {
		doctor.Report
		Lock *lockReport `json:"lock,omitzero"`
	}{report, locked}); err != nil {
		return err
	}
	if !report.OK {
		return exit{code: 1}
	}
	return nil
}

func printJSON(v any) error {
	out := json.NewEncoder(os.Stdout)
	out.SetIndent("", "  ")
	out.SetEscapeHTML(false)
	return out.Encode(v)
}

// examine asks the service, or stands in for it. One that is starting or
// stopping has the lock and no socket, so both ways are tried again.
func (a *app) examine(ctx context.Context, c config.Config, consent plan.Consent) (doctor.Report, error) {
	for deadline := time.Now().Add(lockPatience); ; time.Sleep(pollInterval) {
		report, act, err := consult(ctx, c, consent)
		if act {
			report, err = settle(ctx, func(full bool) ([]byte, error) { return local.Doctor(ctx, c.StateDir, full) })
		}
		if away(err) {
			report, err = a.examineAlone(ctx, c)
		}
		if !errors.Is(err, state.ErrLocked) || ctx.Err() != nil || time.Now().After(deadline) {
			return report, err
		}
	}
}

// yieldToSuccessor keeps a command from standing in for a service that is about to come back.
// The helpers hold its sessions, which would end with the command's use of them.
func yieldToSuccessor(ctx context.Context) error {
	awaited := func() bool { return manager.Client{}.Presence(ctx) == manager.Awaited }
	if !awaited() {
		return nil
	}
	fmt.Fprintln(os.Stderr, "Waiting for the service, which is being started again...")
	for awaited() {
		time.Sleep(pollInterval)
	}
	return fmt.Errorf("try again: %w", state.ErrLocked)
}

// examineAlone holds the state directory's lock, since a helper serves one channel.
func (a *app) examineAlone(ctx context.Context, c config.Config) (doctor.Report, error) {
	if err := yieldToSuccessor(ctx); err != nil {
		return doctor.Report{}, err
	}
	dir, unusable := state.Open(c.StateDir)
	if errors.Is(unusable, state.ErrLocked) {
		return doctor.Report{}, unusable
	} else if unusable == nil {
		defer dir.Close()
	}
	situation, _ := state.Situation(c.StateDir) // it fails like Open, and HD4 says why
	pool := helper.NewPool(manager.Client{}, slog.New(slog.DiscardHandler))
	defer pool.Close()
	checks := a.newDoctor(c, layout.Program, pool)
	report, err := settle(ctx, func(full bool) ([]byte, error) {
		if full {
			return checks.Full(ctx, situation).Local, nil
		}
		return checks.Quick(ctx, situation).Local, nil
	})
	switch {
	case err == nil && report.OK && unusable != nil:
		return report, unusable
	case unusable != nil:
		fmt.Fprintln(os.Stderr, "The service cannot start:", unusable)
	case situation.ServerURL == "":
		fmt.Fprintln(os.Stderr, "The host is not paired yet: bothy-host pair SERVER_URL")
	default:
		fmt.Fprintln(os.Stderr, "The service is not running. Once no check fails: bothy-host restart")
	}
	return report, err
}

// settle makes a full run, and waits for its entry scans and for slow agents.
func settle(ctx context.Context, run func(full bool) ([]byte, error)) (doctor.Report, error) {
	for full, pause := true, pollInterval; ; full, pause = false, min(2*pause, 2*time.Second) {
		result, err := run(full)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return doctor.Report{}, err
		}
		report, err := doctor.Decode(result)
		if err != nil || !report.Unfinished() {
			return report, err
		}
		if full {
			fmt.Fprintln(os.Stderr, "Waiting for the entry scan and the coding agent...")
		}
		time.Sleep(pause)
	}
}
