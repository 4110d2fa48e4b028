package supervise

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"bothy.example/terminal/reference/internal/host/layout"
)

const (
	restartDelay = time.Second
	stopTimeout  = 15 * time.Second
)

// keepService runs the service until ctx ends or it refuses. It reports nil for each start, and a reason for each end.
func (s *supervisor) keepService(ctx context.Context, report func(error)) {
	for {
		code, err := s.runService(ctx, func() { report(nil) })
		if ctx.Err() == nil && (code == 0 || code == layout.ExitRefused) { // after a crash the sessions wait for the next service (SUR-4)
			_ = s.ResetAll(ctx)
		}
		report(err)
		if ctx.Err() != nil {
			return
		}
		if code == layout.ExitRefused { // HST-41
			s.Log.Error("the service refused to run and is not started again; see bothy-host doctor, then bothy-host restart")
			return
		}
		s.Log.Warn("the service ended and is started again", "error", err)
		select {
		case <-ctx.Done():
			return
		case <-time.After(restartDelay):
		}
	}
}

// runService runs the service once, and hears from it as systemd would. The error says why it ended.
func (s *supervisor) runService(ctx context.Context, started func()) (code int, err error) {
	_ = os.Remove(layout.NotifySocket) // left by a kill
	notices, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Net: "unixgram", Name: layout.NotifySocket})
	if err != nil {
		return -1, err
	}
	defer os.Remove(layout.NotifySocket)
	defer notices.Close()
	cmd := exec.CommandContext(ctx, s.Program, "run", "--config", s.ConfigPath)
	cmd.Dir, cmd.Stdout, cmd.Stderr = "/", os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(), "NOTIFY_SOCKET="+layout.NotifySocket)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM}
	cmd.Cancel, cmd.WaitDelay = func() error {
		if errors.Is(context.Cause(ctx), errReplaced) {
			return cmd.Process.Signal(syscall.SIGUSR2)
		}
		return cmd.Process.Signal(syscall.SIGTERM)
	}, stopTimeout
	s.service.Own(cmd)
	if err := shareWith(layout.NotifySocket, s.service.GID); err != nil {
		return -1, err
	}
	if err := s.store.start(cmd); err != nil {
		return -1, err
	}
	s.Log.Info("started the service", "pid", cmd.Process.Pid)
	status := make(chan string, 1)
	go func() { status <- s.hear(notices, started) }()
	_ = cmd.Wait()
	if _, err := notices.WriteTo(nil, notices.LocalAddr()); err != nil { // it queues behind the service's last words
		notices.Close()
	}
	return cmd.ProcessState.ExitCode(), errors.New(cmp.Or(<-status, fmt.Sprint("the service ended with ", cmd.ProcessState)))
}

// hear reads notices up to an empty one, and returns the last status.
func (s *supervisor) hear(notices *net.UnixConn, started func()) (status string) {
	for buffer, oob := make([]byte, 4096), make([]byte, unix.CmsgSpace(4)); ; {
		n, oobn, _, _, _ := notices.ReadMsgUnix(buffer, oob)
		var fds []int
		if messages, _ := unix.ParseSocketControlMessage(oob[:max(oobn, 0)]); len(messages) > 0 {
			fds, _ = unix.ParseUnixRights(&messages[0])
		}
		notice := map[string]string{}
		for line := range strings.SplitSeq(string(buffer[:max(n, 0)]), "\n") {
			name, value, _ := strings.Cut(line, "=")
			notice[name] = value
		}
		if s.store.take(notice, fds); n <= 0 {
			return status
		}
		if status = cmp.Or(notice["STATUS"], status); notice["READY"] == "1" {
			started()
		}
	}
}
