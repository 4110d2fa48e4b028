//go:build !linux

package probe

import "os/exec"

func killWithChildren(*exec.Cmd) {}

func protected() bool { return false }
