// Package manager is the link between the unprivileged service and the service
// manager. A request is one line on a socket that only root and the service's
// user can reach; systemd and supervise answer the same ones.
package manager

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"time"

	"bothy.example/terminal/reference/internal/host/account"
	"bothy.example/terminal/reference/internal/host/boundary/wire"
	"bothy.example/terminal/reference/internal/host/layout"
	"bothy.example/terminal/reference/internal/host/machine"
)

// The requests.
const (
	OpPID     = "pid"
	OpReset   = "reset"
	OpRestart = "restart"
)

const maxLine = 4096

// A Refusal is the service manager's reason for not doing what it was asked.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Client implements [machine.Manager].
type Client struct{}

// Dial implements [machine.Manager].
func (Client) Dial(ctx context.Context, user string) (*net.UnixConn, error) {
	return dial(ctx, layout.HelperSocket(user))
}

// Verify implements [machine.Manager] (HST-4).
func (Client) Verify(ctx context.Context, user string, peer machine.Peer) error {
	a, err := account.Lookup(user)
	if err != nil {
		return err
	}
	answer, err := ask(ctx, OpPID, user)
	if err != nil {
		return err
	}
	pid, err := strconv.Atoi(answer)
	if err != nil {
		return fmt.Errorf("the service manager's process ID: %w", err)
	}
	return judge(peer, machine.Peer{UID: int(a.UID), PID: pid})
}

// judge compares a peer with the helper, whose PID is 0 if none runs.
func judge(peer, helper machine.Peer) error {
	if peer != helper || helper.PID <= 0 {
		return fmt.Errorf("%w: process %d of user %d spoke, not process %d of user %d",
			machine.ErrPeerMismatch, peer.PID, peer.UID, helper.PID, helper.UID)
	}
	return nil
}

// Reset implements [machine.Manager].
func (Client) Reset(ctx context.Context, user string) error {
	_, err := ask(ctx, OpReset, user)
	return err
}

// Restart has the service and all helpers started anew from the configuration,
// and waits for the outcome. It needs root.
func (Client) Restart(ctx context.Context) error {
	_, err := ask(ctx, OpRestart, "")
	return err
}

func dial(ctx context.Context, path string) (*net.UnixConn, error) {
	return new(net.Dialer).DialUnix(ctx, "unix", nil, &net.UnixAddr{Net: "unix", Name: path})
}

func ask(ctx context.Context, op, user string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout(op))
	defer cancel()
	conn, err := dial(ctx, layout.ManagerSocket)
	if err != nil {
		return "", fmt.Errorf("reaching the service manager: %w", err)
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if uid, err := wire.PeerUID(conn); err != nil || uid != 0 {
		return "", fmt.Errorf("root is not listening on %s", layout.ManagerSocket)
	}
	if _, err := fmt.Fprintln(conn, op, user); err != nil {
		return "", fmt.Errorf("asking the service manager: %w", err)
	}
	status, answer, err := ReadLine(conn)
	if err != nil {
		return "", fmt.Errorf("the service manager did not answer: %w", err)
	}
	if status != "ok" {
		return "", Refusal(answer)
	}
	return answer, nil
}

// ReadLine reads a request or an answer.
func ReadLine(r io.Reader) (word, rest string, err error) {
	line, err := bufio.NewReader(io.LimitReader(r, maxLine)).ReadString('\n')
	word, rest, _ = strings.Cut(strings.TrimSuffix(line, "\n"), " ")
	return word, rest, err
}

// Timeout gives a restart long enough for the checks of many accounts.
func Timeout(op string) time.Duration {
	if op == OpRestart {
		return 10 * time.Minute
	}
	return time.Minute
}
