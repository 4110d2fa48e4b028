// Package ptyhelper is the PTY helper. It runs in one session user's account, and starts and ends programs there.
package ptyhelper

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"bothy.example/terminal/reference/internal/host/boundary/wire"
	"bothy.example/terminal/reference/internal/host/layout"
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

// Run is the body of a helper process. It protects the process, waits for the service's user
// to connect, and serves that channel. If terminals are left when it breaks, they wait a while for the
// next service (SUR-8). The process must then exit, which lets its manager kill whatever is left under it.
func Run(ctx context.Context, listener *net.UnixListener, serviceUID int, o Options) error {
	if err := protect(); err != nil {
		return fmt.Errorf("protecting the helper: %w", err)
	}
	ts := newTerminals(ctx)
	defer ts.end()
	defer context.AfterFunc(ts.ctx, func() { _ = listener.SetDeadline(time.Now()) })()
	for ts.ctx.Err() == nil {
		conn, err := listener.AcceptUnix()
		if errors.Is(err, os.ErrDeadlineExceeded) {
			ts.fail(errors.New("no service came for the sessions, so they end"))
			break
		} else if err != nil {
			return err
		}
		if uid, err := wire.PeerUID(conn); err != nil || uid != serviceUID {
			conn.Close()
			continue
		}
		if err := serveChannel(ctx, conn, o, ts); err != nil || !ts.any() {
			return err
		}
		_ = listener.SetDeadline(time.Now().Add(layout.MaxGap))
	}
	if ctx.Err() != nil {
		return nil
	}
	return context.Cause(ts.ctx)
}

// Serve answers the service on conn until the channel breaks or ctx ends. It
// returns when every PTY that it started has ended.
func Serve(ctx context.Context, conn *net.UnixConn, o Options) error {
	ts := newTerminals(ctx)
	defer ts.end()
	return serveChannel(ctx, conn, o, ts)
}

// serveChannel returns nil if ctx has ended, or the service has gone.
func serveChannel(ctx context.Context, conn *net.UnixConn, o Options, ts *terminals) error {
	s := &server{Options: o, wire: wire.Conn{Socket: conn}, terminals: ts}
	running, fail := context.WithCancelCause(ts.ctx)
	s.fail = fail
	context.AfterFunc(running, func() { conn.Close() })
	fail(s.serve(running))
	err := context.Cause(running)
	gone := func(sign error) bool { return errors.Is(err, sign) }
	if ctx.Err() != nil || slices.ContainsFunc([]error{io.EOF, io.ErrUnexpectedEOF, syscall.ECONNRESET, syscall.EPIPE}, gone) {
		return nil //nolint:nilerr // asked to stop, or the service has closed the channel
	}
	return err
}

// A server is the helper's end of one channel.
type server struct {
	Options
	wire      wire.Conn
	fail      context.CancelCauseFunc // breaks the channel
	calls     sync.Map                // ID -> its context.CancelFunc
	terminals *terminals
}

func (s *server) serve(ctx context.Context) error {
	s.send(wire.Message{Op: wire.OpHello, Version: wire.Version})
	for first := true; ; first = false {
		m, err := s.wire.Receive()
		if err == nil && first {
			err = s.terminals.adopt(s, m.IDs)
		}
		if err != nil {
			return err
		}
		switch m.Op {
		case wire.OpAdopt:
		case wire.OpPing:
			s.send(wire.Message{Op: wire.OpReply, ID: m.ID})
		case wire.OpStart:
			if m.Command.Pipes {
				s.terminals.start(s, m, s.command)
			} else {
				s.terminals.start(s, m, s.terminal)
			}
		case wire.OpSignal, wire.OpEndInput, wire.OpClear:
			s.terminals.pass(m)
		case wire.OpKill:
			s.terminals.kill(m.ID)
		case wire.OpCall:
			s.startCall(ctx, m)
		case wire.OpCancel:
			if cancel, ok := s.calls.Load(m.ID); ok {
				cancel.(context.CancelFunc)()
			}
		default:
			return fmt.Errorf("the service sent the unknown request %q", m.Op)
		}
	}
}

// startCall begins work that the service can cancel from now on.
func (s *server) startCall(ctx context.Context, m wire.Message) {
	ctx, cancel := context.WithCancel(ctx)
	s.calls.Store(m.ID, cancel)
	go func() {
		defer s.calls.Delete(m.ID)
		defer cancel()
		s.call(ctx, m)
	}()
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

// terminal runs one program until it ends or ctx does, and returns the last message about it.
func (s *server) terminal(ctx context.Context, m wire.Message) (wire.Message, error) {
	p := s.Account.program(m.Command)
	defer s.Login.furnish(&p)()
	master, slave, tree, err := spawn(p, m.Size, s.Cgroup)
	if err != nil {
		return wire.Message{Op: wire.OpReply, ID: m.ID, Error: err.Error()}, nil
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
	code, err := tree.kill()
	return wire.Message{Op: wire.OpGone, ID: m.ID, ExitCode: code}, err
}
