package scenarios

import (
	"errors"
	"net/http/httptest"
	"strconv"

	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/token"
)

func init() { register(anyTokenSteps, "TM-T28", "TM-T29") }

// A lenientServer signs whatever token it is told to.
type lenientServer struct {
	script *peer.Script
	server *peer.HostServer
	host   *isolatedHost
	people map[string]protocol.ID
}

func anyTokenSteps(sc stepper, w *world) {
	h := theIsolatedHost(w)
	s := &lenientServer{host: h, people: map[string]protocol.ID{"alice": protocol.NewID(), "bob": protocol.NewID()}}
	sc.Step(`^an organization's host that is logged in to a server that signs any token$`, func() error {
		s.script = peer.NewScript(w.ctx, testkit.Patience)
		s.server = peer.NewHostServer(s.script)
		s.server.LLMCredentials = protocol.LLMOrganization
		web := httptest.NewServer(s.server)
		w.T.Cleanup(func() { s.script.Close(); web.Close() })
		h.install(web.URL)
		h.installAgent(protocol.LLMOrganization)
		h.configure(h.users)
		h.Pair(s.server.PairingCode)
		h.Supervise()
		return s.script.Run(func() { s.server.Login() })
	})
	sc.Step(`^a token for (\w+) with the osu (\w+)(?: and the wdi (\d+))? (?:starts a PTY|is refused with (.+))$`, s.present)
}

func (s *lenientServer) present(name, user, index, refusal string) error {
	h, session, before := s.host, protocol.NewID(), s.host.programsStarted()
	s.server.Person, s.server.SessionUser = s.people[name], user
	err := s.script.Run(func() {
		attempt := s.server.NewAttempt(session, token.Open)
		if wdi, err := strconv.Atoi(index); err == nil {
			attempt.Claims["prf"], attempt.Claims["wdi"] = "claude", wdi
		}
		if refusal != "" {
			attempt.Expect("ADM-14", refusal)
			return
		}
		attempt.Expect("ADM-14", peer.Admitted).SendFrames(peer.Start(80, 24))
		s.server.Control.ExpectStarted(session)
	})
	if err != nil || refusal != "" {
		return errors.Join(err, equal(h.programsStarted(), before, "programs started"))
	}
	testkit.Eventually(h.w.T, "the program to start", func() bool { return h.programsStarted() > before })
	return nil
}
