package soak

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol/message"
)

const (
	// The server's longest wait for a stranger is 20 s, and a refused socket gets 5 s to take its close code.
	slowestRefusal = 25 * time.Second
	memoryCapMiB   = 1024
	// A node holds so many HTTP connections, and sockets that have not identified.
	httpLobby, socketLobby = 1024, 2048
)

// A siege is a server, one person who works on it, and strangers at other loopback addresses.
type siege struct {
	*instance.Instance
	t       *testing.T
	desk    desk
	process *exec.Cmd
}

func newSiege(t *testing.T, o instance.Options) *siege {
	s := &siege{t: t}
	o.Set("limits.per_address", "10000000") // so that it hides no other defence
	o.Wrap = func(cmd *exec.Cmd) {
		if s.process == nil {
			s.process = cmd
		}
	}
	s.Instance = instance.Start(t, o)
	s.desk = newDesk(t, s.Instance, "alice")
	awaitHosts(t, s.Instance, 1)
	return s
}

func (s *siege) dial() (net.Conn, error) {
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 2)}, Timeout: testkit.Patience}
	return dialer.Dial("tcp", s.Settings["server.listen"])
}

// refusals makes all visits at once, and returns how long each took.
func (s *siege) refusals(visits []visit) samples {
	took := make(samples, len(visits))
	var visiting sync.WaitGroup
	for n, v := range visits {
		visiting.Go(func() {
			start := time.Now()
			conn, err := s.dial()
			if err == nil {
				defer conn.Close()
				err = v.make(conn)
			}
			if took[n] = time.Since(start); err != nil {
				s.t.Errorf("%s: %v", v.name, err)
			}
		})
	}
	visiting.Wait()
	return took
}

// work is what the person does meanwhile.
func (s *siege) work(int) error {
	s.desk.Close() // so that a new connection has to get in
	session, err := s.desk.open(s.t.Context())
	if err == nil {
		defer session.Detach()
		_, err = s.desk.CloseSession(s.t.Context(), session.Session.ID, "soak")
	}
	return err
}

// reportAtLength wants the server to take a long message from a host, while strangers have begun theirs.
func (s *siege) reportAtLength() {
	h, report := s.desk.host, s.desk.host.Report
	for n := range 1000 {
		report.SessionUsers = append(report.SessionUsers, message.SessionUser{OSUser: fmt.Sprint("user", n)})
	}
	check(s.t, h.send(h.control, report))
	testkit.Eventually(s.t, "the long report", func() bool {
		view, err := s.Owner().Host(s.t.Context(), h.id)
		return err == nil && len(view.ReportedSessionUsers) == len(report.SessionUsers)
	})
}

func (s *siege) checkMemory() {
	status, err := os.ReadFile(fmt.Sprint("/proc/", s.process.Process.Pid, "/status"))
	check(s.t, err)
	peak, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
	check(s.t, err)
	if figure("the node's memory peaked at %d MiB, of %d allowed", peak>>10, memoryCapMiB); peak>>10 > memoryCapMiB {
		s.t.Errorf("the node's memory peaked at %d MiB", peak>>10)
	}
}

// API-5, API-6, WSC-3
func TestBadInputOnEveryEntry(t *testing.T) {
	begin(t)
	s := newSiege(t, options(""))
	var took samples
	for some := range slices.Chunk(entries(t), 12) { // with more, the server would refuse for their number
		var bad []visit
		for _, e := range some {
			bad = append(bad, e.bad()...)
		}
		took = append(took, s.refusals(bad)...)
	}
	target(took.ms(100) < 1000, "%d oversized or nested inputs were refused, the slowest in %.0f ms; within 1 s", len(took), took.ms(100))
	if *full { // the server's waits cannot be shortened
		var slow []visit
		for _, e := range entries(t) {
			slow = append(slow, e.slow()...)
		}
		took = s.refusals(slow)
		target(took.ms(100) < slowestRefusal.Seconds()*1000, "%d slow or silent inputs were refused, the slowest in %.0f s; within %v",
			len(took), took.ms(100)/1000, slowestRefusal)
	}
	check(t, s.work(0))
	s.checkMemory()
}

// Strangers who stay push out one another, and nobody else.
func TestACrowdOfStrangers(t *testing.T) {
	begin(t)
	o := options("")
	o.Set("terminal.host_auth_timeout", "10m") // no stranger leaves because of the time
	s := newSiege(t, o)
	old, err := s.desk.open(t.Context())
	check(t, err)
	kinds, each := squatters(), size(socketLobby+50, 3000)
	var left atomic.Int64
	for _, kind := range kinds {
		inParallel(t, each, func(int) error {
			conn, err := s.dial()
			if err != nil {
				return err
			}
			t.Cleanup(func() { conn.Close() })
			kind(conn, func() { left.Add(1) })
			return nil
		})
	}
	working := timed(t, size(1, 20), s.work)
	check(t, old.echo())
	s.reportAtLength()
	testkit.Eventually(t, "the server to shed strangers", func() bool { return len(kinds)*each-int(left.Load()) <= httpLobby+socketLobby })
	figure("%d strangers who never finish, from one address: a person opens and closes a session in %.0f ms, at worst %.0f",
		len(kinds)*each, working.ms(50), working.ms(100))
	s.checkMemory()
}
