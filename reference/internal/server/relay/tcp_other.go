//go:build !linux

package relay

// acknowledged is unknown here, so only a whole message counts as progress.
func (c *Conn) acknowledged() uint64 { return 0 }
