package machine

import (
	"context"
	"errors"
	"net"
)

// ErrPeerMismatch marks a helper that is not the process its manager names.
var ErrPeerMismatch = errors.New("the helper is not the process that the service manager started")

// A Manager is the service's side of the service manager.
type Manager interface {
	// Dial connects to the stream socket of user's helper, and sends nothing.
	Dial(ctx context.Context, user string) (*net.UnixConn, error)
	// Verify judges whoever spoke first on that connection. Nothing is sent
	// to a peer that it refuses. A wrong peer gives ErrPeerMismatch.
	Verify(ctx context.Context, user string, peer Peer) error
	// Reset has everything under user's helper killed, the helper too, and
	// returns when that is done. The service has closed its channel by then,
	// and calls it when the helper stops answering or breaks the channel, and
	// when the user's last session has ended. The next Dial gets a new helper.
	Reset(ctx context.Context, user string) error
}

// A Peer is the process at the other end of a helper channel, as the kernel
// names it. Both numbers are -1 where the platform cannot tell.
type Peer struct{ UID, PID int }

// A Caller runs a request inside a session user's account, by the handler that
// the helper has under the name op. Request and response travel as JSON. The
// response is untrusted input.
type Caller interface {
	Call(ctx context.Context, user, op string, request, response any) error
}
