package doctor

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/host/boundary/probe"
	"bothy.example/terminal/reference/internal/host/location"
	"bothy.example/terminal/reference/internal/host/machine"
	"bothy.example/terminal/reference/protocol/message"
	"bothy.example/terminal/spec"
)

func consequences(v machine.Verdict) string {
	var all []string
	for text, holds := range map[string]bool{
		"no start": v.NoStart, "exit": v.Fatal, "owners only": v.IsServerHost,
		"all: " + string(v.Halt): v.Halt != "", "a: " + string(v.Blocked["a"]): v.Blocked["a"] != "",
		"named": slices.ContainsFunc(v.Findings, func(f message.Finding) bool { return f.SessionUser != "" }),
	} {
		if holds {
			all = append(all, text)
		}
	}
	return strings.Join(slices.Sorted(slices.Values(all)), ", ")
}

// HST-22, HST-27, HST-29, HST-38, HST-40, HST-41
func TestEachFindingsConsequenceAndWhoIsNamed(t *testing.T) {
	for f, want := range map[Finding]string{
		{Check: hd1, Code: "user_missing", Account: "a"}:                "exit, no start",
		{Check: hd2, Code: "forbidden_group", Account: "a"}:             "exit, no start",
		{Check: hd3, Code: "passwordless_sudo", Account: "a"}:           "exit, no start",
		{Check: hd4, Code: "state_dir_mode"}:                            "exit, no start",
		{Check: hd5, Code: codeServerHost, OK: true}:                    "owners only",
		{Check: hd6, Code: "auth_status_unknown", Account: "a"}:         "named",
		{Check: hd6, Code: codeLogin, Account: "a"}:                     "all: subscription_login_detected, named, no start",
		{Check: hd6, Code: codeLogin, Account: "a", confined: true}:     "a: subscription_login_detected, named",
		{Check: hd1, Code: codeExpired, Account: "a", OK: true}:         "a: session_user_unknown",
		{Check: hd6, Code: "auth_status_unchecked", OK: true}:           "",
		{Check: hd6, Code: codeUnreachable, Account: "a"}:               "",
		{Check: hd7, Code: "workdir_dropped", Account: "a", OK: true}:   "",
		{Check: hd8, Code: "helper_reads_state", Account: "a"}:          "exit, no start",
		{Check: hd9, Code: codeForeignHome, Account: "a"}:               "exit, no start",
		{Check: hd9, Code: codeForeignHome, Account: "a", former: true}: "exit, named, no start",
		{Check: hd10, Code: "helper_untrusted"}:                         "all: helper_untrusted, no start",
		{Check: hd10, Code: codeUnreachable, Account: "a"}:              "a: helper_untrusted, no start",
		{Check: hd10, Code: codePeerMismatch, Account: "a"}:             "a: helper_untrusted, named, no start",
		{Check: hd11, Code: codeSharedLocation, Account: "a"}:           "a: shared_location, named",
		{Check: hd11, Code: codeScanRunning, Account: "a"}:              "named",
		{Check: hd11, Code: codeProgram}:                                "all: shared_location, no start",
	} {
		v := judge([]Finding{f.at("/secret"), f.at("/other/secret")})
		report := v.Report()
		if got := consequences(v); got != want {
			t.Errorf("%s %s: %q, want %q", f.Check, f.Code, got, want)
		}
		if err := report.Validate(); err != nil || len(report.Doctor) != 11 || strings.Contains(fmt.Sprint(report), "secret") {
			t.Errorf("%s %s: the report is %+v: %v", f.Check, f.Code, report, err)
		}
		if local, err := Decode(v.Local); err != nil || local.OK != f.OK || len(local.Findings) != 12 {
			t.Errorf("%s %s: the operator gets %+v: %v", f.Check, f.Code, local, err)
		}
	}
}

// HST-42
func TestAnUnprovedPlatformFailsClosed(t *testing.T) {
	v := unproved()
	if !slices.Contains(v.Findings, message.Finding{Check: hd10, Code: codeNoPeerCheck}) || consequences(v) != "all: helper_untrusted, no start" {
		t.Errorf("%s: %+v", consequences(v), v.Findings)
	}
}

// HST-5
func TestAHelpersWordsStayText(t *testing.T) {
	faults := slices.Repeat([]location.Fault{{Path: strings.Repeat("x", 1<<20), Flaw: "new"}}, 100)
	faults[0] = location.Fault{Path: "--x/\x1b[2J'; reboot #\n", Flaw: location.Open, User: "\u202e\a"}
	p := &person{}
	p.Name = "a"
	findings := new(Doctor).judgeLocations(p, probe.Observation{HomeResolves: true, Faults: faults})
	var printed strings.Builder
	Report{Findings: findings}.Print(&printed)
	if want := `chmod go= '/--x/?[2J'\''; reboot #?'`; findings[0].Mend != want {
		t.Errorf("the remedy is %s, want %s", findings[0].Mend, want)
	}
	if strings.ContainsAny(printed.String(), "\x1b\a\u202e") || printed.Len() > 1<<18 {
		t.Errorf("doctor prints %d bytes: %.200q", printed.Len(), &printed)
	}
	if got := consequences(judge(findings)); got != "a: shared_location, named" {
		t.Errorf("it reached beyond its own account: %s", got)
	}
}

// HST-28
func TestPtraceScope(t *testing.T) {
	for _, c := range []struct {
		text string
		err  error
		want string
	}{{"1\n", nil, ""}, {"3\n", nil, ""}, {"0\n", nil, "FAIL"}, {"", fs.ErrNotExist, "warn"}, {"", fs.ErrPermission, "FAIL"}} {
		got := ""
		for _, f := range judgePtraceScope([]byte(c.text), c.err) {
			got += f.status()
		}
		if got != c.want {
			t.Errorf("%q, %v: %q, want %q", c.text, c.err, got, c.want)
		}
	}
}

// HST-14
func TestParseShebang(t *testing.T) {
	for head, want := range map[string][]string{
		"\x7fELF":                            nil,
		"#! /bin/sh -e\necho":                {"/bin/sh"},
		"#!/usr/bin/env node\n":              {"/usr/bin/env", "node"},
		"#!/usr/bin/env node\r\n":            {"/usr/bin/env", "node\r"}, // as the kernel reads it
		"#!/usr/bin/env -S node --inspect\n": {"/usr/bin/env", "node"},
		"#!/usr/bin/env PATH=/tmp node\n":    {""},
		"#!node\n":                           {""},
		"#!":                                 {""},
	} {
		if got := parseShebang([]byte(head)); !slices.Equal(got, want) {
			t.Errorf("%q: %q, want %q", head, got, want)
		}
	}
}

func TestTheManualExplainsEveryCode(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(testkit.Root(t), "reference/docs/doctor.md"))
	testkit.Check(t, err)
	chapter, _ := fs.ReadFile(spec.FS, "17-host-rules.md")
	rows := regexp.MustCompile(`(?m)^\| HD\d+ \|.*\| (.*) \|$`).FindAllSubmatch(chapter, -1)
	if len(rows) != len(message.Checks()) {
		t.Fatalf("the specification's table has %d rows", len(rows))
	}
	for _, row := range rows {
		for _, code := range regexp.MustCompile("`\\w+`").FindAllString(string(row[1]), -1) {
			if !strings.Contains(string(manual), code) && code != "`drive_root_writable`" { // only for Windows
				t.Errorf("doctor.md lacks %s", code)
			}
		}
	}
}
