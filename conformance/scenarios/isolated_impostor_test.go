package scenarios

import (
	"strings"

	"bothy.example/terminal/internal/testkit"
)

func init() { register(impostorSteps, "TM-T26") }

// No session can reach a helper's socket, so root listens for the impostor. That then
// becomes the user, kills the helper, greets as a helper does, and counts what it is sent.
const impostorScript = `
use IO::Socket::UNIX; use POSIX; $| = 1;
my $path = "/run/bothy-host/helpers/$ARGV[0].sock";
unlink $path;
my $listener = IO::Socket::UNIX->new(Local => $path, Listen => 8) or die $!;
chown 0, scalar getgrnam("bothy-host"), $path; chmod 0660, $path;
POSIX::setuid(scalar getpwnam($ARGV[0])) or die $!;
kill "KILL", $ARGV[1] or die $!;
while (my $c = $listener->accept) {
	setsockopt($c, SOL_SOCKET, Socket::SO_PASSCRED, 1);
	print $c pack("N/a*", '{"op":"hello","version":1}');
	my $got = ""; sysread($c, $got, 4096);
	print "got ", length $got, " bytes\n";
}`

// This prints how pidfd_getfd fares on a process's first descriptor. Without an ID it tries a child of its own.
const takeScript = `perl -e '$p = 0 + shift || fork || exit sleep 9; $fd = syscall 438, syscall(434, $p, 0), 0, 0; print $fd < 0 ? $! : "taken"; exit($fd < 0)' `

func impostorSteps(sc stepper, w *world) {
	h := theIsolatedHost(w)
	helper := func(user string) string { return h.Sh(`pgrep -u "$1" -f 'pty-helpe[r]'`, user) }
	var impostor *testkit.Buffer
	sc.Step(`^a process of (\w+)'s that has got hold of the socket kills the helper, and greets in its place$`, func(user string) {
		impostor = h.Start("perl", "-e", impostorScript, user, helper(user))
	})
	sc.Step(`^the service has connected to it, and sent it nothing$`, func() error {
		testkit.Eventually(w.T, "a connection", func() bool { return strings.HasSuffix(impostor.String(), " bytes\n") })
		return equal(strings.ReplaceAll(impostor.String(), "got 0 bytes\n", ""), "", "its log")
	})
	sc.Step(`^(\w+)'s shell reaches for a descriptor of (the helper|a child of its own)$`, func(name, whose string) {
		command := takeScript
		if whose == "the helper" {
			command += helper(name)
		}
		h.output, h.exitCode = h.typeInto(h.sessions[name], command)
	})
}
