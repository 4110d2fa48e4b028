package screen

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// reportModes are focus and size reports. A terminal sends the first as soon as
// the mode is set, so setting one is a query (DEV-27).
var reportModes = []int{1004, 2048}

// passWithoutReports passes a sequence that sets private modes, less the reportModes.
func (f *Filter) passWithoutReports() {
	modes := slices.DeleteFunc(strings.Split(string(f.sequence[len("[?"):len(f.sequence)-1]), ";"), func(text string) bool {
		mode, _ := strconv.Atoi(text)
		return slices.Contains(reportModes, mode)
	})
	if len(modes) > 0 {
		f.out = fmt.Appendf(f.out, "\x1b[?%sh", strings.Join(modes, ";"))
	}
	f.reportsHeld = true
}

// releaseReports sets those that a replay has left on, for the program that still runs.
func (f *Filter) releaseReports() {
	if !f.reportsHeld || f.replaying || f.muted {
		return
	}
	f.reportsHeld = false
	for _, mode := range reportModes {
		if f.modes.changed(resetMode(mode)) {
			f.out = fmt.Appendf(f.out, "\x1b[?%dh", mode)
		}
	}
}
