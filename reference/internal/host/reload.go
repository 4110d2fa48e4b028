package host

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/link"
	"bothy.example/terminal/reference/internal/host/local"
	"bothy.example/terminal/reference/internal/host/machine"
	"bothy.example/terminal/reference/protocol"
)

// A reload waits this long for the entry scans, since what they find later ends sessions unasked.
const scanPatience, scanPause = 30 * time.Second, time.Second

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
	j.reloading.Lock()
	defer j.reloading.Unlock()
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
	if adviser, ok := next.Checks.(machine.Adviser); ok {
		adviser.Succeed(s.setup.Load().Checks)
	}
	removed := func(user string) bool { return !slices.Contains(next.Config.SessionUsers, user) }
	patience := scanPatience
	if slices.ContainsFunc(s.config().SessionUsers, removed) {
		patience = 0 // a removal waits for nobody's home
	}
	number, verdict, declared := j.try(next.Checks, patience)
	latest, _ := j.current()
	staying := slices.DeleteFunc(s.sessions.Status().Sessions, func(s local.Session) bool { return removed(s.SessionUser) })
	if err := errors.Join(j.ctx.Err(), objection(latest.Verdict, verdict, staying)); err != nil {
		s.Log.Warn("refused a configuration", "error", err)
		s.discard(&next)
		return errors.New(strings.Join(append([]string{err.Error()}, verdict.Causes...), "\n  "))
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

// try runs checks that are not in force, and repeats them while an entry scan is unfinished and patience
// lasts. It needs the turn, but lets go of it between runs, so that sessions open meanwhile.
func (j *judge) try(checks machine.Checks, patience time.Duration) (number uint64, v machine.Verdict, declared protocol.LLMCredentials) {
	for deadline := time.Now().Add(patience); ; {
		check := checks.Quick
		if _, now := j.current(); number == 0 || now != declared {
			check, declared = checks.Full, now
		}
		number = j.runs.Add(1)
		if v = check(j.ctx, j.situation(declared, false)); !v.Scanning || !time.Now().Before(deadline) || j.ctx.Err() != nil {
			return number, v, declared
		}
		<-j.turn
		time.Sleep(scanPause)
		j.turn <- struct{}{}
	}
}

// objection says why a host may not go over from one verdict to the next. A
// failure that it already runs with is none, or nobody could be removed during a halt.
func objection(now, next machine.Verdict, staying []local.Session) error {
	var failed, losers []string
	for _, f := range next.Findings {
		if name := f.Check + ": " + f.Code; !f.OK && !slices.Contains(failed, name) {
			failed = append(failed, name)
		}
	}
	if next.Fatal || next.NoStart && !now.NoStart || next.Halt != "" && now.Halt == "" {
		return fmt.Errorf("a check would fail (%s)", strings.Join(failed, ", "))
	}
	for _, s := range staying {
		if next.Bar(s.SessionUser) != "" && now.Bar(s.SessionUser) == "" {
			losers = append(losers, s.SessionUser)
		}
	}
	if slices.Sort(losers); len(losers) > 0 {
		return fmt.Errorf("a check would end the sessions of %s", strings.Join(slices.Compact(losers), ", "))
	}
	return nil
}

// discard ends the work of a setup that is not in force, and the helpers that it alone had.
func (s *service) discard(setup *Setup) {
	if adviser, ok := setup.Checks.(machine.Adviser); ok {
		adviser.Abandon()
	}
	s.Helpers.Serve(s.config().SessionUsers)
}
