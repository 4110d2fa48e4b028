package scenarios

import (
	"errors"
	"os/exec"
	"slices"
	"strings"

	"bothy.example/terminal/internal/testkit"
)

// processSteps are about what a session leaves running.
func (h *isolatedHost) processSteps(sc stepper) {
	sc.Step(`^bob has a session with stubborn children$`, func() { h.sessions["bob"] = h.openShell("bob"); h.startChildren() })
	sc.Step(`^bob's shell starts stubborn children$`, h.startChildren)
	sc.Step(`^bob's stubborn children run$`, func() error { return equal(h.childrenRun(), true, "they run") })
	sc.Step(`^none of (\w+)'s processes is left$`, h.awaitNoProcess)
	sc.Step(`^the host is running, and delegates a cgroup to bob's helper$`, h.superviseInCgroup)
	sc.Step(`^bob's shell leaves its cgroup$`, func() error {
		const show = "grep ^0:: /proc/self/cgroup"
		before, _ := h.typeInto(h.sessions["bob"], show)
		after, _ := h.typeInto(h.sessions["bob"], "echo $$ >/sys/fs/cgroup/cgroup.procs; "+show)
		return errors.Join(equal(strings.HasPrefix(before, "0::/session-"), true, before), equal(after, "0::/", "its cgroup"))
	})
}

func (h *isolatedHost) startChildren() {
	h.typeInto(h.sessions["bob"], `(trap '' HUP TERM; setsid sleep 998 & nohup sleep 999 &) >/dev/null 2>&1`)
	testkit.Eventually(h.w.T, "the children to run", h.childrenRun)
}

func (h *isolatedHost) childrenRun() bool {
	running := h.Processes("bob")
	return slices.Contains(running, "sleep 998") && slices.Contains(running, "sleep 999")
}

// awaitNoProcess allows a helper, since a new one comes for each round of checks.
func (h *isolatedHost) awaitNoProcess(user string) {
	testkit.Eventually(h.w.T, user+"'s processes to end", func() bool {
		return !slices.ContainsFunc(h.Processes(user), func(command string) bool { return !strings.HasSuffix(command, "pty-helper") })
	})
}

// superviseInCgroup does what Delegate= does under systemd. The sandbox sees no cgroup but the test's own.
func (h *isolatedHost) superviseInCgroup() {
	h.pair()
	inside := h.Command(h.w.ctx, "sh", "-ec", `mkdir -p /sys/fs/cgroup; mount -t cgroup2 sandbox /sys/fs/cgroup; cd /sys/fs/cgroup
		chmod 755 .; chown bob . cgroup.procs; cd /; exec bothy-host supervise`)
	// After nsenter, which would else join the sandbox's cgroup namespace again.
	at := len(inside.Args) - 3
	args := append(append(inside.Args[:at:at], "unshare", "--cgroup"), inside.Args[at:]...)
	cmd := exec.Command("sh", append([]string{"-ec", `echo $$ >"$0/cgroup.procs"; exec "$@"`, testkit.Cgroup(h.w.T)}, args...)...)
	cmd.Env, cmd.Stdout, cmd.Stderr = inside.Env, h.Log, h.Log
	h.w.check(cmd.Start())
	go func() { _ = cmd.Wait() }() // it is killed with the cgroup
	h.awaitLogin()
}
