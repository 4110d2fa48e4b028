//go:build linux

package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
)

// Render returns what a real terminal shows after this output: its scrollback, its screen with the colours, and where the cursor is.
func Render(t testing.TB, output string, cols, rows int) string {
	t.Helper()
	if _, err := exec.LookPath("tmux"); err != nil {
		Skip(t, "there is no tmux", "apt-get install tmux")
	}
	dir, err := os.MkdirTemp("", "render") // a socket's path has to be short
	Check(t, err)
	defer os.RemoveAll(dir)
	tmux := func(args ...string) string {
		cmd := exec.Command("tmux", append([]string{"-u", "-f", os.DevNull, "-S", filepath.Join(dir, "socket")}, args...)...)
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("tmux %v: %v\n%s", args, err, out)
		}
		return string(out)
	}
	Check(t, os.WriteFile(filepath.Join(dir, "output"), []byte(output+"\x1b]2;rendered\a"), 0o600))
	tmux("new-session", "-d", "-x", strconv.Itoa(cols), "-y", strconv.Itoa(rows), "sh", "-c", "stty raw -echo; cat output; exec sleep 60")
	defer tmux("kill-server")
	Eventually(t, "tmux to take the output", func() bool { return tmux("display-message", "-p", "#{pane_title}") == "rendered\n" })
	shown := tmux("capture-pane", "-p", "-e", "-S", "-", ";", "display-message", "-p", "cursor #{cursor_x},#{cursor_y}")
	return blankEnd.ReplaceAllString(shown, "")
}

// blankEnd is what tmux gives for empty cells that were once in use.
var blankEnd = regexp.MustCompile(`(?m)(\x1b\[(0|39|49)m|\x0f| )+$`)
