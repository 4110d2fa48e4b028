package sessions

import (
	"context"
	"net/http"

	"bothy.example/terminal/reference/internal/server/hosts"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/identity"
	"bothy.example/terminal/reference/internal/server/locklog"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// checkLock tells a device that has not joined what a locked host would answer (LCK-21),
// and one that has how long the log is (LCK-19).
func (o *opening) checkLock(ctx context.Context, tx *store.Tx) (err error) {
	switch {
	case o.offer.Answer(protocol.ExtLock) != "":
		o.lockSeq, err = locklog.Length(ctx, tx)
		return err
	case !lockedOut(o.host, o.caller, o.offer):
		return nil
	}
	p := httpx.Explain(httpx.Fail(http.StatusForbidden, api.CodeTerminalDenied, api.ReasonHostLocked), "This host is locked, and opens only for devices that an owner has signed.")
	p.Hint = "Ask an owner for the lock code, and run: bothy lock join CODE"
	return p
}

func lockedOut(h *hosts.Host, c identity.Caller, offer protocol.Offer) bool {
	lock := h.Report.Lock
	return lock != nil && offer.Answer(protocol.ExtLock) == "" && (!lock.Console || !c.Console)
}
