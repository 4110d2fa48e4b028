package host

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/link"
	"bothy.example/terminal/reference/internal/host/machine"
)

// A Setup is a configuration with what follows from it. A reload replaces it whole.
type Setup struct {
	Config   config.Config
	Checks   machine.Checks
	Launcher machine.Launcher
}

func (s *service) config() config.Config { return s.setup.Load().Config }

func (s *service) launcher() machine.Launcher { return s.setup.Load().Launcher }

// reload puts the configuration file in force, or changes nothing (SUR-1).
func (s *service) reload() error {
	if s.Reload == nil {
		return errors.New("this host has no configuration file")
	}
	j := s.judge
	j.turn <- struct{}{} // the checks of two setups never run side by side
	defer func() { <-j.turn }()
	next, err := s.Reload()
	if err != nil {
		return err
	}
	if next.Config.StateDir != s.Config.StateDir {
		return errors.New("a new state_dir needs bothy-host restart")
	}
	network, err := link.NewNetwork(s.client.Identity.ServerURL, next.Config.CAFile, s.Dial)
	if err != nil {
		return err
	}
	latest, declared := j.current()
	number := j.runs.Add(1)
	verdict := next.Checks.Full(j.ctx, j.situation(declared, false))
	if err := errors.Join(j.ctx.Err(), objection(latest.Verdict, verdict)); err != nil {
		s.Log.Warn("refused a configuration", "error", err)
		s.discard(&next)
		return err
	}
	s.client.Network.TrustLike(network)
	old := s.setup.Swap(&next)
	s.applyLock()
	j.publish(number, verdict, declared)
	s.discard(old)
	signal(j.reloaded)
	s.Log.Info("reloaded the configuration")
	return nil
}

// objection says why a host may not go over from one verdict to the next. A
// failure that it already runs with is none, or nobody could be removed during a halt.
func objection(now, next machine.Verdict) error {
	var failed []string
	for _, f := range next.Findings {
		if name := f.Check + ": " + f.Code; !f.OK && !slices.Contains(failed, name) {
			failed = append(failed, name)
		}
	}
	if next.Fatal || next.NoStart && !now.NoStart || next.Halt != "" && now.Halt == "" {
		return fmt.Errorf("a check would fail (%s)", strings.Join(failed, ", "))
	}
	return nil
}

// discard ends the work of a setup that is not in force, and the helpers that it alone had.
func (s *service) discard(setup *Setup) {
	if checks, ok := setup.Checks.(interface{ Abandon() }); ok {
		checks.Abandon()
	}
	s.Helpers.Serve(s.config().SessionUsers)
}
