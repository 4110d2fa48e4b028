//go:build compat && linux

package compat

import (
	"os/exec"
	"strings"
	"testing"

	"bothy.example/terminal/conformance/sandbox"
	"bothy.example/terminal/reference/protocol/lock"
)

// useLock comes last, since it leaves the host locked. With a released part in the mix the lock
// refuses and says why. It never opens without its checks.
func (s *site) useLock() {
	m, isolated := s.machine.(*isolatedMachine)
	if !isolated || s.cli != today {
		return
	}
	begin := s.command("lock", "init", "--account", sessionUser, "--host", "lab", "--fingerprint", m.Sh("bothy-host fingerprint"))
	if s.server != today {
		s.expectRefusal(begin, "too old for the lock")
		s.useShell()
		return
	}
	output(s.t, begin)
	s.expectRefusal(s.command("open", "lab"), "the host is not locked")
	if s.host != today {
		s.bothy("lock", "sign-host", "lab", "--exposed", "--fingerprint", m.Sh("bothy-host fingerprint"))
		s.useShell()
		return
	}
	var status struct {
		Code string `json:"lock_code"`
	}
	s.decode(&status, "lock", "status")
	s.awaitHost(func() { m.Sh(`bothy-host lock "$1"`, status.Code) })
	s.useShell()
	s.useCutLink()
}

// A release that knows no lock must not run on without it.
func TestNoDowngradeUndoesTheLock(t *testing.T) {
	eachRelease(t, func(t *testing.T, old build) {
		sandbox.Need(t)
		s := newSite(t, mix{today, today, today}, "")
		s.useLock()
		s.cli = old
		s.expectRefusal(s.command("open", "lab"), "format")
		m := s.machine.(*isolatedMachine)
		m.Put(old.binary(t, host), sandbox.Installer)
		if said, code := m.Try(sandbox.Installer + " doctor"); code == 0 || !strings.Contains(said, "lock") {
			t.Errorf("the released host ended with %d, and printed %q", code, said)
		}
	})
}

// useLockedHost has root lock the host though bothy or the server is a released one. It then opens for nobody.
func (s *site) useLockedHost() {
	m, isolated := s.machine.(*isolatedMachine)
	if !isolated || s.host != today || s.mix == (mix{today, today, today}) {
		return
	}
	s.awaitHost(func() { m.Sh(`bothy-host lock "$1"`, string(lock.LockCode.Of("a statement"))) })
	s.expectRefusal(s.command("open", "lab"), "")
	s.awaitHost(func() { m.Sh("bothy-host unlock") })
	s.useShell()
}

func (s *site) expectRefusal(cmd *exec.Cmd, why string) {
	s.t.Helper()
	cmd.Stdin = strings.NewReader("echo ran $((6*7)); exit\n")
	if got, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(got), why) || strings.Contains(string(got), "ran 42") {
		s.t.Fatalf("%q ended with %v, and printed %q", cmd.Args[1:], err, got)
	}
}
