package sessions

import (
	"context"
	"net/http"

	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/locklog"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// checkLock tells a device that has not joined what a locked host would answer (LCK-21),
// and one that has how long the log is (LCK-19).
func (o *opening) checkLock(ctx context.Context, tx *store.Tx) (err error) {
	switch locked := o.host.Report.Lock; {
	case o.offer.Answer(protocol.ExtLock) != "":
		o.lockSeq, err = locklog.Length(ctx, tx)
		return err
	case locked == nil, locked.Console && o.caller.Console:
		return nil
	}
	p := httpx.Explain(httpx.Fail(http.StatusForbidden, api.CodeTerminalDenied, api.ReasonHostLocked), "This host is locked, and opens only for devices that an owner has signed.")
	p.Hint = "Ask an owner for the lock code, and run: bothy lock join CODE"
	return p
}
