package account

import (
	"context"
	"errors"
	"io/fs"
	"os/exec"
	"path/filepath"
	"time"
)

const sudoTimeout = 20 * time.Second

// Sudo reports whether this process's account has sudo without a password. A sudo that gives no answer counts.
func Sudo(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, sudoTimeout)
	defer cancel()
	for _, dir := range []string{"/usr/bin", "/bin", "/usr/local/bin"} {
		cmd := exec.CommandContext(ctx, filepath.Join(dir, "sudo"), "-n", "true")
		cmd.Dir, cmd.Env = "/", []string{"PATH=/usr/bin:/bin"}
		if err := cmd.Run(); !errors.Is(err, fs.ErrNotExist) {
			return err == nil || ctx.Err() != nil
		}
	}
	return false
}
