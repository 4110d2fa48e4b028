package doctor

import (
	"bytes"
	"crypto/x509"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/layout"
	"bothy.example/terminal/reference/internal/host/location"
	"bothy.example/terminal/reference/internal/host/state"
	"bothy.example/terminal/reference/protocol"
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
func (d *Doctor) checkPrograms(llm protocol.LLMCredentials) *programs {
	p := &programs{searchPath: []string{"/usr/bin", "/bin"}, whyNoAgent: "claude_bin is not set"}
	helper := d.check(location.Program, d.Program)
	if helper.Path == "" {
		helper.Faults = append(helper.Faults, location.Fault{Path: d.Program, Flaw: location.Unknown})
	}
	p.distrust(d, "helper_untrusted", helper.Faults)
	for _, path := range d.definitions() {
		p.findings = append(p.findings, d.explain(hd10, "helper_untrusted", "root", d.check(location.Program, path).Faults)...)
	}
	for _, file := range []string{d.Config.CAFile, d.Config.ClaudeCAFile} {
		if file != "" { // whoever can write it can pose as the server, or as the agent's provider
			p.findings = append(p.findings, d.explain(hd10, "helper_untrusted", "root", d.check(location.Sheltered, file).Faults)...)
		}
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
	paths, units := []string{d.ConfigPath, layout.EnvironmentFile, layout.LocaleFile, layout.ManagerSocket}, layout.Units()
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

func runnable(r location.Result) bool {
	info, err := os.Stat(r.Path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// holdsCertificate refuses a byte order mark, because the agent does not read past one.
func holdsCertificate(path string) bool {
	text, err := os.ReadFile(path)
	return err == nil && !bytes.HasPrefix(text, []byte("\uFEFF")) && x509.NewCertPool().AppendCertsFromPEM(text)
}

// offers is HD7 for one profile (HST-24).
func (d *Doctor) offers(p *programs, profile config.Profile, llm protocol.LLMCredentials) bool {
	var dropped Finding
	switch {
	case profile.Kind == protocol.KindShell:
		return true
	case profile.Kind == protocol.KindCommand:
		found, why := d.check(location.Program, profile.Command[0]), "the service finds no program at "+profile.Command[0]
		if runnable(found) {
			var faults []location.Fault
			faults, why = d.checkScript(found.Path, maxInterpreters)
			p.findings = append(p.findings, d.explain(hd11, codeProgram, "root", append(found.Faults, faults...))...)
		}
		if why == "" {
			return true
		}
		dropped = d.edit(warning(hd7, "profile_dropped", "the profile %s is not offered: %s", profile.Name, why).at(profile.Command[0]))
	case llm == protocol.LLMPersonal:
		return true
	case llm != protocol.LLMOrganization:
		dropped = warning(hd7, "claude_profile_unavailable", "the profile %s is not offered: an owner has declared no LLM login for this host", profile.Name)
	case p.claudeBin == "":
		dropped = d.edit(warning(hd7, "claude_profile_unavailable", "the profile %s is not offered: %s", profile.Name, p.whyNoAgent))
	case d.Config.ClaudeCAFile != "" && !holdsCertificate(d.Config.ClaudeCAFile):
		dropped = d.edit(warning(hd7, "claude_profile_unavailable",
			"the profile %s is not offered: claude_ca_file must be readable, and hold certificates in PEM form with no byte order mark", profile.Name).at(d.Config.ClaudeCAFile))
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
