package manage

import (
	"context"
	"fmt"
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

// ResetAll implements [Backend].
func (s Systemd) ResetAll(ctx context.Context) error { return s.Reset(ctx, "*") }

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
