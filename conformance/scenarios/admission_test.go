package scenarios

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/token"
)

func init() { register(admissionSteps, "TM-T03", "TM-T04", "TM-T05") }

// scriptedHost is a real host process behind a server that does what the steps say.
type scriptedHost struct {
	*peer.Script
	server *peer.HostServer
	host   *instance.Host
	starts string // a file to which each PTY's program adds a line

	first   *peer.Attachment
	outcome string
}

const scriptedLeeway = 5 * time.Minute

func (s *scriptedHost) setUp(w *world) {
	s.server, s.starts = peer.NewHostServer(s.Script), filepath.Join(w.T.TempDir(), "starts")
	s.server.SessionUser, s.server.Profile, s.server.Settings.ClockLeewayMS = "alice", "counted", scriptedLeeway.Milliseconds()
	site := httptest.NewServer(s.server)
	w.T.Cleanup(site.Close)
	w.T.Cleanup(s.Close)
	s.host = instance.NewHost(w.T, instance.HostOptions{Commands: map[string][]string{
		"counted": {"/bin/sh", "-c", `echo >>"$0"; printf ready; exec cat`, s.starts},
	}})
	s.host.Pair(site.URL, s.server.PairingCode)
	s.host.Run()
	s.server.Login()
}

func (s *scriptedHost) newOpen() *peer.Attempt {
	return s.server.NewAttempt(protocol.NewID(), token.Open)
}

func (s *scriptedHost) start(a *peer.Attachment) *peer.Attachment {
	a.SendFrames(peer.Start(80, 24))
	s.server.Control.ExpectStarted(a.Attempt.Session)
	a.ExpectData("FRM-6", "ready")
	return a
}

func (s *scriptedHost) open(a *peer.Attempt) *peer.Attachment {
	return s.start(a.Expect("ADM-14", peer.Admitted))
}

var tokenFaults = map[string]func(*peer.Attempt){
	"the wrong aud":            func(a *peer.Attempt) { a.Claims["aud"] = protocol.NewID() },
	"the wrong sid":            func(a *peer.Attempt) { a.Claims["sid"] = protocol.NewID() },
	"the wrong cek":            func(a *peer.Attempt) { a.Claims["cek"] = protocol.Random32() },
	"the wrong kid":            func(a *peer.Attempt) { a.Header["kid"] = "another" },
	"the wrong typ":            func(a *peer.Attempt) { a.Header["typ"] = "at+jwt" },
	"an exp before the leeway": func(a *peer.Attempt) { a.Claims["exp"] = time.Now().Add(-scriptedLeeway).Unix() },
}

func admissionSteps(sc stepper, w *world) {
	s := &scriptedHost{Script: peer.NewScript(w.ctx, testkit.Patience)}
	play := func(steps func()) {
		if err := s.Run(steps); err != nil {
			w.T.Fatalf("%v\n%s", err, strings.Join(s.Wire(), "\n"))
		}
	}
	step := func(pattern string, steps func()) { sc.Step(pattern, func() { play(steps) }) }

	step(`^a host that is paired with a scripted server$`, func() { s.setUp(w) })
	step(`^a session has been opened$`, func() { s.first = s.open(s.newOpen()) })
	step(`^a new token opens a session$`, func() { s.open(s.newOpen()) })
	step(`^its message 1 is sent again$`, func() { _, s.outcome = s.first.Attempt.Present() })
	step(`^a session has been opened with a token that is about to expire$`, func() {
		a := s.newOpen()
		a.Claims["exp"] = time.Now().Unix() + 1
		s.first = s.open(a)
	})
	sc.Step(`^the token's exp has passed$`, func() {
		testkit.Eventually(w.T, "exp", func() bool { return time.Now().Unix() > s.first.Attempt.Claims["exp"].(int64) })
	})
	sc.Step(`^the host (stops|is killed) and comes back$`, func(how string) {
		map[string]func(){"stops": s.host.Stop, "is killed": s.host.Kill}[how]()
		s.host.Run()
		play(func() { s.server.Login() })
	})
	sc.Step(`^message 1 carries a token with (.+)$`, func(fault string) {
		play(func() {
			a := s.newOpen()
			tokenFaults[fault](a)
			_, s.outcome = a.Present()
		})
	})
	sc.Step(`^the host answers (.+)$`, func(answers string) {
		if !slices.Contains(strings.Split(answers, " or "), s.outcome) {
			w.T.Fatalf("the host answered %s", s.outcome)
		}
	})
	sc.Step(`^(\d+) PTYs? ha(?:s|ve) started in all$`, func(want int) {
		lines, err := os.ReadFile(s.starts)
		if w.check(err); len(lines) != want {
			w.T.Fatalf("%d have started", len(lines))
		}
	})

	step(`^a handshake is completed$`, func() { s.first = s.newOpen().Expect("ADM-14", peer.Admitted) })
	step(`^a handshake is completed shortly before its deadline$`, func() {
		// A busy machine may miss the deadline before message 2.
		for timeout := time.Second / 2; s.outcome != peer.Admitted && timeout < testkit.Patience; timeout *= 2 {
			a := s.newOpen()
			a.Timeout = timeout
			s.first, s.outcome = a.Present()
		}
		peer.Equal(s.Script, "ADM-14", "the answer to message 1", peer.Admitted, s.outcome)
	})
	step(`^start is sent on the first channel$`, func() { s.start(s.first) })
	step(`^the host closes the data connection without sending a frame$`, func() {
		s.first.AwaitClose("ADM-19", "a close")
		s.first.Silent("ADM-18", "no frame")
	})
	step(`^the host reports open_failed with open_timeout$`, func() {
		s.server.Control.ExpectEnded("ADM-19", s.first.Attempt.Session, protocol.ReasonOpenFailed, protocol.DetailOpenTimeout)
	})
}
