package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/internal/interrupt"
)

type trial struct {
	mutant
	role    string
	pick    string // the value of faultVariable, if the fault is in the shared build
	outcome error  // nil when it is caught
}

func trialsOf(role string, cases *regexp.Regexp) (trials []*trial) {
	for _, m := range roles[role] {
		if cases.MatchString(m.catcher) {
			trials = append(trials, &trial{mutant: m, role: role})
		}
	}
	return trials
}

// tryAll gives each trial its outcome.
func tryAll(ctx context.Context, runner, role string, trials []*trial) error {
	if len(trials) == 0 {
		return nil
	}
	dir, err := os.MkdirTemp("", "mutants")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	switched, err := withSwitches(".", trials)
	if err != nil {
		return err
	}
	shared, err := build(ctx, dir, role, switched)
	if err != nil {
		return fmt.Errorf("the %s: %w", role, err)
	}
	if err := passUnharmed(ctx, runner, dir, shared, trials); err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU() + 14)
	for _, t := range trials {
		group.Go(func() error { t.outcome = t.try(ctx, runner, dir, shared); return nil })
	}
	return group.Wait()
}

// passUnharmed shows that it is the fault that fails a case.
func passUnharmed(ctx context.Context, runner, dir string, adapter []string, trials []*trial) error {
	role, cases := trials[0].role, []string{}
	for _, t := range trials {
		cases = append(cases, t.catcher)
	}
	results, err := judge(ctx, runner, dir, role, adapter, cases, "60s")
	if err != nil {
		return err
	}
	for _, name := range cases {
		if !slices.ContainsFunc(results, func(r *suite.Result) bool { return r.Name == name && r.Status == suite.Passed }) {
			return fmt.Errorf("the %s without any fault does not pass %s", role, name)
		}
	}
	return nil
}

func (t *trial) try(ctx context.Context, runner, parent string, shared []string) error {
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	adapter := append([]string{"env", faultVariable + "=" + t.pick}, shared...)
	if t.pick == "" {
		faulty, err := withFaults(".", &t.mutant)
		if err == nil {
			adapter, err = build(ctx, dir, t.role, faulty)
		}
		if err != nil {
			return err
		}
	}
	results, err := judge(ctx, runner, dir, t.role, adapter, []string{t.catcher}, "7s")
	switch {
	case err != nil:
		return err
	case results[0].Failure == nil:
		return fmt.Errorf("the case has %s", results[0].Status)
	case results[0].Failure.Requirement != t.rule:
		return fmt.Errorf("the case fails for another reason: %w", results[0].Failure)
	}
	return nil
}

func judge(ctx context.Context, runner, dir, role string, adapter, cases []string, timeout string) ([]*suite.Result, error) {
	file := filepath.Join(dir, "report.json")
	cmd := interrupt.Command(ctx, runner, append([]string{role, "--run", "^(" + strings.Join(cases, "|") + ")$", "--level", "hardened", "--timeout", timeout,
		"--jobs", fmt.Sprint(min(len(cases), 4)), "--json", file, "--"}, adapter...)...)
	out, err := cmd.CombinedOutput()
	if code := cmd.ProcessState.ExitCode(); code != 0 && code != 1 {
		return nil, fmt.Errorf("the runner gives no verdict: %w\n%s", err, out)
	}
	var report suite.Report
	text, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(text, &report)
	}
	return report.Cases, err
}
