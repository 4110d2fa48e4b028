package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"bothy.example/terminal/internal/testkit"
)

func TestAHangupLeavesNoPartOfABackup(t *testing.T) {
	// The child that copies the database waits for a configuration that never comes.
	config, dir := filepath.Join(t.TempDir(), "config"), t.TempDir()
	testkit.Check(t, syscall.Mkfifo(config, 0o600))
	cmd := exec.Command("env", "--default-signal", testkit.Binary(t, "reference/cmd/bothy-server"), "-c", config, "backup", dir+"/backup")
	p := testkit.Start(t, cmd, new(testkit.Buffer))
	var pipe *os.File
	testkit.Eventually(t, "the child to read its configuration", func() bool {
		pipe, _ = os.OpenFile(config, os.O_WRONLY|syscall.O_NONBLOCK, 0)
		return pipe != nil
	})
	defer pipe.Close()
	if code := p.Stop(syscall.SIGHUP); code != 1 {
		t.Errorf("exit code %d, want 1", code)
	}
	if _, err := pipe.WriteString("\n"); err == nil {
		t.Error("the child still runs")
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}
