package doctor

import (
	"path/filepath"
	"slices"
	"strings"

	"bothy.example/terminal/reference/internal/host/location"
)

// findAgent resolves claude_bin and its interpreters (HST-14).
func (d *Doctor) findAgent(p *programs) {
	bin := d.check(location.Program, d.Config.ClaudeBin)
	if p.whyNoAgent = "claude_bin does not resolve to a program"; !runnable(bin) {
		return
	}
	if dir := filepath.Dir(d.Config.ClaudeBin); dir != "/usr/bin" {
		p.searchPath = slices.Insert(p.searchPath, 0, dir)
	}
	faults := bin.Faults
	for _, dir := range p.searchPath {
		faults = append(faults, d.check(location.Program, dir).Faults...)
	}
	interpreterFaults, found := d.checkInterpreters(bin.Path, p.searchPath, maxInterpreters)
	faults = append(faults, interpreterFaults...)
	p.distrust(d, "claude_bin_untrusted", faults)
	switch {
	case len(faults) > 0:
		p.whyNoAgent = "claude_bin is not trusted"
	case !found || strings.Contains(p.searchPath[0], ":"):
		p.whyNoAgent = "the interpreter of claude_bin is not in " + strings.Join(p.searchPath, ", ")
	default:
		p.claudeBin = bin.Path
	}
}

// checkInterpreters reports whether all that it takes to run a program is on the search list.
func (d *Doctor) checkInterpreters(program string, searchPath []string, depth int) (faults []location.Fault, found bool) {
	names, err := interpreters(program)
	if err != nil || depth == 0 {
		return nil, false
	}
	for _, name := range names {
		var interpreter location.Result
		for _, dir := range searchPath {
			if path := filepath.Join(dir, filepath.Base(name)); !runnable(interpreter) && (name == path || name == filepath.Base(name)) {
				interpreter = d.check(location.Program, path)
			}
		}
		if !runnable(interpreter) {
			return faults, false
		}
		deeper, ok := d.checkInterpreters(interpreter.Path, searchPath, depth-1)
		if faults = slices.Concat(faults, interpreter.Faults, deeper); !ok {
			return faults, false
		}
	}
	return faults, true
}
