package soak

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/conformance/sandbox"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/host/layout"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// A workshop is a real host on which the owner has long work, and Mallory a session that is revoked again and again.
type workshop struct {
	*sandbox.Host
	t      *testing.T
	server *instance.Instance
	id     protocol.ID
}

func newWorkshop(t *testing.T, systemd bool) *workshop {
	sandbox.Need(t, "vim.tiny")
	w := &workshop{t: t, server: instance.Start(t, options(""))}
	if users := []string{"ann", "mallory", "leaver"}; systemd {
		w.Host = sandbox.NewDebian(t, w.server.URL)
		w.Put("/usr/bin/vim.tiny", "/usr/bin/vim.tiny")
		w.Sh(sandbox.Installer+` install --yes --fix; for user; do bothy-host session-user add $user; done
			sed -i "s|^# ca_file = .*|ca_file = '`+sandbox.CAFile+`'|" `+sandbox.ConfigFile, users...)
	} else {
		w.Host = sandbox.NewHost(t, w.server.URL, users...)
		w.Put(testkit.Binary(t, "reference/cmd/bothy-host"), sandbox.Installer)
	}
	owner := w.server.Owner()
	code := instance.Must[api.PairingCode](owner, http.MethodPost, "/hosts", api.CreateHostRequest{Name: "workshop", Reason: "test"})
	w.id = code.HostID
	fingerprint := w.Pair(code.PairingCode)
	if !systemd {
		w.Supervise()
	}
	w.awaitHost()
	w.setMalloryOwner(true)
	_, err := owner.ConfirmHost(t.Context(), w.view(), api.ConfirmHostRequest{
		FingerprintPrefix: fingerprint[:9], LLMCredentials: protocol.LLMNone, Reason: "test",
		SessionUsers: []api.AssignmentRequest{{UserID: owner.ID, OSUser: "ann"}, {UserID: w.server.Person("mallory").ID, OSUser: "mallory"}},
	})
	check(t, err)
	return w
}

func (w *workshop) view() api.Host {
	return instance.Must[api.Host](w.server.Owner(), http.MethodGet, "/hosts/"+w.id.String(), nil)
}

func (w *workshop) awaitHost() {
	testkit.Eventually(w.t, "the host", func() bool { v := w.view(); return v.Connected && len(v.Doctor) > 0 })
}

func (w *workshop) setMalloryOwner(owner bool) {
	instance.Must[api.User](w.server.Owner(), http.MethodPatch, "/users/"+w.server.Person("mallory").ID.String(), api.UpdateUserRequest{Owner: &owner})
}

const findService = `pgrep -u bothy-host -f 'bothy-host run'`

func (w *workshop) killService() {
	w.Sh(`kill -KILL $(` + findService + `)`)
}

func (w *workshop) upgrade() {
	// A new service would refuse to start on this machine, which the old one has yet to notice.
	said, code := w.Try(`echo >>$1; usermod -aG sudo ann; $1 install --yes || failed=$?; gpasswd -d ann sudo; exit ${failed:-0}`, sandbox.Installer)
	if code == 0 || !strings.Contains(said, "nothing is installed") {
		w.t.Errorf("before a failing check, install said:\n%s", said)
	}
	said = w.Sh(`$1 install --yes; cmp $1 /proc/$(`+findService+`)/exe`, sandbox.Installer)
	if !strings.Contains(said, "take over the sessions") {
		w.t.Errorf("install said:\n%s", said)
	}
}

func (w *workshop) stubbornRuns() bool { return slices.Contains(w.Processes("mallory"), "sleep 999") }

func (w *workshop) startStubborn() {
	w.setMalloryOwner(true)
	w.open("mallory", "trap '' HUP TERM; setsid sleep 999 &", func([]byte) error { return nil }, false)
	testkit.Eventually(w.t, "Mallory's job", w.stubbornRuns)
}

// SUR-1, SUR-2, SUR-4, SUR-5, SUR-8, SUR-9, EXE-11, EXE-13, EXE-14, EXE-15
func TestLongWorkSurvivesTheOperator(t *testing.T) {
	begin(t)
	for _, manager := range size([]string{"supervise"}, []string{"supervise", "systemd"}) {
		t.Run(manager, func(t *testing.T) {
			w := newWorkshop(t, manager == "systemd")
			work := w.startWork()
			finishCopy, finishWishes := work.startCopy(), work.startWishes()
			revoke := func() { w.setMalloryOwner(false) }
			during := func(event func()) func() {
				return func() {
					var both sync.WaitGroup
					both.Go(revoke)
					event()
					both.Wait()
				}
			}
			run := func(script string) func() { return during(func() { w.Sh(script) }) }
			for _, event := range []struct {
				name string
				do   func()
			}{
				{"adding a person", run("bothy-host session-user add newcomer")},
				{"removing another", run("bothy-host session-user remove leaver")},
				{"a reload", run(`sed -i '/^session_users/a scrollback_bytes = 500000' ` + sandbox.ConfigFile + "; bothy-host reload")},
				{"an upgrade", during(w.upgrade)},
				{"a kill", func() { w.killService(); revoke() }},
				{"a restart of the server", func() { w.server.Stop(syscall.SIGTERM); w.server.Start(); revoke() }},
			} {
				w.startStubborn()
				work.takePause()
				event.do()
				work.goOn(event.name)
				testkit.Eventually(t, "the end of Mallory's job during "+event.name, func() bool { return !w.stubbornRuns() })
				figure("%s, %s: the stream paused for %.1f s", manager, event.name, work.takePause().Seconds())
			}
			w.killUnderLoad(work)
			finishCopy()
			finishWishes()
			work.finish()
			if *full {
				w.stayAway()
			}
		})
	}
}

// killUnderLoad aims at the moments between a read or a write and its count.
func (w *workshop) killUnderLoad(work *work) {
	kills, random := size(1, 40), rand.New(rand.NewPCG(*seed, 2))
	var pauses samples
	for n := range kills {
		work.flood.Store(true)
		time.Sleep(time.Duration(50+random.IntN(200)) * time.Millisecond)
		w.killService()
		work.flood.Store(false)
		work.goOn(fmt.Sprint("kill ", n))
		pauses = append(pauses, work.takePause())
	}
	figure("%d kills under a flood of %d MB each way: the stream paused for %.1f s (at most %.1f)", kills, work.echoed.Load()/1e6, pauses.ms(50)/1000, pauses.ms(100)/1000)
}

// stayAway lets no service start, while a session keeps its helper from noticing.
func (w *workshop) stayAway() {
	w.startStubborn()
	w.Sh(`pkill -STOP -u mallory bothy-host; chmod 0 /usr/local/bin/bothy-host; kill -KILL $(` + findService + `)`)
	began := time.Now()
	for w.stubbornRuns() {
		if time.Sleep(200 * time.Millisecond); time.Since(began) > layout.MaxGap+testkit.Patience {
			w.t.Fatal("a job outlives its service")
		}
	}
	figure("without a service, a job whose helper is stopped ended after %.0f s", time.Since(began).Seconds())
}
