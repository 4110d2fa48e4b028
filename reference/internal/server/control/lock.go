package control

import (
	"context"
	"crypto/sha256"

	"bothy.example/terminal/reference/internal/server/locklog"
	"bothy.example/terminal/reference/protocol/lock"
	"bothy.example/terminal/reference/protocol/message"
)

// followLog has a host that reports its lock sent what it lacks.
func (c *connection) followLog(reported *message.Lock) error {
	if reported == nil {
		return nil
	}
	if !lock.LockCode.Valid(lock.Code(reported.Code)) || reported.Seq < 0 || reported.Seq > lock.MaxStatements {
		return invalid("/lock")
	}
	c.lock.Store(reported)
	c.markDirty(wholeHost)
	return nil
}

// sendLog sends the statements that the host has neither reported nor been sent (LCK-19).
func (c *connection) sendLog(ctx context.Context) error {
	reported := c.lock.Load()
	if reported == nil {
		return nil
	}
	for {
		if c.lockSent.Code != reported.Code || c.lockSent.Seq <= reported.Seq {
			c.lockSent = *reported
		}
		page, known, err := c.pageAfter(ctx, c.lockSent)
		switch {
		case err == nil && !known && c.lockSent != *reported: // the log has been replaced
			c.lockSent = *reported
			continue
		case err != nil || len(page) == 0:
			return err
		}
		if err := c.send(message.LockStatements{Statements: page}); err != nil {
			return err
		}
		c.lockSent.Seq, c.lockSent.Head = c.lockSent.Seq+len(page), sha256.Sum256([]byte(page[len(page)-1]))
	}
}

// pageAfter returns the next statements, if the log has this place.
func (c *connection) pageAfter(ctx context.Context, at message.Lock) (page []string, known bool, err error) {
	if at.Seq == 0 {
		page, err = locklog.After(ctx, c.s.DB, 0, lock.MaxPage)
		return page, true, err
	}
	page, err = locklog.After(ctx, c.s.DB, at.Seq-1, lock.MaxPage+1)
	if len(page) == 0 || sha256.Sum256([]byte(page[0])) != at.Head {
		return nil, false, err
	}
	return page[1:], true, err
}
