package supervise

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"bothy.example/terminal/reference/internal/host/layout"
)

// A socket starts its user's helper whenever a connection waits and none runs.
type socket struct {
	Options
	user     string
	listener *os.File
	stop     func(error) // ends serve

	mu     sync.Mutex // held while a keeper starts, so that its helper is known before it is asked for
	keeper *keeper
}

type keeper struct {
	helperPID int
	dismiss   func() error
	gone      chan struct{}
}

// listen makes a socket that only root and the given group can reach.
func listen(path string, gid uint32) (*net.UnixListener, error) {
	if err := os.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	l, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: path})
	if err != nil {
		return nil, err
	}
	if err := shareWith(path, gid); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

func shareWith(path string, gid uint32) error {
	return errors.Join(os.Chown(path, 0, int(gid)), os.Chmod(path, 0o660))
}

func newSocket(o Options, user string, gid uint32) (*socket, error) {
	l, err := listen(layout.HelperSocket(user), gid)
	if err != nil {
		return nil, err
	}
	l.SetUnlinkOnClose(false)
	defer l.Close()
	f, err := l.File()
	return &socket{Options: o, user: user, listener: f}, err
}

// serve returns when ctx has ended and nothing is left of the helper.
func (s *socket) serve(ctx context.Context) {
	defer s.listener.Close()
	defer os.Remove(layout.HelperSocket(s.user))
	fd := int(s.listener.Fd())
	context.AfterFunc(ctx, func() { s.control(func(fd int) { _ = unix.Shutdown(fd, unix.SHUT_RDWR) }) }) // wakes the poll
	for ctx.Err() == nil {
		if _, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, -1); err != nil || ctx.Err() != nil {
			continue
		}
		if err := s.keep(ctx); err != nil {
			s.Log.Error("a helper failed", "session_user", s.user, "error", err)
			s.control(refuse)
		}
	}
}

func (s *socket) control(f func(fd int)) {
	if raw, err := s.listener.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { f(int(fd)) })
	}
}

// refuse drops a waiting connection, which would start a failing helper again and again.
func refuse(listener int) {
	_ = unix.SetNonblock(listener, true)
	if conn, _, err := unix.Accept4(listener, unix.SOCK_CLOEXEC); err == nil {
		unix.Close(conn)
	}
}

func (s *socket) keep(ctx context.Context) error {
	cmd := exec.Command(s.Program, KeeperCommand, s.user)
	cmd.Dir, cmd.Env = "/", []string{"GOMAXPROCS=1", "LANG=" + os.Getenv("LANG")}
	cmd.ExtraFiles, cmd.Stderr = []*os.File{s.listener}, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Ctrl-C must not kill it before it has cleared up
	k, err := s.start(cmd)
	if err != nil {
		return err
	}
	defer close(k.gone)
	defer context.AfterFunc(ctx, func() { _ = k.dismiss() })()
	return cmd.Wait()
}

func (s *socket) start(cmd *exec.Cmd) (*keeper, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	s.keeper = &keeper{dismiss: input.Close, gone: make(chan struct{})}
	_, _ = fmt.Fscanln(output, &s.keeper.helperPID) // a keeper that prints none exits with the reason
	return s.keeper, nil
}

func (s *socket) current() *keeper {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.keeper != nil {
		select {
		case <-s.keeper.gone:
			s.keeper = nil
		default:
		}
	}
	return s.keeper
}
