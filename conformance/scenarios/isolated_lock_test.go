//go:build linux

package scenarios

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"bothy.example/terminal/conformance/sandbox"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

func init() {
	register(func(sc stepper, w *world) {
		l := &lockLab{w: w, homes: map[string]string{}, shells: map[string]*testkit.Terminal{}}
		l.steps(sc)
		l.serverSteps(sc)
	}, "LOCK")
}

// A lockLab is the real bothy-host in a sandbox, and people who each have the real bothy on one device.
type lockLab struct {
	w     *world
	front front
	host  *sandbox.Host
	id    protocol.ID
	grant protocol.ID // bob's

	fingerprint, falseFingerprint string // of lab, and of the server's own machine
	locked, hidden                bool   // whether lab is locked, and whether the server keeps that to itself

	homes  map[string]string
	shells map[string]*testkit.Terminal
	output string
}

func (l *lockLab) steps(sc stepper) {
	const command = "`(.+)`"
	w := l.w
	sc.Step(`^the host lab, with the accounts alice and bob$`, l.setUp)
	sc.Step(`^lab is paired anew$`, func() { l.fingerprint = l.pair(l.host, l.newCode()) })
	sc.Step(`^root upgrades lab, and the shell comes back$`, func() {
		l.host.Sh(`cp "$(command -v bothy-host)" "$1"; echo >>"$1"; "$1" install --yes`, sandbox.Installer)
		testkit.Eventually(w.T, "an attach", func() bool { return len(w.audited("terminal.attach", api.AuditAllowed)) > 0 })
		w.awaitSession(w.audited("terminal.attach", api.AuditAllowed)[0].SessionID, api.SessionActive)
	})
	sc.Step(`^alice and root lock lab(, and admit bob)?$`, func(bob string) {
		l.must("alice", "bothy lock init --account alice --host lab --fingerprint FINGERPRINT")
		if l.must("root on lab", "bothy-host lock LOCK_CODE"); bob != "" {
			l.must("bob", "bothy lock join LOCK_CODE")
			l.must("alice", "bothy lock sign-device BOBS_CODE --person bob --account bob --name laptop")
		}
	})
	sc.Step(`^a copy of bob's device is stolen by mallory$`, func() {
		l.homes["mallory"] = w.T.TempDir()
		w.check(exec.Command("cp", "-a", l.home("bob")+"/.", l.homes["mallory"]).Run())
	})
	sc.Step(`^(\w+|root on lab) runs `+command+`$`, l.must)
	sc.Step(`^(\w+|root on lab) gets "(.+)" from `+command+`$`, func(who, want, line string) error { l.must(who, line); return l.says(want) })
	sc.Step(`^that also says "(.+)"$`, l.says)
	sc.Step(`^(\w+) is refused `+command+` with "(.+)"$`, l.refused)
	sc.Step(`^lab refuses (\w+)'s `+command+`, since "(.+)"$`, func(who, line, why string) error {
		before := strings.Count(l.host.Log.String(), why)
		if err := l.refused(who, line, "lock_refused"); err != nil {
			return err
		}
		testkit.Eventually(w.T, "the host to log that reason", func() bool { return strings.Count(l.host.Log.String(), why) > before })
		return nil
	})
	sc.Step(`^(\w+) has a shell from `+command+`$`, func(who, line string) {
		l.shells[who] = l.start(who, line)
		l.shells[who].Expect(`\$ `)
		l.expectAnswer(who)
	})
	sc.Step(`^(\w+)'s shell still answers$`, l.expectAnswer)
	sc.Step(`^(\w+)'s shell ends with "(\w+)", and leaves no process$`, func(who, why string) {
		pid := regexp.MustCompile(`process (\d+)`).FindStringSubmatch(l.shells[who].Screen.String())[1]
		l.shells[who].Expect(why)
		testkit.Eventually(w.T, "the shell to go", func() bool { _, code := l.host.Try(`test -e /proc/"$1"`, pid); return code != 0 })
	})
}

func (l *lockLab) setUp() {
	w := l.w
	sandbox.Need(w.T)
	l.front.start(w)
	w.setOwner(w.instance().Person("alice").ID, true)
	code := ask[api.PairingCode](w, "POST /hosts", api.CreateHostRequest{Name: "lab", Reason: "test", AssignedUserID: w.instance().Person("bob").ID})
	l.id, l.host = code.HostID, l.machine("lab")
	l.fingerprint = l.pair(l.host, code)
	l.grantBob()
	l.supervise(l.host)
}

func (l *lockLab) machine(name string) *sandbox.Host {
	users := []string{"alice", "bob"}
	h := sandbox.NewHost(l.w.T, l.w.instance().URL, users...)
	h.Configure(users, `profiles = [{name = "shell", kind = "shell"}, {name = "other", kind = "command", command = ["/bin/echo", "the other program"]}]`)
	h.Write("/usr/local/bin/whereami", "#!/bin/sh\necho \"$(id -un) on "+name+"\"\n", 0o755)
	return h
}

// pair returns the fingerprint that the machine itself shows.
func (l *lockLab) pair(h *sandbox.Host, code api.PairingCode) (fingerprint string) {
	fingerprint = h.Pair(code.PairingCode)
	confirmation := api.ConfirmHostRequest{FingerprintPrefix: fingerprint[:9], LLMCredentials: protocol.LLMNone, Reason: "test"}
	if len(l.w.view(code.HostID).SessionUsers) == 0 { // assignments outlast a new pairing
		for _, name := range []string{"alice", "bob"} {
			confirmation.SessionUsers = append(confirmation.SessionUsers, api.AssignmentRequest{UserID: l.w.instance().Person(name).ID, OSUser: name})
		}
	}
	l.w.check(l.w.changeHost(code.HostID, "POST /confirm", confirmation))
	return fingerprint
}

func (l *lockLab) newCode() api.PairingCode {
	return ask[api.PairingCode](l.w, "POST /hosts/"+l.id.String()+"/pairing-code", withReason)
}

func (l *lockLab) grantBob() {
	l.grant = ask[api.Grant](l.w, "POST /grants", grant(api.SubjectUser, l.w.instance().Person("bob").ID, l.id)).ID
}

func (l *lockLab) supervise(h *sandbox.Host) {
	before := l.logins()
	h.Supervise()
	l.awaitLogins(before + 1)
}

func (l *lockLab) logins() int { return len(l.w.audited("host.connect", api.AuditAllowed)) }

func (l *lockLab) awaitLogins(n int) {
	testkit.Eventually(l.w.T, "the host to log in", func() bool {
		rows := l.w.audited("host.connect", api.AuditAllowed)
		return len(rows) >= n && l.w.view(rows[len(rows)-1].HostID).Connected
	})
}

func (l *lockLab) home(who string) string {
	if l.homes[who] == "" {
		l.homes[who] = l.w.enrol(l.w.instance().Invite(l.w.instance().Person(who).ID))
	}
	return l.homes[who]
}

var placeholder = regexp.MustCompile(`(FALSE_)?FINGERPRINT|LOCK_CODE|BOBS_CODE|BOBS_KEY`)

// fill puts in what people read off one screen and type at another.
func (l *lockLab) fill(text string) string {
	status := func(who, member string) string {
		out, err := l.w.bothyIn(l.home(who), "lock", "status", "--json").Output()
		l.w.check(err)
		var members map[string]any
		l.w.check(json.Unmarshal(out, &members))
		return members[member].(string)
	}
	return placeholder.ReplaceAllStringFunc(text, func(name string) string {
		switch name {
		case "LOCK_CODE":
			return status("alice", "lock_code")
		case "BOBS_CODE":
			return status("bob", "device_code")
		case "BOBS_KEY":
			return status("bob", "key_code")
		case "FINGERPRINT":
			return l.fingerprint
		}
		return l.falseFingerprint
	})
}

func (l *lockLab) command(who, line string) *exec.Cmd {
	args := strings.Fields(l.fill(line))[1:]
	if args[0] == "open" || args[0] == "exec" { // lab is assigned to bob
		args = slices.Insert(args, 1, "--foreign")
	}
	return l.w.bothyIn(l.home(who), args...)
}

func (l *lockLab) start(who, line string) *testkit.Terminal {
	return testkit.StartInTerminal(l.w.T, l.command(who, line), 200, 50)
}

// run gives only open and attach a terminal, so that nothing else asks a question.
func (l *lockLab) run(who, line string) (exitCode int) {
	switch words := strings.Fields(line); {
	case who == "root on lab":
		exitCode = l.runAsRoot(line)
	case words[1] == "open" || words[1] == "attach":
		terminal := l.start(who, line)
		l.output, exitCode = terminal.Transcript(), terminal.ExitCode()
	default:
		cmd := l.command(who, line)
		out, _ := cmd.CombinedOutput()
		l.output, exitCode = string(out), cmd.ProcessState.ExitCode()
	}
	return exitCode
}

// runAsRoot returns when the server has heard of the change.
func (l *lockLab) runAsRoot(line string) (exitCode int) {
	logins, locked := l.logins(), l.locked
	l.output, exitCode = l.host.Try(l.fill(line))
	command := strings.Fields(line)[1]
	if l.locked = command == "lock" || locked && command != "unlock"; l.locked != locked || command == "restart" {
		l.awaitLogins(logins + 1)
	}
	if command == "lock" {
		testkit.Eventually(l.w.T, "the host's report", func() bool {
			reported := l.w.view(l.id).Lock
			return l.hidden || reported.Seq > 0 && reported.Console == strings.HasSuffix(line, "--allow-console")
		})
	}
	return exitCode
}

func (l *lockLab) must(who, line string) {
	if code := l.run(who, line); code != 0 {
		l.w.T.Fatalf("%s: exit code %d\n%s", line, code, l.output)
	}
}

func (l *lockLab) refused(who, line, why string) error {
	if l.run(who, line) == 0 {
		return fmt.Errorf("it succeeded:\n%s", l.output)
	}
	return l.says(why)
}

func (l *lockLab) says(pattern string) error {
	return equal(regexp.MustCompile("(?s)"+l.fill(pattern)).MatchString(l.output), true, l.output)
}

func (l *lockLab) expectAnswer(who string) {
	l.shells[who].Type("echo process $$\r")
	l.shells[who].Expect(`process \d+\r`)
}
