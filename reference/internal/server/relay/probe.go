package relay

import (
	"errors"
	"time"

	"github.com/gorilla/websocket"
)

// nudgeBody marks a pong that answers no probe. It may have been on its way since before the peer left.
const nudgeBody = "nudge"

// Probe pings the peer and reports whether it answered in time. The time for which
// it has been silent since an earlier ping counts, up to four fifths of the whole.
func (c *Conn) Probe(timeout time.Duration) bool {
	c.mu.Lock()
	if c.ponged == nil {
		c.ponged = make(chan struct{})
	}
	ponged, heard, credit := c.ponged, c.heard.Load(), time.Duration(0)
	if !c.pinged.IsZero() && heard == c.heardThen {
		credit = min(time.Since(c.pinged), timeout-timeout/5)
	}
	c.mu.Unlock()
	c.ping()
	answered := func(limit time.Duration) bool {
		select {
		case <-ponged:
			return true
		case <-c.gone:
		case <-time.After(limit):
		}
		return false
	}
	return answered(timeout-credit) || c.heard.Load() != heard && answered(credit)
}

// Nudge pings a peer that may soon be probed, so that a silence counts from now on.
func (c *Conn) Nudge() {
	c.mu.Lock()
	probed := c.ponged != nil // a peer may answer its latest ping alone
	c.mu.Unlock()
	if probed {
		return
	}
	if c.notePing(); !c.nudging.Swap(true) {
		go func() {
			_ = c.ws.WriteControl(websocket.PingMessage, []byte(nudgeBody), time.Time{}) // the reader sees a broken socket too
			c.nudging.Store(false)
		}()
	}
}

var errAnswered = errors.New("answered")

// Answers is Probe for the goroutine that reads. It discards messages, and afterwards the socket can only be closed.
func (c *Conn) Answers(timeout time.Duration) bool {
	c.ws.SetPongHandler(func(string) error { return errAnswered })
	err := c.ws.SetReadDeadline(time.Now().Add(timeout))
	for c.ping(); err == nil; {
		_, _, err = c.ws.NextReader()
	}
	return errors.Is(err, errAnswered)
}

func (c *Conn) ping() {
	c.notePing()
	c.ws.Ping()
}

// notePing has a silence count from the first ping that goes unanswered.
func (c *Conn) notePing() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if heard := c.heard.Load(); c.pinged.IsZero() || heard != c.heardThen {
		c.pinged, c.heardThen = time.Now(), heard
	}
}
