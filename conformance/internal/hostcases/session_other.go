//go:build !unix

package hostcases

import "os/exec"

func ownSession(*exec.Cmd) {}
