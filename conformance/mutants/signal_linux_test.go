package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"bothy.example/terminal/internal/testkit"
)

func TestAHangupLeavesNothingBehind(t *testing.T) {
	// A go command that never ends holds the tool where it has a child and a folder.
	bin, scratch := t.TempDir(), t.TempDir()
	testkit.Check(t, os.WriteFile(filepath.Join(bin, "go"), []byte("#!/bin/sh\necho $$ >\"$0.pid\"; exec sleep 40\n"), 0o700))
	cmd := exec.Command("env", "--default-signal", "PATH="+bin+":"+os.Getenv("PATH"), "TMPDIR="+scratch, testkit.Binary(t, "conformance/mutants"))
	cmd.Dir = testkit.Root(t)
	p := testkit.Start(t, cmd, new(testkit.Buffer))
	var pid []byte
	testkit.Eventually(t, "the build to start", func() bool {
		pid, _ = os.ReadFile(filepath.Join(bin, "go.pid"))
		return len(pid) > 0
	})
	if code := p.Stop(syscall.SIGHUP); code != 1 {
		t.Errorf("exit code %d, want 1", code)
	}
	if _, err := os.Stat("/proc/" + strings.TrimSpace(string(pid))); err == nil {
		t.Error("the build still runs")
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}
