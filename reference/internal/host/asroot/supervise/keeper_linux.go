package supervise

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"bothy.example/terminal/reference/internal/host/account"
	"bothy.example/terminal/reference/internal/host/boundary/subreaper"
)

// Keep is the body of a keeper: a process of root's that stands above one
// helper as its subreaper, where a session can neither stop nor leave it
// (HST-7). It starts the helper on the socket at descriptor 3 and prints its
// ID. When the helper ends, or standard input does, it kills all that is left.
func Keep(program, user string) error {
	a, err := account.Lookup(user)
	if err != nil {
		return err
	}
	if a.UID == 0 {
		return fmt.Errorf("%s is root, and gets no helper", user)
	}
	code, err := subreaper.Outlive(func() (int, error) { return startHelper(program, a) })
	if code == 1 { // the helper has said why
		return fmt.Errorf("the helper of %s failed", user)
	}
	return err
}

func startHelper(program string, a account.Account) (pid int, err error) {
	cmd := exec.Command(program, "pty-helper")
	cmd.Dir, cmd.Env = "/", []string{"LISTEN_FDS=1", "LANG=" + os.Getenv("LANG")}
	cmd.ExtraFiles = []*os.File{os.NewFile(3, "socket")}
	cmd.Stderr = os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	a.Own(cmd)
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	fmt.Println(cmd.Process.Pid)
	return cmd.Process.Pid, nil
}
