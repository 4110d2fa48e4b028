package observe

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"bothy.example/terminal/internal/testkit"

	"bothy.example/terminal/reference/internal/host/boundary/probe"
)

func write(t *testing.T, path, text string) string {
	t.Helper()
	testkit.Check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// HST-23
func TestOnlyMCPMembersAreNoLogin(t *testing.T) {
	dir := t.TempDir()
	for text, want := range map[string]probe.Login{
		`{}`: probe.NoLogin,
		`{"mcpOAuth": {"claudeAiOauth": 1}, "mcpOAuthClientConfig": {}}`: probe.NoLogin,
		`{"mcpOAuth": {}, "claudeAiOauth": {}}`:                          probe.Subscription,
		`{"mcpOAuth": {}, "claude\u0041iOauth": null}`:                   probe.Subscription,
		`{"mcpOAuth": {}, "token": "x"}`:                                 probe.UnknownFile,
		`{"mcpOAuth": {}} {"claudeAiOauth": {}}`:                         probe.UnknownFile,
		`{"mcpOAuth": {`:                                                 probe.UnknownFile,
		`null`:                                                           probe.UnknownFile,
		`[]`:                                                             probe.UnknownFile,
		``:                                                               probe.UnknownFile,
	} {
		if got := loginIn(write(t, dir+"/file", text)); got != want {
			t.Errorf("%s: %s, want %s", text, got, want)
		}
	}
	for name, create := range map[string]func(string) error{
		"fifo":     func(path string) error { return syscall.Mkfifo(path, 0o600) },
		"folder":   func(path string) error { return os.Mkdir(path, 0o700) },
		"dangling": func(path string) error { return os.Symlink("nothing", path) },
		"huge":     func(path string) error { return os.Truncate(write(t, path, "{}"), maxAgentFile+1) },
	} {
		path := filepath.Join(dir, name)
		if err := create(path); err != nil || loginIn(path) != probe.UnknownFile {
			t.Errorf("%s: %s, %v", name, loginIn(path), err)
		}
	}
}

// HST-12
func TestApprovingTheKeyLosesNothing(t *testing.T) {
	const alone = `{"customApiKeyResponses":{"approved":["new"],"rejected":[]}}`
	for before, want := range map[string]string{
		`{"big":12345678901234567890,"customApiKeyResponses":{"approved":["old"],"other":"<","rejected":["new","x"]}}`: `{"big":12345678901234567890,"customApiKeyResponses":{"approved":["old","new"],"other":"<","rejected":["x"]}}`,
		`{"customApiKeyResponses":{"approved":["new"]}}`:                                                               `{"customApiKeyResponses":{"approved":["new"]}}`,
		`{"customApiKeyResponses":null}`:                                                                               alone,
		`{"numStart`:                                                                                                   alone,
	} {
		dir := t.TempDir()
		target := write(t, dir+"/dotfile", before)
		testkit.Check(t, os.Symlink(target, dir+"/.claude.json"))
		err := approveKey(dir, "new")
		after, _ := os.ReadFile(target)
		if got := strings.ReplaceAll(strings.Join(strings.Fields(string(after)), ""), `\u003c`, "<"); err != nil || got != want {
			t.Errorf("%s became %s: %v", before, got, err)
		}
		if kept, _ := filepath.Glob(target + ".damaged.*"); (len(kept) == 1) != (before == `{"numStart`) {
			t.Errorf("%s: set aside as %v", before, kept)
		}
	}
}

func TestACancelledProgramLeavesNoChild(t *testing.T) {
	dir := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() { _, _ = output(ctx, dir, nil, "/bin/sh", "-c", "sleep 60 & echo $! >pid; wait") }()
	var pid int
	testkit.Eventually(t, "the child", func() bool {
		text, _ := os.ReadFile(dir + "/pid")
		_, err := fmt.Sscanf(string(text), "%d\n", &pid)
		return err == nil
	})
	cancel()
	testkit.Eventually(t, "the child's end", func() bool {
		command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)) // a zombie has none
		return len(command) == 0
	})
}
