package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"bothy.example/terminal/conformance/sandbox"
)

// The stand-in gets the same cases as the real agent, which keeps the two in step.
// HST-23, HST-44
func TestDoctorTellsLoginsFromOtherSecrets(t *testing.T) {
	t.Parallel()
	t.Run("stand-in", func(t *testing.T) { testLogins(t, "") })
	t.Run("real agent", func(t *testing.T) { testLogins(t, sandbox.RealAgent(t)) })
}

func testLogins(t *testing.T, realAgent string) {
	t.Parallel()
	h := sandbox.NewHost(t, "", "alice")
	if h.InstallAgent(); realAgent != "" {
		h.Put(realAgent, sandbox.Agent)
	}
	h.Configure([]string{"alice"}, baseSettings)
	h.Supervise()
	const (
		login, unknown = "subscription_login_detected", "auth_status_unknown"
		addMCP         = "MCP_CLIENT_SECRET=CANARY " + sandbox.Agent + " mcp add --transport http --client-id a --client-secret x http://127.0.0.1:9/mcp; test -s .claude/.credentials.json"
		subscription   = `"claudeAiOauth": {"accessToken": "sk-ant-oat01-CANARY", "scopes": ["user:inference"]}`
		gateway        = `"ANTHROPIC_AUTH_TOKEN": "CANARY"`
		oauth          = `"CLAUDE_CODE_OAUTH_TOKEN": "CANARY"`
		truncate       = `printf '{"numStart' >.claude.json`
	)
	credentials := func(members string) string { return fmt.Sprintf("echo '{%s}' >.claude/.credentials.json;", members) }
	settings := func(env string) string { return fmt.Sprintf(`echo '{"env": {%s}}' >.claude/settings.json;`, env) }
	for _, c := range []struct{ name, script, codes, cause string }{
		{"an MCP server's secret", addMCP, "", ""},
		{"a login beside it", credentials(`"mcpOAuth": {}, ` + subscription), login, "holds a subscription login in"},
		{"an unknown member", credentials(`"mcpOAuth": {}, "CANARY": 1`), login, "more than MCP secrets"},
		{"a gateway's key", settings(gateway), "", ""},
		{"a subscription's token", settings(oauth), login, "A gateway's key passes only"},
		{"a subscription's token as a gateway's key", settings(`"ANTHROPIC_AUTH_TOKEN": "sk-ant-oat01-CANARY"`), login, "A gateway's key passes only"},
		{"a subscription's token behind a gateway's key", settings(gateway + ", " + oauth), login, "A gateway's key passes only"},
		{"a login behind a gateway's key", settings(gateway) + credentials(subscription), login, "holds a subscription login in"},
		{"an empty .claude.json", settings(`"X": "1"`) + ": >.claude.json", "", ""},
		{"a truncated .claude.json", truncate, unknown, "exit status 1"},
		{"a login behind it", credentials(subscription) + truncate, unknown + " " + login, "holds a subscription login in"},
	} {
		if output, code := h.As("alice", "cd; rm -rf .claude .claude.json; mkdir .claude; "+c.script); code != 0 {
			t.Fatalf("%s: %s", c.name, output)
		}
		findings, passed := h.Doctor()
		var codes []string
		for _, f := range findings {
			if !f.OK {
				codes = append(codes, f.Code)
			}
		}
		slices.Sort(codes)
		told := fmt.Sprint(findings)
		if strings.Join(slices.Compact(codes), " ") != c.codes || passed != (c.codes == "") || !strings.Contains(told, c.cause) || strings.Contains(told, "CANARY") {
			t.Errorf("%s: want %q with %q, got %s", c.name, c.codes, c.cause, told)
		}
	}
}
