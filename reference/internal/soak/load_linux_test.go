package soak

import (
	"context"
	"errors"
	"fmt"
	"io"
	"syscall"
	"testing"
	"time"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
)

const sessionsPerHost = 10

// A desk is a person with a host of their own.
type desk struct {
	*instance.Person
	host *standIn
}

func newDesk(t testing.TB, i *instance.Instance, name string) desk {
	person := i.Person(name)
	person.Close()
	host, err := addStandIn(t.Context(), i, person.ID)
	check(t, err)
	return desk{person, host}
}

func (d desk) attach(ctx context.Context) (*device.Attachment, error) {
	return d.Open(ctx, d.host.id, device.Options{Profile: "echo", Cols: 80, Rows: 24})
}

// open returns a session that has echoed its first key.
func (d desk) open(ctx context.Context) (*echoing, error) {
	a, err := d.attach(ctx)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, a.Detach)
	s := &echoing{Attachment: a, keys: make(chan byte, 1)}
	go func() { // reading also answers pings
		defer close(s.keys)
		for f, err := a.Next(); err == nil; f, err = a.Next() {
			s.keys <- f.Data[0]
		}
	}()
	return s, s.echo()
}

type echoing struct {
	*device.Attachment
	keys  chan byte
	typed int
}

func (s *echoing) echo() error {
	s.typed++
	key := byte('a' + s.typed%26)
	if _, err := s.Write([]byte{key}); err != nil {
		return err
	}
	select {
	case got := <-s.keys:
		if got != key {
			return fmt.Errorf("session %s echoed %q for %q; a zero means that it has ended", s.Session.ID, got, key)
		}
		return nil
	case <-time.After(testkit.Patience):
		return errors.New("a key got no echo")
	}
}

type crowd struct {
	t        *testing.T
	server   *instance.Instance
	desks    []desk
	sessions []*echoing
}

func TestManySessions(t *testing.T) {
	begin(t)
	o := options(testkit.Postgres(t))
	o.Set("limits.per_address", "1000000") // everyone enrols from one address
	o.Set("terminal.max_sessions_per_person", fmt.Sprint(sessionsPerHost))
	c := &crowd{t: t, server: instance.Start(t, o)}
	hosts := size(10, 500)
	for n := range hosts + 1 { // the last is the neighbour's
		c.desks = append(c.desks, newDesk(t, c.server, fmt.Sprint("person", n)))
	}
	awaitHosts(t, c.server, hosts+1)
	empty := residentMiB(t, c.server.Node)
	figure("%d hosts, no session: %.0f MiB resident", hosts+1, empty)
	fewMiB, fewMS := c.grow(hosts / 10)
	manyMiB, manyMS := c.grow(hosts)
	target(manyMiB-empty <= 10*(fewMiB-empty), "for ten times the sessions %.1f times the memory, now %.0f KiB each; at most 10 times",
		(manyMiB-empty)/(fewMiB-empty), (manyMiB-empty)*1024/float64(len(c.sessions)))
	target(manyMS <= 10*fewMS, "and %.1f times the opening time; at most 10 times", manyMS/fewMS)
	c.neighbours(c.desks[hosts])
	inParallel(t, len(c.sessions), func(n int) error { return c.sessions[n].echo() }) // none was lost meanwhile
	stopping := timed(t, 1, func(int) error { c.server.Stop(syscall.SIGTERM); return nil })
	var active int
	check(t, openDatabase(t, c.server).QueryRow(`SELECT count(*) FROM sessions WHERE state = 'active'`).Scan(&active))
	target(active == 0, "the node stops in %.1f s, and leaves %d sessions looking active; none", stopping.ms(50)/1000, active)
}

// grow fills the first hosts with sessions, and measures on the last tenth of them.
func (c *crowd) grow(hosts int) (residentMemory, openingMS float64) {
	t, first, measured := c.t, len(c.sessions)/sessionsPerHost, min(max(hosts/10, 1), 10)
	c.sessions = append(c.sessions, make([]*echoing, (hosts-first)*sessionsPerHost)...)
	open := func(n int) (err error) {
		d := c.desks[n/sessionsPerHost]
		if c.sessions[n], err = d.open(t.Context()); (n+1)%sessionsPerHost == 0 {
			d.Close()
		}
		return err
	}
	start := time.Now()
	inParallel(t, hosts-measured-first, func(n int) (err error) { // a login has one step-up at a time
		for k := 0; k < sessionsPerHost && err == nil; k++ {
			err = open((first+n)*sessionsPerHost + k)
		}
		return err
	})
	rate := float64((hosts-measured-first)*sessionsPerHost) / time.Since(start).Seconds()
	vacuum(t, c.server)
	opening := timed(t, measured*sessionsPerHost, func(n int) error { return open((hosts-measured)*sessionsPerHost + n) })
	if held := int(metric(t, c.server.Node, "bothy_relay_sessions")); held != len(c.sessions) {
		t.Fatalf("the node holds %d sessions, want %d", held, len(c.sessions))
	}
	resident := residentMiB(t, c.server.Node)
	figure("%d sessions: %.0f MiB resident, %.0f open files; an opening takes %.1f ms (p99 %.1f), %.0f a second from 4 people; a revocation %.0f ms",
		len(c.sessions), resident, metric(t, c.server.Node, "process_open_fds"), opening.ms(50), opening.ms(99), rate, c.revocations().ms(50))
	return resident, opening.ms(50)
}

// revocations times a change of rights, which judges every live session again.
func (c *crowd) revocations() (s samples) {
	for range 5 {
		g, err := grant(c.t.Context(), c.server, c.desks[0].ID, c.desks[len(c.desks)-1].host.id)
		check(c.t, err)
		s = append(s, timed(c.t, 1, func(int) error { return revoke(c.t.Context(), c.server, g) })...)
	}
	return s
}

// neighbours measures the echo beside a session that floods, and one whose reader has stopped, in turns.
func (c *crowd) neighbours(d desk) {
	var quiet, stalled, flooded samples
	var moved int64
	var flooding time.Duration
	for range size(1, 5) {
		quiet = append(quiet, c.echoes()...)
		a, err := d.attach(c.t.Context())
		check(c.t, err)
		_, err = a.Write([]byte{floodKey})
		check(c.t, err)
		c.awaitStall(d, a)
		stalled = append(stalled, c.echoes()...)

		start, read := time.Now(), make(chan int64)
		_, err = io.CopyN(io.Discard, a, 16<<20) // more than was under way: the stall has lost it nothing
		check(c.t, err)
		go func() {
			n, _ := io.Copy(io.Discard, a)
			read <- n + 16<<20
		}()
		flooded = append(flooded, c.echoes()...)
		_, err = d.CloseSession(c.t.Context(), a.Session.ID, "soak")
		check(c.t, err)
		moved, flooding = moved+<-read, flooding+time.Since(start)
		a.Detach()
	}
	figure("echo: p50 %.2f ms, p99 %.2f ms", quiet.ms(50), quiet.ms(99))
	target(stalled.ms(99) <= 2*quiet.ms(99), "beside a stalled session: p50 %.2f ms, p99 %.2f ms; at most twice that p99", stalled.ms(50), stalled.ms(99))
	target(flooded.ms(99) <= 2*quiet.ms(99), "beside a flood of %.0f MB/s: p50 %.2f ms, p99 %.2f ms; at most twice that p99",
		float64(moved)/1e6/flooding.Seconds(), flooded.ms(50), flooded.ms(99))
}

// awaitStall returns when the relay has stopped reading a flood that nobody takes.
func (c *crowd) awaitStall(d desk, a *device.Attachment) {
	var last int64
	testkit.Eventually(c.t, "the flood to stall", func() bool {
		s, err := d.Session(c.t.Context(), a.Session.ID)
		check(c.t, err)
		stalled := s.BytesOut > 32<<10 && s.BytesOut == last
		last = s.BytesOut
		return stalled
	})
}

func (c *crowd) echoes() (s samples) {
	for n := range size(20, 600) {
		time.Sleep(time.Millisecond) // keys come one by one, to a relay that has gone to sleep
		s = append(s, timed(c.t, 1, func(int) error { return c.sessions[n*7%len(c.sessions)].echo() })...)
	}
	return s
}
