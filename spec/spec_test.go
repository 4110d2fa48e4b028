package spec_test

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/spec"
)

func ExampleLookup() {
	r, _ := spec.Lookup("CHN" + "-3") // split, since this is no test of the rule
	fmt.Println(r.File, r.Roles, r.Level)
	fmt.Println(r.Text)
	// Output:
	// 03-channel.md [device] base
	// The payload of message 1 MUST be the ASCII bytes of the session grant's `session_token`, unchanged.
}

func TestEmbeddedChaptersParse(t *testing.T) {
	all, err := spec.Parse(spec.FS)
	testkit.Check(t, err)
	if len(all) == 0 || !reflect.DeepEqual(all, spec.Requirements()) {
		t.Errorf("Parse gives %d requirements and Requirements %d", len(all), len(spec.Requirements()))
	}
	if _, ok := spec.Lookup("ABC-1"); ok {
		t.Error("Lookup found a rule that does not exist")
	}
}

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := spec.FS.ReadFile(name)
	testkit.Check(t, err)
	return string(text)
}

func TestContentsListEveryChapter(t *testing.T) {
	contents := read(t, "README.md")
	entries, err := spec.FS.ReadDir(".")
	testkit.Check(t, err)
	for _, e := range entries {
		if e.Name() != "README.md" && !strings.Contains(contents, "]("+e.Name()+")") {
			t.Errorf("README.md does not link to %s", e.Name())
		}
	}
}

func TestEveryHardenedRuleIsExplained(t *testing.T) {
	hardened, _, _ := strings.Cut(read(t, "19-hardened.md"), "## Decisions at the base level")
	for _, r := range spec.Requirements() {
		row := regexp.MustCompile(`(?m)^\| [^|]*\b` + r.ID + `\b`).MatchString(hardened)
		switch {
		case r.Level == spec.Hardened && !row:
			t.Errorf("%s is hardened: add a row to 19-hardened.md that says why", r.ID)
		case r.Level == spec.Base && row:
			t.Errorf("19-hardened.md lists %s, which is not marked hardened", r.ID)
		}
	}
}

func chapter(text string) fstest.MapFS { return fstest.MapFS{"01-a.md": {Data: []byte(text)}} }

func TestParse(t *testing.T) {
	const text = "# Title\n\n" +
		"**ABC-1** (device, host) A peer MUST read\n[the table](b.md#t).\n\n" +
		"Prose.\n\n" +
		"```\n**ABC-9** (host) An example MUST be skipped.\n```\n\n" +
		"**ABC-2** (server; hardened) It SHOULD wait.\n" +
		"**ABC-3** (host) It MUST NOT guess.\n*Untested: nothing\nshows it.*\n"
	want := []spec.Requirement{
		{ID: "ABC-1", Roles: []spec.Role{spec.Device, spec.Host}, Level: spec.Base, Must: true,
			Text: "A peer MUST read the table.", File: "01-a.md", Line: 3},
		{ID: "ABC-2", Roles: []spec.Role{spec.Server}, Level: spec.Hardened,
			Text: "It SHOULD wait.", File: "01-a.md", Line: 12},
		{ID: "ABC-3", Roles: []spec.Role{spec.Host}, Level: spec.Base, Must: true,
			Text: "It MUST NOT guess.", Untested: "nothing shows it.", File: "01-a.md", Line: 13},
	}
	for name, text := range map[string]string{"LF": text, "BOM and CRLF": "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
		if got, err := spec.Parse(chapter(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v\nwant %+v", name, got, err, want)
		}
	}
}

func TestParseNamesEachFault(t *testing.T) {
	const good = "**ABC-1** (host) It MUST work.\n\n"
	for text, want := range map[string]string{
		"**ABC-1** (host) It MUST again.":        "ABC-1 is already defined at 01-a.md:1",
		"**ABC-2** It MUST have roles.":          "a requirement begins",
		"**ABC-02** (host) It MUST have one ID.": "a requirement begins",
		"**ABC-2** (host; strict) It MUST.":      "a requirement begins",
		"- **ABC-2** (host) It MUST stand free.": "a requirement begins",
		"**ABC-2** (relay) It MUST.":             `ABC-2: "relay" is not a role`,
		"**ABC-2** (host) It must shout.":        "ABC-2 has no MUST, SHOULD or MAY",
		"Prose that MUST be obeyed.":             "a MUST outside a requirement",
	} {
		got, err := spec.Parse(chapter(good + text))
		if len(got) != 1 || err == nil || !strings.HasPrefix(err.Error(), "01-a.md:3: "+want) {
			t.Errorf("%s: got %d requirements and %v, want 1 and %s", text, len(got), err, want)
		}
	}
}
