// Command mutants tests the conformance suite. It gives the reference one fault
// at a time, through go build -overlay, and runs the one case that must catch it.
// No shipping code has a switch for any of them.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"text/tabwriter"

	"bothy.example/terminal/internal/interrupt"
)

// A mutant is one fault, the case that catches it, and the requirement that the failure cites.
type mutant struct {
	fault, catcher, rule string
	// file is relative to reference/, and holds find exactly once. In replace, SAME stands for find.
	file, find, replace string
}

var roles = map[string][]mutant{
	"device": slices.Concat(deviceMutants, deviceNetworkMutants, plantedDeviceMutants, deviceExtensionMutants, deviceScreenMutants, deviceExecMutants, deviceLockMutants, deviceClauseMutants, deviceFreshMutants, deviceRouteMutants),
	"host":   slices.Concat(hostMutants, hostNetworkMutants, hostStateMutants, plantedHostMutants, hostExtensionMutants, hostScreenMutants, hostExecMutants, hostLockMutants, hostLimitMutants, hostClauseMutants, hostFreshMutants, hostRouteMutants),
	"server": slices.Concat(serverMutants, serverExecMutants, serverLockMutants, serverLimitMutants),
}

func main() {
	runner := flag.String("runner", "bin/bothy-conformance", "the runner's `file`")
	only := flag.String("run", "", "only the mutants whose case matches this regular `expression`")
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

func run(ctx context.Context, runner, only string) error {
	pattern, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	var all []*trial
	for _, role := range slices.Sorted(maps.Keys(roles)) {
		trials := trialsOf(role, pattern)
		if err := tryAll(ctx, runner, role, trials); err != nil || ctx.Err() != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		all = append(all, trials...)
	}
	if len(all) == 0 {
		return fmt.Errorf("no mutant's case matches %q", only)
	}
	return printTable(all)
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
