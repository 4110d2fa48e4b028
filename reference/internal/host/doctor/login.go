package doctor

import (
	"slices"

	"bothy.example/terminal/reference/internal/host/boundary/probe"
	"bothy.example/terminal/reference/internal/host/config"
)

const removeLogin = "bothy-host remove-login --yes %s"

// judgeLoginFiles is the part of HD6 that needs no agent (HST-23).
func (d *Doctor) judgeLoginFiles(user string, files []probe.LoginFile, programs *programs) (findings []Finding) {
	for _, file := range files[:min(len(files), 2)] {
		f := failure(hd6, codeLogin, "%s holds a subscription login in %s", user, file.Path)
		if file.Login != probe.Subscription {
			f = failure(hd6, codeLogin, "%s may hold a subscription login in %s, which is unreadable or has more than MCP secrets", user, file.Path)
		}
		findings = append(findings, f.of(user).at(file.Path).mend(removeLogin, user))
	}
	if programs.claudeBin == "" {
		findings = append(findings, d.edit(warning(hd6, "auth_status_unchecked", "only login files are looked for: %s", programs.whyNoAgent)))
	}
	return findings
}

// judgeAuthStatus is the part of HD6 that rests on the agent's word (HST-23, HST-44).
func judgeAuthStatus(user, claudeBin string, s authStatus) (findings []Finding) {
	switch s.login {
	case "", probe.NoLogin:
	case probe.UnknownToken:
		findings = append(findings, failure(hd6, codeLogin, "the agent of %s has a token that may be a subscription's. A gateway's key passes only as "+
			"ANTHROPIC_AUTH_TOKEN in ~/.claude/settings.json, ~/.claude.json or the managed settings, with no subscription's token in any of them", user).
			mend(removeLogin, user))
	default:
		findings = append(findings, failure(hd6, codeLogin, "%s is logged in with a subscription", user).mend(removeLogin, user))
	}
	switch {
	case s.err != nil:
		findings = append(findings, failure(hd6, codeAuthUnknown, "no new session opens for %s, whose agent was asked for its login %d times: %v", user, agentTries, s.err).
			mend("runuser -u %s -- %s auth status  # shows the agent's own error", user, claudeBin))
	case s.awaited:
		f := failure(hd6, codeAuthUnknown, "the agent of %s has yet to say how it is logged in", user)
		f.awaited = true
		findings = append(findings, f)
	}
	return ofAccount(user, findings)
}

// confineLogins marks the logins that block their own account alone (HST-45). Separate accounts
// then carry I6, so a login in an account that is not shown to be closed still halts the host.
func (d *Doctor) confineLogins(findings []Finding) {
	for i, login := range findings {
		if login.Code != codeLogin || d.Config.OnSubscriptionLogin != config.Block {
			continue
		}
		findings[i].confined = !slices.ContainsFunc(findings, func(f Finding) bool {
			return f.Check == hd11 && f.Account == login.Account && f.Code != codeScanRunning && f.Code != codeScanTimeout
		})
		if !findings[i].confined {
			findings[i].Problem += "; it halts the whole host, because HD11 does not show that account to be closed to the others"
		}
	}
}
