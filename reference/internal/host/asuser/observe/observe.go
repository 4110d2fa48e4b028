// Package observe is the part of the checks and of the profiles that runs inside
// a session user's account. It answers the calls of package probe, and judges nothing.
package observe

import (
	"context"
	"os"
	"path/filepath"

	"bothy.example/terminal/reference/internal/host/asuser/ptyhelper"
	"bothy.example/terminal/reference/internal/host/boundary/probe"
	"bothy.example/terminal/reference/internal/host/location"
)

// Handlers returns the helper's side of every call.
func Handlers(a ptyhelper.Account) map[string]ptyhelper.Handler {
	return map[string]ptyhelper.Handler{
		probe.Inspect.Name: handler(a, inspect), probe.Watch.Name: handler(a, watch), probe.Scan.Name: handler(a, scan),
		probe.AuthStatus.Name: handler(a, authStatus), probe.Prepare.Name: handler(a, prepare), probe.Logins.Name: handler(a, logins),
	}
}

func handler[Request, Response any](a ptyhelper.Account, answer func(context.Context, ptyhelper.Account, Request) (Response, error)) ptyhelper.Handler {
	return ptyhelper.Handle(func(ctx context.Context, r Request) (Response, error) { return answer(ctx, a, r) })
}

// configDir returns the config folder of the claude profile on an organization's host.
func configDir(home string) string { return filepath.Join(home, ".config", "bothy-host", "claude") }

func check(kind location.Kind, path string, others []location.User, thorough bool) location.Result {
	if !filepath.IsAbs(path) {
		return location.Result{}
	}
	return location.Check(location.System{}, location.Query{
		Kind: kind, Path: path, Owner: uint32(os.Getuid()), Others: others, Thorough: thorough,
	})
}
