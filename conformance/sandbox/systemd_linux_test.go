package sandbox_test

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/conformance/sandbox"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

// A journey is an operator's, on a stock Debian with real systemd.
type journey struct {
	*sandbox.Host
	t      *testing.T
	server *instance.Instance
	id     protocol.ID
}

func TestUnderSystemd(t *testing.T) {
	t.Parallel()
	sandbox.Need(t, "debootstrap", "systemd-nspawn")
	server := instance.Start(t, instance.Options{Settings: map[string]string{"limits.per_person": "1000000"}})
	j := &journey{Host: sandbox.NewDebian(t, server.URL), t: t, server: server}
	const inventory = `find /etc /usr/local /var/lib /run -path '*bothy*' | sort; grep bothy /etc/passwd /etc/group || true
		systemctl list-units --all --plain --no-legend 'bothy*'`
	j.Sh("useradd --create-home dana; " + sandbox.Installer + " install --dry-run")
	if made := j.Sh(inventory); made != "" {
		t.Fatalf("a dry run made:\n%s", made)
	}
	j.install()
	j.InstallUtempter()
	j.pair()
	j.feelLikeALogin()
	j.revokeAStubbornShell()
	j.refuseAStart()
	j.keepNeedrestartAway()
	j.removeALingeringUser()
	j.expect("bothy-host uninstall --purge --yes", "Done")
	if left := j.Sh(inventory); left != "" {
		t.Errorf("uninstall left:\n%s", left)
	}
	j.expect("ls -d /home/term-1; "+sandbox.Installer+" uninstall --purge --yes", "/home/term-1\nNothing to do")
}

func (j *journey) expect(script, want string) {
	j.t.Helper()
	if got := j.Sh(script); !strings.Contains(got, want) {
		j.t.Fatalf("%s printed:\n%s\nwant %q", script, got, want)
	}
}

func (j *journey) install() {
	j.expect(sandbox.Installer+" install --yes", "close the home of dana")
	j.expect("bothy-host session-user add term-1; bothy-host session-user add bob; ! bothy-host doctor", "foreign_home_listable (dana)")
	j.expect("bothy-host install --yes --fix", "Nothing to do")
	j.expect("bothy-host doctor", "Failures: 0")
	j.Sh(`sed -i "s|^# ca_file = .*|ca_file = '$1'|" "$2"`, sandbox.CAFile, sandbox.ConfigFile)
	j.Sh("systemd-analyze security --threshold=20 bothy-host.service") // an exposure of at most 2.0
}

func (j *journey) view() api.Host {
	return instance.Must[api.Host](j.server.Owner(), http.MethodGet, "/hosts/"+j.id.String(), nil)
}

func (j *journey) pair() {
	owner := j.server.Owner()
	code := instance.Must[api.PairingCode](owner, http.MethodPost, "/hosts", api.CreateHostRequest{Name: "debian", Reason: "test"})
	j.id = code.HostID
	fingerprint := j.Pair(code.PairingCode)
	testkit.Eventually(j.t, "the host to connect", func() bool { return j.view().Connected })
	if _, err := owner.ConfirmHost(j.t.Context(), j.view(), api.ConfirmHostRequest{
		FingerprintPrefix: fingerprint[:9], LLMCredentials: protocol.LLMNone, Reason: "test",
		SessionUsers: []api.AssignmentRequest{{UserID: owner.ID, OSUser: "term-1"}},
	}); err != nil {
		j.t.Fatal(err)
	}
}

// open types a line into a new session, and waits for it to print want.
func (j *journey) open(line, want string) *device.Attachment {
	j.t.Helper()
	a, err := j.server.Owner().Open(j.t.Context(), j.id, device.Options{Profile: "shell", Cols: 200, Rows: 24})
	testkit.Check(j.t, err)
	screen := new(testkit.Buffer)
	j.t.Cleanup(a.Detach)
	go io.Copy(screen, a) //nolint:errcheck // the test ends the session
	fmt.Fprintln(a, line)
	screen.Expect(j.t, regexp.QuoteMeta(want))
	return a
}

func (j *journey) awaitGone(command string) {
	j.t.Helper()
	testkit.Eventually(j.t, command+" to end", func() bool { return !slices.Contains(j.Processes("term-1"), command) })
}

// HST-6, HST-7, HST-8
func (j *journey) revokeAStubbornShell() {
	const cgroup = "/sys/fs/cgroup$(sed -n 's/^0:://p' /proc/self/cgroup)"
	const background = `trap '' HUP; setsid sleep %d & until pgrep -xf 'sleep %[1]d'; do sleep .1; done; `
	j.open(`own=`+cgroup+`; echo $$ >$own/../cgroup.procs && `+fmt.Sprintf(background, 999)+`echo left-$(id -un)`, "left-term-1")
	tidy := j.open(fmt.Sprintf(background, 998)+`basename `+cgroup+` | cut -d- -f1 | sed 's/$/-cgroup/'`, "session-cgroup")
	testkit.Check(j.t, tidy.CloseSession())
	j.awaitGone("sleep 998")
	if !slices.Contains(j.Processes("term-1"), "sleep 999") {
		j.t.Fatal("the end of one session killed another's process")
	}
	j.open(`pkill -STOP -u term-1 bothy-host; echo stopped-$?`, "stopped-0")
	for _, state := range []api.HostState{api.HostDisabled, api.HostActive} {
		request := device.Request{Method: http.MethodPost, Path: "/hosts/" + j.id.String() + "/state", Version: j.view().Version,
			Body: api.HostStateRequest{State: state, Reason: "test"}}
		testkit.Check(j.t, j.server.Owner().Do(j.t.Context(), request, nil))
		j.awaitGone("sleep 999")
		j.awaitGone("-bash")
	}
}

// HST-41
func (j *journey) refuseAStart() {
	const status = "systemctl show --property=ActiveState,ExecMainStatus,NRestarts bothy-host | sort | xargs"
	j.Sh("usermod -aG sudo bob")
	for _, command := range []string{"restart", "session-user add carol", "session-user remove carol", "install --yes"} {
		output, code := j.Try("echo >>/etc/systemd/system/bothy-host.service; systemctl daemon-reload; bothy-host " + command)
		if code != 1 || !strings.Contains(output, "hd2_groups: forbidden_group") || strings.Contains(output, "restarted") {
			j.t.Errorf("%s: exit code %d and %q", command, code, output)
		}
	}
	j.expect(status, "ActiveState=failed ExecMainStatus=78 NRestarts=0")
	testkit.Eventually(j.t, "the report", func() bool {
		return slices.Contains(j.view().Doctor, message.Finding{Check: "hd2_groups", Code: "forbidden_group"})
	})
	j.Sh(j.Sh("bothy-host doctor 2>&1 | sed -n 's/^ *mend: gpasswd/gpasswd/p'"))
	testkit.Eventually(j.t, "the host to come back", func() bool {
		view := j.view()
		return view.Connected && !slices.ContainsFunc(view.Doctor, func(f message.Finding) bool { return !f.OK })
	})
	j.open("echo back-$((6*7))", "back-42")
}

// The script reads the file and decides as needrestart 3.6 does.
func (j *journey) keepNeedrestartAway() {
	j.expect(`perl -e 'use strict; my %nrconf = (override_rc => {qr(^dbus) => 0});
		for my $file (</etc/needrestart/conf.d/*.conf>) { eval do { local(@ARGV, $/) = $file; <> }; die $@ if $@ }
		for my $unit (@ARGV) { print "[$unit]" unless grep { $unit =~ /$_/ && !$nrconf{override_rc}{$_} } keys %{$nrconf{override_rc}} }' \
		cron.service dbus.service bothy-host.service bothy-host-manager.service bothy-host-helper@bob.service bothy-server.service`,
		"[cron.service][bothy-server.service]")
}

// HST-10
func (j *journey) removeALingeringUser() {
	j.Write("/etc/systemd/user/stay.service", "[Service]\nExecStart=sh -c 'trap \"\" TERM; exec sleep 997'\n", 0o644)
	j.Write("/etc/systemd/system/user@.service.d/run.conf", "[Service]\nEnvironment=XDG_RUNTIME_DIR=/run/user/%i\n", 0o644) // in place of libpam-systemd
	j.Sh("systemctl daemon-reload; systemctl --global add-wants default.target stay.service; loginctl enable-linger bob")
	testkit.Eventually(j.t, "the user service", func() bool { return slices.Contains(j.Processes("bob"), "sleep 997") })
	if output, code := j.Try("bothy-host doctor"); code != 0 || !strings.Contains(output, "linger_enabled (bob)") {
		j.t.Errorf("doctor: exit code %d and %q", code, output)
	}
	j.expect("bothy-host session-user remove bob; ls /run/bothy-host/helpers /etc/systemd/system/sockets.target.wants /var/lib/systemd/linger | grep -c bob || true", "\n0")
	if left := j.Processes("bob"); len(left) > 0 {
		j.t.Errorf("these outlived the removal: %q", left)
	}
	j.expect("systemctl --failed --no-legend 'user*' | wc -l", "0")
}
