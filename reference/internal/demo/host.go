package demo

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"bothy.example/terminal/reference/internal/host"
	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/machine"
	"bothy.example/terminal/reference/internal/host/solo"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

const connectTimeout = 30 * time.Second

// here starts programs where the demo was started, so that relative paths mean what the person meant.
type here struct {
	solo.Machine
	dir string
}

func (h here) Command(ctx context.Context, o machine.Opening) (machine.Command, error) {
	c, err := h.Machine.Command(ctx, o)
	c.Dir = h.dir
	return c, err
}

func (d *Demo) hostOptions() (host.Options, error) {
	cfg := config.Default()
	cfg.StateDir, cfg.SessionUsers = filepath.Join(d.dir, "host"), []string{owner}
	if command := d.options.Command; len(command) > 0 {
		program, err := exec.LookPath(command[0])
		if err == nil {
			program, err = filepath.Abs(program)
		}
		if err != nil {
			return host.Options{}, err
		}
		cfg.Profiles = []config.Profile{{Name: Profile, Kind: protocol.KindCommand, Command: append([]string{program}, command[1:]...)}}
	}
	dir, _ := os.Getwd() // without one, programs start in the home
	o := host.Options{Config: cfg, Launcher: here{solo.Machine{Env: []string{"PATH=" + os.Getenv("PATH")}}, dir}}
	if d.options.Host != nil {
		d.options.Host(&o)
	}
	return o, nil
}

func (d *Demo) startHost(ctx context.Context, o host.Options) error {
	fingerprint, err := d.pair(ctx, o.Config)
	if err != nil {
		return fmt.Errorf("pairing the host: %w", err)
	}
	d.options.Step("paired a host with the fingerprint %s", fingerprint)
	d.run(func(ctx context.Context) error { return solo.Run(ctx, o) })
	if err := d.awaitHost(ctx); err != nil {
		return fmt.Errorf("connecting the host: %w", err)
	}
	return nil
}

func (d *Demo) pair(ctx context.Context, cfg config.Config) (fingerprint string, err error) {
	if err := d.Client.StepUp(ctx, d.stepUpKey); err != nil {
		return "", err
	}
	code, err := d.Client.CreateHost(ctx, api.CreateHostRequest{Name: "demo", Reason: "demo"})
	if err != nil {
		return "", err
	}
	d.HostID = code.HostID
	if fingerprint, err = host.Pair(ctx, host.PairOptions{Config: cfg, ServerURL: d.Client.Server(), Code: code.PairingCode}); err != nil {
		return "", err
	}
	paired, err := d.Client.Host(ctx, d.HostID)
	if err != nil {
		return "", err
	}
	_, err = d.Client.ConfirmHost(ctx, paired, api.ConfirmHostRequest{
		FingerprintPrefix: fingerprint, LLMCredentials: protocol.LLMNone, DeclaredServerHost: true, Reason: "demo",
		SessionUsers: []api.AssignmentRequest{{UserID: d.Client.Tokens().UserID, OSUser: cfg.SessionUsers[0]}},
	})
	return fingerprint, err
}

// awaitHost asks the server, as an owner would.
func (d *Demo) awaitHost(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	for pause := 2 * time.Millisecond; ; pause += pause / 4 {
		select {
		case <-d.failed.Done():
			return context.Cause(d.failed)
		case <-time.After(pause):
		}
		if h, err := d.Client.Host(ctx, d.HostID); err != nil || h.Connected {
			return err
		}
	}
}
