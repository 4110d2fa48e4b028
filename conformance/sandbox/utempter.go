package sandbox

import (
	"path/filepath"

	"bothy.example/terminal/internal/testkit"
)

// InstallUtempter gives the machine a utmp and the real machine's utempter, or skips the test.
func (m *Machine) InstallUtempter() {
	m.t.Helper()
	found, _ := filepath.Glob("/usr/lib/*/utempter/utempter")
	if len(found) == 0 {
		testkit.Skip(m.t, "utempter is not installed", "apt-get install libutempter0")
	}
	m.Put(found[0], found[0])
	m.Sh(`touch /run/utmp; chgrp utmp /run/utmp "$1"; chmod 664 /run/utmp; chmod 2755 "$1"`, found[0])
}
