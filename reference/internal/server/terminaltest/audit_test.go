package terminaltest

import (
	"strings"
	"testing"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/protocol"
)

// AUD-1
func TestTheLongestNamesReachTheAudit(t *testing.T) {
	w, name := oneNode(t), strings.Repeat("n", protocol.MaxName)
	h, version := w.createHost(), "1.0.0+"+name[6:]
	h.Report.Profiles[0].Name, h.Report.SessionUsers[0].OSUser, h.Pairing.HostVersion = name, name, version
	confirmation, request := h.pair().confirmation(), shell()
	confirmation.SessionUsers[0].OSUser, request.Profile = name, name
	must.Get(h.confirm(confirmation))
	h.connect().wantOpen(w.owner.openWith(h.id, request))

	opened := w.audited("terminal.open", "allowed", h.id)[0].detail
	equal(t, "the opening", [2]any{opened["profile"], opened["os_user"]}, [2]any{name, name})
	equal(t, "the assignment", w.audited("host.manage", "allowed", h.id)[1].detail["os_user"], any(name))
	equal(t, "the login", w.audited("host.connect", "allowed", h.id)[0].detail["host_version"], any(version))
}
