//go:build !linux

package probe

func protected() bool { return false }
