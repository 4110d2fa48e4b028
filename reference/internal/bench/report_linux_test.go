package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"text/tabwriter"

	"bothy.example/terminal/internal/testkit"
)

// A goal bounds bothy's figure in KiB, or its ratio to that of ssh -J. A limit of 0 is none.
type goal struct {
	metric         string
	limit          float64
	ratio, atLeast bool
}

var goals = []goal{
	{metric: "echo_p50_us", limit: 0.7, ratio: true},
	{metric: "echo_p99_us", limit: 1, ratio: true},
	{metric: "bulk_mb_s", limit: 1.2, ratio: true, atLeast: true},
	{metric: "exec_mb_s", limit: 1, ratio: true, atLeast: true},
	{metric: "open_ms", limit: 0.2, ratio: true},
	{metric: "open_passphrase_ms"},
	{metric: "interrupt_ms", limit: 0.05, ratio: true},
	{metric: "relay_kib", limit: 128},
	{metric: "host_kib", limit: 256},
	{metric: "host_supervised_kib", limit: 512},
	{metric: "far_mb_s", limit: 1, ratio: true, atLeast: true},
	{metric: "far_exec_mb_s", limit: 1.5, ratio: true, atLeast: true},
	{metric: "far_exec_input_mb_s"},
	{metric: "far_interrupt_ms", limit: 0.25, ratio: true},
	{metric: "far_open_ms", limit: 0.25, ratio: true},
	{metric: "far_resume_ms", limit: 0.25, ratio: true},
}

// report prints the medians as the manual's table, and writes them to bin/bench.json. A missed goal fails nothing.
func (r *run) report() {
	medians := map[string]map[string]float64{}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 1, ' ', 0)
	fmt.Fprintln(table, "\n| Metric\t| bare PTY\t| `ssh`\t| `ssh -J`\t| `bothy`\t| Ratio\t| Target\t| Met\t|")
	fmt.Fprintln(table, "|---\t|--:\t|--:\t|--:\t|--:\t|--:\t|---\t|---\t|")
	for _, g := range goals {
		if samples := r.samples[g.metric]; samples != nil {
			medians[g.metric] = map[string]float64{}
			for name, values := range samples {
				medians[g.metric][name] = math.Round(100*quantile(values, 0.5)) / 100
			}
			g.row(table, medians[g.metric])
		}
	}
	check(r.b, table.Flush())
	text, err := json.MarshalIndent(medians, "", "  ")
	check(r.b, err)
	check(r.b, os.WriteFile(filepath.Join(testkit.Root(r.b), "bin", "bench.json"), append(text, '\n'), 0o644))
}

func (g goal) row(w io.Writer, medians map[string]float64) {
	fmt.Fprintf(w, "| `%s`\t| ", g.metric)
	for _, to := range targets {
		if value, measured := medians[to.name]; measured {
			fmt.Fprintf(w, "%.1f", value)
		}
		fmt.Fprint(w, "\t| ")
	}
	value := medians[bothy.name]
	if jump := medians[sshJump.name]; jump != 0 {
		fmt.Fprintf(w, "%.2f", value/jump)
		if g.ratio {
			value /= jump
		}
	}
	fmt.Fprintf(w, "\t| %s\t|\n", g.verdict(value))
}

func (g goal) verdict(value float64) string {
	if g.limit == 0 {
		return "\t| "
	}
	bound, unit, met := "at most", " KiB", value <= g.limit
	if g.ratio {
		unit = ""
	}
	if g.atLeast {
		bound, met = "at least", value >= g.limit
	}
	return fmt.Sprintf("%s %g%s\t| %s", bound, g.limit, unit, map[bool]string{true: "yes", false: "no"}[met])
}
