//go:build !linux

package observe

import "os/exec"

func killWithChildren(*exec.Cmd) {}

func protected() bool { return false }
