package supervise

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/gofrs/flock"

	"bothy.example/terminal/reference/internal/host/account"
	"bothy.example/terminal/reference/internal/host/asroot/manage"
	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/layout"
	"bothy.example/terminal/reference/protocol"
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
	if _, err := s.startAll(); err != nil {
		return err
	}
	// A stopping service still has helpers reset, so requests outlast it.
	answering, done := context.WithCancel(context.WithoutCancel(ctx))
	defer done()
	defer s.shutDown()
	context.AfterFunc(ctx, func() { s.shutDown(); done() })
	return manage.Serve(answering, listener, int(service.UID), s)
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

// Restart implements [manage.Backend].
func (s *supervisor) Restart(ctx context.Context) error {
	outcome, err := s.startAll()
	if err != nil {
		return err
	}
	select {
	case err := <-outcome:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// startAll ends what runs and starts anew. With a configuration that cannot be read, it changes nothing.
func (s *supervisor) startAll() (<-chan error, error) {
	c, err := config.Load(s.ConfigPath)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stop == nil {
		return nil, errors.New("supervise is stopping")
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
	outcome := make(chan error, 1)
	report := func(err error) {
		select {
		case outcome <- err:
		default: // only the first counts
		}
	}
	stopHelpers, stopService := spawn(helpers...), spawn(func(ctx context.Context) { s.keepService(ctx, report) })
	s.stop = func() { stopService(); stopHelpers() }
	return outcome, nil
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

func (s *supervisor) keeper(user string) *keeper {
	if socket := (*s.sockets.Load())[user]; socket != nil {
		return socket.current()
	}
	return nil
}

// PID implements [manage.Backend].
func (s *supervisor) PID(_ context.Context, user string) (int, error) {
	if k := s.keeper(user); k != nil {
		return k.helperPID, nil
	}
	return 0, nil
}

// Reset implements [manage.Backend].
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
