package suite

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/spec"
)

// A Status is how a case ended.
type Status string

// The statuses.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// A Result is a case that was run.
type Result struct {
	Case
	Status Status `json:"status"`
	// Known says that the case is listed as failing.
	Known   bool          `json:"known_failing,omitempty"`
	Seconds float64       `json:"seconds"`
	Failure *peer.Failure `json:"failure,omitempty"`
	Skip    string        `json:"skipped_because,omitempty"`
	Wire    []string      `json:"wire,omitempty"`
	Log     []string      `json:"adapter_log,omitempty"`
	Rerun   string        `json:"rerun,omitempty"`

	done chan struct{}
}

// A Report is a whole run.
type Report struct {
	Format  string       `json:"format"`
	Version int          `json:"version"`
	Adapter adapter.Info `json:"adapter"`
	// Level is the level that the run demands.
	Level spec.Level `json:"level"`
	// Partial says that only some cases were selected.
	Partial bool `json:"partial"`
	// NotRun names the extensions that have selected cases, and that the adapter does not speak.
	NotRun []string `json:"extensions_not_run,omitempty"`
	// NotChecked names the selected cases that were left out, by the feature that the adapter lacks.
	NotChecked map[string][]string `json:"not_checked,omitempty"`
	// Error says why the run stopped early.
	Error   string    `json:"error,omitempty"`
	Seconds float64   `json:"seconds"`
	Cases   []*Result `json:"cases"`
}

// A Tally counts results.
type Tally struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
}

// Clean reports whether nothing failed or was skipped.
func (t Tally) Clean() bool { return t.Failed+t.Skipped == 0 }

func (t Tally) String() string {
	text := fmt.Sprintf("%d passed", t.Passed)
	if t.Failed > 0 {
		text += fmt.Sprintf(", %d failed", t.Failed)
	}
	if t.Skipped > 0 {
		text += fmt.Sprintf(", %d skipped", t.Skipped)
	}
	return text
}

// Count tallies the results for which match holds.
func (r *Report) Count(match func(*Result) bool) (t Tally) {
	counters := map[Status]*int{Passed: &t.Passed, Failed: &t.Failed, Skipped: &t.Skipped}
	for _, result := range r.Cases {
		if match(result) {
			*counters[result.Status]++
		}
	}
	return t
}

// At tallies one level.
func (r *Report) At(level spec.Level) Tally {
	return r.Count(func(result *Result) bool { return result.Level == level })
}

// In tallies one extension.
func (r *Report) In(extension string) Tally {
	return r.Count(func(result *Result) bool { return string(result.Extension) == extension })
}

// Extensions names those of which a case was run.
func (r *Report) Extensions() []string { return r.extensions(func(*Result) bool { return true }) }

func (r *Report) extensions(match func(*Result) bool) (names []string) {
	for _, result := range r.Cases {
		if result.Extension != "" && match(result) {
			names = append(names, string(result.Extension))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// NotSpoken names the extensions of cases that the adapter does not speak.
func NotSpoken(cases []Case, info adapter.Info) (names []string) {
	for _, c := range cases {
		if !info.Speaks(c.Extension) {
			names = append(names, string(c.Extension))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// NotChecked returns the names of the cases that the adapter would get if it had their feature, by feature.
func NotChecked(cases []Case, info adapter.Info) map[string][]string {
	names := map[string][]string{}
	for _, c := range cases {
		if c.isFor(info) && !info.Has(c.Feature) {
			names[c.Feature] = append(names[c.Feature], c.Name)
		}
	}
	return names
}

// Lacking names the features for want of which a case was left out.
func (r *Report) Lacking() []string { return slices.Sorted(maps.Keys(r.NotChecked)) }

// Fails reports whether result makes the run fail.
func (r *Report) Fails(result *Result) bool {
	if result.Known {
		return result.Status == Passed
	}
	return result.Status != Passed && (result.Level != spec.Hardened || r.Level == spec.Hardened)
}

// OK reports whether the run exits with 0.
func (r *Report) OK() bool { return r.Error == "" && r.Count(r.Fails) == Tally{} }

// Verdict sums the run up in one line.
func (r *Report) Verdict() string {
	base, hardened, failing := r.At(spec.Base), r.At(spec.Hardened), r.Count(r.Fails)
	levels := r.Count(func(result *Result) bool { return result.Extension == "" && r.Fails(result) })
	var with string
	if names := r.Extensions(); names != nil {
		with = "; also in " + strings.Join(names, ", ")
	}
	if names := r.Lacking(); names != nil {
		with += "; not checked: " + strings.Join(names, ", ")
	}
	switch known := r.Count(func(result *Result) bool { return result.Known }); {
	case r.Error != "":
		return "NO VERDICT: " + r.Error
	case !failing.Clean() && levels.Clean():
		return "NOT CONFORMING in " + strings.Join(r.extensions(func(result *Result) bool { return result.Status != Passed && r.Fails(result) }), ", ")
	case !failing.Clean() && base.Clean():
		return "NOT CONFORMING at the hardened level"
	case !failing.Clean():
		return "NOT CONFORMING"
	case failing.Passed > 0:
		return fmt.Sprintf("FAILED: %d listed as known to fail now pass; take them off the list", failing.Passed)
	case !known.Clean():
		return fmt.Sprintf("PASSED, apart from %d known to fail", known.Failed+known.Skipped)
	case r.Partial && !hardened.Clean():
		return "PASSED the selected base cases, and not the hardened ones; only a full run shows conformance"
	case r.Partial:
		return "PASSED the selected cases; only a full run shows conformance"
	case !hardened.Clean():
		return "CONFORMING at the base level, and not at the hardened level" + with
	}
	return "CONFORMING at the base and hardened levels" + with
}
