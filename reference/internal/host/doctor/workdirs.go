package doctor

import (
	"maps"
	"slices"

	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/location"
)

// chooseWorkdirs is HD7 for working directories (HST-24).
func (d *Doctor) chooseWorkdirs() (findings []Finding) {
	drop := func(user string, dir config.Workdir, why string) {
		findings = append(findings, d.edit(warning(hd7, "workdir_dropped", "%s is not offered to %s: %s", dir.Path, user, why).of(user).at(dir.Path)))
	}
	for _, p := range d.people {
		if p.workdirs = nil; p.inspection == nil {
			continue
		}
		for i, dir := range d.Config.ClaudeWorkdirs[p.Name] {
			id, resolves := p.inspection.workdirs[i]
			switch shared := slices.ContainsFunc(d.people, func(other *person) bool { return other != p && other.lists(id) }); {
			case !resolves:
				drop(p.Name, dir, "it is missing, or closed to that user")
			case shared:
				drop(p.Name, dir, "another session user's list has it too")
			default:
				p.workdirs = append(p.workdirs, dir)
			}
		}
	}
	for _, user := range slices.Sorted(maps.Keys(d.Config.ClaudeWorkdirs)) {
		for _, dir := range d.Config.ClaudeWorkdirs[user] {
			if !slices.Contains(d.Config.SessionUsers, user) {
				drop(user, dir, "that is no session user")
			}
		}
	}
	return findings
}

func (p *person) lists(id location.ID) bool {
	return p.inspection != nil && slices.Contains(slices.Collect(maps.Values(p.inspection.workdirs)), id)
}

func paths(dirs []config.Workdir) (all []string) {
	for _, dir := range dirs {
		all = append(all, dir.Path)
	}
	return all
}
