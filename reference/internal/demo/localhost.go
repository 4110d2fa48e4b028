package demo

import (
	"errors"
	"fmt"
	"net"
)

// localhost makes l, which is on 127.0.0.1, answer on ::1 as well. A browser
// tries that first, and another user who listened there would get the console's link.
func localhost(l net.Listener) (net.Listener, error) {
	probe, err := net.Listen("tcp", "[::1]:0")
	if err != nil {
		return l, nil // without IPv6 nobody can listen there
	}
	defer probe.Close()
	second, err := net.Listen("tcp", fmt.Sprint("[::1]:", l.Addr().(*net.TCPAddr).Port))
	if err != nil {
		return nil, errors.Join(err, l.Close())
	}
	b := &both{Listener: l, second: second, conns: make(chan net.Conn), ended: make(chan struct{})}
	go func() { b.err = b.feed(l); close(b.ended) }()
	go b.feed(second) //nolint:errcheck // the first one's error stands for both
	return b, nil
}

// both accepts from two listeners, until the first fails.
type both struct {
	net.Listener
	second net.Listener
	conns  chan net.Conn
	ended  chan struct{}
	err    error
}

func (b *both) feed(l net.Listener) error {
	for {
		conn, err := l.Accept()
		if err != nil {
			return err
		}
		go func() {
			select {
			case b.conns <- conn:
			case <-b.ended:
				_ = conn.Close()
			}
		}()
	}
}

func (b *both) Accept() (net.Conn, error) {
	select {
	case conn := <-b.conns:
		return conn, nil
	case <-b.ended:
		return nil, b.err
	}
}

func (b *both) Close() error { return errors.Join(b.Listener.Close(), b.second.Close()) }
