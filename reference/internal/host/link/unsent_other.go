//go:build !linux

package link

import "syscall"

func limitUnsent(string, string, syscall.RawConn) error { return nil }
