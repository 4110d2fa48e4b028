package host_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
	"bothy.example/terminal/reference/protocol/message"
	"bothy.example/terminal/reference/protocol/token"
)

// startResuming runs a host whose program is script, and opens a session for a device that resumes and then takes nothing.
func (r *rig) startResuming(script string) shell {
	pid := filepath.Join(r.t.TempDir(), "pid")
	r.options.Config.Profiles = []config.Profile{command("echo", "echo $$ >"+pid+"; "+script)}
	r.start()
	r.Login()
	attempt := r.NewAttempt(protocol.NewID(), token.Open)
	attempt.Claims["ext"] = protocol.ExtResume
	sh := shell{Attachment: attempt.Expect("ADM-14", peer.Admitted), id: attempt.Session}
	resume, err := frame.Append(nil, frame.Frame{Type: frame.Resume, Turn: 1, Room: 1 << 10})
	r.check(err)
	sh.SendFrames(resume, peer.Start(80, 24))
	r.Control.ExpectStarted(sh.id)
	testkit.Eventually(r.t, "the program to begin", func() bool {
		text, _ := os.ReadFile(pid)
		sh.pid = strings.TrimSpace(string(text))
		return sh.pid != ""
	})
	return sh
}

func (r *rig) listed(id protocol.ID) bool {
	r.Control.Close(protocol.CloseServerRestart, "")
	return slices.Contains(r.Login().Identify.LiveSessions, id)
}

// RES-24, RES-25
func TestAnExitThatNobodyFetchesIsReportedWithItsCode(t *testing.T) {
	t.Parallel()
	script(t, func(r *rig) {
		r.Settings.DetachGraceMS = 200
		sh := r.startResuming("echo last; exit 3")
		testkit.Eventually(t, "the program to end", sh.gone)
		r.s.Wait("RES-24", "resumed", sh.HasBinary)
		r.Control.ExpectNoNews("RES-24", sh.id)
		sh.Drop()
		peer.Equal(r.s, "RES-25", "the exit code", 3, *r.Control.ExpectEnded("RES-25", sh.id, protocol.ReasonProcessExited, "").ExitCode)
	})
}

// WSC-24: nothing that resume keeps for a device holds up the server's word.
func TestARevocationDoesNotWaitForADeviceThatResumes(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		script      string
		away, exits bool
	}{{"exec yes", false, false}, {"exec yes", true, false}, {"exit 3", false, true}, {"exit 3", true, true}} {
		script(t, func(r *rig) {
			sh := r.startResuming(c.script)
			if c.exits {
				testkit.Eventually(t, "the program to end", sh.gone)
			}
			if c.away {
				sh.Drop()
			}
			peer.Equal(r.s, "RES-24", "listed before", true, r.listed(sh.id))
			r.Control.Send(message.SessionClose{SessionID: sh.id, CloseReason: protocol.ReasonAccessRevoked})
			r.Control.ExpectNoNews("WSC-24", sh.id)
			peer.Equal(r.s, "WSC-24", "listed afterwards", false, r.listed(sh.id))
			r.NewAttempt(sh.id, token.Attach).Expect("WSC-24", "4104 token_invalid")
			r.expectGone(sh)
		})
	}
}
