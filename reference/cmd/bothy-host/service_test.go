package main

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/conformance/sandbox"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/token"
)

// scripted runs steps against a supervised host that has logged in to a scripted server.
func scripted(t *testing.T, settings string, steps func(*sandbox.Host, *peer.HostServer)) {
	t.Parallel()
	script := peer.NewScript(t.Context(), testkit.Patience)
	server := peer.NewHostServer(script)
	server.SessionUser = "alice"
	web := httptest.NewServer(server)
	t.Cleanup(func() { script.Close(); web.Close() })
	h := sandbox.NewHost(t, web.URL, "alice")
	h.InstallAgent()
	h.Configure([]string{"alice"}, settings)
	fingerprint := h.Pair(server.PairingCode)
	h.Supervise()
	if err := script.Run(func() {
		server.Login()
		if shown := h.Sh("bothy-host fingerprint"); shown != fingerprint {
			t.Errorf("the running host shows the fingerprint %q, and pairing showed %q", shown, fingerprint)
		}
		steps(h, server)
	}); err != nil {
		t.Fatal(err)
	}
}

func open(server *peer.HostServer) (protocol.ID, *peer.Attachment) {
	session := protocol.NewID()
	attachment := server.NewAttempt(session, token.Open).Expect("ADM-14", peer.Admitted)
	attachment.SendFrames(peer.Start(80, 24))
	return session, attachment
}

// HST-16
func TestConfirmAnswersAWaitingSession(t *testing.T) {
	scripted(t, "require_local_confirm = true", func(h *sandbox.Host, server *peer.HostServer) {
		waiting := func() protocol.ID {
			session, _ := open(server)
			testkit.Eventually(t, "the request", func() bool { return strings.Contains(h.Sh("bothy-host confirm"), session.String()+"  open") })
			return session
		}
		denied := waiting()
		h.Sh(`bothy-host confirm deny "$1"`, denied.String())
		server.Control.ExpectEnded("HST-16", denied, protocol.ReasonOpenFailed, protocol.DetailLocalConfirmDenied)
		expect(t, h.Machine, "bothy-host confirm allow "+denied.String(), 1, "no request")
		allowed := waiting()
		expect(t, h.Machine, "bothy-host confirm --json; echo starts: $(cat "+sandbox.Starts+").", 0, "]\nstarts: .")
		h.Sh(`bothy-host confirm allow "$1"`, " "+strings.ToUpper(allowed.String()))
		server.Control.ExpectStarted(allowed)
	})
}

// HST-3, HST-7, HST-9
func TestSuperviseClearsUpAndStartsAgain(t *testing.T) {
	scripted(t, "", func(h *sandbox.Host, server *peer.HostServer) {
		running := func(command string) bool { return slices.Contains(h.Processes("alice"), command) }
		stubborn := func() {
			session, attachment := open(server)
			server.Control.ExpectStarted(session)
			attachment.SendFrames(peer.Data("trap '' HUP; pkill -STOP -u alice bothy; setsid sleep 999\n"))
			testkit.Eventually(t, "the job", func() bool { return running("sleep 999") })
		}
		stubborn()
		expect(t, h.Machine, "bothy-host supervise", 1, "another supervise")
		expect(t, h.Machine, "bothy-host uninstall --yes", 1, "stop bothy-host supervise")
		h.Sh("pkill -KILL -u bothy-host")
		server.Login()
		if running("sleep 999") {
			t.Error("a job whose helper is stopped outlived a crash of the service")
		}
		service := h.Sh("pgrep -u bothy-host")
		expect(t, h.Machine, "echo nonsense >>"+sandbox.ConfigFile+"; bothy-host restart", 1, "line")
		expect(t, h.Machine, "pgrep -u bothy-host", 0, service)
		stubborn()
		h.Sh("pkill -TERM -xf 'bothy-host supervise'")
		testkit.Eventually(t, "all to end", func() bool {
			_, code := h.Try("pgrep -r R,S,T,D '^(bothy|sleep)'")
			return code == 1
		})
		expect(t, h.Machine, "echo sockets: $(find /run/bothy-host -type s).", 0, "sockets: .")
	})
}

// HST-41
func TestACommandSaysWhyTheSupervisedHostDidNotStart(t *testing.T) {
	t.Parallel()
	server := instance.Start(t, instance.Options{})
	h := sandbox.NewHost(t, server.URL)
	h.Supervise()
	expect(t, h.Machine, "bothy-host session-user add alice", 0, "once it is paired")
	h.Sh("usermod -aG sudo alice")
	code := instance.Must[api.PairingCode](server.Owner(), http.MethodPost, "/hosts", api.CreateHostRequest{Name: "lab", Reason: "test"})
	for _, command := range []string{"pair " + h.Gateway.URL + " " + code.PairingCode, "restart", "session-user add bob", "session-user remove bob"} {
		expect(t, h.Machine, "bothy-host "+command, 1, "hd2_groups: forbidden_group")
	}
	expect(t, h.Machine, "chmod 700 /usr/local/bin/bothy-host; bothy-host install --yes", 1, "hd2_groups: forbidden_group")
	expect(t, h.Machine, "gpasswd -d alice sudo; bothy-host restart; bothy-host confirm", 0, "No session is waiting")
	// A script that hands the host over removes one account and then adds the next.
	expect(t, h.Machine, "bothy-host session-user remove alice", 0, "once it has a session user")
	expect(t, h.Machine, "bothy-host restart", 1, "once it has a session user")
	expect(t, h.Machine, "bothy-host session-user add carol", 0, "restarted")
}
