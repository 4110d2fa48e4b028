package supervise

import (
	"context"
	"errors"
	"fmt"
	"maps"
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

var (
	errStopping = errors.New("supervise is stopping")
	errReplaced = errors.New("a new service takes over")
)

type supervisor struct {
	Options
	service account.Account
	store   store
	sockets atomic.Pointer[map[string]*socket]

	mu          sync.Mutex        // orders restarts, and changes of the sockets
	stopService func(cause error) // nil once Run is over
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
	s := &supervisor{Options: o, service: service, stopService: func(error) {}}
	s.sockets.Store(&map[string]*socket{})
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
	if s.stopService != nil {
		s.stopAll()
		s.stopService = nil
	}
}

// stopAll ends the service and then the helpers. It needs s.mu.
func (s *supervisor) stopAll() {
	s.stopService(nil)
	s.store.empty()
	for user := range *s.sockets.Load() {
		_ = s.setSocket(user, false)
	}
}

// Restart implements [manage.Supervisor].
func (s *supervisor) Restart(ctx context.Context) error { return await(ctx, s.startAll) }

// Replace implements [manage.Supervisor].
func (s *supervisor) Replace(ctx context.Context) error {
	return await(ctx, func() (<-chan error, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.stopService == nil {
			return nil, errStopping
		}
		s.stopService(errReplaced)
		return s.startService(), nil
	})
}

func await(ctx context.Context, start func() (<-chan error, error)) error {
	outcome, err := start()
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
	if s.stopService == nil {
		return nil, errStopping
	}
	s.stopAll()
	for _, user := range c.SessionUsers {
		if !protocol.ValidSessionUser(user) {
			continue // HD1 reports it
		}
		if err := s.setSocket(user, true); err != nil {
			s.Log.Error("a helper has no socket", "session_user", user, "error", err) // HD10 reports it
		}
	}
	return s.startService(), nil
}

// startService needs s.mu.
func (s *supervisor) startService() <-chan error {
	outcome := make(chan error, 1)
	report := func(err error) {
		select {
		case outcome <- err:
		default: // only the first counts
		}
	}
	s.stopService = spawn(func(ctx context.Context) { s.keepService(ctx, report) })
	return outcome
}

// SetSocket implements [manage.Supervisor].
func (s *supervisor) SetSocket(user string, open bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopService == nil {
		return errStopping
	}
	return s.setSocket(user, open)
}

// setSocket needs s.mu.
func (s *supervisor) setSocket(user string, open bool) error {
	sockets := maps.Clone(*s.sockets.Load())
	switch old := sockets[user]; {
	case open && old == nil:
		socket, err := newSocket(s.Options, user, s.service.GID)
		if err != nil {
			return err
		}
		sockets[user], socket.stop = socket, spawn(socket.serve)
	case !open && old != nil:
		old.stop(nil)
		delete(sockets, user)
	}
	s.sockets.Store(&sockets)
	return nil
}

// spawn runs job until stop is called, which waits for it.
func spawn(job func(context.Context)) (stop func(cause error)) {
	ctx, cancel := context.WithCancelCause(context.Background())
	var running sync.WaitGroup
	running.Go(func() { job(ctx) })
	return func(cause error) { cancel(cause); running.Wait() }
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

// ResetAll implements [manage.Backend].
func (s *supervisor) ResetAll(ctx context.Context) (err error) {
	s.store.empty()
	for user := range *s.sockets.Load() {
		err = errors.Join(err, s.Reset(ctx, user))
	}
	return err
}
