package adapter

import "syscall"

// endWithParent covers a runner that is killed, and so cannot stop the process itself.
func endWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGTERM }
