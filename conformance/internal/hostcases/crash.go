package hostcases

import (
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
)

// crashCases show that what must outlast a restart is stored before it takes effect, and not at an orderly stop.
func crashCases() []suite.Case {
	stranger := claim("sub", protocol.NewID())
	return []suite.Case{
		live("crash/spent", "ADM-16", "each token is stored as spent by the time of message 2", func(r *run) {
			first, second := r.admit(r.newOpen()).Attempt, r.admit(r.newOpen()).Attempt
			r.crash()
			r.refuseStale(second)
			r.restart()
			r.refuseStale(first)
		}).TwinOf("once/after-restart"),
		live("crash/spent-by-later-failure", "ADM-16 ADM-4", "a token that failed check 5 stays spent over a restart", func(r *run) {
			a := r.newOpen()
			stolen := *a
			stolen.Handshake.InitiatorEphemeral = peer.NewKey()
			r.refuse(&stolen, tokenInvalid)
			r.restart()
			r.refuseStale(a)
		}).TwinOf("once/after-restart"),
		live("crash/bound", "ADM-21", "each account is stored as bound by the time that its PTY runs", func(r *run) {
			r.open()
			r.start(r.admit(with(r.newOpen(), claim("osu", "bob"))))
			r.crash()
			r.setClock(time.Now().Add(time.Minute))
			r.refuse(with(r.newOpen(), stranger), userMismatch)
			r.refuse(with(r.newOpen(), stranger, claim("osu", "bob")), userMismatch)
		}).TwinOf("admission/bound-after-restart"),
		live("crash/spent-not-stored", "ADM-16", "a token is not admitted twice because the host could not store it", func(r *run) {
			mend := r.breakDisk()
			a, outcome := r.newOpen().Present()
			if mend(); outcome == peer.Admitted {
				r.crash()
				r.refuseStale(a.Attempt)
			}
		}).TwinOf("once/after-restart"),
		live("crash/bound-not-stored", "ADM-21", "no PTY starts for an account whose binding could not be stored", func(r *run) {
			a := r.admit(r.newOpen())
			mend := r.breakDisk()
			a.SendFrames(peer.Start(80, 24))
			r.Wait(r.Rule, "a PTY or a close", func() bool { return len(r.programs) > 0 || a.Closed() })
			if mend(); !peer.Read(r.Script, a.Closed) {
				r.started(a)
				r.crash()
				r.setClock(time.Now().Add(time.Minute))
				r.refuse(with(r.newOpen(), stranger), userMismatch)
			}
		}).TwinOf("admission/bound-after-restart"),
	}
}

// crash restarts the host on its files as they are now, without what it writes when it stops.
func (r *run) crash() {
	type file struct {
		text []byte
		mode fs.FileMode
	}
	files := map[string]file{}
	r.eachStored(func(path string, mode fs.FileMode) {
		if text, err := os.ReadFile(path); err == nil { // a temporary file may be gone
			files[path] = file{text, mode}
		}
	})
	r.Do("stop", nil)
	r.eachStored(func(path string, _ fs.FileMode) { r.check(os.Remove(path)) })
	for path, f := range files {
		r.check(os.MkdirAll(filepath.Dir(path), 0o700))
		r.check(os.WriteFile(path, f.text, f.mode))
	}
	r.Note("the state directory is put back as it was before the stop")
	r.launch()
	r.login()
}

func (r *run) eachStored(visit func(path string, mode fs.FileMode)) {
	r.check(filepath.Walk(r.settings.StateDir, func(path string, info fs.FileInfo, _ error) error {
		if info != nil && info.Mode().IsRegular() {
			visit(path, info.Mode())
		}
		return nil
	}))
}

// breakDisk puts a file in the place of the state directory, which stops root too. A host that holds its files open goes on writing them.
func (r *run) breakDisk() (mend func()) {
	dir, aside := r.settings.StateDir, filepath.Join(r.dir, "aside")
	r.check(os.Rename(dir, aside))
	r.check(os.WriteFile(dir, nil, 0o600))
	r.Note("the state directory cannot be written")
	return func() {
		r.check(os.Remove(dir))
		r.check(os.Rename(aside, dir))
	}
}
