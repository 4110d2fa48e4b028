package ptyhelper

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"bothy.example/terminal/reference/internal/host/layout"
	"bothy.example/terminal/reference/internal/host/machine"
)

// An Account is the one that a helper runs in.
type Account struct{ Name, Home, Shell string }

// CurrentAccount looks up this process's user. It asks getent, because os/user
// knows no shells and, without cgo, no directory services.
func CurrentAccount() (Account, error) {
	cmd := exec.Command("/usr/bin/getent", "passwd", strconv.Itoa(os.Getuid()))
	cmd.Env = []string{}
	out, err := cmd.Output()
	if err != nil {
		return Account{}, fmt.Errorf("looking up user %d with getent: %w", os.Getuid(), err)
	}
	fields := strings.Split(strings.TrimSuffix(string(out), "\n"), ":")
	if len(fields) != 7 {
		return Account{}, fmt.Errorf("the passwd entry of user %d has %d fields, not 7", os.Getuid(), len(fields))
	}
	return Account{Name: fields[0], Home: fields[5], Shell: cmp.Or(fields[6], "/bin/sh")}, nil
}

// Environ returns the allow-listed environment of a program in the account,
// with extra, a list of NAME=value, laid over it.
func (a Account) Environ(extra ...string) []string {
	env := []string{
		"HOME=" + a.Home, "USER=" + a.Name, "LOGNAME=" + a.Name, "SHELL=" + a.Shell,
		"PATH=" + layout.DefaultPath, "TERM=xterm-256color", "LANG=" + locale(os.Getenv("LANG")),
	}
	for _, entry := range extra {
		name, _, _ := strings.Cut(entry, "=")
		env = slices.DeleteFunc(env, func(old string) bool { return strings.HasPrefix(old, name+"=") })
		env = append(env, entry)
	}
	return env
}

// locale keeps the machine's language if it uses UTF-8, as every device does.
func locale(lang string) string {
	if strings.Contains(strings.ReplaceAll(strings.ToLower(lang), "-", ""), ".utf8") {
		return lang
	}
	return "C.UTF-8"
}

// A program is a command with nothing left to fill in.
type program struct {
	Path, Dir string
	Argv, Env []string
	Line      []byte // a last argument, apart because JSON would mend a string that is not UTF-8
	Pipes     bool   // it has no terminal, and what it leaves running is not killed unasked (EXE-16)
}

func (p program) argv() []string {
	if len(p.Line) == 0 {
		return p.Argv
	}
	return append(slices.Clone(p.Argv), string(p.Line))
}

func (a Account) program(c machine.Command) program {
	p := program{Path: c.Path, Dir: cmp.Or(c.Dir, a.Home), Env: a.Environ(c.Env...)}
	name := c.Path
	if c.Path == "" {
		p.Path, name = a.Shell, "-"+filepath.Base(a.Shell) // the dash asks for a login shell
	}
	p.Argv = append([]string{name}, c.Args...)
	if len(c.Line) > 0 { // EXE-8
		p.Argv, p.Line = []string{filepath.Base(a.Shell), "-c"}, c.Line
	}
	if p.Pipes = c.Pipes; p.Pipes {
		p.Env = slices.DeleteFunc(p.Env, func(entry string) bool {
			return strings.HasPrefix(entry, "TERM=") || strings.HasPrefix(entry, "COLORTERM=")
		})
	}
	return p
}
