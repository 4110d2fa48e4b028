//go:build !linux

package tcpqueue

import (
	"net"
	"time"
)

// assumedRoundTrip stands in for the one that only Linux is asked for.
const assumedRoundTrip = 100 * time.Millisecond

// Prepare has nothing to do here.
func Prepare(net.Listener) {}

func limitUnsent(*net.TCPConn) {}

func limitUnread(conn *net.TCPConn) { _ = conn.SetReadBuffer(bufferFor(assumedRoundTrip)) }
