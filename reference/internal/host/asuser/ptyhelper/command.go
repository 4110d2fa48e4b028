package ptyhelper

import (
	"context"
	"time"

	"bothy.example/terminal/reference/internal/host/boundary/wire"
	"bothy.example/terminal/reference/protocol/frame"
)

// command runs one program on pipes until ctx ends. Only the service sees whether
// the processes that the program leaves still write, so it says when they end (EXE-16).
func (s *server) command(ctx context.Context, m wire.Message) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	p := s.Account.program(m.Command)
	release := s.Login.furnish(&p)
	defer release()
	ends, tree, err := spawnOnPipes(p, s.Cgroup)
	if err != nil {
		s.send(wire.Message{Op: wire.OpReply, ID: m.ID, Error: err.Error()})
		return
	}
	s.signals.Store(m.ID, func(n frame.SignalNumber) {
		select {
		case <-tree.exited(): // the group's ID may be another's by now
			stop()
		default:
			signalGroup(tree, n) // EXE-14
		}
	})
	defer s.signals.Delete(m.ID)
	ends.Op, ends.ID = wire.OpReply, m.ID
	s.send(ends)
	ends.CloseFiles()
	select {
	case <-tree.exited():
		s.send(wire.Message{Op: wire.OpExited, ID: m.ID})
		<-ctx.Done()
	case <-ctx.Done():
		signalGroup(tree, frame.SIGHUP) // as a PTY would
		select {
		case <-tree.exited():
		case <-time.After(hangupGrace):
		}
	}
	s.clear(m.ID, tree, release)
}

func (s *server) signal(m wire.Message) {
	if send, ok := s.signals.Load(m.ID); ok {
		send.(func(frame.SignalNumber))(m.Signal)
	}
}
