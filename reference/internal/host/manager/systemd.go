package manager

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"bothy.example/terminal/reference/internal/host/layout"
)

// Systemd is the [Backend] of a host whose processes are systemd's units.
type Systemd struct{}

// PID implements [Backend].
func (Systemd) PID(ctx context.Context, user string) (int, error) {
	out, err := Systemctl(ctx, "show", "--property=MainPID", "--value", layout.HelperUnit(user))
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(out)
}

// Reset implements [Backend]. The unit's cgroup holds every session's, and no process can leave it (HST-7).
func (Systemd) Reset(ctx context.Context, user string) error {
	_, err := Systemctl(ctx, "stop", layout.HelperUnit(user))
	return err
}

// Restart implements [Backend].
func (Systemd) Restart(context.Context) error {
	return errors.New("this host runs under systemd, and its unit files are missing; run bothy-host install")
}

// Systemctl runs systemctl and returns what it printed.
func Systemctl(ctx context.Context, args ...string) (string, error) {
	var complaint strings.Builder
	cmd := exec.CommandContext(ctx, "systemctl", args...)
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("systemctl %s: %w: %s", strings.Join(args, " "), err, strings.TrimSpace(complaint.String()))
	}
	return strings.TrimSpace(string(out)), nil
}

// Inherited returns the listening socket that a service manager has passed as descriptor 3.
func Inherited() (*net.UnixListener, error) {
	if os.Getenv("LISTEN_FDS") != "1" {
		return nil, errors.New("no socket was passed: only the service manager starts this command")
	}
	f := os.NewFile(3, "socket")
	defer f.Close() // the listener's copy is closed on exec, so no shell inherits one
	listener, err := net.FileListener(f)
	if unix, ok := listener.(*net.UnixListener); ok {
		return unix, nil
	}
	return nil, errors.Join(errors.New("descriptor 3 is no listening Unix socket"), err)
}
