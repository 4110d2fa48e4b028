//go:build unix && !linux

package adapter

import "syscall"

func endWithParent(*syscall.SysProcAttr) {}
