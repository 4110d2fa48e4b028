package doctor

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"bothy.example/terminal/reference/internal/host/machine"
	"bothy.example/terminal/reference/protocol"
)

// A Report is the result of a run as the operator sees it, and the output of doctor --json.
type Report struct {
	OK       bool      `json:"ok"`
	Findings []Finding `json:"findings"`
	// Awaited says that an agent has yet to answer. The doctor command waits until it is false.
	Awaited bool `json:"awaited,omitzero"`
}

// Decode reads the field Local of a verdict.
func Decode(local []byte) (r Report, err error) {
	if err := json.Unmarshal(local, &r); err != nil {
		return r, fmt.Errorf("reading the result of the checks: %w", err)
	}
	return r, nil
}

// Unfinished reports whether an entry scan or an agent's answer is still to come.
func (r Report) Unfinished() bool {
	return r.Awaited || slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Code == codeScanRunning })
}

// Causes returns a line for each finding that stops a service or ends sessions.
func (r Report) Causes() (lines []string) {
	for _, f := range r.Findings {
		v := machine.Verdict{Blocked: map[string]protocol.CloseDetail{}}
		if f.apply(&v); v.NoStart || len(v.Blocked) > 0 {
			lines = append(lines, f.Code+": "+f.Problem)
		}
	}
	return lines
}

// Print writes a line for each finding, with its cause and its remedy below.
func (r Report) Print(w io.Writer) {
	count := map[string]int{}
	for _, f := range r.Findings {
		count[f.status()]++
		line := fmt.Sprintf("%-5s %-22s %s", f.status(), f.Check, f.Code)
		if f.Account != "" {
			line += " (" + f.Account + ")"
		}
		fmt.Fprintln(w, strings.TrimSpace(line))
		if f.Problem != "" {
			fmt.Fprintln(w, "        "+f.Problem)
		}
		if f.Mend != "" {
			fmt.Fprintln(w, "        mend: "+f.Mend)
		}
	}
	fmt.Fprintf(w, "\nFailures: %d. Warnings: %d.\n", count["FAIL"], count["warn"])
}

func (f Finding) status() string {
	switch {
	case f.skipped():
		return "skip"
	case !f.OK:
		return "FAIL"
	case f.Code != "":
		return "warn"
	}
	return "ok"
}
