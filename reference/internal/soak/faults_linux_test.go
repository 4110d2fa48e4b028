package soak

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/testkit"
)

type storm struct {
	*cluster
	random      *rand.Rand
	viewers     []*viewer
	revocations samples
}

func TestFaults(t *testing.T) {
	begin(t)
	s := &storm{cluster: newCluster(t), random: rand.New(rand.NewPCG(*seed, 0))}
	before, faults := s.holdings(), s.faults()
	stop := s.startViewers()
	defer stop()
	s.awaitRecovery("the start")
	var deck []string
	rounds := size(len(faults), 200)
	for round := 1; round <= rounds && !t.Failed(); round++ {
		if len(deck) == 0 { // so every fault has its turn
			deck = slices.Sorted(maps.Keys(faults))
			s.random.Shuffle(len(deck), func(a, b int) { deck[a], deck[b] = deck[b], deck[a] })
		}
		fault := deck[0]
		deck = deck[1:]
		faults[fault]()
		if s.random.IntN(3) > 0 || round == rounds { // otherwise the next fault meets the recovery
			s.awaitRecovery(fmt.Sprintf("round %d of seed %d, %s", round, *seed, fault))
		}
	}
	stop()
	if t.Failed() {
		return
	}
	var checked, connections int64
	for _, v := range s.viewers {
		checked, connections = checked+v.checked.Load(), connections+v.connections.Load()
	}
	figure("%d rounds of seed %d: %d MB checked on %d connections", rounds, *seed, checked/1e6, connections)
	s.checkAftermath(before)
	figure("a revoked person's processes were gone within %.0f ms (median %.0f)", s.revocations.ms(100), s.revocations.ms(50))
}

func (s *storm) faults() map[string]func() {
	faults := map[string]func(){
		"a node is killed": func() { s.second.Stop(syscall.SIGKILL); s.second.Start() },
		"a node restarts":  func() { s.second.Stop(syscall.SIGTERM); s.second.Start() },
		"the database is away": func() {
			defer testkit.PostgresOutage(s.t, s.Settings["database.url"])()
			s.pause()
		},
		"a helper is killed": func() { // inside the sandbox, which has its own processes; there may be none just now
			s.isolated.Try(`pkill -KILL -o -u "$1" -f 'pty-helper$'`, []string{"alice", "bob"}[s.random.IntN(2)])
		},
	}
	for _, kind := range []string{controlLine, dataLine, streamLine} {
		faults[kind+" connections are cut"] = func() { s.board.Cut(kind) }
		faults[kind+" connections stall"] = func() {
			end := s.board.Stall(kind)
			s.pause()
			end(s.random.IntN(2) == 0)
		}
	}
	for host := range s.hosts {
		faults["a grant on the "+host+" host is revoked"] = func() { s.revoke(host) }
	}
	return faults
}

// pause is how long a fault lasts.
func (s *storm) pause() { time.Sleep(time.Duration(s.random.IntN(500)) * time.Millisecond) }

// AUZ-19: alice's viewers keep trying all the while.
func (s *storm) revoke(host string) {
	alive := func() bool { return len(running(s.mark, host, "alice")) > 0 }
	testkit.Eventually(s.t, "a process of alice's on the "+host+" host", alive)
	s.insist("a revocation", func() error { return revoke(s.t.Context(), s.Instance, s.grants[host]) })
	start := time.Now()
	testkit.Eventually(s.t, "the end of alice's processes on the "+host+" host", func() bool { return !alive() })
	s.revocations = append(s.revocations, time.Since(start))
	s.admit(host)
}

// startViewers puts each person on each host. A viewer has a login of its own, for its step-ups.
func (s *storm) startViewers() (stop func()) {
	s.Owner().Close() // counting the holdings has cut its connection
	for _, host := range slices.Sorted(maps.Keys(s.hosts)) {
		for _, person := range slices.Repeat([]*instance.Person{s.alice, s.Owner()}, size(1, 2)) {
			invited := s.Enrol(s.Invite(person.ID)).Client
			s.viewers = append(s.viewers, &viewer{t: s.t, client: invited, host: s.hosts[host], random: rand.New(rand.NewPCG(*seed, s.random.Uint64()))})
		}
	}
	ctx, cancel := context.WithCancel(s.t.Context())
	var viewing sync.WaitGroup
	for _, v := range s.viewers {
		viewing.Go(func() { v.run(ctx) })
	}
	return func() {
		cancel()
		viewing.Wait()
	}
}

// awaitRecovery returns when every viewer has live output again.
func (s *storm) awaitRecovery(after string) {
	var seen []int64
	for _, v := range s.viewers {
		seen = append(seen, v.live.Load()+2) // two frames may have been under way
	}
	for n, v := range s.viewers {
		testkit.Eventually(s.t, fmt.Sprintf("viewer %d after %s", n, after), func() bool { return v.live.Load() > seen[n] })
	}
}
