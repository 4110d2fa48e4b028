package manual

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"bothy.example/terminal/conformance/chromium"
	"bothy.example/terminal/conformance/sandbox"
	"bothy.example/terminal/internal/testkit"
)

// An operator types the manual's commands into terminals, and answers what they ask.
type operator struct {
	*site
	console  *chromium.Tab // Ann's
	secret   string        // the answer to a question for a code, key or password
	examples []string      // pairs of an example's value and the real one
	typed    []string
	followed map[block]bool
}

var question = regexp.MustCompile(`\[y/N\] |\(yes/no\) |\(not shown\): |Enter password for new role: |Enter it again: |(https\S+#approve=\S+)\s+(and type|if)[^\n]* (\w{4}-\w{4})`)

// follow types the block of a page that holds these words, on m until a comment
// names another machine. It returns all output.
func (o *operator) follow(m *sandbox.Machine, page, words string) (output string) {
	o.t.Helper()
	b := find(o.t, page, words)
	o.followed[b] = true
	machines := map[string]*sandbox.Machine{
		"server": o.server.Machine, "host": o.host.Machine, "new node": o.spare.Machine, "proxy": o.proxy, "database's machine": o.proxy,
	}
	for line := range strings.Lines(strings.NewReplacer(o.examples...).Replace(b.text)) {
		line = strings.TrimSpace(line)
		if name, ok := strings.CutPrefix(line, "# On the "); ok {
			m = machines[name]
		} else if m == nil {
			o.t.Fatalf("%s does not say where to run %s", page, line)
		} else {
			output += o.enter(m, line)
		}
	}
	return output
}

// quiet keeps a failure from printing every earlier terminal once more.
type quiet struct{ testing.TB }

func (quiet) Logf(string, ...any) {}

// enter runs one command, which must succeed.
func (o *operator) enter(m *sandbox.Machine, line string) string {
	o.t.Helper()
	o.typed = append(o.typed, line)
	terminal := testkit.StartInTerminal(quiet{o.t}, m.Command(o.t.Context(), "sh", "-ec", `cd; trap 'echo "[exit $?]"' EXIT; `+line), 200, 50)
	answered := 0
	for deadline := time.Now().Add(2 * testkit.Patience); ; time.Sleep(10 * time.Millisecond) {
		screen := strings.ReplaceAll(terminal.Screen.String(), "\r\n", "\n")
		if output, ended := strings.CutSuffix(screen, "[exit 0]\n"); ended {
			o.t.Logf("$ %s\n%.1500s", line, output)
			return output
		} else if strings.Contains(screen, "[exit ") && strings.HasSuffix(screen, "]\n") || time.Now().After(deadline) {
			o.t.Fatalf("$ %s\n%s", line, screen)
		}
		for _, asked := range question.FindAllStringSubmatch(screen, -1)[answered:] {
			switch answered++; {
			case asked[1] != "":
				o.approve(asked[1], asked[3], asked[2] != "if")
			case asked[0] == "[y/N] ":
				terminal.Type("y\r")
			case asked[0] == "(yes/no) ":
				terminal.Type("yes\r")
			default:
				terminal.Type(o.secret + "\r")
			}
		}
	}
}

func (o *operator) approve(link, code string, typeIt bool) {
	o.t.Helper()
	o.console.Go(link)
	if typeIt {
		o.console.Fill("Code", code)
	} else {
		o.console.See(code)
	}
	o.console.Press("Approve with a passkey")
	o.console.See("Approved.")
}

// expect fails unless output matches a pattern, and returns the match.
func (o *operator) expect(output, pattern string) string {
	o.t.Helper()
	match := regexp.MustCompile(pattern).FindString(output)
	if match == "" {
		o.t.Fatalf("nothing like %q is in:\n%s", pattern, output)
	}
	return match
}

// refused runs a command that must fail and name the cause.
func (o *operator) refused(m *sandbox.Machine, line, cause string) {
	o.t.Helper()
	if output, code := m.Try("cd; " + line); code != 1 || !strings.Contains(output, cause) {
		o.t.Errorf("%s: exit code %d and %q; want %q", line, code, output, cause)
	} else {
		o.t.Logf("$ %s\n%s", line, output)
	}
}
