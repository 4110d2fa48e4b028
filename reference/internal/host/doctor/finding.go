package doctor

import (
	"fmt"
	"strings"
	"unicode"

	"bothy.example/terminal/reference/internal/host/shell"
)

// The wire names of the checks.
const (
	hd1  = "hd1_user"
	hd2  = "hd2_groups"
	hd3  = "hd3_sudo"
	hd4  = "hd4_state_dir"
	hd5  = "hd5_server_host"
	hd6  = "hd6_llm_login"
	hd7  = "hd7_profiles"
	hd8  = "hd8_separation"
	hd9  = "hd9_foreign_homes"
	hd10 = "hd10_helper_integrity"
	hd11 = "hd11_shared_locations"
)

// The codes that the logic depends on. The others appear where they are found.
const (
	codeLogin          = "subscription_login_detected"
	codeAuthUnknown    = "auth_status_unknown"
	codeExpired        = "account_expired"
	codeScanTimeout    = "entry_scan_timeout"
	codeUnreachable    = "helper_unreachable"
	codePeerMismatch   = "peer_mismatch"
	codeNoPeerCheck    = "peer_check_unavailable"
	codeScanRunning    = "entry_scan_running"
	codeProgram        = "program_location_untrusted"
	codeForeignHome    = "foreign_home_listable"
	codeServerHost     = "server_host_detected"
	codeSharedLocation = "shared_location"
)

const maxTextFromHelper = 4096

// A Finding is a result as the operator sees it. A warning is OK and has a Code.
type Finding struct {
	Check   string `json:"check"`
	OK      bool   `json:"ok"`
	Code    string `json:"code,omitzero"`
	Account string `json:"account,omitzero"`
	Path    string `json:"path,omitzero"`
	Problem string `json:"problem,omitzero"`
	Mend    string `json:"mend,omitzero"` // a command for root

	former   bool // Account was once a session user
	confined bool // a login that no other session user can reach, on a host that then blocks its account alone
	awaited  bool // it stands for an answer that is still to come
}

func failure(check, code, format string, args ...any) Finding {
	return Finding{Check: check, Code: code, Problem: printable(fmt.Sprintf(format, args...))}
}

func warning(check, code, format string, args ...any) Finding {
	f := failure(check, code, format, args...)
	f.OK = true
	return f
}

func (f Finding) of(account string) Finding {
	f.Account = printable(account)
	return f
}

func (f Finding) at(path string) Finding {
	f.Path = printable(path)
	return f
}

// mend quotes each argument, since session users choose the names of their files.
func (f Finding) mend(format string, words ...string) Finding {
	args := make([]any, len(words))
	for i, word := range words {
		args[i] = shell.Quote(printable(word))
	}
	f.Mend = fmt.Sprintf(format, args...)
	return f
}

// printable keeps a helper's words from steering the operator's terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return '?'
		}
		return r
	}, text[:min(len(text), maxTextFromHelper)])
}

// edit marks a finding that is mended in the configuration. A failure may have stopped the service, which then cannot reload.
func (d *Doctor) edit(f Finding) Finding {
	if f.OK || f.Code == codeScanTimeout {
		return f.mend("editor %s && bothy-host reload", d.ConfigPath)
	}
	return f.mend("editor %s && bothy-host restart", d.ConfigPath)
}

func ofAccount(name string, findings []Finding) []Finding {
	for i := range findings {
		findings[i] = findings[i].of(name)
	}
	return findings
}
