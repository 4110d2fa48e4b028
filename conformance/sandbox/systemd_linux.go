package sandbox

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/gofrs/flock"

	"bothy.example/terminal/internal/testkit"
)

const bootstrapScript = `
debootstrap --variant=minbase --include=systemd,dbus,procps bookworm "$1"
rm -r "$1"/var/cache/apt/archives/*.deb "$1"/var/lib/apt/lists/* "$1"/usr/share/doc "$1"/usr/share/locale "$1"/usr/share/man
tar -C "$1" -cf "$1.tar" .`

// The container shares the sandbox's network, and sees only its own cgroup.
const nspawnScript = `
mount -t sysfs sysfs /sys
mount -t cgroup2 cgroup2 /sys/fs/cgroup
systemd-nspawn --quiet --register=no --keep-unit --resolv-conf=off --timezone=off --link-journal=no \
	--console=pipe --machine=sandbox --boot --directory=/srv/debian
exit # keeps this shell as process 1, whose cgroup systemd-nspawn takes for the root`

// NewDebian boots a stock Debian with real systemd, in a container inside a
// sandbox. It can reach the server, if one is given, and has a bothy-host in
// /root, not yet installed.
func NewDebian(t testing.TB, serverURL string) *Host {
	t.Helper()
	Need(t, "debootstrap", "systemd-nspawn")
	tree, err := os.Open(debianTree(t))
	check(t, err)
	defer tree.Close()
	cgroup := newCgroup(t) // first, so that it is removed after the machine has ended
	outer := New(t)
	h := &Host{Outer: outer, Log: new(testkit.Buffer)}
	if serverURL != "" {
		h.Gateway = outer.Reach(serverURL)
	} else {
		outer.Write(CAFile, "", 0o644)
	}
	unpack := outer.Command(t.Context(), "sh", "-ec", "mkdir /srv/debian; tar -C /srv/debian -x; cp --parents /etc/hosts "+CAFile+" /srv/debian")
	unpack.Stdin, unpack.Stderr = tree, h.Log
	check(t, unpack.Run())
	boot := outer.Command(context.Background(), "unshare", "--cgroup", "--pid", "--fork", "--mount-proc", "sh", "-ec", nspawnScript)
	boot.Stdout, boot.Stderr, boot.SysProcAttr = h.Log, h.Log, &syscall.SysProcAttr{UseCgroupFD: true, CgroupFD: int(cgroup.Fd())}
	check(t, boot.Start())
	go func() { _ = boot.Wait() }()
	h.Machine = &Machine{t: t}
	t.Cleanup(h.logJournal)
	testkit.Eventually(t, "systemd to boot", func() bool {
		first, _ := os.ReadFile(filepath.Join(cgroup.Name(), "payload", "init.scope", "cgroup.procs"))
		if h.pid, _ = strconv.Atoi(strings.TrimSpace(string(first))); h.pid == 0 {
			return false
		}
		state, _ := h.Try("systemctl is-system-running --wait")
		return state == "running" || state == "degraded"
	})
	h.Sh(`y=/proc/sys/kernel/yama; if [ -d $y ]; then mount -t tmpfs -o mode=755 sandbox $y; echo 1 >$y/ptrace_scope; fi`)
	h.Put(testkit.Binary(t, "reference/cmd/bothy-host"), Installer)
	return h
}

func (h *Host) logJournal() {
	if h.t.Failed() {
		h.t.Logf("the container's console:\n%s", h.Log)
	}
	if h.t.Failed() && h.pid != 0 {
		journal, _ := h.Try("journalctl --no-pager --lines=80")
		h.t.Logf("its journal:\n%s", journal)
	}
}

// debianTree returns an archive of the tree, which it fetches the first time.
func debianTree(t testing.TB) string {
	t.Helper()
	archive := filepath.Join(testkit.Root(t), ".tools", "debian-bookworm.tar")
	check(t, os.MkdirAll(filepath.Dir(archive), 0o755))
	lock := flock.New(archive + ".lock")
	check(t, lock.Lock())
	defer lock.Close()
	if _, err := os.Stat(archive); err == nil {
		return archive
	}
	draft, err := os.MkdirTemp(filepath.Dir(archive), "debian-")
	check(t, err)
	defer os.RemoveAll(draft)
	// Its mounts and processes end with these namespaces.
	out, err := exec.Command("unshare", "--mount", "--pid", "--fork", "--kill-child", "sh", "-ec", bootstrapScript, "sh", draft+"/tree").CombinedOutput()
	if err != nil {
		testkit.Skip(t, "debootstrap failed: "+string(out[max(0, len(out)-500):]), "run the test once with Debian's archive in reach")
	}
	check(t, os.Rename(draft+"/tree.tar", archive))
	return archive
}

// newCgroup makes a cgroup below this process's own.
func newCgroup(t testing.TB) *os.File {
	t.Helper()
	membership, err := os.ReadFile("/proc/self/cgroup")
	check(t, err)
	_, own, _ := strings.Cut(string(membership), "0::")
	for _, mount := range []string{"/sys/fs/cgroup", "/sys/fs/cgroup/unified"} {
		parent := filepath.Join(mount, strings.TrimSpace(own))
		if _, err := os.Stat(filepath.Join(parent, "cgroup.controllers")); err != nil {
			continue
		}
		if dir, err := os.MkdirTemp(parent, "bothy-test-"); err == nil {
			cgroup, err := os.Open(dir)
			check(t, err)
			t.Cleanup(func() {
				cgroup.Close()
				testkit.Eventually(t, "the container's cgroup to empty", func() bool { return removeCgroup(dir) == nil })
			})
			return cgroup
		}
	}
	testkit.Skip(t, "no cgroup v2 can be made here", "run the tests outside a container, or in a privileged one")
	return nil
}

func removeCgroup(dir string) (err error) {
	var folders []string
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			folders = append(folders, path)
		}
		return nil
	})
	for _, folder := range slices.Backward(folders) {
		err = syscall.Rmdir(folder)
	}
	return err
}
