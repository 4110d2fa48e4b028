// Package probe is the part of the checks and of the profiles that runs inside
// a session user's account, as handlers of the PTY helper. It only observes:
// the service judges, and believes an answer about that one account alone.
package probe

import (
	"context"
	"os"
	"path/filepath"

	"bothy.example/terminal/reference/internal/host/asuser/ptyhelper"
	"bothy.example/terminal/reference/internal/host/location"
	"bothy.example/terminal/reference/internal/host/machine"
)

// A Call is a request that a helper answers, with its types.
type Call[Request, Response any] struct {
	name   string
	answer func(context.Context, ptyhelper.Account, Request) (Response, error)
}

// Ask makes the call in user's account.
func (c Call[Request, Response]) Ask(ctx context.Context, helpers machine.Caller, user string, request Request) (response Response, err error) {
	err = helpers.Call(ctx, user, c.name, request, &response)
	return response, err
}

func (c Call[Request, Response]) register(handlers map[string]ptyhelper.Handler, a ptyhelper.Account) {
	handlers[c.name] = ptyhelper.Handle(func(ctx context.Context, r Request) (Response, error) { return c.answer(ctx, a, r) })
}

// Handlers returns the helper's side of every call.
func Handlers(a ptyhelper.Account) map[string]ptyhelper.Handler {
	handlers := map[string]ptyhelper.Handler{}
	Inspect.register(handlers, a)
	Watch.register(handlers, a)
	AuthStatus.register(handlers, a)
	Scan.register(handlers, a)
	Prepare.register(handlers, a)
	return handlers
}

// ConfigDir returns the config folder of the claude profile on an organization's host.
func ConfigDir(home string) string { return filepath.Join(home, ".config", "bothy-host", "claude") }

func check(kind location.Kind, path string, others []location.User, thorough bool) location.Result {
	if !filepath.IsAbs(path) {
		return location.Result{}
	}
	return location.Check(location.System{}, location.Query{
		Kind: kind, Path: path, Owner: uint32(os.Getuid()), Others: others, Thorough: thorough,
	})
}
