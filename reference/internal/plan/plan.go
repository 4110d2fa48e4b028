// Package plan lists changes to the machine, so that an operator sees them before root makes them.
package plan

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

	"bothy.example/terminal/reference/internal/atomicfile"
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

// Add adds a step.
func (p *Plan) Add(do func(context.Context) error, format string, args ...any) {
	*p = append(*p, Step{fmt.Sprintf(format, args...), do})
}

// Run adds a step that runs a command.
func (p *Plan) Run(command ...string) {
	p.Add(func(ctx context.Context) error { return Run(ctx, command...) }, "run %s", strings.Join(command, " "))
}

// Write adds a step unless root's file at path already has this content and mode.
func (p *Plan) Write(path string, content []byte, mode fs.FileMode) {
	old, err := os.ReadFile(path)
	if info, missing := os.Lstat(path); err != nil || missing != nil || !isRoots(info) || info.Mode() != mode || !bytes.Equal(old, content) {
		p.Add(func(context.Context) error { return WriteFile(path, content, mode) }, "write %s (mode %04o)", path, mode)
	}
}

// Remove adds a step if there is anything at path.
func (p *Plan) Remove(path string) {
	if Exists(path) {
		p.Add(func(context.Context) error { return os.RemoveAll(path) }, "remove %s", path)
	}
}

// Exists reports whether there is anything at path.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Run runs a command now. Its error holds the output.
func Run(ctx context.Context, command ...string) error {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, strings.TrimSpace(string(out)))
	}
	return nil
}

// WriteFile leaves the old file or the new, and can replace a running program.
func WriteFile(path string, content []byte, mode fs.FileMode) error {
	if err := MakeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	return atomicfile.Publish(path, func(f *os.File) error { return errors.Join(atomicfile.Text(content)(f), f.Chmod(mode)) }, os.Rename)
}

// MakeFolder makes what is missing of a path passable, whatever root's umask is.
func MakeFolder(dir string) error {
	if Exists(dir) {
		return nil
	}
	return errors.Join(MakeFolder(filepath.Dir(dir)), os.Mkdir(dir, 0o755), os.Chmod(dir, 0o755))
}

// HasSystemd reports whether systemd has booted this machine.
func HasSystemd() bool { return Exists("/run/systemd/system") }
