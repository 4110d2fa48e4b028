//go:build !linux

package solo

import "net"

func socketPair() (a, b *net.UnixConn, err error) { return nil, nil, errPlatform }
