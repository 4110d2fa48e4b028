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
	OpPID      = "pid"
	OpReset    = "reset"
	OpAttend   = "attend"
	OpPresence = "presence"
	// Only root may ask these, and only supervise answers them.
	OpRestart = "restart"
	OpReplace = "replace"
	OpOpen    = "open"
	OpClose   = "close"
)

const maxLine = 4096

// A Refusal is the service manager's reason for not doing what it was asked.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// ErrNotAllowed is also the answer to a request that is newer than the manager.
const ErrNotAllowed = Refusal("the request is not allowed")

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

// Replace has a new service take over the sessions, and waits for the outcome. It needs root.
func (Client) Replace(ctx context.Context) error {
	_, err := ask(ctx, OpReplace, "")
	return err
}

// SetSocket opens the socket of user's helper, or closes it and ends all under the helper. It needs root.
func (Client) SetSocket(ctx context.Context, user string, open bool) error {
	_, err := ask(ctx, map[bool]string{true: OpOpen, false: OpClose}[open], user)
	return err
}

func dial(ctx context.Context, path string) (*net.UnixConn, error) {
	return new(net.Dialer).DialUnix(ctx, "unix", nil, &net.UnixAddr{Net: "unix", Name: path})
}

func request(ctx context.Context, op, user string) (*net.UnixConn, error) {
	conn, err := dial(ctx, layout.ManagerSocket)
	if err != nil {
		return nil, fmt.Errorf("reaching the service manager: %w", err)
	}
	if uid, err := wire.PeerUID(conn); err != nil || uid != 0 {
		conn.Close()
		return nil, fmt.Errorf("root is not listening on %s", layout.ManagerSocket)
	}
	if _, err := fmt.Fprintln(conn, op, user); err != nil {
		conn.Close()
		return nil, fmt.Errorf("asking the service manager: %w", err)
	}
	return conn, nil
}

func ask(ctx context.Context, op, user string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout(op))
	defer cancel()
	conn, err := request(ctx, op, user)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	status, answer, err := ReadLine(conn)
	if err != nil {
		return "", fmt.Errorf("the service manager did not answer: %w", err)
	}
	if status != "ok" {
		return "", Refusal(answer)
	}
	return answer, nil
}

// ReadLine reads a request or an answer, and no byte beyond it.
func ReadLine(r io.Reader) (word, rest string, err error) {
	line, err := bufio.NewReader(byteByByte{io.LimitReader(r, maxLine)}).ReadString('\n')
	word, rest, _ = strings.Cut(strings.TrimSuffix(line, "\n"), " ")
	return word, rest, err
}

type byteByByte struct{ io.Reader }

func (r byteByByte) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(len(p), 1)]) }

// Timeout gives a restart long enough for the checks of many accounts.
func Timeout(op string) time.Duration {
	if op == OpRestart || op == OpReplace {
		return 10 * time.Minute
	}
	return time.Minute
}
