package supervise

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"bothy.example/terminal/reference/internal/host/account"
	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/layout"
	"bothy.example/terminal/reference/internal/host/manager"
	"bothy.example/terminal/reference/protocol"
)

const (
	restartDelay = time.Second
	stopTimeout  = 15 * time.Second
)

type supervisor struct {
	Options
	service account.Account
	sockets atomic.Pointer[map[string]*socket]

	mu   sync.Mutex // orders restarts
	stop func()     // ends the service and then the helpers; nil once Run is over
}

// Run manages the host's processes until ctx ends.
func Run(ctx context.Context, o Options) error {
	service, err := account.Lookup(layout.ServiceUser)
	if err != nil {
		return fmt.Errorf("%w; run bothy-host install first", err)
	}
	if err := errors.Join(keepDescriptors(), makeFolders(service.GID)); err != nil {
		return err
	}
	lock := flock.New(layout.RunDir + "/supervise.lock")
	if locked, err := lock.TryLock(); !locked {
		return errors.Join(errors.New("another supervise is running"), err)
	}
	defer lock.Close()
	listener, err := listen(layout.ManagerSocket, service.GID)
	if err != nil {
		return err
	}
	defer listener.Close()
	s := &supervisor{Options: o, service: service, stop: func() {}}
	if err := s.Restart(ctx); err != nil {
		return err
	}
	// A stopping service still has helpers reset, so requests outlast it.
	answering, done := context.WithCancel(context.WithoutCancel(ctx))
	defer done()
	defer s.shutDown()
	context.AfterFunc(ctx, func() { s.shutDown(); done() })
	return manager.Serve(answering, listener, int(service.UID), s)
}

// keepDescriptors stops what root's shell left open from passing down to every session.
func keepDescriptors() error {
	open, err := os.ReadDir("/proc/self/fd")
	for _, entry := range open {
		if fd, _ := strconv.Atoi(entry.Name()); fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}

func makeFolders(gid uint32) error {
	for _, dir := range []string{layout.RunDir, layout.HelperDir} {
		if err := errors.Join(os.MkdirAll(dir, 0o750), os.Chown(dir, 0, int(gid)), os.Chmod(dir, 0o750)); err != nil {
			return err
		}
	}
	return nil
}

func (s *supervisor) shutDown() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stop != nil {
		s.stop()
		s.stop = nil
	}
}

// Restart implements [manager.Backend]. With a configuration that cannot be read, it changes nothing.
func (s *supervisor) Restart(context.Context) error {
	c, err := config.Load(s.ConfigPath)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stop == nil {
		return errors.New("supervise is stopping")
	}
	s.stop()
	sockets := map[string]*socket{}
	for _, user := range c.SessionUsers {
		if sockets[user] != nil || !protocol.ValidSessionUser(user) {
			continue // HD1 reports it
		}
		if sockets[user], err = newSocket(s.Options, user, s.service.GID); err != nil {
			s.Log.Error("a helper has no socket", "session_user", user, "error", err) // HD10 reports it
			delete(sockets, user)
		}
	}
	s.sockets.Store(&sockets)
	var helpers []func(context.Context)
	for _, socket := range sockets {
		helpers = append(helpers, socket.serve)
	}
	stopHelpers, stopService := spawn(helpers...), spawn(s.keepService)
	s.stop = func() { stopService(); stopHelpers() }
	return nil
}

// spawn runs jobs until stop is called, which waits for them.
func spawn(jobs ...func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	for _, job := range jobs {
		running.Go(func() { job(ctx) })
	}
	return func() { cancel(); running.Wait() }
}

func (s *supervisor) keepService(ctx context.Context) {
	for ctx.Err() == nil {
		cmd := exec.CommandContext(ctx, s.Program, "run", "--config", s.ConfigPath)
		cmd.Dir, cmd.Stdout, cmd.Stderr = "/", os.Stdout, os.Stderr
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM}
		cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, stopTimeout
		s.service.Own(cmd)
		err := cmd.Start()
		if err == nil {
			s.Log.Info("started the service", "pid", cmd.Process.Pid)
			err = cmd.Wait()
		}
		for user := range *s.sockets.Load() { // a stopped helper does not notice that the service has gone
			_ = s.Reset(ctx, user)
		}
		if ctx.Err() != nil {
			return
		}
		if cmd.ProcessState.ExitCode() == layout.ExitRefused { // HST-41
			s.Log.Error("the service refused to run and is not started again; see bothy-host doctor, then bothy-host restart")
			return
		}
		s.Log.Warn("the service ended and is started again", "error", err)
		select {
		case <-ctx.Done():
		case <-time.After(restartDelay):
		}
	}
}

func (s *supervisor) keeper(user string) *keeper {
	if socket := (*s.sockets.Load())[user]; socket != nil {
		return socket.current()
	}
	return nil
}

// PID implements [manager.Backend].
func (s *supervisor) PID(_ context.Context, user string) (int, error) {
	if k := s.keeper(user); k != nil {
		return k.helperPID, nil
	}
	return 0, nil
}

// Reset implements [manager.Backend].
func (s *supervisor) Reset(ctx context.Context, user string) error {
	k := s.keeper(user)
	if k == nil {
		return nil
	}
	_ = k.dismiss()
	select {
	case <-k.gone:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
