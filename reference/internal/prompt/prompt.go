// Package prompt asks an operator.
package prompt

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

const maxInput = 64 << 10

var input = bufio.NewReader(io.LimitReader(os.Stdin, maxInput))

// await gives up on a read when the operator presses Ctrl-C.
func await(ctx context.Context, read func() ([]byte, error)) (string, error) {
	var text []byte
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return strings.TrimSpace(strings.TrimPrefix(string(text), "\uFEFF")), err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// Agreed takes anything but a yes for a no, the end of input too.
func Agreed(ctx context.Context, question string) bool {
	fmt.Fprint(os.Stderr, question, " [y/N] ")
	answer, err := await(ctx, func() ([]byte, error) { return input.ReadBytes('\n') })
	if err != nil {
		fmt.Fprintln(os.Stderr)
	}
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
}

// Secret reads from the terminal without echo, or all of a piped input.
func Secret(ctx context.Context, name string) (string, error) {
	fd := int(os.Stdin.Fd())
	before, err := term.GetState(fd)
	if err != nil { // no terminal
		return await(ctx, func() ([]byte, error) { return io.ReadAll(input) })
	}
	fmt.Fprint(os.Stderr, name, " (not shown): ")
	defer fmt.Fprintln(os.Stderr)
	defer func() { _ = term.Restore(fd, before) }() // after Ctrl-C the read never returns to do it
	return await(ctx, func() ([]byte, error) { return term.ReadPassword(fd) })
}
