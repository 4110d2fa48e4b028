package tlc

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"bothy.example/terminal/internal/testkit"
)

func TestValues(t *testing.T) {
	for text, want := range map[string]string{
		`[ a |-> <<1, -2>>,` + "\n" + ` b |-> {"x\"y"} ]` + "\n/\\ next = 1": `{"a":[1,-2],"b":["x\"y"]}`,
		`(2 :> TRUE @@ 3 :> FALSE)`: `{"2":true,"3":false}`,
		`<<<<>>, {}>>`:              `[[],[]]`,
		`<<1, 2`:                    "an error",
		`[a -> 1]`:                  "an error",
		`model_value`:               "an error",
	} {
		got := []byte("an error")
		if v, err := parseValue(text); err == nil {
			got, _ = json.Marshal(v)
		}
		if string(got) != want {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
	got, err := Format(map[string]any{"b": []any{true, 3}, "a": "x"})
	if want := `[a |-> "x", b |-> <<TRUE, 3>>]`; got != want || err != nil {
		t.Errorf("got %s and %v, want %s", got, err, want)
	}
}

func tool(code, severity, body string) string {
	return fmt.Sprintf("@!@!@STARTMSG %s:%s @!@!@\n%s\n@!@!@ENDMSG %[1]s @!@!@\n", code, severity, body)
}

func TestOnlyAFinishedRunHasAVerdict(t *testing.T) {
	counted := tool(statistics, "0", "9 states generated, 4 distinct states found, 0 states left on queue.")
	passed := tool(success, "0", "Model checking completed.")
	for name, text := range map[string]string{
		"no output":           "",
		"cut short":           counted,
		"an error on its way": tool("1000", severityError, "TLC threw an unexpected exception.") + passed + counted,
	} {
		if out, err := parseOutput(text); err == nil {
			t.Errorf("%s: got %+v", name, out)
		}
	}
	out, err := parseOutput(tool(invariantViolated, severityError, "Invariant Safe is violated.") +
		tool(traceState, "4", "1: <Initial predicate>\n/\\ step = 0") + tool(traceState, "4", "2: <Next>\n/\\ step = 7\n/\\ x = 1") + counted)
	if err != nil || out.Verdict != "Safe" || out.States != 4 || fmt.Sprintf("%s", out.Counterexample) != "[7]" {
		t.Errorf("got %+v and %v", out, err)
	}
}

func TestAResultGoesStale(t *testing.T) {
	const manifest = `one = { module = "Top", verdict = "holds", states = 4 }
other = { module = "Top", verdict = "holds", states = 4 }`
	for _, c := range []struct{ file, text, want string }{
		{"Unused.tla", "changed", ""},
		{"Base.tla", "EXTENDS Integers\r\n", ""},
		{"Base.tla", "changed", "Base.tla has changed"},
		{"Top.tla", "changed", "Top.tla has changed"},
		{"configs/one.cfg", "changed", "one.cfg has changed"},
		{"configs/two.cfg", "", "two.cfg is not in manifest.toml"},
		{manifestFile, strings.Replace(manifest, "4", "5", 1), "the manifest expects 5"},
		{manifestFile, strings.Replace(manifest, Holds, "Safe", 1), `the manifest expects "Safe"`},
	} {
		dir := t.TempDir()
		write := func(file, text string) { testkit.Check(t, os.WriteFile(filepath.Join(dir, file), []byte(text), 0o644)) }
		testkit.Check(t, os.Mkdir(filepath.Join(dir, "configs"), 0o755))
		write(manifestFile, manifest)
		write("Top.tla", "EXTENDS TLC,\n  Base\n")
		write("Base.tla", "EXTENDS Integers\n")
		s, err := Open(dir)
		testkit.Check(t, err)
		for _, name := range s.Names() {
			write(configFile(name), "")
			sources, err := s.sources(name)
			testkit.Check(t, err)
			testkit.Check(t, s.Save(name, &Result{Sources: sources, Verdict: Holds, States: 4}))
		}

		write(c.file, c.text)
		s, err = Open(dir)
		testkit.Check(t, err)
		if err := s.Fresh(); (err == nil) != (c.want == "") || err != nil && strings.Count(err.Error(), c.want) != 1 {
			t.Errorf("after a change to %s: %v, want %q once", c.file, err, c.want)
		}
	}
}

func TestAVerdictLeadsToItsProperty(t *testing.T) {
	s, err := Open(filepath.Join("..", "..", "tla"))
	testkit.Check(t, err)
	for name, c := range s.Configs {
		if c.Verdict == Holds {
			continue
		}
		found, err := s.Violated(name, c.Verdict)
		if err != nil || len(found) != 1 {
			t.Fatalf("%s: got %v and %v, want one property", name, found, err)
		}
		file, line, _ := strings.Cut(found[0].Place, ":")
		text, _ := os.ReadFile(file)
		number, _ := strconv.Atoi(line)
		if !strings.HasPrefix(strings.Split(string(text), "\n")[number-1], found[0].Name+" ==") {
			t.Errorf("%s: %s is not defined at %s", name, found[0].Name, found[0].Place)
		}
		if strings.HasPrefix(name, "without-") && !regexp.MustCompile(`^[A-Z]{3}-\d`).MatchString(found[0].Comment) {
			t.Errorf("%s: the comment of %s cites no rule: %q", name, found[0].Name, found[0].Comment)
		}
	}
}

func TestTheGuideHasTheManifestsCounts(t *testing.T) {
	s, err := Open(filepath.Join("..", "..", "tla"))
	testkit.Check(t, err)
	guide, _ := os.ReadFile(filepath.Join("..", "..", "tla", "README.md"))
	rows := regexp.MustCompile("(?m)^\\| `([a-z-]+)` \\|.*\\| ([\\d,]+) \\|$").FindAllStringSubmatch(string(guide), -1)
	if len(rows) == 0 {
		t.Fatal("the guide has no counts of states")
	}
	for _, row := range rows {
		if want := s.Configs[row[1]].States; strings.ReplaceAll(row[2], ",", "") != fmt.Sprint(want) {
			t.Errorf("the guide gives %s %s states, and the manifest %d", row[1], row[2], want)
		}
	}
}
