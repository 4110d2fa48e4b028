package bench

import (
	"io"
	"slices"
	"time"
)

// execRate returns the MB/s at which a command without a PTY moves bytes: its output, or else its input.
func (r *run) execRate(to target, output bool) float64 {
	command, line := to.command, "cat >/dev/null"
	if to.name == bothy.name {
		command = []string{"bothy", "exec", "host"}
	}
	if output {
		line = "while cat " + bulkFile + "; do :; done 2>/dev/null"
	}
	cmd := r.Command(r.b.Context(), append(slices.Clone(command), "echo; "+line+"; true")...)
	cmd.Env = append(cmd.Env, "BOTHY_PASSPHRASE_FILE="+passphraseFile)
	in, err := cmd.StdinPipe()
	check(r.b, err)
	out, err := cmd.StdoutPipe()
	check(r.b, err)
	check(r.b, cmd.Start())
	buffer := make([]byte, 64<<10)
	_, err = io.ReadFull(out, buffer[:1])
	check(r.b, err)
	move := in.Write
	if output {
		move = out.Read
	}
	rate := steadyRate(func() int {
		n, err := move(buffer)
		check(r.b, err)
		return n
	})
	in.Close()
	out.Close()
	check(r.b, cmd.Wait())
	return rate
}

// steadyRate returns the MB/s of repeated moves once TCP's slow start is over.
func steadyRate(move func() int) float64 {
	count := func(d time.Duration) (n int) {
		for end := time.Now().Add(d); time.Now().Before(end); {
			n += move()
		}
		return n
	}
	count(time.Second)
	start := time.Now()
	return float64(count(2*time.Second)) / 1e6 / time.Since(start).Seconds()
}

func (r *run) exec() {
	for range 3 {
		for _, to := range targets[1:] {
			r.note("exec_mb_s", to, r.execRate(to, true))
		}
	}
}

func (r *run) farExec() {
	for _, to := range targets[1:] {
		r.note("far_exec_mb_s", to, r.execRate(to, true))
		r.note("far_exec_input_mb_s", to, r.execRate(to, false))
	}
}
