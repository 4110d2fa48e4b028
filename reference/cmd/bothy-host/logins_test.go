package main

import (
	"strings"
	"testing"

	"bothy.example/terminal/conformance/sandbox"
)

// HST-46
func TestRemoveLoginTakesTheLoginAndNothingElse(t *testing.T) {
	t.Parallel()
	h := sandbox.NewHost(t, "", "alice", "bob")
	h.InstallAgent()
	h.Configure([]string{"alice", "bob"}, baseSettings)
	h.Supervise()
	const login, file = `{"claudeAiOauth": "CANARY"}`, ".claude/.credentials.json"
	h.Write("/opt/roots/.credentials.json", login, 0o644)
	for _, c := range []struct {
		name, script string
		code         int
		said, after  string // the script after must succeed
	}{
		{"MCP secrets beside it", `echo '{"mcpOAuth": "KEEP", "claudeAiOauth": "CANARY"}' >` + file, 0, "all but the MCP secrets", "grep -q KEEP " + file},
		{"a folder in its place", "mkdir -p " + file + "/x", 0, "delete /home/alice/" + file + ", as alice", "test ! -e " + file},
		{"a token in the settings", `echo '{"model": "KEEP", "env": {"CANARY": "sk-ant-oat", "CLAUDE_CODE_OAUTH_TOKEN": "CANARY", "X": "KEEP"}}' >.claude/settings.json`,
			0, "token out of", "test $(grep -c KEEP .claude/settings.json) = 2"},
		{"a keyring behind a file", sandbox.Agent + " auth login; " + sandbox.Agent + " auth login --keyring", 0, "Done", "test ! -e .keyring"},
		{"a link to root's file", "ln -s /opt/roots/.credentials.json .claude", 0, "delete the link", "test ! -L " + file},
		{"a link to root's folder", "rmdir .claude; ln -s /opt/roots .claude", 1, "permission denied", "test -L .claude"},
		{"a token of another kind", `echo '{"authMethod": "oauth_token"}' >.keyring`, 1, "cannot be removed from here", "true"},
	} {
		h.As("alice", "cd; rm -rf .claude .keyring; mkdir .claude; "+c.script)
		const files = "find /home/alice -type f,l -exec cksum {} + | sort"
		before := h.Sh(files)
		shown, _ := h.Try("bothy-host remove-login --dry-run alice")
		if h.Sh(files) != before {
			t.Errorf("%s: a dry run changed files", c.name)
		}
		output, code := h.Try("bothy-host remove-login --yes")
		if code != c.code || !strings.Contains(output, c.said) || strings.Contains(shown+output, "CANARY") {
			t.Errorf("%s: exit code %d and %q", c.name, code, shown+output)
		}
		if left, failed := h.As("alice", "cd; "+c.after+"; ! grep -rs CANARY ."); failed != 0 || h.Read("/opt/roots/.credentials.json") != login {
			t.Errorf("%s: %s fails, a login is left, or root's file has changed: %s", c.name, c.after, left)
		}
	}
	expect(t, h.Machine, "bothy-host remove-login bob", 0, "Nothing to do")
	expect(t, h.Machine, "bothy-host remove-login root", 1, `"root" is not a session user`)
	h.As("bob", sandbox.Agent+" auth login")
	expect(t, h.Machine, "bothy-host remove-login bob </dev/null", 1, "nothing was changed")
}
