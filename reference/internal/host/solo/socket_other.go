//go:build !linux

package solo

import (
	"errors"
	"net"
)

func socketPair() (a, b *net.UnixConn, err error) {
	return nil, nil, errors.New("the host runs on Linux only")
}
