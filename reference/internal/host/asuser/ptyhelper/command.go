package ptyhelper

import (
	"context"
	"time"

	"bothy.example/terminal/reference/internal/host/boundary/wire"
	"bothy.example/terminal/reference/protocol/frame"
)

// command runs one program on pipes until ctx ends. Only the service sees whether
// the processes that the program leaves still write, so it says when they end (EXE-16).
func (s *server) command(ctx context.Context, m wire.Message) (wire.Message, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	p := s.Account.program(m.Command)
	defer s.Login.furnish(&p)()
	ends, tree, err := spawnOnPipes(p, s.Cgroup)
	if err != nil {
		return wire.Message{Op: wire.OpReply, ID: m.ID, Error: err.Error()}, nil
	}
	// While the input is open here, the program cannot take the loss of the service for its end (EXE-13).
	input := ends.File
	defer input.Close()
	s.terminals.listen(m.ID, func(m wire.Message) {
		if m.Op == wire.OpEndInput {
			go input.Close() // it waits while the program is in a splice from its input
			return
		}
		select {
		case <-tree.exited(): // the group's ID may be another's by now
			stop()
		default:
			signalGroup(tree, m.Signal) // EXE-14
		}
	})
	ends.Op, ends.ID = wire.OpReply, m.ID
	s.send(ends)
	ends.Outputs[0].Close()
	ends.Outputs[1].Close()
	select {
	case <-tree.exited():
		s.terminals.announce(wire.Message{Op: wire.OpExited, ID: m.ID})
		<-ctx.Done()
	case <-ctx.Done():
		signalGroup(tree, frame.SIGHUP) // as a PTY would
		select {
		case <-tree.exited():
		case <-time.After(hangupGrace):
		}
	}
	code, err := tree.kill()
	return wire.Message{Op: wire.OpGone, ID: m.ID, ExitCode: code}, err
}
