package screen

import (
	"flag"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"bothy.example/terminal/conformance/sandbox"
	"bothy.example/terminal/internal/testkit"
)

var record = flag.Bool("record", false, "write the recordings in testdata anew; needs root and the programs")

const recordedCols, recordedRows = 80, 24

// Each program runs in a sandbox with a scratch home and no network. It gets each group of keys once it has fallen quiet.
var recordings = map[string]struct {
	command string
	keys    []string
}{
	"vi": {`vim -u NONE -N -n -c 'syntax on | set number ruler laststatus=2 mouse=a title background=dark' notes.c`,
		[]string{"\x04", "jjjo// naïve 日本語\x1b", "\x05\x05\x19", ":vsplit\r", "/total\r", "Vjjd", "\x06", ":q!\r", ":q!\r"}},
	"less": {`less -R -N notes.c`, []string{" ", "jjj", "kk", "/total\r", "n", "G", "b", "q"}},
	"htop": {`htop -d 5`, []string{"t", "\x1bOB", "h", " ", "/sh", "\r", "q"}},
	"tmux": {`tmux -u -f /dev/null new-session 'less notes.c'`,
		[]string{"\x02\"", "seq 60\r", "\x02%", "ls --color /usr\r", "\x02[", "\x1b[A\x1b[A", "q", "\x02z", "\x02z", "\x02t", "q", "\x02:kill-server\r"}},
	"agent": {sandbox.Agent, []string{"", "\x1b[B", "\r", "", "explain what this folder holds, in enough words that the line has to wrap in its box", "\x15", "/", "\x1b[B\x1b[B", "\x15", "?"}},
}

func recording(name string) string { return filepath.Join("testdata", name+".out") }

func recordAll(t *testing.T) {
	for name, program := range recordings {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := sandbox.New(t)
			provider := m.Listen()                          // the agent gets no further than this
			go http.Serve(provider, http.NotFoundHandler()) //nolint:errcheck // it ends with the listener
			if name == "agent" {
				m.Put(sandbox.RealAgent(t), sandbox.Agent)
			}
			m.Write("/home/ann/.claude.json", `{"hasCompletedOnboarding": true, "customApiKeyResponses": {"approved": ["made-up"]}}`, 0o600)
			m.Write("/home/ann/work/notes.c", strings.Repeat("/* Adds up. */\nint sum(int n) {\n\tint total = 0;\n\twhile (n > 0) total += n--;\n\treturn total;\n}\n", 20), 0o644)
			mock := "http://" + provider.Addr().String()
			term := testkit.StartInTerminal(t, m.Command(t.Context(), "env", "HOME=/home/ann", "TERM=xterm-256color", "COLORTERM=truecolor", "SHELL=/bin/sh",
				"ANTHROPIC_API_KEY=made-up", "ANTHROPIC_BASE_URL="+mock, "HTTPS_PROXY="+mock, "HTTP_PROXY="+mock, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
				"sh", "-c", "cd ~/work; echo before; "+program.command+"; echo after"), recordedCols, recordedRows)
			settle := func() {
				for i, seen := 0, -1; i < 4 && seen != len(term.Screen.String()); i++ {
					seen = len(term.Screen.String())
					time.Sleep(2 * time.Second)
				}
			}
			term.Expect(`(?s)\x1b\[.{200}`)
			for _, keys := range program.keys {
				settle()
				term.Type(keys)
			}
			settle()
			testkit.Check(t, os.WriteFile(recording(name), []byte(term.Screen.String()), 0o644))
		})
	}
}

// SCR-2, SCR-3
func TestAnAttachToARealProgramChangesNothing(t *testing.T) {
	if *record {
		t.Run("record", recordAll)
	}
	eachTerminal(t, func(t *testing.T, _ dialect, show terminal) {
		for name := range recordings {
			data, err := os.ReadFile(recording(name))
			testkit.Check(t, err)
			output, random := string(data), rand.New(rand.NewPCG(*firstSeed, 0))
			// The terminals are looked at before a sequence, where that disturbs none.
			pause := func(from int) int {
				for from < len(output) && (output[from] != esc || strings.HasPrefix(output[from:], "\x1b\\")) {
					from++
				}
				return min(from, len(output))
			}
			for range 1 + *streams/50 {
				cut := random.IntN(len(output))
				first := pause(cut)
				second := pause(first + random.IntN(1000))
				if err := attach(show, job{Cols: recordedCols, Rows: recordedRows, History: 100}, cut, output[:first], output[first:second], output[second:]); err != nil {
					t.Errorf("%s, cut at %d, %v", name, cut, err)
					break
				}
			}
		}
	})
}
