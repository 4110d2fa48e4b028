package probe

import (
	"context"
	"slices"
	"strings"

	"bothy.example/terminal/reference/internal/host/asuser/ptyhelper"
	"bothy.example/terminal/reference/internal/host/location"
)

// Watch makes the observations that precede every PTY.
var Watch = Call[WatchRequest, Observation]{"watch", watch}

// Scan is the entry scan, with the part of the location rule that is too slow for Watch.
var Scan = Call[Locations, ScanResult]{"scan", scan}

// Locations are a person's: these, the home and the config folder.
type Locations struct {
	Workdirs []string
	Others   []location.User
}

// A WatchRequest asks about the locations and, if Logins is set, about login files.
type WatchRequest struct {
	Locations
	Logins bool
}

// An Observation answers a [WatchRequest]. It holds nothing from inside a login file.
type Observation struct {
	HomeResolves bool
	Faults       []location.Fault
	LoginFiles   []LoginFile
}

// A ScanResult answers a scan.
type ScanResult struct{ Entries, Faults []location.Fault }

func watch(ctx context.Context, a ptyhelper.Account, r WatchRequest) (Observation, error) {
	var o Observation
	_, o.Faults, o.HomeResolves = r.check(a, false)
	if r.Logins {
		o.LoginFiles = loginFiles(a.Home)
	}
	return o, nil
}

// check applies the location rule. What is missing has nothing to protect.
func (l Locations) check(a ptyhelper.Account, thorough bool) (folders []string, faults []location.Fault, homeResolves bool) {
	for i, path := range append([]string{a.Home, ConfigDir(a.Home)}, l.Workdirs...) {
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

func scan(ctx context.Context, a ptyhelper.Account, l Locations) (ScanResult, error) {
	folders, faults, _ := l.check(a, true)
	_, shallow, _ := l.check(a, false) // Watch reports these, and sees when they are mended
	result := ScanResult{Faults: slices.DeleteFunc(faults, func(f location.Fault) bool { return slices.Contains(shallow, f) })}
	for _, folder := range folders {
		if slices.ContainsFunc(folders, func(outer string) bool { return strings.HasPrefix(folder, outer+"/") }) {
			continue
		}
		entries, err := location.Scan(ctx, location.System{}, folder, l.Others)
		if err != nil {
			return ScanResult{}, err
		}
		result.Entries = append(result.Entries, entries...)
	}
	return result, nil
}
