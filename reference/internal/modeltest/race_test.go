package modeltest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/server/servertest"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

// A race is what becomes of a counterexample of Authorization.tla on a real server.
type race struct {
	refusal      string // exactly one transaction is refused, with this
	noSessionsOf string // or this person has none in the end, whichever came first
}

var races = map[string]race{
	"without-lock-i6":           {refusal: "i6_violation"},                  // AUZ-16, AUZ-21
	"without-lock-revocation":   {noSessionsOf: "alice"},                    // AUZ-19, AUZ-21
	"without-lock-session-user": {refusal: "conflict session_user_taken"},   // AUZ-17, AUZ-21
	"without-lock-limit":        {refusal: "terminal_denied session_limit"}, // AUZ-10, AUZ-21
	"without-lock-step-up":      {refusal: "step_up_required"},              // AUZ-15, AUZ-21
	"without-lock-code":         {refusal: "unauthenticated"},               // LIF-3, AUZ-21
	"without-i6":                {refusal: "i6_violation"},                  // AUZ-16
	"without-holder":            {noSessionsOf: "olga"},                     // AUZ-8
	"without-reevaluate":        {noSessionsOf: "alice"},                    // AUZ-19
	"without-name-history":      {refusal: "conflict session_user_taken"},   // AUZ-17
}

func TestAuthorizationCounterexamplesOnTwoNodes(t *testing.T) {
	eachCounterexample(t, "Authorization", races, func(t *testing.T, steps []transaction, want race) {
		c := newCluster(t, steps)
		var begun []func() error
		var refusals []string
		for _, s := range steps {
			if s.Do == "Begin" {
				begun = append(begun, c.prepare(s))
			} else {
				refusals, begun = append(refusals, c.together(begun)...), nil
			}
		}
		if want.refusal != "" && !slices.Equal(refusals, []string{want.refusal}) {
			t.Errorf("the refusals are %q, want one %q", refusals, want.refusal)
		}
		if want.noSessionsOf != "" && c.hasSession(c.people[want.noSessionsOf].ID()) {
			t.Errorf("%s has a session", want.noSessionsOf)
		}
	})
}

// A cluster is an instance with two nodes on PostgreSQL.
type cluster struct {
	*instance
	nodes      map[string]*servertest.Server
	people     map[string]*servertest.Device
	code       string
	hasStepUps bool // among its steps; else each opening brings its own
	lockHolder *store.DB
}

func newCluster(t *testing.T, steps []transaction) *cluster {
	has := func(op string) bool {
		return slices.ContainsFunc(steps, func(s transaction) bool { return s.Op == op })
	}
	cfg := servertest.PostgresConfig(t)
	if !has("StepUp") {
		cfg.Terminal.MaxSessionsPerPerson, cfg.Terminal.MaxSessionsPerHost = 1, 1
	}
	c := &cluster{instance: newInstance(t, cfg), hasStepUps: has("StepUp")}
	c.nodes = map[string]*servertest.Server{"n1": c.server, "n2": servertest.Start(t, c.server.Config)}
	c.people, c.lockHolder = map[string]*servertest.Device{"olga": c.olga, "alice": c.alice}, c.server.DB(t)
	if has("Open") {
		check(t, c.assign(c.olga, c.olga.ID(), "u1"))
		c.admitAlice()
		c.login()
	}
	if has("Pair") {
		c.code = must.Get(c.olga.CreateHost(t.Context(), api.CreateHostRequest{Name: "h2", Reason: because})).PairingCode
	}
	return c
}

// prepare does all that comes before a transaction's own request, and returns that.
func (c *cluster) prepare(s transaction) func() error {
	via, ctx, who := servertest.Via(c.nodes[s.Node]), c.t.Context(), c.people[s.Who]
	owner := c.olga.With(via)
	switch s.Op {
	case "StepUp":
		return func() error { return who.StepUp(ctx, who.StepUpKey) }
	case "Open":
		if !c.hasStepUps {
			who = c.server.Enrolled(c.t, c.olga.Invite(who.ID()))
			check(c.t, who.StepUp(ctx, who.StepUpKey))
		}
		by := who.With(via)
		return func() error { _, err := c.open(by); return err }
	case "Grant":
		if s.Who == "team" {
			team := servertest.Call[api.Group](c.olga, "POST /groups", object{"name": "team"})
			return func() error { return c.grant(owner, "group", team.ID) }
		}
		return func() error { return c.grant(owner, "user", who.ID()) }
	case "Revoke":
		return func() error { return c.revoke(owner) }
	case "Declare":
		r := api.LLMCredentialsRequest{LLMCredentials: protocol.LLMPersonal, CredentialHolderID: who.ID(), Reason: because}
		return func() error { return c.manage(owner, "PUT", "/llm-credentials", r) }
	case "Assign":
		return func() error { return c.assign(owner, who.ID(), s.Name) }
	case "Unassign":
		r := api.UpdateHostRequest{RevokeSessionUsers: []protocol.ID{who.ID()}, Reason: because}
		return func() error { return c.manage(owner, "PATCH", "", r) }
	case "Pair":
		r := api.PairRequest{
			PairingCode: c.code, NoisePublicKey: noiseKey(s.Node).Public(), AuthPublicJWK: must.Get(protocol.NewJWK(signingKey(s.Node).Public())),
			Platform: "linux", HostVersion: "1.0.0", Profiles: []message.Profile{}, SessionUsers: []message.SessionUser{},
		}
		return func() error {
			return owner.Do(ctx, device.Request{Method: "POST", Path: "/hosts/pair", Body: r, Anonymous: true}, nil)
		}
	}
	c.t.Fatalf("unknown operation %q", s.Op)
	return nil
}

// together makes requests overlap as the counterexample does: it holds the write
// lock until all of them wait for it, so whatever one reads before then is stale.
func (c *cluster) together(requests []func() error) (refusals []string) {
	results := make([]error, len(requests))
	var running sync.WaitGroup
	start := func() {
		for i, request := range requests {
			running.Go(func() { results[i] = request() })
		}
	}
	if len(requests) < 2 {
		start()
	} else {
		check(c.t, c.lockHolder.Write(c.t.Context(), func(*store.Tx) error {
			start()
			testkit.Eventually(c.t, "the requests to wait for the lock", func() bool { return c.waiting(c.t.Context()) >= len(requests) })
			return nil
		}))
	}
	running.Wait()
	for _, err := range results {
		if p, ok := errors.AsType[*api.Problem](err); ok {
			refusals = append(refusals, strings.TrimSpace(fmt.Sprint(p.Code, " ", p.Reason)))
		} else {
			check(c.t, err)
		}
	}
	return refusals
}

func (c *cluster) waiting(ctx context.Context) (n int) {
	check(c.t, c.lockHolder.Row(ctx, `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`).Scan(&n))
	return n
}
