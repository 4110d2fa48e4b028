package bench

import (
	"flag"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"bothy.example/terminal/conformance/sandbox"
)

var only = flag.String("only", "", "take only the measurements whose names match this `regexp`")

const farRoundTrip = 50 * time.Millisecond

// A target is one way to a shell.
type target struct {
	name    string
	command []string
	// The names of the processes in the middle and at the far end.
	relay, host string
	// idle is how many sessions show their memory. Go's heap grows in steps, so it takes more.
	idle int
}

var (
	bare    = target{name: "pty", command: []string{"sh", "-l"}}
	ssh     = target{"ssh", []string{"ssh", "-p", "2201", "server.test"}, "", "sshd-target", 10}
	sshJump = target{"ssh_jump", []string{"ssh", "-J", "server.test:2202", "-p", "2201", "server.test"}, "sshd-jump", "sshd-target", 10}
	bothy   = target{"bothy", []string{"bothy", "open", "host"}, "bothy-server", "bothy-host|bothy-reaper", 100}
	targets = []target{bare, ssh, sshJump, bothy}
)

// A run collects samples, by metric and target.
type run struct {
	*lab
	samples map[string]map[string][]float64
}

func BenchmarkAgainstSSH(b *testing.B) {
	wanted, err := regexp.Compile(*only)
	check(b, err)
	r := &run{newLab(b), map[string]map[string][]float64{}}
	goFar := sync.OnceFunc(r.goFar)
	for _, m := range []struct {
		name    string
		measure func()
	}{
		// Memory comes first, as a heap that a flood has grown would hide what sessions add.
		{"memory", r.idleMemory}, {"open", r.opening}, {"echo", r.echo}, {"bulk", r.bulk},
		{"exec", r.exec}, {"interrupt", r.interrupt}, {"supervised", r.supervisedMemory},
		{"far_open", r.farOpening}, {"far_flood", r.farFlood}, {"far_exec", r.farExec},
	} {
		if !wanted.MatchString(m.name) {
			continue
		}
		if strings.HasPrefix(m.name, "far_") {
			goFar()
		}
		m.measure()
	}
	r.report()
}

func (r *run) note(metric string, to target, value float64) {
	if r.samples[metric] == nil {
		r.samples[metric] = map[string][]float64{}
	}
	r.samples[metric][to.name] = append(r.samples[metric][to.name], value)
}

// rounds gives each target a new session in turn, so that a slow spell of the machine hits all alike.
func (r *run) rounds(n int, targets []target, measure func(target, *terminal)) {
	for range n {
		for _, to := range targets {
			t := open(r.b, r.Machine, to.command)
			measure(to, t)
			t.close()
		}
	}
}

func (r *run) opening() {
	r.rounds(11, targets, func(to target, t *terminal) { r.note("open_ms", to, milliseconds(t.opened)) })
	defer r.useKey(r.quickKey)
	r.useKey(r.stretchedKey)
	r.rounds(3, targets[2:], func(to target, t *terminal) { r.note("open_passphrase_ms", to, milliseconds(t.opened)) })
}

func (r *run) echo() {
	r.rounds(7, targets, func(to target, t *terminal) {
		times := t.echo()
		r.note("echo_p50_us", to, quantile(times, 0.5))
		r.note("echo_p99_us", to, quantile(times, 0.99))
	})
}

func (r *run) bulk() {
	r.rounds(3, targets, func(to target, t *terminal) { r.note("bulk_mb_s", to, t.bulk()) })
}

func (r *run) interrupt() {
	r.rounds(3, targets, func(to target, t *terminal) { r.note("interrupt_ms", to, t.interrupt()) })
}

func (r *run) idleMemory() {
	for _, to := range targets[1:] {
		relay, host := r.perSession(to)
		r.note("host_kib", to, host)
		if to.relay != "" {
			r.note("relay_kib", to, relay)
		}
	}
}

// supervisedMemory is for a host without cgroups, where each session has a reaper.
func (r *run) supervisedMemory() {
	r.pair("supervised", r.Machine)
	to := bothy
	to.command, to.idle = []string{"bothy", "open", "supervised"}, 30
	_, host := r.perSession(to)
	r.note("host_supervised_kib", to, host)
}

// perSession returns what each idle session adds, once a first one is open.
func (r *run) perSession(to target) (relay, host float64) {
	defer open(r.b, r.Machine, to.command).close()
	relay, host = r.memory(to.relay), r.memory(to.host)
	for range to.idle {
		defer open(r.b, r.Machine, to.command).close()
	}
	return (r.memory(to.relay) - relay) / float64(to.idle), (r.memory(to.host) - host) / float64(to.idle)
}

// goFar puts a round trip of 50 ms on every connection from now on: the device's and the host's, and each of ssh.
func (r *run) goFar() {
	r.Far(farRoundTrip)
	r.resolve(sandbox.FarAddress)
	r.host.Restart()
	r.awaitHost("host")
}

// farOpening also times the way back after a reset, which for ssh is a new login.
func (r *run) farOpening() {
	beside := open(r.b, r.Machine, bare.command)
	defer beside.close()
	r.rounds(3, targets[1:], func(to target, t *terminal) {
		r.note("far_open_ms", to, milliseconds(t.opened))
		back := t.opened
		if to.name == bothy.name {
			back = r.resume(t, beside)
		}
		r.note("far_resume_ms", to, milliseconds(back))
	})
}

// resume has a shell that is open already reset the connections of t, so that entering the sandbox is not timed.
func (r *run) resume(t, beside *terminal) time.Duration {
	ports := func() []string {
		return strings.Fields(r.Sh(`ss -Htnp state established dport = 8443 | awk '/"bothy"/ { sub(/.*:/, "", $3); print $3 }'`))
	}
	time.Sleep(time.Second) // attempts to attach keep their distance (DEV-36)
	before := ports()
	took := t.resume(func() {
		beside.send("ss -HtK sport = " + strings.Join(before, " or sport = ") + "\n")
		beside.until(prompt)
	})
	if after := ports(); len(before) == 0 || slices.ContainsFunc(after, func(p string) bool { return slices.Contains(before, p) }) {
		r.b.Fatalf("no reset: the client had the ports %q and has %q, and ss said %q", before, after, beside.tail)
	}
	return took
}

func (r *run) farFlood() {
	r.rounds(1, targets[1:], func(to target, t *terminal) {
		r.note("far_interrupt_ms", to, t.interrupt())
		r.note("far_mb_s", to, t.flood())
	})
}
