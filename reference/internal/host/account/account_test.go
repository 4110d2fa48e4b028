package account

import "testing"

// HST-26
func TestWhichHomesAreSomebodys(t *testing.T) {
	const nologin = "/usr/sbin/nologin"
	for _, c := range []struct {
		uid         uint32
		home, shell string
		want        bool
	}{
		{0, "/root", "/bin/bash", true}, {1000, "/srv/ann", nologin, true}, {101, "/var/lib/postgresql", "/bin/bash", true},
		{999, "/home/ci", nologin, true}, {4, "/bin", "/bin/sync", false}, {33, "/var/www", nologin, false},
		{65534, "/var/lib/nobody", nologin, false}, {1001, "/", "/bin/sh", false}, {1002, "", "/bin/sh", false},
	} {
		a := Account{Home: c.home, Shell: c.shell}
		if a.UID = c.uid; a.HasOwnHome() != c.want {
			t.Errorf("%+v: got %v", c, !c.want)
		}
	}
}
