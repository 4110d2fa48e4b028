package main

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

const rules = `**ABC-1** (device) It MUST a.

**ABC-2** (host; hardened) It MUST b.
*Untested: it cannot be seen.*

**ABC-3** (host) It SHOULD c.

**XYZ-1** (host, server) It MUST d.
`

type files = map[string]string

// trace runs the command on a repository that passes, with these files changed.
// Runs of spaces in the output are reduced to one.
func trace(changed files, args ...string) (code int, stdout, stderr string) {
	all := files{
		"spec/README.md": "| [Gone](02-gone.md) | `OLD` | host |",
		"spec/01-a.md":   rules,
		"a_test.go":      "// ABC-1 uses SHA-256",
		"x_test.go":      "// XYZ-1",
	}
	maps.Copy(all, changed)
	root := fstest.MapFS{}
	for name, text := range all {
		root[name] = &fstest.MapFile{Data: []byte(text)}
	}
	var out, errs strings.Builder
	code = run(root, args, &out, &errs)
	words := slices.DeleteFunc(strings.Split(out.String(), " "), func(s string) bool { return s == "" })
	return code, strings.Join(words, " "), errs.String()
}

func TestTable(t *testing.T) {
	const want = `rule roles level invariant vector case scenario go ts dart code verdict
ABC-1 device base . . . . 1 . . . tested
ABC-2 host hardened . . . . . . . . untested: it cannot be seen.
ABC-3 host base . . . . . . . . optional
XYZ-1 host,server base . . . . 1 . . . tested

4 requirements: 2 tested, 1 untested for a stated reason, 1 optional and untested, 0 missing a test
`
	if code, stdout, stderr := trace(nil); code != 0 || stdout != want || stderr != "" {
		t.Errorf("exit %d\n%s%s", code, stdout, stderr)
	}
}

func TestWhatCountsAsATest(t *testing.T) {
	for file, want := range map[string]string{
		"tla/Admission.tla":                 "1 . . . . . . . tested",
		"vectors/v1/tokens.json":            ". 1 . . . . . . tested",
		"conformance/cases/device.go":       ". . 1 . . . . . tested",
		"features/tm-t01.feature":           ". . . 1 . . . . tested",
		"reference/cmd/testdata/open.txtar": ". . . . 1 . . . tested",
		"reference/web/test/frame.test.ts":  ". . . . . 1 . . tested",
		"conformance/dart/test/a_test.dart": ". . . . . . 1 . tested",
		"reference/protocol/frame.go":       ". . . . . . . 1 MISSING",
		"reference/web/console/main.tsx":    ". . . . . . . 1 MISSING",
		"conformance/vectorgen/frames.go":   ". . . . . . . 1 MISSING",
		"tla/README.md":                     ". . . . . . . . MISSING",
		"web/node_modules/p/a.test.ts":      ". . . . . . . . MISSING",
		".cache/a_test.go":                  ". . . . . . . . MISSING",
	} {
		code, stdout, _ := trace(files{"a_test.go": "", file: "@ABC-1"})
		if !strings.Contains(stdout, "ABC-1 device base "+want+"\n") || (code == 1) != strings.HasSuffix(want, "MISSING") {
			t.Errorf("%s: exit %d, want the row %q in\n%s", file, code, want, stdout)
		}
	}
}

func TestFailures(t *testing.T) {
	for want, changed := range map[string]files{
		"spec/01-a.md:1: ABC-1 has no test and no reason":       {"a_test.go": "// XABC-1"},
		"spec/02-b.md:1: ABC-1 is already defined at 01-a.md:1": {"spec/02-b.md": "**ABC-1** (host) It MUST e."},
		"doc/x.md:2: cites ABC-10, which is no rule":            {"doc/x.md": "\nSee ABC-10."},
		"b.go:1: cites OLD-1, which is no rule":                 {"b.go": "// OLD-1"},
	} {
		if code, _, stderr := trace(changed); code != 1 || !strings.HasPrefix(stderr, want) || strings.Count(stderr, "\n") != 1 {
			t.Errorf("exit %d and %q, want 1 and %q", code, stderr, want)
		}
	}
}

func TestFilter(t *testing.T) {
	for only, want := range map[string]string{
		"abc":             "ABC-1 ABC-2 ABC-3",
		"host":            "ABC-2 ABC-3 XYZ-1",
		"ABC, host":       "ABC-2 ABC-3",
		"ABC-1,XYZ":       "ABC-1 XYZ-1",
		"host,base":       "ABC-3 XYZ-1",
		"device server":   "ABC-1 XYZ-1",
		"hardened,ABC,,,": "ABC-2",
	} {
		_, stdout, _ := trace(nil, "-only", only)
		if got := strings.Join(anyID.FindAllString(stdout, -1), " "); got != want {
			t.Errorf("-only %q shows %q, want %q", only, got, want)
		}
	}
}

func TestFilterLimitsTheVerdict(t *testing.T) {
	faulty := files{"x_test.go": "// XYZ-7"}
	if code, _, stderr := trace(faulty, "-only", "ABC"); code != 0 {
		t.Errorf("the faults of another prefix count: %s", stderr)
	}
	code, stdout, stderr := trace(faulty, "-only", "XYZ", "-gaps")
	if code != 1 || strings.Count(stdout, "\n") != 1 || strings.Count(stderr, "\n") != 2 {
		t.Errorf("exit %d, want 1, the summary and two faults\n%s%s", code, stdout, stderr)
	}
}

func TestWhere(t *testing.T) {
	_, stdout, _ := trace(files{
		"a.go":              "package a\n// ABC-1\nfunc F() {}\nfunc (t *T) M() {\n// ABC-1\n}\nvar v int // ABC-1",
		"vectors/v1/a.json": "ABC-1\nABC-1\nABC-1",
	}, "-only", "ABC-1", "-where")
	const want = `ABC-1 (device; base) tested
It MUST a.
 rule spec/01-a.md:1
 vector vectors/v1/a.json:1 and 2 more
 go a_test.go:1
 code a.go:2 F
 code a.go:5 T.M
 code a.go:7

`
	if !strings.HasPrefix(stdout, want) {
		t.Errorf("got\n%s\nwant\n%s", stdout, want)
	}
}

func TestWrongCalls(t *testing.T) {
	for _, args := range [][]string{{"-only", "QQQ"}, {"-only", "XYZ,device"}, {"ABC"}, {"-nope"}} {
		if code, stdout, stderr := trace(nil, args...); code != 2 || stdout != "" || stderr == "" {
			t.Errorf("%q: exit %d\n%s%s", args, code, stdout, stderr)
		}
	}
	var stderr strings.Builder
	if code := run(fstest.MapFS{}, nil, &stderr, &stderr); code != 2 || !strings.Contains(stderr.String(), "root of the repository") {
		t.Errorf("outside the repository: exit %d, %s", code, &stderr)
	}
}
