// Package tcpqueue keeps a terminal's output from piling up in the kernel.
//
// What the sockets on the way hold stands between a Ctrl-C and the prompt, and
// left alone they hold megabytes.
package tcpqueue

import (
	"crypto/tls"
	"net"
	"time"
)

const (
	// rate is what a buffer is sized for, in bytes a second: the 1 MB/s that a
	// far session must carry, and room for a reader that is busy.
	rate      = 1_500_000
	minBuffer = 24 << 10
	// maxBuffer is below Linux's default for net.core.rmem_max.
	maxBuffer = 200 << 10
)

// Shorten bounds what a connection holds unsent and unread. It is tuning, so
// a connection that refuses it, or is not TCP, stays as it is.
func Shorten(conn net.Conn) {
	switch conn := conn.(type) {
	case *tls.Conn:
		Shorten(conn.NetConn())
	case *net.TCPConn:
		shorten(conn)
	}
}

// bufferFor gives a near peer a small buffer, and a far one enough to keep up the rate.
func bufferFor(roundTrip time.Duration) int {
	return min(max(int(roundTrip.Seconds()*rate), minBuffer), maxBuffer)
}
