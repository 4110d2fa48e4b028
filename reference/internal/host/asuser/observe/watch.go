package observe

import (
	"context"
	"slices"
	"strings"

	"bothy.example/terminal/reference/internal/host/asuser/ptyhelper"
	"bothy.example/terminal/reference/internal/host/boundary/probe"
	"bothy.example/terminal/reference/internal/host/location"
)

func watch(ctx context.Context, a ptyhelper.Account, r probe.WatchRequest) (probe.Observation, error) {
	var o probe.Observation
	_, o.Faults, o.HomeResolves = checkLocations(r.Locations, a, false)
	if r.Logins {
		o.LoginFiles = loginFiles(a.Home)
	}
	return o, nil
}

// checkLocations applies the location rule. What is missing has nothing to protect.
func checkLocations(l probe.Locations, a ptyhelper.Account, thorough bool) (folders []string, faults []location.Fault, homeResolves bool) {
	for i, path := range append([]string{a.Home, configDir(a.Home)}, l.Workdirs...) {
		found := check(location.Personal, path, l.Others, thorough)
		if found.IsDir {
			folders, homeResolves = append(folders, found.Path), homeResolves || i == 0
		}
		for _, f := range found.Faults {
			known := slices.ContainsFunc(faults, func(old location.Fault) bool { return old.Path == f.Path })
			if !known && (found.Path != "" || f.Flaw == location.Unknown) {
				faults = append(faults, f)
			}
		}
	}
	return folders, faults, homeResolves
}

func scan(ctx context.Context, a ptyhelper.Account, l probe.Locations) (probe.ScanResult, error) {
	folders, faults, _ := checkLocations(l, a, true)
	_, shallow, _ := checkLocations(l, a, false) // Watch reports these, and sees when they are mended
	result := probe.ScanResult{Faults: slices.DeleteFunc(faults, func(f location.Fault) bool { return slices.Contains(shallow, f) })}
	for _, folder := range folders {
		if slices.ContainsFunc(folders, func(outer string) bool { return strings.HasPrefix(folder, outer+"/") }) {
			continue
		}
		entries, err := location.Scan(ctx, location.System{}, folder, l.Others)
		if err != nil {
			return probe.ScanResult{}, err
		}
		result.Entries = append(result.Entries, entries...)
	}
	return result, nil
}
