// Package scenes holds what people leave running and attach to, for the tests of every device (SCR-2).
package scenes

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"bothy.example/terminal/internal/testkit"
)

// A Seat is a device with a session that runs a shell.
type Seat interface {
	Keys(keys string)
	// Reattach detaches, and attaches on a new terminal.
	Reattach(wide bool)
	// Text returns the rows that the terminal shows, without the spaces at their ends.
	Text() string
}

// A Scene is what a person does before and after an attach. A wide window has
// about 120 columns, and a narrow one about 60.
type Scene struct {
	Name             string
	WideAt, WideThen bool

	needs, script string
	before, after []cue
}

// A cue types keys, and waits until the terminal matches a pattern.
type cue struct{ keys, shows string }

const (
	framed = `\A\+-- the frame --\+\ncount 0+100000\n\+-- its foot --\+`
	paned  = `(?s)\Athe text in vi\n.*\n0+29999\n0+30000\n`
)

// All are the scenes.
var All = []Scene{
	{
		Name: "a frame that was drawn 2 MB ago", WideAt: true, WideThen: true,
		script: `printf '\033[?1049h\033[H+-- the frame --+\033[3H+-- its foot --+'
			awk 'BEGIN { for (i = 1; i <= 100000; i++) printf "\033[2Hcount %012d", i }'; printf '\033[5H'; exec cat`,
		before: []cue{{"", framed}},
		after:  []cue{{"", framed}, {"typed", framed + `\n\ntyped\s*\z`}},
	},
	{
		Name: "vi above 3 MB of output in tmux", WideAt: true, WideThen: true, needs: "vi",
		script: `echo the text in vi >file
			exec tmux -f /dev/null -S socket new 'vi -u NONE -n file' \; set destroy-unattached on \; set status off \; \
				split-window -d 'until [ -e go ]; do sleep .1; done; seq -f %099g 30000; exec cat'`,
		before: []cue{{"", `\Athe text in vi\n`}, {":w go\r", paned}},
		after:  []cue{{"", paned}, {"A, and more", `\Athe text in vi, and more\n~\n`}},
	},
	{
		Name: "a panel that was drawn 30 times in a wider window", WideAt: true,
		script: `echo above; for i in $(seq 30); do [ $i = 1 ] || printf '\033[3A'; printf 'panel %094d\nwaits %094d\nready %094d\n' $i 0 0; done; exec cat`,
		before: []cue{{"", `panel 0+30\n`}},
		after:  []cue{{"", `\Aabove\npanel 0+\n0+30\nwaits 0+\n0+\nready 0+\n0+\s*\z`}},
	},
	{
		Name: "a wrapped command that was edited in a narrower window", WideThen: true, needs: "bash",
		script: `seq -f 'earlier %g' 3; PS1='edit> ' HISTFILE= INPUTRC=/dev/null exec bash --norc`,
		before: []cue{
			{"", `edit>`},
			{"the first words, and then enough more of them to need a second row here", `h\n?e\n?r\n?e`},
			{"\x01echo ", `edit> echo the first`},
		},
		after: []cue{
			{"", `\Aearlier 1\nearlier 2\nearlier 3\nedit> echo the first words, .* row here\s*\z`},
			{"more \r", `\Aearlier 1\nearlier 2\nearlier 3\nedit> echo more the first .* here\nmore the first .* here\nedit>\s*\z`},
		},
	},
	{
		Name: "40 bells", WideAt: true, WideThen: true,
		script: `for i in $(seq 40); do printf '\a'; done; echo rung; exec cat`,
		before: []cue{{"", `\Arung`}},
		after:  []cue{{"", `\Arung\s*\z`}},
	},
}

// Play runs the scene at a seat that shows a prompt.
func (s Scene) Play(t *testing.T, seat Seat) {
	if _, err := exec.LookPath(s.needs); s.needs != "" && err != nil {
		testkit.Skip(t, "there is no "+s.needs, ".ci/tools")
	}
	dir, err := os.MkdirTemp("", "scene") // a socket's path has to be short
	testkit.Check(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	testkit.Check(t, os.WriteFile(filepath.Join(dir, "script"), []byte(`printf '\033[H\033[2J\033[3J'; `+s.script), 0o600))
	seat.Keys("cd " + dir + "; exec sh script\r")
	follow(t, seat, s.before)
	seat.Reattach(s.WideThen)
	follow(t, seat, s.after)
}

func follow(t *testing.T, seat Seat, cues []cue) {
	for _, c := range cues {
		seat.Keys(c.keys)
		// A look at the terminal is costly, and megabytes take a busy machine a while.
		for start, pattern := time.Now(), regexp.MustCompile(c.shows); !pattern.MatchString(seat.Text()); time.Sleep(50*time.Millisecond + time.Since(start)/8) {
			if time.Since(start) > 4*testkit.Patience {
				t.Fatalf("the terminal does not match %s:\n%s", c.shows, seat.Text())
			}
		}
	}
}
