package testkit

import (
	"os"
	"testing"
)

// Cgroup returns the folder of a new cgroup, which is emptied and removed when the test ends.
func Cgroup(t testing.TB) string {
	t.Helper()
	for _, mount := range []string{"/sys/fs/cgroup/unified", "/sys/fs/cgroup"} {
		if _, err := os.Stat(mount + "/cgroup.controllers"); err != nil {
			continue
		}
		if dir, err := os.MkdirTemp(mount, "bothy-test-"); err == nil {
			t.Cleanup(func() {
				_ = os.WriteFile(dir+"/cgroup.kill", []byte("1"), 0) // a failure shows in what follows
				Eventually(t, "the cgroup to go", func() bool { return os.RemoveAll(dir) == nil })
			})
			return dir
		}
	}
	Skip(t, "no cgroup can be made", "run as root with cgroup v2 mounted")
	return ""
}
