package host_test

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
	"bothy.example/terminal/reference/protocol/message"
	"bothy.example/terminal/reference/protocol/token"
)

// maxInput is the bound that the manual states.
const maxInput = 4 << 20

// startBusy starts a host whose program reads nothing until wake is called, and then all into a file.
func (r *rig) startBusy() (wake func(shell), read func() string) {
	file := filepath.Join(r.t.TempDir(), "input")
	r.options.Config.Profiles = []config.Profile{command("echo", fmt.Sprintf(
		`stty raw -echo; trap 'stty size' WINCH; trap 'exec cat >%s' USR1; sleep 999 & printf '%%s.' $$; while :; do wait; done`, file))}
	r.start()
	r.Login()
	wake = func(sh shell) {
		pid, err := strconv.Atoi(strings.TrimSuffix(sh.pid, "."))
		r.check(err)
		r.check(syscall.Kill(pid, syscall.SIGUSR1))
	}
	return wake, func() string {
		text, _ := os.ReadFile(file) // which the program may have yet to make
		return string(text)
	}
}

// paste sends size bytes, no part of which is like another.
func (sh shell) paste(size int) string {
	var text []byte
	for len(text) < size {
		text = append(text, rand.Text()...)
	}
	for part := range slices.Chunk(text[:size], frame.MaxData) {
		sh.SendFrames(peer.Data(string(part)))
	}
	return string(text[:size])
}

// attachAs attaches with a device of the test's choice.
func (r *rig) attachAs(id protocol.ID, device any) shell {
	attempt := r.NewAttempt(id, token.Attach)
	attempt.Claims["dev"] = device
	sh := shell{Attachment: attempt.Expect("ADM-14", peer.Admitted), id: id}
	sh.SendFrames(peer.Start(80, 24))
	sh.ExpectFrame("FRM-10", peer.Bare(frame.ReplayBegin))
	return sh
}

// LIF-21
func TestPingResizeAndClosePassAPaste(t *testing.T) {
	t.Parallel()
	script(t, func(r *rig) {
		r.startBusy()
		sh := r.open("term-a")
		sh.paste(200_000)
		sh.Ping("LIF-21")
		sh.SendFrames(peer.Resize(100, 30))
		sh.ExpectData("LIF-21", "30 100\n")
		sh.SendFrames(peer.Bare(frame.Close))
		r.Control.ExpectEnded("LIF-21", sh.id, protocol.ReasonClientClosed, "")
	})
}

// LIF-21, FRM-6
func TestPasteWaitsForTheProgramAndOutlivesItsConnection(t *testing.T) {
	t.Parallel()
	script(t, func(r *rig) {
		wake, read := r.startBusy()
		sh := r.open("term-a")
		want := sh.paste(maxInput)
		sh.Ping("LIF-21")
		sh.Drop()
		next := r.attachAs(sh.id, sh.Attempt.Claims["dev"])
		want += next.paste(20_000) + next.paste(1) // past the bound, the reader waits
		wake(sh)
		testkit.Eventually(t, "the whole paste", func() bool { return len(read()) >= len(want) })
		peer.Equal(r.s, "FRM-6", "the paste is unchanged", true, read() == want)
	})
}

// LIF-21
func TestAnotherDeviceDiscardsWaitingInput(t *testing.T) {
	t.Parallel()
	script(t, func(r *rig) {
		wake, read := r.startBusy()
		sh := r.open("term-a")
		old := sh.paste(1 << 20)
		sh.Ping("LIF-21")
		r.attachAs(sh.id, protocol.NewID()).SendFrames(peer.Data("!"))
		wake(sh)
		testkit.Eventually(t, "the new input", func() bool { return strings.HasSuffix(read(), "!") })
		if got := strings.TrimSuffix(read(), "!"); len(got) > len(old)/2 || !strings.HasPrefix(old, got) {
			t.Errorf("%d bytes came first, and not only what the terminal had taken", len(got))
		}
	})
}

// LIF-21
func TestInputPastTheBoundHoldsUpNeitherAttachNorTheEnd(t *testing.T) {
	t.Parallel()
	script(t, func(r *rig) {
		r.startBusy()
		sh := r.open("term-a")
		sh.paste(maxInput)
		sh.Ping("LIF-21")
		sh.paste(frame.MaxData + 1)
		next := r.attachAs(sh.id, sh.Attempt.Claims["dev"])
		next.paste(frame.MaxData)
		r.Control.Send(message.SessionClose{SessionID: sh.id, CloseReason: protocol.ReasonAccessRevoked})
		next.AwaitClose("WSC-24", "the end of the data connection")
		r.expectGone(sh)
	})
}
