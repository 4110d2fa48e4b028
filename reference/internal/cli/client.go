package cli

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/cli/home"
	"bothy.example/terminal/reference/protocol/api"
)

func (a *app) dir() (home.Dir, error) {
	if a.home != "" {
		return home.Dir(a.home), nil
	}
	config, err := os.UserConfigDir()
	return home.Dir(filepath.Join(config, "bothy")), err
}

func (a *app) load() (home.Dir, *home.State, error) {
	dir, err := a.dir()
	if err != nil {
		return "", nil, err
	}
	state, err := dir.Load()
	return dir, state, err
}

// connect makes the client from the stored login.
func (a *app) connect() error {
	dir, state, err := a.load()
	if err != nil {
		return err
	}
	if state.Login == nil {
		return errors.New("this device is not logged in: run 'bothy login URL', or 'bothy enrol URL CODE' with an invitation")
	}
	return a.useLogin(dir, state.Login)
}

func (a *app) useLogin(dir home.Dir, login *home.Login) (err error) {
	config := device.Config{
		Server: login.Server, Key: login.Signer(), Tokens: login.Tokens, SaveTokens: dir.SaveTokens(login),
		Pins: dir.Pins(login.Server), Lock: dir, ConfirmKey: a.confirmKey, StepUp: a.approveInBrowser,
	}
	config.OnRateLimit = func(wait time.Duration) {
		if wait > 2*time.Second && !a.terminal.Shared() { // a shorter one passes for a slow answer
			a.terminal.Say("The server asks for a pause of %s.", wait.Round(time.Second))
		}
	}
	if login.StepUpKey != nil && !a.passkey {
		config.StepUp = a.unlockAndStepUp(dir, login.StepUpKey)
	}
	if login.CA != "" {
		config.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
		if !config.TLS.RootCAs.AppendCertsFromPEM([]byte(login.CA)) {
			return errors.New("the certificate authority is not a certificate in PEM form")
		}
	}
	a.stepUp = config.StepUp
	a.client, err = device.New(config)
	return err
}

// call makes a request whose answer is a T.
func call[T any](ctx context.Context, a *app, method, path string, body any) (answer T, err error) {
	err = a.send(ctx, device.Request{Method: method, Path: path, Body: body}, &answer)
	return answer, err
}

// do makes a request whose answer does not matter.
func (a *app) do(ctx context.Context, method, path string, body any) error {
	return a.send(ctx, device.Request{Method: method, Path: path, Body: body}, nil)
}

func (a *app) me(ctx context.Context) (api.Me, error) {
	me, err := call[api.Me](ctx, a, http.MethodGet, "/me", nil)
	if err == nil && me.User == nil {
		err = errors.New("the server does not know this login as a person's")
	}
	return me, err
}
