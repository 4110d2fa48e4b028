// Command trace prints which invariants, vectors, cases, scenarios and tests
// cite each requirement of the specification. `make trace` runs it.
//
// It exits with 1 on a MUST that has neither a test nor a stated reason, on a
// faulty or duplicate requirement, and on a citation of no rule; with 2 on a
// wrong call.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
)

func main() { os.Exit(run(os.DirFS("."), os.Args[1:], os.Stdout, os.Stderr)) }

func run(root fs.FS, args []string, stdout, stderr io.Writer) int {
	flags := flag.NewFlagSet("trace", flag.ContinueOnError)
	flags.SetOutput(stderr)
	only := flags.String("only", "", "prefixes, IDs, roles and levels, such as `WSC,LIF,host`")
	gaps := flags.Bool("gaps", false, "leave out the table, and print only what fails")
	where := flags.Bool("where", false, "list the places that cite each rule, with the Go function at each")
	if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
		return 0
	} else if err != nil {
		return 2
	}
	if flags.NArg() > 0 {
		fmt.Fprintf(stderr, "trace: unexpected argument %q; a filter goes after -only\n", flags.Arg(0))
		return 2
	}
	m, err := load(root)
	if err == nil {
		err = m.filter(*only)
	}
	if err != nil {
		fmt.Fprintln(stderr, "trace:", err)
		return 2
	}
	switch {
	case *where:
		m.printPlaces(stdout, root)
	case !*gaps:
		m.printTable(stdout)
	}
	m.printSummary(stdout)
	faults := m.faults()
	for _, fault := range faults {
		fmt.Fprintln(stderr, fault)
	}
	return min(len(faults), 1)
}
