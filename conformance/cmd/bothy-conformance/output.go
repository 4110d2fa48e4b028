package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"bothy.example/terminal/conformance/internal/report"
	"bothy.example/terminal/conformance/internal/suite"
)

// A watchedOutput ends the run when nobody reads it any more, as behind head.
type watchedOutput struct {
	io.Writer
	fail context.CancelCauseFunc
	err  error
}

func (w *watchedOutput) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	if err != nil {
		w.err = err
		w.fail(err)
	}
	return n, err
}

type reportFile struct {
	flag, path string
	write      func(io.Writer, *suite.Report) error
}

func (o *options) files() []reportFile {
	all := []reportFile{{"--json", o.json, report.JSON}, {"--junit", o.junit, report.JUnit}, {"--html", o.html, report.HTML}}
	return slices.DeleteFunc(all, func(f reportFile) bool { return f.path == "" })
}

// checkFiles finds a report that cannot be written before the run, and changes no file that exists.
func (o *options) checkFiles() error {
	flagOf := map[string]string{}
	if o.known != "" {
		flagOf[filepath.Clean(o.known)] = "--known-failing"
	}
	for _, f := range o.files() {
		if other, taken := flagOf[filepath.Clean(f.path)]; taken {
			return fmt.Errorf("%s and %s name the same file", other, f.flag)
		}
		flagOf[filepath.Clean(f.path)] = f.flag
		file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE, 0o644)
		if err != nil {
			return fmt.Errorf("%s: %w", f.flag, err)
		}
		file.Close()
	}
	return nil
}

func (o *options) writeFiles(r *suite.Report) (errs error) {
	for _, f := range o.files() {
		var text bytes.Buffer
		err := f.write(&text, r)
		if err == nil {
			err = os.WriteFile(f.path, text.Bytes(), 0o644)
		}
		if err != nil {
			errs = errors.Join(errs, fmt.Errorf("%s: %w", f.flag, err))
		}
	}
	return errs
}

// rerun returns the command that runs one case again.
func (o *options) rerun(cmd *cobra.Command, name string) string {
	words := []string{os.Args[0], o.role, "--run", "^" + regexp.QuoteMeta(name) + "$"}
	if o.listen.on {
		words = append(words, "--listen")
	}
	if o.listen.timers {
		words = append(words, "--timers")
	}
	for _, name := range []string{"address", "tls", "serve", "proxy", "level", "timeout", "slack"} {
		if flag := cmd.Flag(name); flag != nil && flag.Changed {
			words = append(words, "--"+name, flag.Value.String())
		}
	}
	if len(o.command) > 0 {
		words = append(append(words, "--"), o.command...)
	}
	for i := range words {
		words[i] = quote(words[i])
	}
	return strings.Join(words, " ")
}

var plainWord = regexp.MustCompile(`^[\w./:=+-]+$`)

// quote is for a POSIX shell, and on Windows for PowerShell.
func quote(word string) string {
	switch windows := runtime.GOOS == "windows"; {
	case plainWord.MatchString(word), windows && plainWord.MatchString(strings.ReplaceAll(word, `\`, "/")):
		return word
	case windows:
		return "'" + strings.ReplaceAll(word, "'", "''") + "'"
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// newProgress returns what shows each result as it comes, and what tidies up after it.
func newProgress(cmd *cobra.Command, verbose bool) (show func(done, total int, r *suite.Result), tidy func()) {
	if verbose {
		return func(_, _ int, r *suite.Result) {
			fmt.Fprintf(cmd.OutOrStdout(), "%-8s%s (%.2f s)\n", r.Status, r.Name, r.Seconds)
		}, func() {}
	}
	terminal, ok := cmd.ErrOrStderr().(*os.File)
	if !ok || !term.IsTerminal(int(terminal.Fd())) {
		return nil, func() {}
	}
	width, _, _ := term.GetSize(int(terminal.Fd()))
	width = min(max(width, 40), 100) - 1
	failed := 0
	return func(done, total int, r *suite.Result) {
		if r.Status == suite.Failed {
			failed++
		}
		fmt.Fprintf(terminal, "\r%-*.*s", width, width, fmt.Sprintf("%d/%d, %d failed  %s", done, total, failed, r.Name))
	}, func() { fmt.Fprintf(terminal, "\r%*s\r", width, "") }
}
