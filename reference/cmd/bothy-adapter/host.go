package main

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"bothy.example/terminal/reference/internal/host"
	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/local"
	"bothy.example/terminal/reference/internal/host/solo"
	"bothy.example/terminal/reference/protocol"
)

const (
	minBackoff = 20 * time.Millisecond
	maxBackoff = 400 * time.Millisecond
)

// hostAdapter runs the reference's service as one user, with no checks of the machine.
type hostAdapter struct {
	*link
	clock    atomic.Int64 // Unix milliseconds, or 0 for the real clock
	services sync.WaitGroup
	cancels  []context.CancelFunc
}

type hostSettings struct {
	StateDir string `json:"state_dir"`
	Profiles []struct {
		Name    string
		Kind    protocol.ProfileKind
		Command []string
	}
	SessionUsers []struct {
		Name     string `json:"os_user"`
		Workdirs []config.Workdir
	} `json:"session_users"`
	NoExec         bool   `json:"no_exec"`
	IsServerHost   bool   `json:"is_server_host"`
	LocalConfirm   string `json:"local_confirm"`
	ConfirmMS      int64  `json:"local_confirm_timeout_ms"`
	FirstDelayMS   int64  `json:"first_delay_ms"`
	LongestDelayMS int64  `json:"longest_delay_ms"`
	CA             string
	Lock           struct {
		Code    string
		Console bool
	}
}

func millis(ms int64, unset time.Duration) time.Duration {
	return cmp.Or(time.Duration(ms)*time.Millisecond, unset)
}

func (s hostSettings) config() (config.Config, error) {
	c := config.Default()
	c.StateDir, c.Profiles, c.ClaudeWorkdirs = s.StateDir, nil, map[string][]config.Workdir{}
	c.Lock, c.LockAllowsConsole = s.Lock.Code, s.Lock.Console
	c.RequireLocalConfirm, c.AllowExec = s.LocalConfirm != "", !s.NoExec
	c.LocalConfirmTimeout.Duration = millis(s.ConfirmMS, c.LocalConfirmTimeout.Duration)
	for _, p := range s.Profiles {
		if p.Kind == protocol.KindClaude && len(p.Command) > 0 {
			c.ClaudeBin, p.Command = p.Command[0], nil
		}
		c.Profiles = append(c.Profiles, config.Profile{Name: p.Name, DisplayName: p.Name, Kind: p.Kind, Command: p.Command})
	}
	for _, u := range s.SessionUsers {
		c.SessionUsers, c.ClaudeWorkdirs[u.Name] = append(c.SessionUsers, u.Name), u.Workdirs
	}
	if s.CA != "" {
		c.CAFile = filepath.Join(s.StateDir, "ca.pem")
		if err := os.WriteFile(c.CAFile, []byte(s.CA), 0o600); err != nil {
			return c, err
		}
	}
	return c, c.Validate()
}

func (h *hostAdapter) register(ops map[string]op) {
	ops["pair"], ops["run"] = with(h.pair), with(h.run)
	ops["stop"] = func(request) (any, error) { h.stop(); return nil, nil }
	ops["clock"] = with(func(_ int64, m struct {
		Now int64 `json:"now_ms"`
	}) (any, error) {
		h.clock.Store(m.Now)
		return nil, nil
	})
}

func (h *hostAdapter) pair(_ int64, m struct {
	Settings hostSettings
	Server   string
	Code     string `json:"pairing_code"`
}) (any, error) {
	h.stop()
	h.clock.Store(0)
	c, err := m.Settings.config()
	if err != nil {
		return nil, err
	}
	fingerprint, err := host.Pair(context.Background(), host.PairOptions{Config: c, ServerURL: m.Server, Code: m.Code})
	return object{"fingerprint": fingerprint}, err
}

func (h *hostAdapter) now() time.Time {
	if ms := h.clock.Load(); ms != 0 {
		return time.UnixMilli(ms)
	}
	return time.Now()
}

func (h *hostAdapter) run(id int64, m struct{ Settings hostSettings }) (any, error) {
	c, err := m.Settings.config()
	if err != nil {
		return nil, err
	}
	options := host.Options{
		Config: c, Checks: solo.Machine{Config: c, IsServerHost: m.Settings.IsServerHost},
		Now: h.now, MinBackoff: millis(m.Settings.FirstDelayMS, minBackoff), MaxBackoff: millis(m.Settings.LongestDelayMS, maxBackoff),
		Log:     slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelDebug})),
		Confirm: confirm(m.Settings.LocalConfirm),
	}
	ctx, cancel := context.WithCancel(context.Background())
	h.cancels = append(h.cancels, cancel)
	h.services.Go(func() {
		if err := solo.Run(ctx, options); err != nil {
			options.Log.Error("the service has stopped", "error", err)
			h.send(object{"id": id, "event": "stopped", "error": err.Error()})
		}
	})
	return nil, nil
}

// confirm plays the person at the host.
func confirm(answer string) func(context.Context, local.Request) bool {
	var asked atomic.Bool
	return func(ctx context.Context, _ local.Request) bool {
		if answer == "silent" {
			<-ctx.Done()
		}
		return answer == "agree" || answer == "once" && !asked.Swap(true)
	}
}

func (h *hostAdapter) stop() {
	for _, cancel := range h.cancels {
		cancel()
	}
	h.cancels = nil
	h.services.Wait()
}
