package sandbox

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

func inNewNamespaces(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWNET | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC,
		Setsid:     true,
	}
}

// listenInside listens on the loopback of the process pid's network namespace.
func listenInside(pid int) (listener net.Listener, err error) {
	namespace, err := os.Open(fmt.Sprintf("/proc/%d/ns/net", pid))
	if err != nil {
		return nil, err
	}
	defer namespace.Close()
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // never unlocked, so the thread ends with this goroutine
		if err = unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET); err == nil {
			listener, err = net.Listen("tcp4", "127.0.0.1:0")
		}
	}()
	<-done
	return listener, err
}

// listenBeside listens in a new network namespace, joined by veth to that of
// the process pid. The namespace lasts as long as the listener.
func listenBeside(pid int, address string) (listener net.Listener, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // never unlocked, so the thread ends with this goroutine
		if err = syscall.Unshare(syscall.CLONE_NEWNET); err != nil {
			return
		}
		const script = `ip link add gateway type veth peer name uplink netns "$1"; ip address add "$2/24" dev gateway; ip link set gateway up`
		if out, failure := exec.Command("sh", "-ec", script, "sh", strconv.Itoa(pid), address).CombinedOutput(); failure != nil {
			err = fmt.Errorf("making a veth pair: %w: %s", failure, out)
			return
		}
		listener, err = net.Listen("tcp4", address+":443")
	}()
	<-done
	return listener, err
}
