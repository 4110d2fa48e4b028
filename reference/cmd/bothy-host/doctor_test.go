package main

import (
	"slices"
	"strings"
	"testing"

	"bothy.example/terminal/conformance/sandbox"
)

const baseSettings = "claude_bin = '" + sandbox.Agent + "'\nextra_forbidden_groups = ['staff']\n"

// Each fault is made on one host, found, and mended by doctor's own command unless it needs an editor.
// HST-18, HST-19, HST-21, HST-23, HST-24, HST-25, HST-27, HST-28, HST-29, HST-39
func TestDoctorFindsAndMends(t *testing.T) {
	t.Parallel()
	h := sandbox.NewHost(t, "", "alice", "bob")
	h.InstallAgent()
	h.Configure([]string{"alice", "bob"}, baseSettings)
	h.Sh("cp $1 /root/good; mount -t tmpfs -o mode=755 sandbox /proc/sys/kernel; mkdir /proc/sys/kernel/yama; echo 1 >/proc/sys/kernel/yama/ptrace_scope", sandbox.ConfigFile)
	expectFinding(t, h, "helper_unreachable alice")
	h.Supervise()
	const list, restore = `sed -i "s/\"bob\"/&, '$2'/" $1`, "cp /root/good $1"
	for _, c := range []struct{ fault, argument, finding, undo string }{
		{list, "ghost", "user_missing ghost", restore},
		{list, "no good", "session_user_name_invalid no good", restore},
		{list, "root", "privileged_user root", restore},
		{"useradd -o -u $(id -u bob) twin; " + list, "twin", "session_user_duplicate twin", "userdel -f twin; " + restore},
		{"groupadd -f staff; usermod -aG staff bob", "", "forbidden_group bob", ""},
		{"echo 'bothy-host ALL=(ALL) NOPASSWD: ALL' >$2", "/etc/sudoers.d/x", "passwordless_sudo bothy-host", "rm $2"},
		{"chown daemon $2", sandbox.StateDir, "state_dir_owner", ""},
		{"chmod 750 $2", sandbox.StateDir, "state_dir_mode", ""},
		{"install -m 640 -o bothy-host /dev/null $2", sandbox.StateDir + "/keys.json", "key_file_unprotected", "rm $2"},
		{"setfacl -m u:bob:rwx /var/lib", "", "state_access_for_session_user", ""},
		{`echo '{"authMethod":"claude.ai"}' >$2`, "/home/bob/.keyring", "subscription_login_detected bob", ""},
		{"echo Segmentation fault >$2", "/home/bob/.keyring", "auth_status_unknown bob", "rm $2"},
		{`echo "profiles = [{name='x', kind='command', command=['/opt/none']}]" >>$1`, "", "profile_dropped", restore},
		{`install -m 777 /bin/sh /opt/sh; echo '#!/opt/sh' | install /dev/stdin $2; echo "profiles = [{name='x', kind='command', command=['$2']}]" >>$1`,
			"/opt/script", "program_location_untrusted", ""},
		{`install -m 666 /dev/null $2; echo "ca_file = '$2'" >>$1`, "/opt/ca.pem", "helper_untrusted", ""},
		{`install -m 666 /dev/null $2; echo "claude_ca_file = '$2'" >>$1`, "/opt/agent-ca.pem", "helper_untrusted", ""},
		{"chmod 666 $1", "", "helper_untrusted", ""},
		{"chmod 777 /run/bothy-host/helpers", "", "helper_untrusted", ""},
		{"install -D -m 666 /dev/null $2", "/etc/systemd/system/bothy-host-helper@bob.service.d/x.conf", "helper_untrusted", ""},
		{"echo 0 >/proc/sys/kernel/yama/ptrace_scope", "", "ptrace_scope_low", ""},
		{"rm -r /home/bob", "", "home_unresolvable bob", ""},
		{"install -o alice /dev/null \"$2\"", "/home/bob/it's $(here)", "foreign_entry bob", ""},
	} {
		h.Sh(c.fault, sandbox.ConfigFile, c.argument)
		remedy := expectFinding(t, h, c.finding).Mend
		if c.undo != "" {
			remedy = c.undo
		}
		h.Sh("yes | { "+remedy+"; }", sandbox.ConfigFile, c.argument)
		if findings, passed := h.Doctor(); !passed || len(findings) > 0 {
			t.Fatalf("after %s: %+v", remedy, findings)
		}
	}
}

// HST-34, HST-39
func TestAPersonsLinkCannotSteerRootsRemedy(t *testing.T) {
	t.Parallel()
	h := sandbox.NewHost(t, "", "alice", "bob")
	h.Supervise()
	const state = "stat -c '%n %U %a' /var/lib/bothy-host /etc /home/alice /tmp"
	before := h.Sh(state)
	for link, target := range map[string]string{".config/bothy-host/claude": sandbox.StateDir, ".config/bothy-host": "/opt", "CLAUDE.md": "/home/alice/x", ".git": "/tmp"} {
		h.Sh("ln -sfn /etc /opt/claude")
		h.As("bob", `cd; rm -rf .config; mkdir -p "$(dirname "$1")"; ln -s "$2" "$1"`, link, target)
		h.Sh(expectFinding(t, h, "shared_location bob").Mend)
		if findings, passed := h.Doctor(); !passed || h.Sh(state) != before {
			t.Fatalf("after the remedy for %s: %+v\n%s", link, findings, h.Sh(state))
		}
	}
}

func expectFinding(t *testing.T, h *sandbox.Host, want string) sandbox.Finding {
	t.Helper()
	findings, passed := h.Doctor()
	i := slices.IndexFunc(findings, func(f sandbox.Finding) bool { return strings.TrimSpace(f.Code+" "+f.Account) == want && f.Mend != "" })
	if i < 0 || passed != findings[i].OK {
		t.Fatalf("want %s; passed=%v with %+v", want, passed, findings)
	}
	return findings[i]
}

// HST-34, HST-39
func TestAnotherPersonsLinkCannotSteerRootsRemedy(t *testing.T) {
	t.Parallel()
	h := sandbox.NewHost(t, "", "alice", "bob")
	h.Sh("install -d -m 755 -o daemon /opt/data")
	h.Configure([]string{"alice", "bob"}, "claude_workdirs.bob = [{label='w', path='/srv/b/work'}]\nprofiles = [{name='x', kind='command', command=['/srv/b/run']}]")
	h.Supervise()
	const state = "stat -c '%n %U %a' /etc /opt/data /opt/data/tool"
	before := h.Sh("install -o daemon /bin/true /opt/data/tool; " + state)
	for _, link := range []string{"/etc work", "/opt/data work", "/opt/data/tool run"} {
		h.Sh("rm -rf /srv/b; install -d -m 777 /srv/b")
		h.As("alice", "cd /srv/b; ln -s "+link)
		findings, passed := h.Doctor()
		for _, f := range findings {
			if !f.OK {
				h.Try(f.Mend)
			}
		}
		if after := h.Sh(state); passed || after != before {
			t.Fatalf("after the remedies for %s: %+v\n%s", link, findings, after)
		}
		if findings, passed := h.Doctor(); !passed {
			t.Fatalf("the remedies for %s left %+v", link, findings)
		}
	}
}
