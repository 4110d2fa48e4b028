package soak

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol/frame"
)

// A command runs on pipes beside the terminals of [work].
type command struct {
	*device.Process
	done chan error
}

// exec gives take all that a command writes.
func (k *work) exec(line string, take func(frame.Stream, []byte) error) *command {
	p, err := k.server.Owner().Exec(k.t.Context(), k.id, device.ExecOptions{Options: device.Options{Profile: "shell"}, Command: line})
	check(k.t, err)
	k.t.Cleanup(func() { _ = p.Close(context.Background()) })
	c := &command{p, make(chan error, 1)}
	go func() {
		stream, data, err := p.Next()
		for ; err == nil; stream, data, err = p.Next() {
			if err = take(stream, data); err != nil {
				break
			}
		}
		c.done <- err
	}()
	return c
}

func (k *work) expectExit(c *command, want int) {
	k.t.Helper()
	k.await("a command's end", func() bool { return len(c.done) > 0 })
	if code, _ := c.ExitCode(); code != want || !errors.Is(<-c.done, io.EOF) {
		k.t.Errorf("a command ended with %d, want %d", code, want)
	}
}

// startCopy has a command copy its input to both its streams. At finish that input ends.
func (k *work) startCopy() (finish func()) {
	seed := [32]byte{1}
	keys, copies := rand.NewChaCha8(seed), [...]*rand.ChaCha8{frame.Stdout: rand.NewChaCha8(seed), frame.Stderr: rand.NewChaCha8(seed)}
	var sent, copied atomic.Int64
	c := k.exec("tee /dev/stderr; exit 7", func(stream frame.Stream, p []byte) error {
		want := make([]byte, len(p))
		if _, _ = copies[stream].Read(want); string(p) != string(want) {
			k.t.Errorf("a command's stream %d differs after %d bytes of both", stream, copied.Load())
			return io.ErrUnexpectedEOF
		}
		copied.Add(int64(len(p)))
		return nil
	})
	var ending atomic.Bool
	go func() {
		defer c.EndInput()
		for err := error(nil); err == nil && !ending.Load(); {
			part := k.nextInput(keys)
			sent.Add(int64(len(part)))
			_, err = c.Write(part)
		}
	}()
	return func() {
		ending.Store(true)
		if k.expectExit(c, 7); copied.Load() != 2*sent.Load() {
			k.t.Errorf("a command got %d bytes, and wrote %d", sent.Load(), copied.Load())
		}
	}
}

// nextInput is a trickle, unless there is a flood.
func (k *work) nextInput(keys *rand.ChaCha8) []byte {
	part := make([]byte, 16<<10)
	if !k.flood.Load() {
		part = part[:10]
		time.Sleep(50 * time.Millisecond)
	}
	_, _ = keys.Read(part)
	return part
}

// startWishes has a command get an end of input, a shut and a signal from one service. At
// finish, under a later one, each must have had its effect once, and another signal must arrive.
func (k *work) startWishes() (finish func()) {
	var said atomic.Pointer[string]
	said.Store(new(""))
	c := k.exec(`exec perl -e '$|=1; $SIG{PIPE}="IGNORE"; $SIG{USR1}=sub { print "usr1 " }; $SIG{TERM}=sub { print syswrite(STDERR, "x") ? "open" : "shut"; exit 9 };
		print "ready "; print <STDIN>, "eof "; sleep 1 while 1'`, func(_ frame.Stream, p []byte) error {
		said.Store(new(fmt.Sprintf("%s%s", *said.Load(), p)))
		return nil
	})
	hear := func(text string) { k.await(text, func() bool { return strings.Contains(*said.Load(), text) }) }
	hear("ready ")
	check(k.t, c.Shut(frame.Stderr))
	c.EndInput()
	hear("eof ")
	check(k.t, c.Signal(frame.SIGUSR1))
	hear("usr1 ")
	return func() {
		check(k.t, c.Signal(frame.SIGTERM))
		if k.expectExit(c, 9); *said.Load() != "ready eof usr1 shut" {
			k.t.Errorf("a command said %q", *said.Load())
		}
	}
}
