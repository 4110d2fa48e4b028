package tlc

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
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
	const manifest = `one = { module = "Top", verdict = "holds", states = 4 }`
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
		must := func(err error) {
			if err != nil {
				t.Fatal(err)
			}
		}
		write := func(file, text string) { must(os.WriteFile(filepath.Join(dir, file), []byte(text), 0o644)) }
		must(os.Mkdir(filepath.Join(dir, "configs"), 0o755))
		write(manifestFile, manifest)
		write("Top.tla", "EXTENDS TLC,\n  Base\n")
		write("Base.tla", "EXTENDS Integers\n")
		write("configs/one.cfg", "")
		s, err := Open(dir)
		must(err)
		sources, err := s.sources("one")
		must(err)
		must(s.Save("one", &Result{Sources: sources, Verdict: Holds, States: 4}))

		write(c.file, c.text)
		s, err = Open(dir)
		must(err)
		if err := s.Fresh(); (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("after a change to %s: %v, want %q", c.file, err, c.want)
		}
	}
}
