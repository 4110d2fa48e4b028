// Package host is the host service: it pairs with a server, keeps a control
// connection to it, and runs the sessions that it opens.
//
// The folder of a package below this one says in which account it runs:
//
//   - asroot: root.
//   - asuser: one session user.
//   - boundary: what two accounts say to each other, and so both of them.
//   - account, config, layout, location, machine and shell: any account. They only read.
//   - solo: the one user of the demo and of tests, in every role.
//   - all others: the service's account.
package host

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"bothy.example/terminal/internal/version"
	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/helper"
	"bothy.example/terminal/reference/internal/host/link"
	"bothy.example/terminal/reference/internal/host/local"
	"bothy.example/terminal/reference/internal/host/machine"
	"bothy.example/terminal/reference/internal/host/parked"
	"bothy.example/terminal/reference/internal/host/sessions"
	"bothy.example/terminal/reference/internal/host/state"
)

// The reasons for which a service stops and must not be restarted.
var (
	ErrRefused   = errors.New("a check failed; bothy-host doctor says how to mend it")
	ErrDismissed = errors.New("the server no longer accepts this host")
)

// Options describe a service. The first four are needed.
type Options struct {
	Config   config.Config
	Checks   machine.Checks
	Launcher machine.Launcher
	Helpers  *helper.Pool // the caller closes it after Run

	// Reload reads the configuration again, and gives what replaces the first three.
	Reload func() (Setup, error)
	// Store keeps the sessions for the next service, and has those of the last. Without one they end with the process.
	Store *parked.Store
	// InCharge is called once the service answers for every session on the machine.
	InCharge func()

	Log *slog.Logger
	// Now is the clock for tokens and proofs. Timers use the real one.
	Now  func() time.Time
	Dial link.DialFunc
	// MinBackoff and MaxBackoff bound the pause before the next login.
	MinBackoff, MaxBackoff time.Duration
	// ProbeInterval paces heartbeats and dials while a session has a device that resumes.
	ProbeInterval time.Duration
	// Confirm answers requests for local confirmation, in place of the local socket.
	Confirm func(context.Context, local.Request) bool
	// Started is called once the checks have passed, and the server has either
	// taken the report or proved to be out of reach. A refused start never calls it.
	Started func()
	// Observe must not block.
	Observe sessions.Observer
}

type service struct {
	Options
	setup    atomic.Pointer[Setup] // in force; Options has only the first
	stop     context.CancelCauseFunc
	state    *state.Dir
	client   *link.Client
	sessions *sessions.Table
	judge    *judge
	enforced chan struct{} // a new verdict is ready to be reported

	lockLog                lockLog
	lockChanged, lockWatch chan struct{} // for the control connection, and for watchLock
}

// Run serves until ctx ends, and then returns nil. Whenever it returns, every session has ended.
func Run(ctx context.Context, o Options) error {
	dir, err := state.Open(o.Config.StateDir)
	if err != nil {
		return err
	}
	defer dir.Close()
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var desk local.Desk
	s, err := newService(running, stop, o.withDefaults(&desk), dir)
	if err != nil {
		return err
	}
	s.sessions.Adopt()
	defer s.sessions.Shutdown()
	if o.InCharge != nil {
		o.InCharge()
	}
	var background sync.WaitGroup
	background.Go(func() { s.enforceRulings(running) })
	stopLocal, err := local.Serve(o.Config.StateDir, &desk, local.Service{Doctor: s.judge.doctor, Reload: s.reload, Status: s.sessions.Status,
		Trial: s.judge.forecast, EndTrial: s.judge.endTrial, Logins: s.judge.logins})
	if err == nil {
		defer stopLocal()
	}
	// What keeps the socket from being made may be a finding, which the server should hear.
	if verdict := s.judge.run(true); err != nil && !verdict.NoStart {
		return err
	}
	background.Go(s.judge.repeat)
	background.Go(func() { s.watchLock(running) })
	background.Go(func() { s.stayConnected(running) })
	<-running.Done()
	s.sessions.Shutdown()
	background.Wait()
	if ctx.Err() != nil {
		return nil
	}
	return context.Cause(running)
}

func (o Options) withDefaults(desk *local.Desk) Options {
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	o.MinBackoff, o.MaxBackoff = cmp.Or(o.MinBackoff, time.Second), cmp.Or(o.MaxBackoff, 20*time.Second) // WSC-31
	o.ProbeInterval = cmp.Or(o.ProbeInterval, 2*time.Second)
	if o.Now == nil {
		o.Now = time.Now
	}
	if o.Started == nil {
		o.Started = func() {}
	}
	o.Started = sync.OnceFunc(o.Started)
	if o.Confirm == nil {
		o.Confirm = desk.Ask
	}
	return o
}

func newService(ctx context.Context, stop context.CancelCauseFunc, o Options, dir *state.Dir) (*service, error) {
	identity, err := dir.Identity()
	if err != nil {
		return nil, err
	}
	network, err := link.NewNetwork(identity.ServerURL, o.Config.CAFile, o.Dial)
	if err != nil {
		return nil, err
	}
	s := &service{Options: o, stop: stop, state: dir, enforced: make(chan struct{}, 1), client: &link.Client{Network: network, Identity: identity, Version: version.Version, Now: o.Now}}
	s.setup.Store(&Setup{o.Config, o.Checks, o.Launcher})
	s.judge = newJudge(ctx, s)
	s.sessions = sessions.New(sessions.Options{
		Config: s.config, Client: s.client, State: dir, Helpers: o.Helpers, Launcher: s.launcher, Log: o.Log,
		Judge: s.judge, Confirm: o.Confirm, Observe: o.Observe, Hurry: o.ProbeInterval, Store: o.Store,
	})
	s.lockChanged, s.lockWatch = make(chan struct{}, 1), make(chan struct{}, 1)
	s.client.Locked = func() bool { return s.sessions.Lock().Locked() }
	return s, s.loadLock()
}

// enforceRulings applies each of the judge's rulings, and then has it reported.
func (s *service) enforceRulings(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case r := <-s.judge.rulings:
			s.enforce(r)
			signal(s.enforced)
		}
	}
}

func (s *service) enforce(r ruling) {
	if r.refusal != nil && r.Halt == "" { // nothing may run while the report is on its way
		s.sessions.CloseAll()
	}
	s.sessions.Enforce(r.Verdict)
}

// signal wakes whoever waits on c, which has room for one, now or later.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
