package doctor_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"bothy.example/terminal/conformance/sandbox"
)

// HST-24, HST-32
func TestEveryInterpreterOfACommandIsChecked(t *testing.T) {
	t.Parallel()
	h := sandbox.NewHost(t, "", "alice", "bob")
	h.Sh(`mkdir /opt/tool; for open in /usr/local/bin/lang /opt/tool/inner; do install -m 757 /bin/sh $open; done`)
	h.Write("/opt/tool/outer", "#!/opt/tool/inner\n", 0o755)
	cases := []struct{ line, code, names string }{
		{"#!/usr/bin/env sh", "", ""},
		{"#!/usr/bin/env lang", "program_location_untrusted", "/usr/local/bin/lang"},
		{"#!/opt/tool/outer", "program_location_untrusted", "/opt/tool/inner"},
		{"#!/home/alice/unseen", "program_location_untrusted", "/home/alice"},
		{"#!/opt/tool/missing", "profile_dropped", "/opt/tool/missing"},
		{"#!/usr/bin/env bin/lang", "profile_dropped", "bin/lang"},
		{"#!/usr/bin/env -S -i lang", "profile_dropped", "-i"},
		{"#!lang", "profile_dropped", "#! line"},
		{"#!/bin/sh\r", "profile_dropped", "CRLF"},
	}
	var profiles string
	for i, c := range cases {
		h.Write(fmt.Sprint("/opt/tool/", i), c.line+"\n", 0o755)
		profiles += fmt.Sprintf("[[host_service.profiles]]\nname = 'p%d'\nkind = 'command'\ncommand = ['/opt/tool/%[1]d']\n", i)
	}
	h.Configure([]string{"alice", "bob"}, profiles)
	h.Supervise()
	findings, _ := h.Doctor()
	findings = slices.DeleteFunc(findings, func(f sandbox.Finding) bool { return f.Check != "hd7_profiles" && f.Check != "hd11_shared_locations" })
	for _, c := range cases[1:] {
		if !slices.ContainsFunc(findings, func(f sandbox.Finding) bool { return f.Code == c.code && strings.Contains(f.Problem, c.names) }) {
			t.Errorf("%q: no %s names %s", c.line, c.code, c.names)
		}
	}
	if len(findings) != len(cases) { // the first case has none, and the one in a home is dropped too
		t.Errorf("the findings are %+v", findings)
	}

	// A fault counts although the search ends behind it.
	h.Sh(`printf '#!x\n' >/opt/tool/inner`)
	if findings, _ = h.Doctor(); !slices.ContainsFunc(findings, func(f sandbox.Finding) bool { return f.Path == "/opt/tool/inner" && !f.OK }) {
		t.Errorf("with a writable interpreter that cannot run, the findings are %+v", findings)
	}

	// Whoever can write a folder early on the PATH chooses what env finds.
	h.Sh("rm /usr/local/bin/lang; chmod 755 /opt/tool/inner; ln -s /tmp/later /usr/local/bin/sh")
	if findings, _ = h.Doctor(); !slices.ContainsFunc(findings, func(f sandbox.Finding) bool { return f.Path == "/tmp" && !f.OK }) {
		t.Errorf("with a link to /tmp on the PATH, the findings are %+v", findings)
	}
}
