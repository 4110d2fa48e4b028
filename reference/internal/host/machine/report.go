package machine

import (
	"slices"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/message"
)

// Report returns the verdict as the server sees it: names, labels and codes.
// It leaves out an account that the server would refuse the whole report for.
func (v Verdict) Report() message.Report {
	r := message.Report{Profiles: []message.Profile{}, SessionUsers: []message.SessionUser{}, IsServerHost: v.IsServerHost}
	for _, p := range v.Profiles {
		r.Profiles = append(r.Profiles, message.Profile{Name: p.Name, DisplayName: p.DisplayName, Kind: p.Kind})
	}
	for i, u := range v.SessionUsers {
		if !protocol.ValidSessionUser(u.Name) || slices.ContainsFunc(v.SessionUsers[:i], func(earlier SessionUser) bool { return earlier.Name == u.Name }) {
			continue
		}
		user := message.SessionUser{OSUser: u.Name, Workdirs: []string{}}
		for _, dir := range u.Workdirs {
			user.Workdirs = append(user.Workdirs, dir.Label)
		}
		r.SessionUsers = append(r.SessionUsers, user)
	}
	for _, f := range v.Findings {
		if !protocol.ValidSessionUser(f.SessionUser) {
			f.SessionUser = ""
		}
		r.Doctor = append(r.Doctor, f)
	}
	return r
}
