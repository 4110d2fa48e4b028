package probe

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
)

// A Login is all that leaves an account about its logins (HST-23).
type Login string

// Any value but NoLogin counts as a subscription.
const (
	NoLogin      Login = "none"
	Subscription Login = "subscription"
	// UnknownFile is a .credentials.json that cannot be read, or that has members of an unknown kind.
	UnknownFile Login = "unknown file"
	// UnknownToken is a token that was not shown to be a gateway's key.
	UnknownToken Login = "unknown token"
)

// A LoginFile is a .credentials.json that counts as a login.
type LoginFile struct {
	Path  string
	Login Login
}

// AuthStatus asks the coding agent for its login. It fails if the agent names none.
var AuthStatus = Call[Agent, Login]{"auth_status", authStatus}

// An Agent is claude_bin, resolved and trusted, with the fixed search list.
type Agent struct {
	Path       string
	SearchPath []string
}

const (
	managedSettings   = "/etc/claude-code/managed-settings.json"
	gatewayVariable   = "ANTHROPIC_AUTH_TOKEN"
	subscriptionToken = "sk-ant-oat" // how one begins
	rewritePause      = 100 * time.Millisecond
)

// mcpMember matches the members in which the agent keeps the secrets of MCP servers.
var mcpMember = regexp.MustCompile(`^mcp[A-Z]`)

func loginFiles(home string) (found []LoginFile) {
	for _, dir := range []string{filepath.Join(home, ".claude"), ConfigDir(home)} {
		path := filepath.Join(dir, ".credentials.json")
		login := loginIn(path)
		if login == UnknownFile { // the agent may be in the middle of writing it
			time.Sleep(rewritePause)
			login = loginIn(path)
		}
		if login != NoLogin {
			found = append(found, LoginFile{path, login})
		}
	}
	return found
}

func loginIn(path string) Login {
	if _, err := os.Lstat(path); err != nil {
		return NoLogin
	}
	members, err := readObject(path)
	if err != nil {
		return UnknownFile
	}
	if members["claudeAiOauth"] != nil {
		return Subscription
	}
	for name := range members {
		if !mcpMember.MatchString(name) {
			return UnknownFile
		}
	}
	return NoLogin
}

func authStatus(ctx context.Context, a ptyhelper.Account, agent Agent) (Login, error) {
	env := a.Environ("PATH=" + strings.Join(agent.SearchPath, ":")) // HST-43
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
		return Subscription, nil
	case "oauth_token": // a gateway's key has this name too, and only the text form tells which is in use
		if !onlyGatewayKey(a.Home) {
			return UnknownToken, nil
		}
		out, err := output(ctx, "/", env, agent.Path, "auth", "status", "--text")
		if len(out) == 0 && err != nil {
			return "", fmt.Errorf("it did not name its token (%w)", err)
		}
		if !slices.Contains(strings.Split(string(bytes.TrimSpace(out)), "\n"), "Auth token: "+gatewayVariable) {
			return UnknownToken, nil
		}
	}
	return NoLogin, nil
}

// onlyGatewayKey reports whether the agent's settings hold a gateway's key and
// no subscription's token. The agent's output cannot show that: it names only
// the variable in use, which may hold such a token or hide one in another.
func onlyGatewayKey(home string) (found bool) {
	for _, path := range []string{filepath.Join(home, ".claude", "settings.json"), filepath.Join(home, ".claude.json"), managedSettings} {
		settings, err := readObject(path)
		if errors.Is(err, fs.ErrNotExist) || err == nil && settings["env"] == nil {
			continue
		}
		var env map[string]any
		if err != nil || json.Unmarshal(settings["env"], &env) != nil {
			return false
		}
		for name, value := range env {
			if value != "" && name == "CLAUDE_CODE_OAUTH_TOKEN" || strings.Contains(fmt.Sprint(value), subscriptionToken) {
				return false
			}
			found = found || value != "" && name == gatewayVariable
		}
	}
	return found
}
