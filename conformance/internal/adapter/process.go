package adapter

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"syscall"
	"time"
)

// grace is how long a process gets to end by itself, or to show why it has ended.
const grace = 2 * time.Second

// A Process is a command that the runner started, with all that it starts in turn.
type Process struct {
	// Done is closed when the command has ended, and Status then says how.
	Done   chan struct{}
	Status string
	Failed bool

	cmd *exec.Cmd
}

// Launch starts a command whose output is only logged.
func Launch(command []string, log *Log) (*Process, error) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdout = log
	return launch(cmd, log)
}

func launch(cmd *exec.Cmd, log *Log) (*Process, error) {
	cmd.Stderr, cmd.WaitDelay = log, grace/4
	ownGroup(cmd)
	if err := cmd.Start(); err != nil {
		return nil, &Broken{fmt.Sprintf("cannot be started: %v", err)}
	}
	p := &Process{Done: make(chan struct{}), cmd: cmd}
	go func() {
		_ = cmd.Wait() // the state says it all
		p.Status, p.Failed = cmd.ProcessState.String(), !cmd.ProcessState.Success()
		close(p.Done)
	}()
	return p, nil
}

// Stop waits for the process to end, asks it to, waits again, and kills what is left of it.
func (p *Process) Stop(wait time.Duration) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		select {
		case <-p.Done:
		case <-time.After(wait):
		}
		signalGroup(p.cmd.Process, signal)
	}
	<-p.Done
}

// Spawn starts an adapter that speaks on standard input and output.
func Spawn(ctx context.Context, command []string, log *Log) (*Adapter, error) {
	cmd := exec.Command(command[0], command[1:]...)
	stdout, written := io.Pipe()
	cmd.Stdout = written
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	p, err := launch(cmd, log)
	if err != nil {
		return nil, err
	}
	a := newAdapter(ctx, log)
	a.spawned = true
	a.stop = func() {
		stdin.Close()
		if _, broken := errors.AsType[*Broken](context.Cause(a.ctx)); broken {
			p.Stop(grace / 20)
		} else {
			p.Stop(grace)
		}
	}
	go a.pump(func(request []byte) error {
		_, err := stdin.Write(append(request, '\n'))
		return err
	})
	go func() {
		<-p.Done
		written.Close()
	}()
	go func() {
		a.readLines(stdout)
		stdout.Close()
		<-p.Done
		a.fail("ended (%s) before the run was over", p.Status)
	}()
	return a, nil
}

func (a *Adapter) readLines(stdout io.Reader) {
	lines := bufio.NewScanner(stdout)
	lines.Buffer(nil, maxMessage)
	for a.ctx.Err() == nil && lines.Scan() {
		if line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff"))); len(line) > 0 {
			a.receive(line)
		}
	}
	if lines.Err() != nil {
		a.fail("printed a line of more than %d MiB", maxMessage>>20)
	}
}
