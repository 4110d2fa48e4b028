package ptyhelper

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"bothy.example/terminal/reference/internal/host/boundary/subreaper"
)

// A reaper is the subreaper of one session: whatever the session orphans becomes
// its child. A Go process takes more than a MiB, so the reaper spends the session
// as /bin/sh. Its children and its role stay with it across each exec:
//
//   - begin: this binary becomes a subreaper, and turns into the shell.
//   - lead: the shell's one job is this binary again, which turns into the session's program.
//   - end: once that exits or the reaper is dismissed, the shell turns into this
//     binary, kills all that is left, and reports on standard output.
//
// The death of the helper dismisses it too, so a helper takes its sessions with it.
const (
	reaperName = "bothy-reaper"
	stageFlag  = "--reaper-stage"
	dismissal  = unix.SIGUSR1
	maxReport  = 64 << 10

	// The descriptors that a reaper is given. The program's three standard files begin at firstStdio.
	leaderSocket, firstStdio, ownBinary, ownShell = 3, 4, 7, 8

	// While it waits for its job, a shell also collects the orphans that end.
	vigil = `trap '' HUP INT TERM; end() { trap '' USR1; exec /proc/self/fd/7 $0 end $1; }; trap 'end 137' USR1; ` +
		`printf ` + reaperName + ` >/proc/self/task/$$/comm; /proc/self/fd/7 $0 lead & exec 3<&- 4<&- 5<&- 6<&- 8<&-; wait $!; code=$?; ` +
		`if [ "$` + lingers + `" ]; then trap 'end $code' USR1; echo '{"exited":true}'; read -r _ <&1; fi; end $code`
	// With this variable set, the shell reports that its job has exited, and goes on waiting.
	lingers = "LINGERS"
)

type reaperReport struct {
	Leader   int    `json:"leader,omitzero"`
	Error    string `json:"error,omitzero"`
	Exited   bool   `json:"exited,omitzero"`
	ExitCode int32  `json:"exit_code,omitzero"`
}

// canReap keeps a binary that knows no stages from being started as a reaper.
var canReap bool

// ReapIfAsked comes first in the main function of every binary that holds a helper.
// In a process that was started for a stage of a reaper it does that work, and does not return.
func ReapIfAsked() {
	if canReap = true; len(os.Args) < 3 || os.Args[1] != stageFlag {
		return
	}
	runtime.LockOSThread() // an exec keeps the settings of the thread that makes it
	var last reaperReport
	switch stage := os.Args[2]; stage {
	case "begin":
		_ = json.NewEncoder(os.NewFile(leaderSocket, "helper")).Encode(reaperReport{Error: begin().Error()})
	case "lead":
		helper := os.NewFile(leaderSocket, "helper")
		_ = json.NewEncoder(helper).Encode(reaperReport{Error: lead(helper).Error()})
		syscall.Exit(1)
	default:
		signal.Ignore(unix.SIGTERM, unix.SIGQUIT, unix.SIGPIPE)
		subreaper.Clear()
		code, _ := strconv.ParseUint(os.Args[len(os.Args)-1], 10, 8) // the shell's $? is what FRM-9 asks for
		last.ExitCode = int32(code)
	}
	_ = json.NewEncoder(os.Stdout).Encode(last)
	syscall.Exit(0)
}

// begin returns only if it fails.
func begin() error {
	if err := errors.Join(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0), unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(dismissal), 0, 0, 0)); err != nil {
		return err
	}
	return fmt.Errorf("running /bin/sh: %w", syscall.Exec(fmt.Sprint("/proc/self/fd/", ownShell), []string{"sh", "-c", vigil, stageFlag}, os.Environ()))
}

// lead returns only if it fails.
func lead(helper *os.File) error {
	var p program
	if err := errors.Join(protect(), json.NewDecoder(helper).Decode(&p)); err != nil {
		return err
	}
	// This fails if the helper died before the shell could be told of that.
	if err := json.NewEncoder(helper).Encode(reaperReport{Leader: os.Getpid()}); err != nil {
		return err
	}
	for fd := leaderSocket; fd <= ownShell; fd++ {
		unix.CloseOnExec(fd)
	}
	_, err := unix.Setsid()
	for fd := range 3 {
		err = errors.Join(err, unix.Dup3(firstStdio+fd, fd, 0))
	}
	if term.IsTerminal(0) {
		err = errors.Join(err, unix.IoctlSetInt(0, unix.TIOCSCTTY, 0))
	}
	if err := errors.Join(err, os.Chdir(p.Dir)); err != nil {
		return err
	}
	return fmt.Errorf("in %s: running %s: %w", p.Dir, p.Path, syscall.Exec(p.Path, p.argv(), p.Env))
}
