// Package demo runs a server, a host and a device in one process, as one user,
// on loopback and with throwaway state. They meet by the real protocol.
package demo

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/host"
	"bothy.example/terminal/reference/internal/server"
	"bothy.example/terminal/reference/internal/server/config"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// Profile names the host's one profile.
const Profile = "shell"

const owner = "demo"

// Options change the demo. The zero value gives a shell.
type Options struct {
	Command []string // in place of the shell
	// Passkeys gives the server the name localhost, since WebAuthn takes no address.
	Passkeys bool
	// Proxy is the URL of a development server to show on the server's origin. The server then lives under a path.
	Proxy string
	// Step is told of each step, as for Printf.
	Step func(format string, args ...any)
	// Server and Host let tests adjust what each starts with.
	Server func(*config.Config)
	Host   func(*host.Options)
}

// A Demo is a running instance with one owner and one active host.
type Demo struct {
	Server *server.Server
	Client *device.Client // the owner's
	HostID protocol.ID

	options            Options
	dir                string
	dpopKey, stepUpKey ed25519.PrivateKey
	cleanups           []func()
	// failed ends, with the cause, when the server or the host stops by itself.
	failed context.Context
	fail   context.CancelCauseFunc
}

// Start returns when the host is connected. The context bounds the start alone.
func Start(ctx context.Context, o Options) (*Demo, error) {
	if o.Step == nil {
		o.Step = func(string, ...any) {}
	}
	dir, err := os.MkdirTemp("", "bothy-demo-")
	if err != nil {
		return nil, err
	}
	d := &Demo{options: o, dir: dir, cleanups: []func(){func() { _ = os.RemoveAll(dir) }}}
	d.failed, d.fail = context.WithCancelCause(context.Background())
	if err := d.start(ctx); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

func (d *Demo) start(ctx context.Context) error {
	hostOptions, err := d.hostOptions()
	if err != nil {
		return err
	}
	url, err := d.startServer(ctx)
	if err != nil {
		return fmt.Errorf("starting the server: %w", err)
	}
	if err := d.enrol(ctx, url); err != nil {
		return fmt.Errorf("enrolling the device: %w", err)
	}
	d.options.Step("started a server at %s and enrolled this device", url)
	return d.startHost(ctx, hostOptions)
}

func (d *Demo) startServer(ctx context.Context) (url string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	cfg := config.Default()
	cfg.Server.Listen, cfg.Server.StateDir = listener.Addr().String(), filepath.Join(d.dir, "server")
	cfg.Server.PublicURL = "http://" + cfg.Server.Listen
	if d.options.Passkeys {
		cfg.Server.PublicURL = fmt.Sprint("http://localhost:", listener.Addr().(*net.TCPAddr).Port)
	}
	var page http.Handler
	if d.options.Proxy != "" {
		if page, err = pageProxy(d.options.Proxy, strings.TrimPrefix(cfg.Origin(), "http://")); err != nil {
			return "", errors.Join(err, listener.Close())
		}
		cfg.Server.PublicURL += prefix
	}
	if d.options.Server != nil {
		d.options.Server(&cfg)
	}
	if d.Server, err = server.New(ctx, cfg, slog.New(slog.DiscardHandler)); err != nil {
		return "", errors.Join(err, listener.Close())
	}
	d.Server.Beside = page
	d.cleanups = append(d.cleanups, func() { _ = d.Server.Close() })
	d.run(func(ctx context.Context) error { return d.Server.Serve(ctx, listener) })
	return cfg.BaseURL(), nil
}

func (d *Demo) enrol(ctx context.Context, url string) error {
	invitation, err := d.Server.InviteOwner(ctx, owner, false)
	if err != nil {
		return err
	}
	_, d.dpopKey, _ = ed25519.GenerateKey(nil) // the system's randomness does not fail
	_, d.stepUpKey, _ = ed25519.GenerateKey(nil)
	if d.Client, err = device.New(device.Config{Server: url, Key: d.dpopKey, StepUp: device.KeyStepUp(d.stepUpKey)}); err != nil {
		return err
	}
	d.cleanups = append(d.cleanups, d.Client.Close)
	return d.Client.Enrol(ctx, api.EnrolRequest{Code: invitation.Code, DeviceName: "demo", StepUpJWK: new(publicJWK(d.stepUpKey))})
}

// run keeps f running until Close.
func (d *Demo) run(f func(context.Context) error) {
	ctx, stop := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		d.fail(f(ctx))
	}()
	d.cleanups = append(d.cleanups, func() { stop(); <-done })
}

// ConsoleLink returns a link that registers a passkey for the owner, once.
func (d *Demo) ConsoleLink(ctx context.Context) (string, error) {
	invitation, err := d.Server.InviteOwner(ctx, owner, false)
	return invitation.URL, err
}

// PageLink returns where a browser finds the development server of Options.Proxy.
func (d *Demo) PageLink() string { return strings.TrimSuffix(d.Client.Server(), prefix) + "/" }

// Relayed returns how many bytes the relay has carried, by the server's own count.
func (d *Demo) Relayed() (bytes int, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	sessions, err := d.Client.Sessions(ctx, nil)
	for _, s := range sessions {
		bytes += int(s.BytesIn + s.BytesOut)
	}
	return bytes, err
}

// Close ends the sessions, stops the host and the server, and removes their state.
func (d *Demo) Close() {
	for _, cleanup := range slices.Backward(d.cleanups) {
		cleanup()
	}
	d.cleanups = nil
}
