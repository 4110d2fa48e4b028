package main

import (
	"encoding/json"
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/internal/testkit"
)

func runner(t *testing.T) string    { return testkit.Binary(t, "conformance/cmd/bothy-conformance") }
func reference(t *testing.T) string { return testkit.Binary(t, "reference/cmd/bothy-adapter") }

// expect runs the command, and checks its exit code and that its output holds each text.
func expect(t *testing.T, code int, args []string, texts ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), runner(t), slices.Concat(args[:1], []string{"--timeout", "1m"}, args[1:])...)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		t.Fatalf("%q: exit code %d, want %d\n%s", args, cmd.ProcessState.ExitCode(), code, out)
	}
	for _, text := range texts {
		if !strings.Contains(string(out), text) {
			t.Errorf("%q: the output lacks %q\n%s", args, text, out)
		}
	}
	return string(out)
}

// edited is the reference adapter with a sed script over its messages.
func edited(t *testing.T, script string, args ...string) []string {
	return append(args, "--", "sh", "-c", `"$0" | sed -uE "$1"`, reference(t), script)
}

func write(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	testkit.Check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	testkit.Check(t, err)
	return string(text)
}

// withoutTimers matches every case but those that wait for real timers, which make conformance runs.
const withoutTimers = `^([^rt]|t[^i]|re[^s]|resume/([^t]|t[^i]))`

func TestTheReferenceConforms(t *testing.T) {
	for name, args := range map[string][]string{
		"device":                {"device", "--level", "hardened", "--run", withoutTimers, "--jobs", "4", "--", reference(t)},
		"device on a WebSocket": {"device", "--listen", "--run", "^(open|http|pin)/", "--", reference(t), "{url}"},
		"host":                  {"host", "--level", "hardened", "--run", withoutTimers, "--", reference(t)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if out := expect(t, 0, args); strings.Contains(out, "FAIL") || strings.Contains(out, "SKIP") {
				t.Error(out)
			}
		})
	}
}

// The adapter learns the authority from the folder, as a phone does, and so it has to be the same in the next run.
func TestAPhoneReachesTheRunnerOverTLS(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "ca")
	file := filepath.Join(dir, "ca.pem")
	args := []string{"device", "--level", "hardened", "--tls", dir, "--run", "^(open/echo|tls/|url/|http/untrusted)",
		"--", "env", "SSL_CERT_FILE=" + file, reference(t), "{url}"}
	expect(t, 0, args, "tls   7 passed")
	first := read(t, file)
	if expect(t, 0, args); read(t, file) != first {
		t.Error("the second run has another authority")
	}
	expect(t, 2, []string{"device", "--tls", dir, "--", reference(t), "{url}"}, "unknown authority")
	expect(t, 2, []string{"device", "--tls", filepath.Dir(write(t, "ca.pem", "mine"))}, "are no pair")
}

func TestWhatWasNotCheckedIsSaid(t *testing.T) {
	t.Parallel()
	const noFeatures = `s/"features":\[[^]]*\],//`
	report := filepath.Join(t.TempDir(), "report.xml")
	expect(t, 0, edited(t, noFeatures, "device", "--run", "^(open/first|tls/)", "--junit", report),
		"not checked: tls/open and 6 more: the adapter does not name the feature tls\n")
	if !strings.Contains(read(t, report), `"device not checked: tls" tests="7" failures="0" errors="0" skipped="7"`) {
		t.Error(read(t, report))
	}
	expect(t, 0, []string{"device", "--listen", "--run", "^(open/first|timeout/hello|secrets/log)", "--", reference(t), "{url}"},
		"not checked: secrets/log: ", "not checked: timeout/hello: ")
	whole := suite.Report{NotChecked: map[string][]string{"tls": {"tls/open"}}}
	if !strings.HasSuffix(whole.Verdict(), "; not checked: tls") {
		t.Errorf("the verdict of a whole run is %q", whole.Verdict())
	}
}

const wrongReaction = `s/"replaced"/"reattach"/`

func TestAFailureExplainsItself(t *testing.T) {
	t.Parallel()
	out := expect(t, 1, edited(t, wrongReaction, "device", "--run", "^close-code/410"),
		"FAIL  close-code/4103\n", "DEV-20    When a stream closes without `exit`", "expected  an end with the reaction replaced",
		`"reaction":"reattach"`, "stream → close 4103", "NOT CONFORMING")
	rerun := regexp.MustCompile(`rerun +(.*)`).FindStringSubmatch(out)[1]
	again, _ := exec.Command("sh", "-c", rerun).CombinedOutput()
	if !strings.Contains(string(again), "base:      0 passed, 1 failed") {
		t.Errorf("%s\n%s", rerun, again)
	}
}

func TestOneFaultIsShownOnce(t *testing.T) {
	t.Parallel()
	const faults = `s/("(cek|x)":"[^"]+)/\1=/;s/"prologue":"/&00/` // padding, in two groups, and another fault
	flags := []string{"device", "--run", "^(vector/(prologue|cek)|open)/"}
	out := expect(t, 1, edited(t, faults, flags...), "FAIL  vector/prologue/", "FAIL  vector/cek/typical\n",
		"also      5 in vector/cek, open/first; -v shows each", "also      vector/prologue/")
	if strings.Count(out, "rerun ") != 2 {
		t.Errorf("want two failures in full:\n%s", out)
	}
	if out := expect(t, 1, edited(t, faults, append(flags, "-v")...)); strings.Count(out, "rerun ") != 12 {
		t.Errorf("want every failure in full:\n%s", out)
	}
}

// The device leaves where the case waits for the close frame, and its end event comes late.
func TestTheDevicesOwnErrorIsShown(t *testing.T) {
	t.Parallel()
	const adapter = `sed -u 's/"op":"close"/"op":"detach"/' | "$0" | while read -r line; do
		case $line in *'"event":"end"'*) sleep .2; line=$(echo "$line" | sed 's/}$/,"error":"my reason"}/');; esac; printf '%s\n' "$line"; done`
	expect(t, 1, []string{"device", "--run", "^end/close$", "--", "sh", "-c", adapter, reference(t)}, "hint      the device's own error: my reason")
}

func TestHardenedFailuresAreApart(t *testing.T) {
	t.Parallel()
	const noCutOff = `s/"cut_off":true,//`
	expect(t, 0, edited(t, noCutOff, "device", "--run", "^end/"), "(hardened)\n", "end/cut-by-1000", "PASSED the selected base cases")
	expect(t, 1, edited(t, noCutOff, "device", "--run", "^end/", "--level", "hardened"), "NOT CONFORMING at the hardened level")
}

func TestExtensionsAreApart(t *testing.T) {
	t.Parallel()
	const run, wrongAnswer = "^vector/(cek|answer)/|^terminal/facts$", `s/"in_force":\["resume"\]/"in_force":[]/`
	dir := t.TempDir()
	file := func(name string) string { return filepath.Join(dir, name) }
	expect(t, 1, edited(t, wrongAnswer, "device", "--run", run, "--json", file("json"), "--junit", file("xml"), "--html", file("html")),
		"(resume)\n", "base:      6 passed\n", "terminal:  1 passed\n", "NOT CONFORMING in resume (")
	for name, text := range map[string]string{
		"json": `"extensions": \{\s+"resume": \{\s+"passed": \d+,\s+"failed": [1-9]`,
		"xml":  `(?s)"device base" tests="6" failures="0".*"device resume" tests="\d+" failures="[1-9].*"device terminal" tests="1"`,
		"html": `<code>terminal</code>: 1 passed`,
	} {
		if report := read(t, file(name)); !regexp.MustCompile(text).MatchString(report) {
			t.Errorf("the %s report lacks %s:\n%s", name, text, report)
		}
	}
	silent := wrongAnswer + `;s/"extensions":"[^"]*",//`
	out := expect(t, 0, edited(t, silent, "device", "--run", run), "not run:   the extensions that the adapter does not name: resume, terminal\n")
	if strings.Count(out, "resume") != 1 {
		t.Errorf("want one line on the extensions:\n%s", out)
	}
	expect(t, 2, edited(t, silent, "device", "--run", "^resume/"), "does not name resume")
	expect(t, 0, []string{"device", "--list", "--run", "^terminal/facts$"}, "terminal/facts  terminal  TRM-1")
}

func TestASkipFailsTheRun(t *testing.T) {
	t.Parallel()
	expect(t, 1, edited(t, `s/"result":\{"step_up_jwk.*/"unsupported":true}/`, "device", "--run", "^(open|vector/cek)/"),
		"SKIP  open/first and ", " more: the adapter does not support the op login", "NOT CONFORMING")
}

func TestARefusalDoesNotPassWithoutItsTwin(t *testing.T) {
	t.Parallel()
	expect(t, 1, edited(t, `s/"data":"70/"data":"71/`, "device", "--run", "^(open/echo|channel/replayed)$"),
		"FAIL  open/echo", "SKIP  channel/replayed: open/echo has to pass first")
}

func TestKnownFailing(t *testing.T) {
	t.Parallel()
	known := write(t, "known", "\ufeff# not yet\r\n\r\n  close-code/4103 # reconnects\r\nclose-code/4103-in-handshake")
	flags := []string{"device", "--run", "^close-code/410.(-in-handshake)?$", "--known-failing", known}
	expect(t, 0, edited(t, wrongReaction, flags...), "FAIL  close-code/4103 (known)", "apart from 2 known to fail")
	expect(t, 1, edited(t, wrongReaction+`;s/"warn"/"stop"/`, flags...), "FAIL  close-code/4104\n")
	expect(t, 1, edited(t, "", flags...), "PASS  close-code/4103, though it is listed")
}

func TestReportsKeepAdapterTextAsText(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	file := func(name string) string { return filepath.Join(dir, name) }
	const hostile = `<script>alert(1)<\/script>]]>\\u001b[2J\\u0000`
	out := expect(t, 1, edited(t, `s/Go reference/`+hostile+`/;s/"result":\{"prologue.*/"error":"`+hostile+`"}/`,
		"device", "--run", "^vector/(prologue|cek)/", "--json", file("json"), "--junit", file("xml"), "--html", file("html")), `\x1b[2J`)
	page := read(t, file("html"))
	if strings.ContainsAny(out+page, "\x1b\x00") || strings.Contains(page, "<script") || !strings.Contains(page, "&lt;script&gt;alert(1)") {
		t.Errorf("the adapter's text is not escaped:\n%s\n%s", out, page)
	}
	var report suite.Report
	testkit.Check(t, json.Unmarshal([]byte(read(t, file("json"))), &report))
	var junit struct {
		Failures []string `xml:"testsuite>testcase>failure"`
	}
	testkit.Check(t, xml.Unmarshal([]byte(read(t, file("xml"))), &junit))
	if base := report.At("base"); base.Failed == 0 || base.Passed == 0 || len(junit.Failures) != base.Failed || !strings.Contains(junit.Failures[0], "<script>") {
		t.Errorf("JSON has %s, and JUnit the failures %q", base, junit.Failures)
	}
}

func TestBadCalls(t *testing.T) {
	t.Parallel()
	kept := write(t, "known", "open/first\n")
	for text, args := range map[string][]string{
		"name the adapter":                 {"host"},
		"matches no case":                  {"device", "--run", "nonsense", "--", "true"},
		"missing closing )":                {"device", "--run", "(", "--", "true"},
		"base or hardened":                 {"device", "--level", "gold", "--", "true"},
		`known:2: no case is named "typo"`: {"device", "--known-failing", write(t, "known", "open/first\ntypo"), "--", "true"},
		"UTF-16":                           {"device", "--known-failing", write(t, "known", "\xff\xfeo\x00"), "--", "true"},
		"name the same file":               {"device", "--known-failing", kept, "--json", kept, "--", "true"},
		"--html: open":                     {"device", "--html", filepath.Join(t.TempDir(), "no", "r.html"), "--", "true"},
		"--serve: open":                    {"device", "--serve", filepath.Join(t.TempDir(), "no")},
		"--proxy takes a URL":              {"device", "--proxy", "localhost:5173"},
		"applies to this adapter":          {"device", "--run", "http/cookie", "--", reference(t)},
	} {
		expect(t, 2, args, text)
	}
	if read(t, kept) != "open/first\n" {
		t.Error("the list was overwritten")
	}
}

func TestListByRequirement(t *testing.T) {
	t.Parallel()
	if out := expect(t, 0, []string{"device", "--list", "--run", "DEV-2"}, "http/nonce-kept"); strings.Contains(out, "close-code/") {
		t.Errorf("DEV-2 also selects DEV-20:\n%s", out)
	}
}
