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
	"bothy.example/terminal/reference/internal/host/layout"
	"bothy.example/terminal/reference/protocol"
)

// A Backend starts and ends the processes. It runs as root.
type Backend interface {
	// PID returns the process that it started as user's helper, or 0.
	PID(ctx context.Context, user string) (int, error)
	// Reset returns once nothing is left under user's helper.
	Reset(ctx context.Context, user string) error
	// ResetAll does the same for every helper.
	ResetAll(ctx context.Context) error
}

// A Supervisor is a Backend that also does for root what systemctl does under systemd.
type Supervisor interface {
	// SetSocket opens the socket of user's helper, or closes it and ends all under the helper.
	SetSocket(user string, open bool) error
	// Replace is like Restart, but the sessions pass to the new service.
	Replace(ctx context.Context) error
	// Restart returns once the new service has started, or with the reason why it has not.
	Restart(ctx context.Context) error
}

// Serve answers root and the service's user until ctx ends.
func Serve(ctx context.Context, listener *net.UnixListener, serviceUID int, b Backend) error {
	v := newVigil(ctx, layout.MaxGap, b.ResetAll)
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
			requests.Go(func() { answer(ctx, conn, uid == 0, b, v) })
		} else {
			conn.Close()
		}
	}
}

func answer(ctx context.Context, conn *net.UnixConn, root bool, b Backend, v *vigil) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	_ = conn.SetReadDeadline(time.Now().Add(time.Minute))
	op, user, err := manager.ReadLine(conn)
	switch {
	case err != nil:
		return
	case op == manager.OpAttend:
		v.attend(conn)
		return
	case op == manager.OpPresence:
		fmt.Fprintln(conn, "ok", v.presence())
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
	s, supervises := b.(Supervisor)
	switch {
	case op == manager.OpRestart && root && !supervises:
		return "", errors.New("this host runs under systemd, and its unit files are missing; run bothy-host install")
	case op == manager.OpRestart && root:
		return "", s.Restart(ctx)
	case op == manager.OpReplace && root && supervises:
		return "", s.Replace(ctx)
	case (op == manager.OpOpen || op == manager.OpClose) && root && supervises && protocol.ValidSessionUser(user):
		return "", s.SetSocket(user, op == manager.OpOpen)
	case op == manager.OpPID && protocol.ValidSessionUser(user):
		pid, err := b.PID(ctx, user)
		return strconv.Itoa(pid), err
	case op == manager.OpExpired && protocol.ValidSessionUser(user):
		locked, err := expired(user, time.Now())
		return strconv.FormatBool(locked), err
	case op == manager.OpReset && protocol.ValidSessionUser(user):
		return "", b.Reset(ctx, user)
	}
	return "", manager.ErrNotAllowed
}
