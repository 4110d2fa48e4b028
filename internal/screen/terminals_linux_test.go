package screen

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/term"

	"bothy.example/terminal/internal/testkit"
)

// A job is for a fresh terminal, which is looked at after each step.
type job struct {
	Cols, Rows int
	History    int // rows
	Steps      []step
}

type step struct {
	Cols, Rows int // a new size, unless 0
	Output     []byte
}

// A shot is what a real terminal holds.
type shot struct {
	Main, Alternate []string // the first with the history
	Top             int      // the rows of the history
	X, Y            int
	State           string
	Noise           int // bells and answers so far
}

func (s shot) String() string {
	return fmt.Sprintf("cursor %d,%d below %d rows of history; %s\nmain:\n|%s\nalternate:\n|%s", s.X, s.Y, s.Top, s.State,
		strings.Join(s.Main, "\n|"), strings.Join(s.Alternate, "\n|"))
}

type terminal func(job) []shot

func converse(t *testing.T, cmd *exec.Cmd) (io.Writer, *bufio.Reader) {
	in, err := cmd.StdinPipe()
	testkit.Check(t, err)
	out, err := cmd.StdoutPipe()
	testkit.Check(t, err)
	cmd.Stderr = os.Stderr
	testkit.Check(t, cmd.Start())
	t.Cleanup(func() { _, _ = in.Close(), cmd.Wait() })
	return in, bufio.NewReader(out)
}

func startXterm(t *testing.T) terminal {
	web := filepath.Join(testkit.Root(t), "reference", "web")
	if _, err := os.Stat(filepath.Join(web, "node_modules", "@xterm", "headless")); err != nil {
		testkit.Skip(t, "there is no @xterm/headless", "make web-build")
	}
	in, out := converse(t, exec.Command("node", "testdata/headless.mjs", filepath.Join(web, "package.json")))
	answers := json.NewDecoder(out)
	return func(j job) (shots []shot) {
		testkit.Check(t, json.NewEncoder(in).Encode(j))
		testkit.Check(t, answers.Decode(&shots))
		return shots
	}
}

const tmuxState = "#{cursor_x} #{cursor_y} #{alternate_on} shown=#{cursor_flag} insert=#{insert_flag} origin=#{origin_flag} wrap=#{wrap_flag} " +
	"keys=#{keypad_cursor_flag}#{keypad_flag} mouse=#{mouse_standard_flag}#{mouse_button_flag}#{mouse_all_flag}#{mouse_sgr_flag}#{mouse_utf8_flag} " +
	"margins=#{scroll_region_upper}-#{scroll_region_lower} tabs=#{pane_tabs} title=#{pane_title}"

// startTmux uses one pane for all jobs, and writes to its PTY, so that a job starts no process.
// It leaves out the history, into which tmux alone scrolls a screen that is cleared.
func startTmux(t *testing.T) terminal {
	if _, err := exec.LookPath("tmux"); err != nil {
		testkit.Skip(t, "there is no tmux", "apt-get install tmux")
	}
	dir, err := os.MkdirTemp("", "screen") // a socket's path has to be short
	testkit.Check(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	cmd := exec.Command("tmux", "-u", "-f", os.DevNull, "-S", filepath.Join(dir, "socket"), "-C", "new-session", "-f", "no-output", "exec sleep 3600")
	cmd.Env = append(os.Environ(), "LC_ALL=C.UTF-8", "SHELL=/bin/sh", "TMUX=")
	in, out := converse(t, cmd)
	answer := func() (lines []string) {
		for inside := false; ; {
			line, err := out.ReadString('\n')
			switch testkit.Check(t, err); {
			case strings.HasPrefix(line, "%error "):
				t.Fatalf("tmux says %q", lines)
			case strings.HasPrefix(line, "%end "):
				return lines
			case inside:
				lines = append(lines, strings.TrimSuffix(line, "\n"))
			}
			inside = inside || strings.HasPrefix(line, "%begin ")
		}
	}
	ask := func(format string, args ...any) []string {
		_, err := fmt.Fprintf(in, format+"\n", args...)
		testkit.Check(t, err)
		return answer()
	}
	answer()
	ask("set destroy-unattached on")
	testkit.Eventually(t, "tmux to set up its PTY", func() bool { return ask("display -p '#{pane_current_command}'")[0] == "sleep" })
	tty, err := os.OpenFile(ask("display -p '#{pane_tty}'")[0], os.O_RDWR|syscall.O_NOCTTY, 0)
	testkit.Check(t, err)
	t.Cleanup(func() { tty.Close() })
	raw, err := tty.SyscallConn()
	testkit.Check(t, err)
	testkit.Check(t, raw.Control(func(fd uintptr) { _, err = term.MakeRaw(int(fd)) }))
	testkit.Check(t, err)
	show := func(output []byte) { // the answer to a query says that tmux has come this far
		testkit.Check(t, tty.SetDeadline(time.Now().Add(testkit.Patience)))
		_, err := tty.Write(slices.Concat(output, []byte("\x1b[5n")))
		for heard, part := []byte(nil), make([]byte, 4096); err == nil && !bytes.HasSuffix(heard, []byte("\x1b[0n")); {
			var n int
			n, err = tty.Read(part)
			heard = append(heard, part[:n]...)
		}
		testkit.Check(t, err)
	}
	return func(j job) (shots []shot) {
		// At the end of a row a capture has only the blanks that were written, and not those that were erased.
		capture := func(flags string) []string {
			s := New(j.Cols, j.Rows, 0)
			s.Write([]byte("\x1b)0" + strings.Join(ask("capture-pane -peN"+flags), "\r\n")))
			for _, r := range s.grid {
				for n := len(r.cells); n > 0 && r.cells[n-1].r == ' '; n-- {
					if l := s.styles.looks[r.cells[n-1].style]; l != l.erased() {
						break
					}
					r.cells = r.cells[:n-1]
				}
			}
			return s.View().Rows
		}
		show([]byte("\x1b[?1049l\x1bc"))
		ask("clear-history")
		ask("resize-window -x %d -y %d", j.Cols, j.Rows)
		show([]byte("\x1bc\x1b[?1049h\x1b[?1049l" + strings.Repeat("\x1b[23;0t", 100) + "\x1b]2;none\a"))
		for _, step := range j.Steps {
			show(step.Output)
			s := shot{Main: capture(""), State: ask("display -p '%s'", tmuxState)[0]}
			var alternate bool
			_, err := fmt.Sscan(s.State, &s.X, &s.Y, &alternate)
			if testkit.Check(t, err); alternate {
				s.Main, s.Alternate = capture("a"), s.Main
			}
			shots = append(shots, s)
		}
		return shots
	}
}
