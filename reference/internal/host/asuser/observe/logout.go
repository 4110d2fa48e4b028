package observe

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"

	"bothy.example/terminal/reference/internal/host/asuser/ptyhelper"
	"bothy.example/terminal/reference/internal/host/boundary/probe"
)

// A keptLogin is a place with the way to clear it. That runs in the account,
// so a link leads to nothing that its user could not change anyway (HST-46).
type keptLogin struct {
	probe.LoginPlace
	remove func() error
}

func logins(ctx context.Context, a ptyhelper.Account, r probe.LoginsRequest) (places []probe.LoginPlace, err error) {
	for _, kept := range append(inLoginFiles(a.Home), inSettings(a.Home)...) {
		if places = append(places, kept.LoginPlace); r.Remove {
			err = errors.Join(err, kept.remove())
		}
	}
	// While a file holds a login, the agent's word may be about that one.
	if err != nil || r.Agent.Path == "" || len(places) > 0 && !r.Remove {
		return places, err
	}
	login, _ := authStatus(ctx, a, r.Agent) // silence shows no login (HST-44)
	if login == probe.Subscription {
		if places = append(places, probe.LoginPlace{Kind: probe.InAgent}); !r.Remove {
			return places, nil
		}
		_, _ = output(ctx, "/", agentEnviron(a, r.Agent), r.Agent.Path, "auth", "logout") // the next answer shows whether it worked
		login, _ = authStatus(ctx, a, r.Agent)
	}
	if login != "" && login != probe.NoLogin {
		return nil, errors.New("the agent has a login or a token that cannot be removed from here; claude auth status --text names it, and it may be in " + managedSettings)
	}
	return places, nil
}

func inLoginFiles(home string) (all []keptLogin) {
	for _, file := range loginFiles(home) {
		kept := keptLogin{probe.LoginPlace{Kind: probe.InFile, Path: file.Path}, func() error { return os.RemoveAll(file.Path) }}
		members, _ := readObject(file.Path)
		maps.DeleteFunc(members, func(name string, _ json.RawMessage) bool { return !mcpMember.MatchString(name) })
		if info, err := os.Lstat(file.Path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			kept.Kind = probe.BehindLink
		} else if len(members) > 0 {
			kept.Kind, kept.remove = probe.BesideMCP, func() error { return writeObject(file.Path, members) }
		}
		all = append(all, kept)
	}
	return all
}

func inSettings(home string) (all []keptLogin) {
	for _, path := range ownSettings(home) {
		settings, _ := readObject(path)
		var env object
		_ = json.Unmarshal(settings["env"], &env)
		before := len(env)
		maps.DeleteFunc(env, func(name string, text json.RawMessage) bool {
			var value any
			return json.Unmarshal(text, &value) == nil && carriesSubscription(name, value)
		})
		if len(env) < before {
			settings["env"], _ = json.Marshal(env) // it was just decoded
			all = append(all, keptLogin{probe.LoginPlace{Kind: probe.InSettings, Path: path}, func() error { return writeObject(path, settings) }})
		}
	}
	return all
}
