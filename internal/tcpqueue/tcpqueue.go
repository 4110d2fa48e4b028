// Package tcpqueue keeps a terminal's output from piling up in the kernel.
//
// What the sockets on the way hold stands between a Ctrl-C and the prompt, and
// left alone they hold megabytes.
package tcpqueue

import (
	"crypto/tls"
	"net"
	"time"

	"bothy.example/terminal/internal/direct"
)

const (
	// rate is what a buffer is sized for, in bytes a second: the 1 MB/s that a
	// far session must carry, and room for a reader that is busy.
	rate      = 1_500_000
	minBuffer = 24 << 10
	// maxBuffer is below Linux's default for net.core.rmem_max.
	maxBuffer = 200 << 10
)

// LimitUnsent bounds what a connection holds unsent, which costs no throughput.
func LimitUnsent(conn net.Conn) { tune(conn, limitUnsent) }

// Shorten also bounds what it holds unread, and with that its rate. It is for a channel without flow control.
func Shorten(conn net.Conn) {
	LimitUnsent(conn)
	tune(conn, limitUnread)
}

// tune leaves a connection as it is if that refuses, or is not TCP.
func tune(conn net.Conn, set func(*net.TCPConn)) {
	switch conn := conn.(type) {
	case *tls.Conn:
		tune(conn.NetConn(), set)
	case *direct.Conn:
		set(conn.TCPConn)
	case *net.TCPConn:
		set(conn)
	}
}

// bufferFor gives a near peer a small buffer, and a far one enough to keep up the rate.
func bufferFor(roundTrip time.Duration) int {
	return min(max(int(roundTrip.Seconds()*rate), minBuffer), maxBuffer)
}
