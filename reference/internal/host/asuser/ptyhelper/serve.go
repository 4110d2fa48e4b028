// Package ptyhelper is the PTY helper. It runs in one session user's account, and starts and ends programs there.
package ptyhelper

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"syscall"
	"time"

	"bothy.example/terminal/reference/internal/host/boundary/wire"
)

const hangupGrace = 250 * time.Millisecond // for a shell to save its history

// A Handler answers a named call from the service. It may be asked again when
// a helper is replaced in the middle of a call.
type Handler func(ctx context.Context, request json.RawMessage) (response any, err error)

// Handle makes a Handler of a function with typed arguments.
func Handle[Request, Response any](f func(context.Context, Request) (Response, error)) Handler {
	return func(ctx context.Context, body json.RawMessage) (any, error) {
		var request Request
		if err := json.Unmarshal(body, &request); err != nil {
			return nil, err
		}
		return f(ctx, request)
	}
}

// Options describe a helper.
type Options struct {
	Account  Account
	Handlers map[string]Handler
	// Cgroup is a folder in which each session gets a cgroup; see
	// [DelegatedCgroup]. If it is empty, each gets a subreaper.
	Cgroup string
	Login  *Login
}

// A tree is a session's program and everything that descends from it.
type tree interface {
	// exited is closed when the program itself has ended.
	exited() <-chan struct{}
	// group is the ID of the program's process group.
	group() int
	// kill ends the rest. It fails if it cannot be sure that nothing is left.
	kill() (exitCode int32, err error)
}

// Run is the body of a helper process. It protects the process, waits for the
// service's user to connect, and serves that one channel. The process must
// then exit, which lets its manager kill whatever is left under it.
func Run(ctx context.Context, listener *net.UnixListener, serviceUID int, o Options) error {
	if err := protect(); err != nil {
		return fmt.Errorf("protecting the helper: %w", err)
	}
	defer context.AfterFunc(ctx, func() { _ = listener.SetDeadline(time.Now()) })()
	for {
		conn, err := listener.AcceptUnix()
		if ctx.Err() != nil {
			return nil
		}
		if err != nil {
			return err
		}
		if uid, err := wire.PeerUID(conn); err == nil && uid == serviceUID {
			return Serve(ctx, conn, o)
		}
		conn.Close()
	}
}

// Serve answers the service on conn until the channel breaks or ctx ends. It
// returns when every PTY that it started has ended.
func Serve(ctx context.Context, conn *net.UnixConn, o Options) error {
	s := &server{Options: o, wire: wire.Conn{Socket: conn}}
	running, fail := context.WithCancelCause(ctx)
	s.fail = fail
	context.AfterFunc(running, func() { conn.Close() })
	fail(s.serve(running))
	s.terminals.Wait()
	err := context.Cause(running)
	if ctx.Err() != nil || errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE) {
		return nil //nolint:nilerr // asked to stop, or the service has closed the channel
	}
	return err
}

type server struct {
	Options
	wire      wire.Conn
	fail      context.CancelCauseFunc // breaks the channel
	jobs      sync.Map                // ID of a PTY or call -> its context.CancelFunc
	signals   sync.Map                // ID of a program on pipes -> its func(frame.SignalNumber)
	terminals sync.WaitGroup
}

func (s *server) serve(ctx context.Context) error {
	s.send(wire.Message{Op: wire.OpHello, Version: wire.Version})
	for {
		m, err := s.wire.Receive()
		if err != nil {
			return err
		}
		switch m.Op {
		case wire.OpPing:
			s.send(wire.Message{Op: wire.OpReply, ID: m.ID})
		case wire.OpStart:
			if m.Command.Pipes {
				s.terminals.Go(s.job(ctx, m, s.command))
			} else {
				s.terminals.Go(s.job(ctx, m, s.terminal))
			}
		case wire.OpSignal:
			s.signal(m)
		case wire.OpCall:
			go s.job(ctx, m, s.call)()
		case wire.OpKill, wire.OpCancel:
			if cancel, ok := s.jobs.Load(m.ID); ok {
				cancel.(context.CancelFunc)()
			}
		default:
			return fmt.Errorf("the service sent the unknown request %q", m.Op)
		}
	}
}

// job returns work that the service can cancel from now on.
func (s *server) job(ctx context.Context, m wire.Message, work func(context.Context, wire.Message)) func() {
	ctx, cancel := context.WithCancel(ctx)
	s.jobs.Store(m.ID, cancel)
	return func() {
		defer s.jobs.Delete(m.ID)
		defer cancel()
		work(ctx, m)
	}
}

func (s *server) send(m wire.Message) {
	if err := s.wire.Send(m); err != nil {
		s.fail(err)
	}
}

func (s *server) call(ctx context.Context, m wire.Message) {
	reply := wire.Message{Op: wire.OpReply, ID: m.ID}
	var response any
	err := fmt.Errorf("no handler for %q", m.Name)
	if handler := s.Handlers[m.Name]; handler != nil {
		response, err = handler(ctx, m.Body)
	}
	if err == nil {
		reply.Body, err = json.Marshal(response)
	}
	if len(reply.Body) > wire.MaxMessageSize/2 { // else the channel would break, and every session with it
		reply.Body, err = nil, errors.New("the answer is too large")
	}
	if err != nil {
		reply.Error = fmt.Sprintf("%.*s", wire.MaxErrorLength, err)
	}
	s.send(reply)
}

// terminal runs one program until it ends or ctx does.
func (s *server) terminal(ctx context.Context, m wire.Message) {
	p := s.Account.program(m.Command)
	release := s.Login.furnish(&p)
	defer release()
	master, slave, tree, err := spawn(p, m.Size, s.Cgroup)
	if err != nil {
		s.send(wire.Message{Op: wire.OpReply, ID: m.ID, Error: err.Error()})
		return
	}
	// While the slave is open here, a program may close and reopen its terminal.
	defer slave.Close()
	s.send(wire.Message{Op: wire.OpReply, ID: m.ID, File: master})
	unlist := s.Login.list(master)
	master.Close()
	select {
	case <-tree.exited():
		unlist()
	case <-ctx.Done():
		unlist()
		select { // the service has closed the master, which hangs up
		case <-tree.exited():
		case <-time.After(hangupGrace):
		}
	}
	s.clear(m.ID, tree, release)
}

// clear ends what is left of a session, and says so.
func (s *server) clear(id uint64, tree tree, release func()) {
	code, err := tree.kill()
	if err != nil {
		// Only the service manager can finish the job, and a broken channel calls it in.
		s.fail(fmt.Errorf("ending a session's processes: %w", err))
		return
	}
	release() // now, since the helper is killed once its last session is gone
	s.send(wire.Message{Op: wire.OpGone, ID: id, ExitCode: code})
}
