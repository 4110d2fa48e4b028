package doctor

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"bothy.example/terminal/reference/internal/host/boundary/probe"
	"bothy.example/terminal/reference/internal/host/machine"
	"bothy.example/terminal/reference/protocol"
)

const (
	// agentPatience is how long a run waits for an agent. A later answer calls for another run.
	agentPatience = 5 * time.Second
	agentTries    = 2
	agentPause    = 250 * time.Millisecond // between tries
)

// An authStatus is what is known of one account's agent.
type authStatus struct {
	login   probe.Login // its last answer, which silence does not take back
	err     error       // why the last inquiry got none
	awaited bool        // no inquiry has ended since the last full run
}

// wrongPeer stays true until the next full run, since such a peer may answer only once (HST-27).
func (s authStatus) wrongPeer() bool { return errors.Is(s.err, machine.ErrPeerMismatch) }

// An inquirer asks one account's agent for its login. It does so beside the
// runs, so that an agent which hangs holds up its own account alone (HST-44).
type inquirer struct {
	mu      sync.Mutex
	status  authStatus
	ask     func(context.Context) (probe.Login, error) // nil while the agent is not to be asked
	recheck func()
	current *inquiry // nil unless one is under way
}

type inquiry struct {
	cancel context.CancelFunc
	done   chan struct{}
}

// inquirerOf returns user's inquirer, which outlasts a full run.
func (d *Doctor) inquirerOf(user string) *inquirer {
	q, _ := d.inquirers.LoadOrStore(user, &inquirer{status: authStatus{awaited: true}})
	return q.(*inquirer)
}

// inquire has p's agent asked, where HD6 calls for that, and waits a while for the answer.
func (d *Doctor) inquire(ctx context.Context, p *person, s machine.Situation, programs *programs, reached bool) []Finding {
	q, name := d.inquirerOf(p.Name), p.Name
	if s.LLMCredentials == protocol.LLMPersonal || programs.claudeBin == "" {
		q.stop()
		return nil
	}
	if reached {
		agent := probe.Agent{Path: programs.claudeBin, SearchPath: programs.searchPath}
		q.mu.Lock()
		q.recheck = s.Recheck
		q.ask = func(ctx context.Context) (probe.Login, error) {
			return probe.AuthStatus.Ask(ctx, d.Helpers, name, agent)
		}
		q.mu.Unlock()
		// A silent agent is asked again at the interval and for its own account's openings, not for everyone's.
		if !s.Opening || q.known().err == nil {
			patience, cancel := context.WithTimeout(ctx, agentPatience)
			defer cancel()
			q.await(patience, true)
		}
	}
	status := q.known()
	if status.wrongPeer() {
		p.impostor = impostor(name, status.err)
	}
	if !reached || p.impostor != nil { // HD10 bars the account
		status = authStatus{login: status.login}
	}
	return judgeAuthStatus(name, programs.claudeBin, status)
}

// LoginFree returns nil if user's agent has just said that it holds no
// subscription, or is not to be asked. It waits for as long as ctx allows.
func (d *Doctor) LoginFree(ctx context.Context, user string) error {
	q := d.inquirerOf(user)
	if !q.await(ctx, q.known().err != nil) {
		return fmt.Errorf("the agent has not said how it is logged in: %w", ctx.Err())
	}
	switch status := q.known(); {
	case status.login != "" && status.login != probe.NoLogin:
		return machine.Refusal(protocol.DetailSubscriptionLoginDetected)
	case status.err != nil:
		return fmt.Errorf("the agent does not say how it is logged in: %w", status.err)
	}
	return nil
}

func (q *inquirer) known() authStatus {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.status
}

// await waits for the inquiry that is under way, or with fresh for a new one
// if none is. It reports whether there is nothing left to wait for.
func (q *inquirer) await(ctx context.Context, fresh bool) bool {
	for {
		q.mu.Lock()
		due := q.status.awaited || fresh && !q.status.wrongPeer()
		if due && q.current == nil && q.ask != nil && ctx.Err() == nil {
			q.start()
		}
		current, unanswered := q.current, q.ask != nil && q.status.awaited
		q.mu.Unlock()
		if current == nil {
			return !unanswered
		}
		select {
		case <-ctx.Done():
			return false
		case <-current.done:
		}
		if fresh = false; !q.known().awaited { // else a full run has dropped it
			return true
		}
	}
}

// start needs mu.
func (q *inquirer) start() {
	ctx, cancel := context.WithTimeout(context.Background(), agentTries*callTimeout)
	current, ask := &inquiry{cancel, make(chan struct{})}, q.ask
	q.current = current
	go func() {
		defer close(current.done)
		defer cancel()
		login, err := persist(ctx, ask)
		q.mu.Lock()
		defer q.mu.Unlock()
		if q.current != current {
			return
		}
		before := q.status
		if q.current, q.status = nil, (authStatus{login: login, err: err}); err != nil {
			q.status.login = before.login
		}
		if q.recheck != nil && (before.awaited || before.login != q.status.login || (before.err == nil) != (err == nil) || q.status.wrongPeer()) {
			q.recheck()
		}
	}()
}

// persist tries again, since the agent may have met its own files in the middle of a write.
func persist(ctx context.Context, ask func(context.Context) (probe.Login, error)) (probe.Login, error) {
	for try := 1; ; try++ {
		login, err := ask(ctx)
		if err == nil && login == "" {
			err = errors.New("the helper gave no verdict")
		}
		if err == nil || try == agentTries || errors.Is(err, machine.ErrPeerMismatch) {
			return login, err
		}
		select {
		case <-ctx.Done():
			return "", err
		case <-time.After(agentPause):
		}
	}
}

// renew drops the inquiry that is under way, so that a full run sees what has just been mended.
func (q *inquirer) renew() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.drop(authStatus{login: q.status.login, awaited: true})
}

// retire keeps what the agent has said, by which an opening that is under way still goes.
func (q *inquirer) retire() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.recheck = nil
}

// stop forgets the agent, which is no longer to be run.
func (q *inquirer) stop() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.ask = nil
	q.drop(authStatus{awaited: true})
}

func (q *inquirer) drop(status authStatus) {
	if q.current != nil {
		q.current.cancel()
	}
	q.current, q.status = nil, status
}
