package host

import (
	"context"
	"errors"

	"bothy.example/terminal/reference/internal/host/local"
	"bothy.example/terminal/reference/internal/host/machine"
)

// forecast makes a run that changes nothing, and says what the same run would do in earnest (HST-49).
func (j *judge) forecast(full bool) local.Forecast {
	j.turn <- struct{}{}
	defer func() { <-j.turn }()
	latest, declared := j.current()
	v := latest.Verdict
	if adviser, ok := j.service.setup.Load().Checks.(machine.Adviser); ok {
		situation := j.situation(declared, false)
		situation.Recheck = func() {} // the command asks again
		if full || j.trial == nil {
			j.dropTrial()
			j.trial = adviser.Trial()
			v = j.trial.Full(j.ctx, situation)
		} else {
			v = j.trial.Quick(j.ctx, situation)
		}
	}
	j.mu.Lock()
	f := local.Forecast{Local: v.Local, Stops: j.refuses(v)}
	j.mu.Unlock()
	for _, s := range j.service.sessions.Status().Sessions {
		if f.Stops || v.Bar(s.SessionUser) != "" {
			f.Ends = append(f.Ends, s)
		}
	}
	return f
}

func (j *judge) endTrial() {
	j.turn <- struct{}{}
	defer func() { <-j.turn }()
	j.dropTrial()
}

// dropTrial needs the turn.
func (j *judge) dropTrial() {
	if j.trial != nil {
		j.trial.Abandon()
		j.trial = nil
	}
}

// logins shows or removes user's subscription logins. A removal is followed by a run, which lifts the halt or the block (HST-46).
func (j *judge) logins(ctx context.Context, user string, remove bool) ([]string, error) {
	adviser, ok := j.service.setup.Load().Checks.(machine.Adviser)
	if !ok {
		return nil, errors.New("this host looks for no logins")
	}
	_, declared := j.current()
	steps, err := adviser.Logins(ctx, declared, user, remove)
	if remove {
		j.run(false)
	}
	return steps, err
}
