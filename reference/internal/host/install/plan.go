// Package install changes the machine for a host: it installs and removes the
// service, and adds and removes session users. All of it needs root.
package install

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"bothy.example/terminal/reference/internal/host/location"
	"bothy.example/terminal/reference/internal/host/shell"
)

// A Plan is what is left to do. It is worked out from the machine, so a second run finds nothing.
type Plan []Step

// A Step is one change, in words and in deed.
type Step struct {
	What string
	do   func(context.Context) error
}

// Print lists the steps.
func (p Plan) Print(w io.Writer) {
	for _, step := range p {
		fmt.Fprintln(w, "  -", step.What)
	}
}

// Apply takes the steps in order, and stops at the first that fails.
func (p Plan) Apply(ctx context.Context) error {
	for _, step := range p {
		if err := step.do(ctx); err != nil {
			return fmt.Errorf("could not %s: %w", step.What, err)
		}
	}
	return nil
}

func (p *Plan) add(do func(context.Context) error, format string, args ...any) {
	*p = append(*p, Step{fmt.Sprintf(format, args...), do})
}

func (p *Plan) run(command ...string) {
	p.add(func(ctx context.Context) error { return run(ctx, command...) }, "run %s", shell.Quote(command...))
}

// write adds a step unless root's file at path already has this content and mode.
func (p *Plan) write(path string, content []byte, mode fs.FileMode) {
	old, err := os.ReadFile(path)
	if n, _ := (location.System{}).Lstat(path); err != nil || n.UID != 0 || n.Mode != mode || !bytes.Equal(old, content) {
		p.add(func(context.Context) error { return writeFile(path, content, mode) }, "write %s (mode %04o)", path, mode)
	}
}

func (p *Plan) remove(path string) {
	if exists(path) {
		p.add(func(context.Context) error { return os.RemoveAll(path) }, "remove %s", path)
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func run(ctx context.Context, command ...string) error {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, strings.TrimSpace(string(out)))
	}
	return nil
}

// writeFile leaves the old file or the new, and can replace a running program.
func writeFile(path string, content []byte, mode fs.FileMode) error {
	if err := makeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".bothy-host-")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(content)
	if err := errors.Join(err, f.Chmod(mode), f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

// makeFolder makes what is missing of a path passable, whatever root's umask is.
func makeFolder(dir string) error {
	if exists(dir) {
		return nil
	}
	return errors.Join(makeFolder(filepath.Dir(dir)), os.Mkdir(dir, 0o755), os.Chmod(dir, 0o755))
}
