package bench

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strconv"
	"testing"

	"golang.org/x/crypto/argon2"
	"golang.org/x/crypto/chacha20poly1305"

	"bothy.example/terminal/conformance/sandbox"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/cli/home"
)

const (
	serverURL      = "https://server.test:8443"
	passphrase     = "correct horse"
	passphraseFile = "/root/passphrase"
	deviceFile     = "/root/.config/bothy/device.json"
	bulkFile       = "/srv/bulk"
	bulkSize       = 200_000_000
	container      = "/srv/debian"
)

const serverConfig = `
[server]
public_url = "` + serverURL + `"
listen = "0.0.0.0:8443"
tls_cert_file = "` + sandbox.CAFile + `"
tls_key_file = "/root/tls.key"
[limits]
per_person = 100000
per_host = 100000
[terminal]
max_sessions_per_person = 1000
max_sessions_per_host = 1000
`

const sshdConfig = `
HostKey /root/host_key
AuthorizedKeysFile /etc/ssh/bench.pub
PidFile none
PrintMotd no
PrintLastLog no
`

const sshConfig = `
User guest
Ciphers chacha20-poly1305@openssh.com
KexAlgorithms curve25519-sha256
StrictHostKeyChecking accept-new
LogLevel error
BatchMode yes
`

// A lab is one sandbox with the clients, the server and two sshd. The host is
// a container in it, under systemd. All share the sandbox's loopback.
type lab struct {
	*sandbox.Machine
	b    *testing.B
	host *sandbox.Host

	// The step-up key as the owner sealed it, and sealed at the least cost.
	stretchedKey, quickKey home.LockedKey
}

func newLab(b *testing.B) *lab {
	for _, tool := range []string{"ssh", "ssh-keygen", "sshd", "openssl"} {
		if _, err := exec.LookPath(tool); err != nil {
			testkit.Skip(b, tool+" is not on the PATH", "apt-get install openssh-client openssh-server openssl")
		}
	}
	host := sandbox.NewDebian(b, "")
	l := &lab{Machine: host.Outer, b: b, host: host}
	for _, m := range l.machines() {
		m.Write("/etc/profile.d/prompt.sh", "PS1='"+prompt+"'\n", 0o644)
	}
	l.Sh(`head -c 750000 /dev/urandom | base64 >/root/part; while cat /root/part; do :; done | head -c "$1" >"$2$3"; ln "$2$3" "$3"`, strconv.Itoa(bulkSize), container, bulkFile)
	l.resolve("127.0.0.1")
	l.startSSH()
	l.startServer()
	l.enrol()
	l.pair("host", host.Machine)
	return l
}

func (l *lab) machines() []*sandbox.Machine { return []*sandbox.Machine{l.Machine, l.host.Machine} }

// resolve gives the address at which new processes find the server and both sshd.
func (l *lab) resolve(address string) {
	for _, m := range l.machines() {
		m.Write("/etc/hosts", "127.0.0.1 localhost sandbox\n"+address+" server.test\n", 0o644)
	}
}

func (l *lab) await(what, script string) {
	testkit.Eventually(l.b, what, func() bool { _, code := l.Try(script); return code == 0 })
}

func (l *lab) startSSH() {
	sshd, err := exec.LookPath("sshd")
	check(l.b, err)
	l.Write("/root/sshd_config", sshdConfig, 0o600)
	l.Write("/root/.ssh/config", sshConfig, 0o600)
	l.Sh(`id sshd || useradd --system sshd; mkdir /run/sshd; useradd -m -s /bin/sh -p '*' guest; chmod 700 /home/guest
		ssh-keygen -q -t ed25519 -N '' -f /root/host_key; ssh-keygen -q -t ed25519 -N '' -f /root/.ssh/id_ed25519
		cp /root/.ssh/id_ed25519.pub /etc/ssh/bench.pub`)
	for name, port := range map[string]string{"sshd-target": "2201", "sshd-jump": "2202"} { // the names tell their memory apart
		l.Put(sshd, "/opt/"+name)
		l.Start("/opt/"+name, "-D", "-f", "/root/sshd_config", "-p", port)
		l.await(name, "ssh -p "+port+" server.test true")
	}
}

func (l *lab) startServer() {
	for _, name := range []string{"bothy", "bothy-server"} {
		l.Put(testkit.Binary(l.b, "reference/cmd/"+name), "/usr/local/bin/"+name)
	}
	l.Sh(`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=server.test \
		-addext subjectAltName=DNS:server.test -keyout /root/tls.key -out "$1"; cp "$1" "$2$1"`, sandbox.CAFile, container)
	l.Write("/etc/bothy-server/config.toml", serverConfig, 0o600)
	log := l.Start("bothy-server", "run")
	l.b.Cleanup(func() {
		if text := log.String(); l.b.Failed() {
			l.b.Logf("the server's log ends:\n%s", text[max(0, len(text)-2000):])
		}
	})
	l.await("the server", `ss -Hltn sport = 8443 | grep -q . && test -e /var/lib/bothy-server/bothy.db`)
}

// bothy runs a command of the owner's, and returns one member of its answer.
func (l *lab) bothy(member string, args ...string) string {
	return l.member(member, l.Sh(`BOTHY_PASSPHRASE_FILE=`+passphraseFile+` bothy --json "$@"`, args...))
}

func (l *lab) member(name, answer string) string {
	var members map[string]any
	check(l.b, json.Unmarshal([]byte(answer), &members))
	return fmt.Sprint(members[name])
}

// enrol logs the owner in, and then seals the step-up key again at the least
// cost, so that an opening is timed with its step-up but without key stretching.
func (l *lab) enrol() {
	l.Write(passphraseFile, passphrase, 0o600)
	code := l.member("code", l.Sh("bothy-server invite-owner owner --json 2>/dev/null"))
	l.bothy("user", "enrol", "--ca-file", sandbox.CAFile, serverURL, code)

	l.stretchedKey = *l.state().Login.StepUpKey
	locked := l.stretchedKey
	key, err := locked.Unlock(passphrase)
	check(l.b, err)
	locked.Passes, locked.MemoryKiB = 1, 32
	aead, err := chacha20poly1305.New(argon2.IDKey([]byte(passphrase), locked.Salt[:], locked.Passes, locked.MemoryKiB, 4, chacha20poly1305.KeySize))
	check(l.b, err)
	locked.Sealed = aead.Seal(nil, make([]byte, aead.NonceSize()), key.Seed(), nil)
	l.quickKey = locked
	l.useKey(l.quickKey)
}

func (l *lab) state() (state home.State) {
	check(l.b, json.Unmarshal([]byte(l.Read(deviceFile)), &state))
	return state
}

func (l *lab) useKey(key home.LockedKey) {
	state := l.state()
	state.Login.StepUpKey = &key
	text, err := json.Marshal(state)
	check(l.b, err)
	l.Write(deviceFile, string(text), 0o600)
}

// pair installs a host on m as an operator does. Without systemd, it runs under supervise.
func (l *lab) pair(name string, m *sandbox.Machine) {
	m.Put(testkit.Binary(l.b, "reference/cmd/bothy-host"), sandbox.Installer)
	m.Sh(sandbox.Installer + ` install --yes; bothy-host session-user add term; usermod -s /bin/sh term`)
	m.Write(sandbox.ConfigFile, fmt.Sprintf("[host_service]\nsession_users = ['term']\nca_file = %q\n", sandbox.CAFile), 0o644)
	shown := m.Sh(`echo "$2" | bothy-host pair "$1" 2>&1 | grep -Eo '([0-9A-Z]{4}-){12}[0-9A-Z]{4}'`, serverURL, l.bothy("pairing_code", "hosts", "add", name))
	l.bothy("state", "hosts", "confirm", name, shown, "--llm", "none", "--server-host", "--session-user", "owner=term")
	if m == l.Machine {
		m.Start("bothy-host", "supervise")
	}
	l.awaitHost(name)
}

func (l *lab) awaitHost(name string) {
	l.await("the host to open a session", "echo exit | BOTHY_PASSPHRASE_FILE="+passphraseFile+" bothy open "+name)
}

// memory returns the KiB of all processes with these names, shared pages counted in proportion.
func (l *lab) memory(names string) float64 {
	if names == "" {
		return 0
	}
	sum := l.Sh(`for pid in $(pgrep -x "$1"); do cat /proc/$pid/smaps_rollup || true; done 2>/dev/null | awk '/^Pss:/ { sum += $2 } END { printf "%d", sum }'`, names)
	kib, err := strconv.ParseFloat(sum, 64)
	check(l.b, err)
	return kib
}
