package manual

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"bothy.example/terminal/conformance/chromium"
	"bothy.example/terminal/conformance/sandbox"
	"bothy.example/terminal/internal/testkit"
)

const (
	publicURL   = "https://" + publicName
	invitation  = `https://\S+#invite=\S+`
	fingerprint = `(\w{4}-){12}\w{4}`
)

// Every block of commands in the manual is typed as it stands, but for these.
var notFollowed = map[string]string{
	"exec bothy-host supervise": "sandbox.NewHost installs every other test's host that way",
	"bothy open lab":            "they need a coding agent, and the tests of cli have them",
	"bothy-host confirm allow":  "the tests of bothy-host have them",
	"rsync -a -e":               "the tests of cli have them",
	"go test":                   "these are for developers",
	"bothy demo --proxy":        "conformance/packages has it",
	"bothy lock init":           "features/lock.feature has them",
	"bothy hosts limits lab":    "the tests of cli have them",
}

// With -v it prints each command and its output.
func TestAnOperatorsJourney(t *testing.T) {
	t.Parallel()
	o := &operator{site: newSite(t), followed: map[block]bool{}}
	for _, step := range []func(){
		o.mistypeTheInstallation, o.quickStart, o.addAndRevokeBob, o.addAndRemoveAHost, o.lookAfterIt,
		o.loseAndRestoreTheData, o.moveToTwoNodes, o.recoverFromABreakIn, o.removeTheServer,
	} {
		began := time.Now()
		step()
		t.Log("that took", time.Since(began).Round(time.Millisecond))
	}
	for _, b := range blocks(t) {
		excused := false
		for words := range notFollowed {
			excused = excused || strings.Contains(b.text, words)
		}
		if b.language == "sh" && !o.followed[b] && !excused {
			t.Errorf("no test follows this in %s:\n%s", b.page, b.text)
		}
	}
}

func (o *operator) mistypeTheInstallation() {
	const install, files = "./bothy-server install --yes ", " --cert fullchain.pem --key privkey.pem"
	o.server.Write("/root/old.pem", o.certificate(publicName, -time.Hour), 0o600)
	for arguments, cause := range map[string]string{
		"":                                    "add --url, --cert and --key",
		"--url " + publicURL:                  "missing [cert key]",
		"--url " + publicName + files:         "such as https://",
		"--url https://other.example" + files: "not other.example",
		"--url " + publicURL + "/?a" + files:  "no user, query or fragment",
		"--config mine.toml":                  "leave out --config",
		"--url " + publicURL + " --cert old.pem --key privkey.pem":       "expired on",
		"--url " + publicURL + " --cert privkey.pem --key fullchain.pem": "may have been switched",
	} {
		o.refused(o.server.Machine, install+arguments, cause)
	}
	o.server.Sh("cd; " + install + "--dry-run --url " + publicURL + files)
	if made := o.server.Sh(`find /etc /usr/local /var/lib -name '*bothy*'; grep bothy /etc/passwd || true`); made != "" {
		o.t.Fatalf("refused and dry runs made:\n%s", made)
	}
}

func (o *operator) quickStart() {
	o.console = o.accept(o.follow(nil, "quick-start.md", "bothy-server install"))
	o.console.Press("Add a host")
	o.console.Fill("Name", "lab")
	o.console.Press("Get a pairing code")
	o.console.See("Give it this code")
	o.secret = chromium.Get[string](o.console, `return page.locator(".copyable code").last().innerText()`)
	o.console.Fill("fingerprint", o.expect(o.follow(nil, "quick-start.md", "bothy-host install"), fingerprint)[:9])
	o.console.Choose("ann-lab", "ann")
	o.console.Press("Confirm the host")
	o.console.Press("Open")
	o.console.AwaitPrompt()
	o.ask(o.console, "whoami", "ann-lab")
	if len(o.typed) != 5 || strings.ContainsAny(strings.Join(o.typed, ""), ";&|`$") {
		o.t.Errorf("the quick start promises five plain commands, and has %q", o.typed)
	}

	const again = "./bothy-server install --yes --cert fullchain.pem --key privkey.pem --url "
	o.expect(o.server.Sh("cd; "+again+publicURL), "Nothing to do")
	o.refused(o.server.Machine, again+publicURL+":8443", "has another URL")
	o.expect(o.server.Sh(`cd /var/lib/bothy-server; stat -c %a:%U:%G . bothy.db master-secret /etc/bothy-server/privkey.pem | xargs`),
		`^700:bothy-server:\S+ (600:bothy-server:\S+ ){2}640:root:bothy-server$`)
}

func (o *operator) accept(output string) *chromium.Tab {
	tab := o.browser.Open(o.expect(output, invitation))
	tab.Press("Create a passkey")
	tab.See("Sessions")
	return tab
}

// ask types a command into a browser's shell, and waits for the line that it has to print.
func (o *operator) ask(tab *chromium.Tab, command, answer string) {
	o.t.Helper()
	tab.Type("clear; " + command)
	tab.Expect("^" + answer + "$")
}

func (o *operator) openShell(tab *chromium.Tab, account string) {
	o.t.Helper()
	o.awaitHost("State +online")
	tab.Go(publicURL + "/#/sessions")
	tab.Press("Hosts")
	tab.Press("Open")
	tab.AwaitPrompt()
	o.ask(tab, "whoami", account)
}

func (o *operator) awaitHost(pattern string) {
	o.t.Helper()
	testkit.Eventually(o.t, "lab to show "+pattern, func() bool {
		shown, _ := o.laptop.Try("bothy hosts show lab")
		time.Sleep(200 * time.Millisecond) // to stay within the rate limit
		return regexp.MustCompile(pattern).MatchString(shown)
	})
}

// logIn is for after all logins have ended.
func (o *operator) logIn() {
	o.t.Helper()
	o.console.Go("about:blank")
	o.console.Go(publicURL)
	o.console.Press("Log in with a passkey")
	o.console.See("Audit")
	o.refused(o.laptop, "bothy hosts", "log in again")
	o.follow(o.laptop, "hosts-and-grants.md", "bothy login")
}

func (o *operator) addAndRevokeBob() {
	o.follow(o.laptop, "hosts-and-grants.md", "bothy login")
	o.follow(nil, "hosts-and-grants.md", "add bob-lab")
	o.awaitHost("bob-lab")
	bob := o.accept(o.follow(o.laptop, "hosts-and-grants.md", "people add bob"))
	o.openShell(bob, "bob-lab")
	o.ask(bob, "ls /home/ann-lab", ".*Permission denied")
	bob.Type("setsid sleep 999")
	running := func() bool { return slices.Contains(o.host.Processes("bob-lab"), "sleep 999") }
	testkit.Eventually(o.t, "Bob's program", running)

	// The block's later commands restart the host, which would end the session too.
	first, _, _ := strings.Cut(find(o.t, "revocation.md", "disable bob").text, "\n")
	o.enter(o.laptop, first)
	bob.See("login has expired or was revoked")
	testkit.Eventually(o.t, "Bob's program to end", func() bool { return !running() })
	o.expect(o.follow(o.laptop, "revocation.md", "disable bob"), "user_disabled")
	o.follow(o.host.Machine, "host-install.md", "userdel")
}

func (o *operator) addAndRemoveAHost() {
	o.secret = o.expect(o.follow(o.laptop, "hosts-and-grants.md", "hosts add"), `\S*hpc_\S+`)
	o.spare.Sh("/root/bothy-host install --yes; bothy-host session-user add ann-lab")
	o.examples = []string{"F0CC-6QS6", o.expect(o.enter(o.spare.Machine, "bothy-host pair "+publicURL), fingerprint)[:9]}
	o.expect(o.follow(o.laptop, "hosts-and-grants.md", "hosts confirm"), "build is active")
	o.follow(o.spare.Machine, "profiles.md", "install -d")
	o.expect(o.follow(o.spare.Machine, "profiles.md", "api-key set"), "Failures: 0")
	o.follow(o.spare.Machine, "host-install.md", "uninstall")
	o.enter(o.laptop, "bothy hosts retire build")
}

// lookAfterIt has one shell live through all that the manual says it survives.
func (o *operator) lookAfterIt() {
	const anotherBuild = `echo >>"$1"`
	o.openShell(o.console, "ann-lab")
	o.ask(o.console, "mark=$((6*7)); echo $mark", "42")
	attaches := func(n int) {
		testkit.Eventually(o.t, "the console to attach again", func() bool {
			return strings.Count(o.server.Sh("bothy-server audit export --action terminal.attach; sleep .1"), `"allowed"`) >= n
		})
	}
	o.host.Sh(anotherBuild, sandbox.Installer)
	o.expect(o.follow(o.host.Machine, "upgrade.md", "bothy-host install"), "take over the sessions")
	attaches(1)

	server := o.server.Machine
	o.expect(o.follow(server, "key-rotation.md", "keys rotate"), "signs from")
	o.expect(o.follow(server, "audit.md", "audit export"), `"action":"terminal.open"`)
	o.follow(server, "server-install.md", "bothy-server check")
	server.Sh("chmod 600 /etc/bothy-server/privkey.pem")
	o.refused(server, "bothy-server check", "privkey.pem: permission denied")
	server.Sh(anotherBuild, "/root/bothy-server")
	server.Sh("install -m 600 /dev/null /etc/bothy-server/secret; /root/bothy-server install --yes --no-start")
	o.follow(server, "upgrade.md", "bothy-server install")
	o.expect(server.Sh("stat -c %a /etc/bothy-server/secret"), "^600$")
	server.Sh("cmp /root/bothy-server /proc/$(systemctl show --value -p MainPID bothy-server)/exe")
	attaches(2)
	o.console.See("Attached")
	o.ask(o.console, "echo still-$mark", "still-42")
}

// state is what a restore and a move must keep. The chain is checked against a checkpoint.
func (o *operator) state() string {
	return o.laptop.Sh(`bothy people --json; bothy grants --json; bothy hosts --json | grep -oE '"(id|name|state|key_fingerprint|os_user|assigned_user_id)": ?"[^"]*"'`)
}

func (o *operator) expectState(before string) {
	o.t.Helper()
	o.expect(before, `(?s)"bob".*"granted_by".*"key_fingerprint"`)
	if after := o.state(); after != before {
		o.t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
	o.expect(o.server.Sh(`bothy-server audit verify --checkpoint "$(cat /root/checkpoint.txt)"`), "intact")
}

func (o *operator) loseAndRestoreTheData() {
	server, before := o.server.Machine, o.state()
	o.expect(o.follow(server, "audit.md", "audit checkpoint"), "intact")
	o.follow(server, "backup.md", "bothy-server backup")

	// The worst course: the server comes back empty, and turns the host away.
	server.Sh("systemctl stop bothy-server; rm -r /var/lib/bothy-server; systemctl start bothy-server")
	testkit.Eventually(o.t, "the host to give up", func() bool { _, code := o.host.Try("systemctl is-failed bothy-host"); return code == 0 })
	o.refused(server, "bothy-server restore bothy.backup", "not empty")
	server.Sh("systemctl stop bothy-server; rm -r /var/lib/bothy-server")

	o.expect(o.follow(server, "backup.md", "bothy-server restore"), "intact")
	o.enter(o.host.Machine, "bothy-host restart")
	testkit.Eventually(o.t, "the host to log in", func() bool {
		return strings.Contains(o.server.Sh("bothy-server audit export | sed -n '/backup.restore/,$p'"), "host.connect")
	})
	o.logIn()
	o.openShell(o.console, "ann-lab")
	o.expectState(before)
}

func (o *operator) moveToTwoNodes() {
	const page, file = "proxy-and-nodes.md", "/etc/bothy-server/config.toml"
	before := o.state()
	o.follow(o.server.Machine, "audit.md", "audit checkpoint")
	o.startServices()
	o.secret = "Sesame"
	o.follow(nil, page, "createdb")
	settings := strings.ReplaceAll(find(o.t, page, "[database]").text, "PASSWORD", o.secret)
	o.follow(nil, page, "bothy-server backup")
	o.server.Write(file, settings, 0o640)
	o.follow(nil, page, "bothy-server restore")
	o.server.Sh("rm /var/lib/bothy-server/bothy.db*")
	o.spare.Write(file, strings.ReplaceAll(settings, "10.0.0.11", "10.0.0.12"), 0o644)
	o.spare.Write("/root/master-secret", o.server.Read("/var/lib/bothy-server/master-secret"), 0o600)
	o.follow(nil, page, "install --no-start")
	o.expect(o.spare.Sh("stat -c %a:%G "+file), "^640:bothy-server$")
	o.follow(nil, page, "nginx -s reload")
	testkit.Eventually(o.t, "nginx to listen", func() bool { return o.proxy.Sh("ss -Hltn sport 443") != "" })
	o.pointTheNameAtTheProxy()
	o.logIn()

	// A session's ID picks its node, so every other one meets the host away from its control connection.
	for tries, apart := 0, false; !apart; tries++ {
		if tries == 40 {
			o.t.Fatal("no session was relayed by the node that does not have the host")
		}
		o.openShell(o.console, "ann-lab")
		for _, node := range []string{"10.0.0.11", "10.0.0.12"} {
			metrics := o.proxy.Sh(`curl -sS "http://$1:8421/metrics"`, node)
			apart = apart || strings.Contains(metrics, "\nbothy_host_connections 0\n") && strings.Contains(metrics, "\nbothy_relay_sessions 1\n")
		}
		o.console.Type("exit")
		o.console.See("exit code 0")
	}
	o.expectState(before)
}

func (o *operator) recoverFromABreakIn() {
	o.spare.Sh("systemctl stop bothy-server")
	o.expect(o.follow(o.server.Machine, "key-rotation.md", "replace-secret"), "is replaced")
	o.refused(o.laptop, "bothy hosts", "log in again")
	o.refused(o.spare.Machine, "./bothy-server install --yes", "/var/lib/bothy-server/master-secret: ") // it has the old one
	o.accept(o.follow(nil, "people-and-passkeys.md", "invite-owner")).See("Audit", "lab")
}

func (o *operator) removeTheServer() {
	o.follow(o.server.Machine, "server-install.md", "systemctl disable")
	if left := o.server.Processes("bothy-server"); len(left) > 0 {
		o.t.Errorf("%q still runs", left)
	}
}
