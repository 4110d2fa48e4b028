package doctor

import (
	"cmp"
	"encoding/json"
	"slices"

	"bothy.example/terminal/reference/internal/host/machine"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/message"
)

// judge turns findings into the report and its consequences. A check without a finding has passed.
func judge(findings []Finding) machine.Verdict {
	v := machine.Verdict{Blocked: map[string]protocol.CloseDetail{}}
	var local Report
	for _, check := range message.Checks() {
		own := slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return f.Check != check })
		if len(own) == 0 {
			own = []Finding{{Check: check, OK: true}}
		}
		for _, f := range own {
			f.apply(&v)
			if !slices.Contains(local.Findings, f) {
				local.Findings = append(local.Findings, f)
			}
			if entry := f.reported(); !slices.Contains(v.Findings, entry) {
				v.Findings = append(v.Findings, entry)
			}
		}
	}
	local.OK = !slices.ContainsFunc(findings, func(f Finding) bool { return !f.OK })
	local.Awaited = slices.ContainsFunc(findings, func(f Finding) bool { return f.awaited })
	v.Scanning = slices.ContainsFunc(findings, func(f Finding) bool { return f.Code == codeScanRunning })
	v.Causes = local.Causes()
	v.Local, _ = json.Marshal(local) // strings and booleans cannot fail
	return v
}

// reported names an account only where a person could have caused the finding (HST-40).
func (f Finding) reported() message.Finding {
	entry := message.Finding{Check: f.Check, OK: f.OK, Code: f.Code}
	if !f.OK && !f.skipped() && (f.Check == hd6 || f.Check == hd11 || f.Code == codePeerMismatch || f.former) {
		entry.SessionUser = f.Account
	}
	return entry
}

// skipped reports whether f stands for a check that could not run. HD10 bears the consequence.
func (f Finding) skipped() bool {
	return f.Check != hd10 && (f.Code == codeUnreachable || f.Code == codeNoPeerCheck)
}

// apply adds f's consequence. Of two reasons to end a session, the earlier check's is given.
func (f Finding) apply(v *machine.Verdict) {
	bar := func(user string, detail protocol.CloseDetail) {
		if user == "" {
			v.Halt = cmp.Or(v.Halt, detail)
		} else {
			v.Blocked[user] = cmp.Or(v.Blocked[user], detail)
		}
	}
	switch {
	case f.Code == codeServerHost:
		v.IsServerHost = true
	case f.Code == codeExpired: // HST-47
		bar(f.Account, protocol.DetailSessionUserUnknown)
	case f.OK, f.skipped():
	case f.Code == codeScanRunning: // the launcher holds up new PTYs; a routine doctor run must not end sessions
	case f.Code == codeAuthUnknown: // the launcher refuses that account's new PTYs (HST-44)
	case f.confined: // HST-45
		bar(f.Account, protocol.DetailSubscriptionLoginDetected)
	case f.Check == hd6:
		v.NoStart = true
		bar("", protocol.DetailSubscriptionLoginDetected)
	case f.Check == hd10:
		v.NoStart = true
		bar(f.Account, protocol.DetailHelperUntrusted)
	case f.Check == hd11:
		v.NoStart = v.NoStart || f.Account == ""
		bar(f.Account, protocol.DetailSharedLocation)
	default:
		v.NoStart, v.Fatal = true, true
	}
}
