package observe

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"bothy.example/terminal/reference/internal/host/asuser/ptyhelper"
	"bothy.example/terminal/reference/internal/host/boundary/probe"
)

const (
	managedSettings   = "/etc/claude-code/managed-settings.json"
	gatewayVariable   = "ANTHROPIC_AUTH_TOKEN"
	subscriptionToken = "sk-ant-oat" // how one begins
	rewritePause      = 100 * time.Millisecond
)

// mcpMember matches the members in which the agent keeps the secrets of MCP servers.
var mcpMember = regexp.MustCompile(`^mcp[A-Z]`)

func loginFiles(home string) (found []probe.LoginFile) {
	for _, dir := range []string{filepath.Join(home, ".claude"), configDir(home)} {
		path := filepath.Join(dir, ".credentials.json")
		login := loginIn(path)
		if login == probe.UnknownFile { // the agent may be in the middle of writing it
			time.Sleep(rewritePause)
			login = loginIn(path)
		}
		if login != probe.NoLogin {
			found = append(found, probe.LoginFile{Path: path, Login: login})
		}
	}
	return found
}

func loginIn(path string) probe.Login {
	if _, err := os.Lstat(path); err != nil {
		return probe.NoLogin
	}
	members, err := readObject(path)
	if err != nil {
		return probe.UnknownFile
	}
	if members["claudeAiOauth"] != nil {
		return probe.Subscription
	}
	for name := range members {
		if !mcpMember.MatchString(name) {
			return probe.UnknownFile
		}
	}
	return probe.NoLogin
}

func agentEnviron(a ptyhelper.Account, agent probe.Agent) []string {
	return a.Environ("PATH=" + strings.Join(agent.SearchPath, ":")) // HST-43
}

func authStatus(ctx context.Context, a ptyhelper.Account, agent probe.Agent) (probe.Login, error) {
	env := agentEnviron(a, agent)
	var status struct {
		AuthMethod string `json:"authMethod"`
	}
	// The exit code alone says nothing: it is 1 when nobody is logged in.
	out, err := output(ctx, "/", env, agent.Path, "auth", "status")
	if json.Unmarshal(out, &status) != nil || status.AuthMethod == "" {
		if err != nil {
			return "", fmt.Errorf("it named no authMethod (%w)", err)
		}
		return "", errors.New("it named no authMethod")
	}
	switch status.AuthMethod {
	case "claude.ai":
		return probe.Subscription, nil
	case "oauth_token": // a gateway's key has this name too, and only the text form tells which is in use
		if !onlyGatewayKey(a.Home) {
			return probe.UnknownToken, nil
		}
		out, err := output(ctx, "/", env, agent.Path, "auth", "status", "--text")
		if len(out) == 0 && err != nil {
			return "", fmt.Errorf("it did not name its token (%w)", err)
		}
		if !slices.Contains(strings.Split(string(bytes.TrimSpace(out)), "\n"), "Auth token: "+gatewayVariable) {
			return probe.UnknownToken, nil
		}
	}
	return probe.NoLogin, nil
}

// onlyGatewayKey reports whether the agent's settings hold a gateway's key and
// no subscription's token. The agent's output cannot show that: it names only
// the variable in use, which may hold such a token or hide one in another.
func onlyGatewayKey(home string) (found bool) {
	for _, path := range append(ownSettings(home), managedSettings) {
		settings, err := readObject(path)
		if errors.Is(err, fs.ErrNotExist) || err == nil && settings["env"] == nil {
			continue
		}
		var env map[string]any
		if err != nil || json.Unmarshal(settings["env"], &env) != nil {
			return false
		}
		for name, value := range env {
			if carriesSubscription(name, value) {
				return false
			}
			found = found || value != "" && name == gatewayVariable
		}
	}
	return found
}

func ownSettings(home string) []string {
	return []string{filepath.Join(home, ".claude", "settings.json"), filepath.Join(home, ".claude.json")}
}

func carriesSubscription(variable string, value any) bool {
	return value != "" && variable == "CLAUDE_CODE_OAUTH_TOKEN" || strings.Contains(fmt.Sprint(value), subscriptionToken)
}
