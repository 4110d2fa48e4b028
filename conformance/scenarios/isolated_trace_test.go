package scenarios

import (
	"crypto/rand"
	"errors"
	"regexp"
	"strings"

	"bothy.example/terminal/conformance/sandbox"
	"bothy.example/terminal/internal/testkit"
)

func init() { register(traceSteps, "TM-T25") }

var (
	// A call with a path in a home, or with a descriptor that strace -y shows to be there.
	callOnHome = regexp.MustCompile(`(?m)^\d+ +\w*(open|stat|access|readlink|xattr|exec|chdir)\w*\(.*"/home/.*$|^.*\d</home/.*$`)
	newProcess = regexp.MustCompile(`(?m)^(\d+) +(?:<\.\.\. )?(?:clone3?|v?fork)\b.* = (\d+)$`)
)

func traceSteps(sc stepper, w *world) {
	h, c, token := theIsolatedHost(w), theCanaries(w), rand.Text()
	var service, others string // their system calls
	c.places["the host's log"] = func() string { return h.Log.String() }
	c.places["the host's state files"] = func() string {
		return h.Sh(`find "$1" /run/bothy-host /etc/bothy-host -type f -exec cat {} +`, sandbox.StateDir)
	}
	c.places["the service's system calls"] = func() string { return service }
	c.places["the other processes' system calls"] = func() string { return others }
	c.places["the log of starts"] = func() string { return h.Read(sandbox.Starts) }

	sc.Step(`^bob's login holds a canary$`, func() error {
		c.canaries = []string{token}
		return h.runAs("bob", `umask 077; mkdir ~/.claude; echo "{\"token\": \"$1\"}" >~/.claude/.credentials.json`, token)
	})
	sc.Step(`^the system calls of all that the host starts from now on are traced$`, func() {
		log := h.Start("strace", "-f", "-y", "-s", "1000000", "-o", "/root/trace", "-e", "trace=%file,%desc,%network,%process",
			"-p", h.Sh(`pgrep -xf 'bothy-host supervise'`))
		testkit.Eventually(w.T, "strace to attach", func() bool { return strings.Contains(log.String(), "attached") })
	})
	sc.Step(`^the service's calls hold its start and the local channel, up to the session's end$`, func() {
		pid := h.Sh("pgrep -o -u bothy-host")
		testkit.Eventually(w.T, "the session's end in the trace", func() bool {
			service, others = splitTrace(h.Read("/root/trace"), pid)
			return strings.Contains(service, `\"op\":\"gone\"`)
		})
		w.check(equal(strings.Contains(service, sandbox.StateDir+"/keys.json"), true, "it is seen to read its keys"))
	})
	sc.Step(`^none of them is on a file in a home, as some of the other processes' are$`, func() error {
		return errors.Join(equal(callOnHome.FindString(service), "", "a call on a home"), equal(callOnHome.MatchString(others), true, "others have one"))
	})
}

// splitTrace sets apart the lines of a process, with its threads and children.
func splitTrace(trace, pid string) (its, others string) {
	parents := map[string]string{}
	for _, match := range newProcess.FindAllStringSubmatch(trace, -1) {
		parents[match[2]] = match[1]
	}
	lines := map[bool]*strings.Builder{true: {}, false: {}}
	for line := range strings.Lines(trace) {
		caller, _, _ := strings.Cut(line, " ")
		for caller != pid && caller != "" {
			caller = parents[caller]
		}
		lines[caller == pid].WriteString(line)
	}
	return lines[true].String(), lines[false].String()
}
