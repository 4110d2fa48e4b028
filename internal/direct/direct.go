// Package direct reads and writes a session's bytes without waking the Go runtime's monitor thread.
//
// That thread sleeps while a process is idle. The first ordinary system call wakes it, and it then
// looks around every 20 µs, which costs more than the key or the frame itself. A call that cannot
// block need not tell the runtime. But the monitor is also what preempts a goroutine, so a reader
// that has not had to wait for some time makes ordinary calls again.
//
// The race detector learns from ordinary calls that a write comes before its read, so a build with it makes only those.
package direct

import (
	"context"
	"io"
	"net"
)

// A Conn is a TCP connection whose reads and writes are direct.
type Conn struct {
	*net.TCPConn
	rw io.ReadWriter
}

func (c *Conn) Read(p []byte) (int, error)  { return c.rw.Read(p) }
func (c *Conn) Write(p []byte) (int, error) { return c.rw.Write(p) }

func wrap(conn net.Conn, err error) (net.Conn, error) {
	if tcp, ok := conn.(*net.TCPConn); ok {
		return &Conn{tcp, socket(tcp)}, err
	}
	return conn, err
}

// Dial returns d's way to dial, with direct connections.
func Dial(d *net.Dialer) func(ctx context.Context, network, address string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		return wrap(d.DialContext(ctx, network, address))
	}
}

// A Listener accepts direct connections.
type Listener struct{ net.Listener }

// Accept implements [net.Listener].
func (l Listener) Accept() (net.Conn, error) { return wrap(l.Listener.Accept()) }
