package doctor

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/layout"
	"bothy.example/terminal/reference/internal/host/location"
	"bothy.example/terminal/reference/internal/host/machine"
	"bothy.example/terminal/reference/internal/host/state"
)

const (
	maxShebang      = 256 // as in Linux
	maxInterpreters = 5
)

// programs is what a run finds out about the programs that every account shares.
type programs struct {
	findings   []Finding
	offered    []config.Profile
	searchPath []string
	claudeBin  string // resolved; empty when it counts as empty, or must not be run
	whyNoAgent string
}

// checkPrograms is the part of HD7, HD10 and HD11 that is the same for everyone (HST-27, HST-32).
func (d *Doctor) checkPrograms(llm string) *programs {
	p := &programs{searchPath: []string{"/usr/bin", "/bin"}, whyNoAgent: "claude_bin is not set"}
	helper := d.check(location.Program, d.Program)
	if helper.Path == "" {
		helper.Faults = append(helper.Faults, location.Fault{Path: d.Program, Flaw: location.Unknown})
	}
	p.distrust(d, "helper_untrusted", helper.Faults)
	for _, path := range d.definitions() {
		p.findings = append(p.findings, d.explain(hd10, "helper_untrusted", "root", d.check(location.Program, path).Faults)...)
	}
	if d.Config.ClaudeBin != "" {
		d.findAgent(p)
	}
	for _, profile := range d.Config.Profiles {
		if d.offers(p, profile, llm) {
			p.offered = append(p.offered, profile)
		}
	}
	return p
}

func (p *programs) distrust(d *Doctor, code string, faults []location.Fault) {
	p.findings = slices.Concat(p.findings, d.explain(hd10, code, "root", faults), d.explain(hd11, codeProgram, "root", faults))
}

// definitions returns whatever decides what runs as a helper. Not all of it exists.
func (d *Doctor) definitions() []string {
	paths, units := []string{d.ConfigPath, layout.ManagerSocket}, layout.Units()
	for _, p := range d.people {
		paths = append(paths, layout.HelperSocket(p.Name))
		units = append(units, layout.HelperUnit(p.Name), layout.HelperSocketUnit(p.Name))
	}
	entries, _ := os.ReadDir(layout.UnitDir)
	for _, entry := range entries {
		if path := filepath.Join(layout.UnitDir, entry.Name()); slices.Contains(units, strings.TrimSuffix(entry.Name(), ".d")) {
			dropIns, _ := filepath.Glob(path + "/*.conf")
			paths = append(append(paths, path), dropIns...)
		}
	}
	return paths
}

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

func interpreters(program string) ([]string, error) {
	f, err := os.Open(program)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	head, err := io.ReadAll(io.LimitReader(f, maxShebang))
	return parseShebang(head), err
}

// parseShebang returns a script's interpreter and, if that is env, the program
// that env looks for. A line that it cannot follow gives a name that no list holds.
func parseShebang(head []byte) []string {
	line, isScript := bytes.CutPrefix(head, []byte("#!"))
	if !isScript {
		return nil
	}
	line, _, _ = bytes.Cut(line, []byte("\n"))
	words := strings.FieldsFunc(string(line), func(r rune) bool { return r == ' ' || r == '\t' })
	switch {
	case len(words) == 0 || !filepath.IsAbs(words[0]):
	case filepath.Base(words[0]) != "env":
		return words[:1]
	case len(words) == 2:
		return words
	case len(words) > 2 && words[1] == "-S":
		return []string{words[0], words[2]}
	}
	return []string{""}
}

func runnable(r location.Result) bool {
	info, err := os.Stat(r.Path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// offers is HD7 for one profile (HST-24).
func (d *Doctor) offers(p *programs, profile config.Profile, llm string) bool {
	var dropped Finding
	switch {
	case profile.Kind == config.KindShell:
		return true
	case profile.Kind == config.KindCommand:
		if found := d.check(location.Program, profile.Command[0]); runnable(found) {
			p.findings = append(p.findings, d.explain(hd11, codeProgram, "root", found.Faults)...)
			return true
		}
		dropped = d.edit(warning(hd7, "profile_dropped", "the profile %s is not offered: the service finds no program at %s", profile.Name, profile.Command[0]).at(profile.Command[0]))
	case llm == machine.LLMPersonal:
		return true
	case llm != machine.LLMOrganization:
		dropped = warning(hd7, "claude_profile_unavailable", "the profile %s is not offered: an owner has declared no LLM login for this host", profile.Name)
	case p.claudeBin == "":
		dropped = d.edit(warning(hd7, "claude_profile_unavailable", "the profile %s is not offered: %s", profile.Name, p.whyNoAgent))
	default:
		// Without a key the agent would offer a subscription login, which halts the host.
		key, err := state.ReadAPIKey(d.Config.StateDir)
		if err == nil && key != "" {
			return true
		}
		dropped = warning(hd7, "claude_profile_unavailable", "the profile %s is not offered: no API key is stored", profile.Name).mend("bothy-host api-key set")
	}
	p.findings = append(p.findings, dropped)
	return false
}
