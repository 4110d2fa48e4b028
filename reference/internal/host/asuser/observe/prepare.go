package observe

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"

	"bothy.example/terminal/reference/internal/host/asuser/ptyhelper"
	"bothy.example/terminal/reference/internal/host/boundary/probe"
	"bothy.example/terminal/reference/internal/host/location"
)

func prepare(ctx context.Context, a ptyhelper.Account, r probe.PrepareRequest) (p probe.Preparation, err error) {
	workdir := check(location.Personal, r.Workdir, r.Others, false)
	if !workdir.IsDir {
		return p, errors.New("the working directory does not resolve")
	}
	if p.Workdir, p.Shared = workdir.Path, len(workdir.Faults) > 0; p.Shared {
		return p, nil
	}
	if r.Personal {
		p.ConfigDir, p.Shared, err = holdersConfigDir(ctx, a, r.Others)
		return p, err
	}
	err = os.MkdirAll(configDir(a.Home), 0o700)
	config := check(location.Personal, configDir(a.Home), r.Others, false)
	if p.ConfigDir, p.Shared = config.Path, len(config.Faults) > 0; err != nil || p.Shared {
		return p, err
	}
	if r.CAFile != "" && !readable(r.CAFile) { // the agent would go on without it
		return p, errors.New("this account cannot read claude_ca_file")
	}
	if err := os.Chmod(config.Path, 0o700); err != nil {
		return p, err
	}
	return p, approveKey(config.Path, r.KeyEnd)
}

// holdersConfigDir asks the login shell for CLAUDE_CONFIG_DIR, and for nothing else (HST-13).
func holdersConfigDir(ctx context.Context, a ptyhelper.Account, others []location.User) (dir string, shared bool, err error) {
	mark := rand.Text() // start-up files print things too
	script := fmt.Sprintf("echo %s; /usr/bin/printenv CLAUDE_CONFIG_DIR; echo %[1]s", mark)
	out, _ := output(ctx, a.Home, a.Environ(), a.Shell, "-l", "-c", script) // the marks show whether it answered
	parts := strings.Split(string(out), mark+"\n")
	if len(parts) != 3 {
		return "", false, errors.New("the login shell did not say what CLAUDE_CONFIG_DIR is")
	}
	if dir = strings.TrimSuffix(parts[1], "\n"); dir == "" {
		return "", false, nil
	}
	home, config := check(location.Sheltered, a.Home, nil, false), check(location.Sheltered, dir, others, false)
	inside := home.IsDir && config.IsDir && strings.HasPrefix(config.Path+"/", home.Path+"/")
	return config.Path, !inside || len(config.Faults) > 0, nil
}
