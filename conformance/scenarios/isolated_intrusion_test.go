package scenarios

import (
	"errors"
	"fmt"
	"net/http/httptest"
	"regexp"
	"strings"

	"github.com/cucumber/godog"

	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/conformance/sandbox"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/token"
)

// isolatedImpostor stands for a process that has somehow got hold of a helper's socket:
// root listens for it. It greets as a helper does, and prints all that it is sent.
const isolatedImpostor = `
use IO::Socket::UNIX; use POSIX; $| = 1;
my $path = "/run/bothy-host/helpers/$ARGV[0].sock";
unlink $path;
my $listener = IO::Socket::UNIX->new(Local => $path, Listen => 8) or die $!;
chown 0, scalar getgrnam("bothy-host"), $path; chmod 0660, $path;
POSIX::setuid(scalar getpwnam($ARGV[0])) or die $!;
print "listening\n";
while (my $c = $listener->accept) {
	setsockopt($c, SOL_SOCKET, Socket::SO_PASSCRED, 1);
	print $c pack("N/a*", '{"op":"hello","version":1}');
	my $got = ""; sysread($c, $got, 4096);
	print "got ", length $got, " bytes\n";
}`

// isolatedFileCall matches a traced system call on a path in a home.
var isolatedFileCall = regexp.MustCompile(`(?m)^(\[pid +\d+\] )?\w*(open|stat|access|readlink|xattr|exec|chdir)\w*\(.*"/home/.*$`)

func (h *isolatedHost) intrusionSteps(sc *godog.ScenarioContext) {
	var impostor, trace *testkit.Buffer
	sc.Step(`^a process of (\w+)'s has come to hold the socket of that helper$`, func(user string) {
		sandbox.Need(h.w.T, "perl")
		impostor = h.Start("perl", "-e", isolatedImpostor, user)
		testkit.Eventually(h.w.T, "the impostor", func() bool { return strings.Contains(impostor.String(), "listening") })
	})
	sc.Step(`^the service has connected to it, and sent it nothing$`, func() error {
		testkit.Eventually(h.w.T, "a connection", func() bool { return strings.HasSuffix(impostor.String(), " bytes\n") })
		return isolatedEqual(strings.ReplaceAll(impostor.String(), "got 0 bytes\n", ""), "listening\n", "its log")
	})
	sc.Step(`^strace is installed$`, func() { sandbox.Need(h.w.T, "strace") })
	sc.Step(`^every system call of the service is traced$`, func() {
		trace = h.Start("strace", "-f", "-s", "1000000", "-e", "trace=%file,%desc,%network", "-p", h.Sh("pgrep -u bothy-host"))
		testkit.Eventually(h.w.T, "strace to attach", func() bool { return strings.Contains(trace.String(), "attached") })
	})
	sc.Step(`^the trace holds the local channel, but no "(.+)" and no call on a file in a home$`, func(canary string) error {
		testkit.Eventually(h.w.T, "the session's end in the trace", func() bool { return strings.Contains(trace.String(), `\"op\":\"gone\"`) })
		text := trace.String()
		return errors.Join(isolatedEqual(strings.Contains(text, canary), false, "the canary is in the trace"),
			isolatedEqual(isolatedFileCall.FindString(text), "", "a call on a home"),
			isolatedEqual(isolatedFileCall.MatchString(strings.ReplaceAll(text, sandbox.StateDir, "/home/x")), true, "the search finds the state directory"))
	})
	sc.Step(`^(\S+) holds millions of entries$`, func(dir string) {
		h.Sh(`mkdir -p "$1/tree/files"; cd "$1/tree"; (cd files; seq 10000 | xargs touch)
			for i in $(seq 11); do mkdir $i; mount --rbind . $i; done`, dir) // each round doubles them
	})
	sc.Step(`^the opening of (\w+) is audited (with|without) foreign_assignee$`, func(name, with string) error {
		for _, row := range h.w.instance().Audit("terminal.open") {
			if row.ActorID == h.person(name).ID {
				return isolatedEqual(regexp.MustCompile(`foreign_assignee"?:true`).MatchString(fmt.Sprintf("%v %[1]s", row.Detail)), with == "with", fmt.Sprintf("%+v", row))
			}
		}
		return errors.New("no row")
	})
}

// An isolatedScript is a server that signs whatever token it is told to.
type isolatedScript struct {
	*peer.Script
	server *peer.HostServer
	people map[string]protocol.ID
}

func (h *isolatedHost) tokenSteps(sc *godog.ScenarioContext) {
	sc.Step(`^an organization's host that is logged in to a server that signs any token$`, func() error {
		s := &isolatedScript{Script: peer.NewScript(h.w.ctx, testkit.Patience), people: map[string]protocol.ID{"alice": protocol.NewID(), "bob": protocol.NewID()}}
		s.server, h.scripted = peer.NewHostServer(s.Script), s
		s.server.LLMCredentials = protocol.LLMOrganization
		web := httptest.NewServer(s.server)
		h.w.T.Cleanup(func() { s.Close(); web.Close() })
		h.install(web.URL, "organization")
		h.configure(h.users)
		h.Pair(s.server.PairingCode)
		h.Supervise()
		return s.Run(func() { s.server.Login() })
	})
	sc.Step(`^a token for (\w+) with the osu (\w+)(?: and the wdi (\d+))? (?:starts a PTY|is refused with (.+))$`, h.presentToken)
}

func (h *isolatedHost) presentToken(name, user, index, refusal string) error {
	s, session, before := h.scripted, protocol.NewID(), h.programsStarted()
	s.server.Person, s.server.SessionUser = s.people[name], user
	err := s.Run(func() {
		attempt := s.server.NewAttempt(session, token.Open)
		if index != "" {
			attempt.Claims["prf"], attempt.Claims["wdi"] = "claude", int(index[0]-'0')
		}
		if refusal != "" {
			attempt.Expect("ADM-14", refusal)
			return
		}
		attempt.Expect("ADM-14", peer.Admitted).SendFrames(peer.Start(80, 24))
		s.server.Control.ExpectStarted(session)
	})
	if err != nil || refusal != "" {
		return errors.Join(err, isolatedEqual(h.programsStarted(), before, "programs started"))
	}
	testkit.Eventually(h.w.T, "the program to start", func() bool { return h.programsStarted() > before })
	return nil
}
