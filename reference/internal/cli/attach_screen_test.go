//go:build linux

package cli_test

import (
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"bothy.example/terminal/internal/screen"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/internal/testkit/scenes"
	"bothy.example/terminal/reference/internal/demo"
	"bothy.example/terminal/reference/internal/host"
)

// A seat is the command line. What it has drawn after an attach is read off tmux.
type seat struct {
	*fixture
	term     *testkit.Terminal
	cols     int
	attached bool
}

const seatRows = 24

func (s *seat) sit(wide bool, args ...string) {
	s.cols = map[bool]int{true: 120, false: 60}[wide]
	s.term = testkit.StartInTerminal(s.t, s.command(args...), uint16(s.cols), seatRows)
}

func (s *seat) Keys(keys string) { s.term.Type(keys) }

func (s *seat) Reattach(wide bool) {
	s.term.Stop(syscall.SIGTERM)
	s.sit(wide, "attach")
	s.attached = true
}

var (
	endSpaces = regexp.MustCompile(`(?m) +$`)
	// tmux would keep in its history what stood on the screen before the replay.
	beforeReplay = regexp.MustCompile(`(?s)\A.*?\x1b\[H\x1b\[2J`)
)

func (s *seat) Text() string {
	output := s.term.Screen.String()
	if !s.attached { // megabytes, which would take tmux long
		model := screen.New(s.cols, seatRows, 0)
		model.Write([]byte(output))
		return ansi.Strip(strings.Join(model.View().Rows, "\n"))
	}
	shown := testkit.Render(s.t, beforeReplay.ReplaceAllString(output, ""), s.cols, seatRows)
	return endSpaces.ReplaceAllString(ansi.Strip(shown[:strings.LastIndex(shown, "cursor ")]), "")
}

// SCR-1, SCR-2, SCR-4, SCR-5
func TestAnAttachShowsTheScreenThatWasLeft(t *testing.T) {
	for _, scene := range scenes.All {
		t.Run(scene.Name, func(t *testing.T) {
			t.Parallel()
			// tmux passes on only a part of a flood, which the usual scrollback might hold.
			s := &seat{fixture: startWith(t, demo.Options{Host: func(o *host.Options) { o.Config.ScrollbackBytes = 64 << 10 }})}
			s.run("enrol", s.invitation())
			s.env = append(s.env, "TERM=xterm")
			s.sit(scene.WideAt, "open", "demo")
			s.term.Expect("prompt>")
			scene.Play(t, s)
			if n := strings.Count(s.term.Screen.String(), "\a"); n > 0 {
				t.Errorf("the attach rang %d bells", n)
			}
		})
	}
}

// A script gets no escape sequence that the program has not printed.
func TestAnAttachWithoutAScreenGetsTheProgramsBytes(t *testing.T) {
	t.Parallel()
	f := enrolled(t, nil)
	term := f.open()
	term.Type(`printf 'one\rtwo\n'` + "\r")
	term.Expect("two\r\n")
	term.Stop(syscall.SIGTERM)
	cmd := f.command("attach")
	cmd.Stdin = strings.NewReader("exit\n")
	if out, err := cmd.Output(); err != nil || !strings.Contains(string(out), "\r\none\rtwo\r\n") || strings.Contains(string(out), "\x1b") {
		t.Errorf("the attach gave %q, %v", out, err)
	}
}
