//go:build !linux || race

package direct

import (
	"io"
	"net"
	"os"
)

func socket(conn *net.TCPConn) io.ReadWriter { return conn }

// Keys returns the terminal as it is.
func Keys(terminal *os.File) io.Reader { return terminal }

// Screen returns the terminal as it is.
func Screen(terminal *os.File) io.Writer { return terminal }
