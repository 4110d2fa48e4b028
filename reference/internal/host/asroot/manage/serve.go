// Package manage is root's answer to the requests of package manager, under systemd and in supervise.
package manage

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"

	"bothy.example/terminal/reference/internal/host/boundary/manager"
	"bothy.example/terminal/reference/internal/host/boundary/wire"
	"bothy.example/terminal/reference/protocol"
)

// A Backend starts and ends the processes. It runs as root.
type Backend interface {
	// PID returns the process that it started as user's helper, or 0.
	PID(ctx context.Context, user string) (int, error)
	// Reset returns once nothing is left under user's helper.
	Reset(ctx context.Context, user string) error
	// Restart returns once the new service has started, or with the reason why it has not.
	Restart(ctx context.Context) error
}

// Serve answers root and the service's user until ctx ends.
func Serve(ctx context.Context, listener *net.UnixListener, serviceUID int, b Backend) error {
	var requests sync.WaitGroup
	defer requests.Wait()
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	for {
		conn, err := listener.AcceptUnix()
		if ctx.Err() != nil {
			return nil
		} else if err != nil {
			return err
		}
		if uid, err := wire.PeerUID(conn); err == nil && (uid == 0 || uid == serviceUID) {
			requests.Go(func() { answer(ctx, conn, uid == 0, b) })
		} else {
			conn.Close()
		}
	}
}

func answer(ctx context.Context, conn *net.UnixConn, root bool, b Backend) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	_ = conn.SetReadDeadline(time.Now().Add(time.Minute))
	op, user, err := manager.ReadLine(conn)
	if err != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, manager.Timeout(op))
	defer cancel()
	if result, err := perform(ctx, b, root, op, user); err != nil {
		fmt.Fprintf(conn, "error %.1000s\n", strings.ReplaceAll(err.Error(), "\n", "; "))
	} else {
		fmt.Fprintln(conn, "ok", result)
	}
}

// perform takes nothing from the service but a name, which can reach no unit other than a helper's.
func perform(ctx context.Context, b Backend, root bool, op, user string) (string, error) {
	switch {
	case op == manager.OpRestart && root:
		return "", b.Restart(ctx)
	case op == manager.OpPID && protocol.ValidSessionUser(user):
		pid, err := b.PID(ctx, user)
		return strconv.Itoa(pid), err
	case op == manager.OpReset && protocol.ValidSessionUser(user):
		return "", b.Reset(ctx, user)
	}
	return "", errors.New("the request is not allowed")
}
