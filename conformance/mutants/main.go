// Command mutants tests the conformance suite. It builds the reference
// with one fault at a time, through go build -overlay, and runs the one case that
// must catch it. No shipping code has a switch for any of them.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"

	"golang.org/x/sync/errgroup"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/internal/interrupt"
)

// A mutant is one fault, the case that catches it, and the requirement that the failure cites.
type mutant struct {
	fault, catcher, rule string
	// file is relative to reference/, and holds find exactly once.
	file, find, replace string
}

var roles = map[string][]mutant{
	"device": slices.Concat(deviceMutants, deviceNetworkMutants, plantedDeviceMutants, deviceExtensionMutants, deviceScreenMutants, deviceClauseMutants),
	"host":   slices.Concat(hostMutants, hostNetworkMutants, hostStateMutants, plantedHostMutants, hostExtensionMutants, hostScreenMutants, hostClauseMutants),
	"server": serverMutants,
}

// further are the mutants that run only on request, since each costs a build or a new server, and some wait for a minute.
var further = slices.Concat(deviceNetworkMutants, plantedDeviceMutants, hostNetworkMutants, hostStateMutants, plantedHostMutants, serverMutants, deviceClauseMutants, hostClauseMutants)

// building bounds the builds, which use a core each. More trials run at once, since most of them wait.
var building = make(chan struct{}, runtime.NumCPU())

func main() {
	runner := flag.String("runner", "bin/bothy-conformance", "the runner's `file`")
	only := flag.String("run", "", "all the mutants whose case matches this regular `expression`, in place of the usual ones")
	role := flag.String("role", "", "only the mutants of this `role`")
	flag.Parse()
	maps.DeleteFunc(roles, func(name string, _ []mutant) bool { return *role != "" && name != *role })
	ctx, stop := interrupt.Context(context.Background())
	err := run(ctx, *runner, *only)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "mutants:", err)
		os.Exit(1)
	}
}

type trial struct {
	mutant
	role    string
	outcome error // nil when it is caught
}

func run(ctx context.Context, runner, only string) error {
	pattern, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	var trials []*trial
	for _, role := range []string{"device", "host", "server"} {
		var cases []string
		for _, m := range roles[role] {
			if pattern.MatchString(m.catcher) && (only != "" || !slices.Contains(further, m)) {
				trials, cases = append(trials, &trial{mutant: m, role: role}), append(cases, m.catcher)
			}
		}
		if err := passUnharmed(ctx, runner, role, cases); err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
	}
	if len(trials) == 0 {
		return fmt.Errorf("no mutant's case matches %q", only)
	}
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU() + 6)
	for _, t := range trials {
		group.Go(func() error { t.outcome = t.try(ctx, runner); return nil })
	}
	if _ = group.Wait(); ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return printTable(trials)
}

func printTable(trials []*trial) error {
	table, missed := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0), []error{}
	fmt.Fprintln(table, "ROLE\tSABOTAGE\tCASE\tRULE\tRESULT")
	for _, t := range trials {
		result := "caught"
		if t.outcome != nil {
			result, missed = "NOT CAUGHT", append(missed, fmt.Errorf("the %s that %s: %w", t.role, t.fault, t.outcome))
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", t.role, t.fault, t.catcher, t.rule, result)
	}
	table.Flush()
	fmt.Printf("%d of %d sabotages caught\n", len(trials)-len(missed), len(trials))
	return errors.Join(missed...)
}

// passUnharmed shows that it is the fault that fails a case.
func passUnharmed(ctx context.Context, runner, role string, cases []string) error {
	if len(cases) == 0 {
		return nil
	}
	results, err := judge(ctx, runner, role, nil, cases, "60s")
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

func (t *trial) try(ctx context.Context, runner string) error {
	results, err := judge(ctx, runner, t.role, &t.mutant, []string{t.catcher}, "7s")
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

// apply returns the file's path, and its text with the fault.
func (m *mutant) apply(root string) (path, text string, err error) {
	path = filepath.Join(root, "reference", m.file)
	source, err := os.ReadFile(path)
	if err != nil {
		return "", "", err
	}
	text, err = m.patch(string(source))
	return path, text, err
}

func (m *mutant) patch(source string) (string, error) {
	if n := strings.Count(source, m.find); n != 1 {
		return "", fmt.Errorf("reference/%s holds %q %d times, not once; mend the mutant in conformance/mutants", m.file, m.find, n)
	}
	return strings.Replace(source, m.find, m.replace, 1), nil
}

// build makes the adapter in dir, with those of the faults that are not nil.
func build(ctx context.Context, dir string, faults ...*mutant) (string, error) {
	adapter, overlay := filepath.Join(dir, "adapter"), filepath.Join(dir, "overlay.json")
	replaced, texts := map[string]string{}, map[string]string{}
	for i, m := range faults {
		if m == nil {
			continue
		}
		path, text, err := m.apply(".")
		if earlier, again := texts[path]; again {
			text, err = m.patch(earlier)
		}
		if patched := filepath.Join(dir, fmt.Sprintf("patched%d.go", i)); err == nil {
			texts[path] = text
			replaced[path], err = patched, os.WriteFile(patched, []byte(text), 0o600)
		}
		if err != nil {
			return "", err
		}
	}
	text, _ := json.Marshal(map[string]any{"Replace": replaced}) // strings always encode
	if err := os.WriteFile(overlay, text, 0o600); err != nil {
		return "", err
	}
	building <- struct{}{}
	defer func() { <-building }()
	if out, err := interrupt.Command(ctx, "go", "build", "-overlay", overlay, "-buildvcs=false", "-ldflags=-s -w", "-o", adapter, "./reference/cmd/bothy-adapter").CombinedOutput(); err != nil {
		return "", fmt.Errorf("it does not build: %w\n%s", err, out)
	}
	return adapter, nil
}

func adapterCommand(ctx context.Context, dir, role string, m *mutant) ([]string, error) {
	if role == "server" {
		return serverCommand(ctx, dir, m)
	}
	adapter, err := build(ctx, dir, m)
	return []string{adapter}, err
}

func judge(ctx context.Context, runner, role string, m *mutant, cases []string, timeout string) ([]*suite.Result, error) {
	dir, err := os.MkdirTemp("", "mutant")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	adapter, err := adapterCommand(ctx, dir, role, m)
	if err != nil {
		return nil, err
	}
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
