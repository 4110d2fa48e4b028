package parked

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/internal/tlc"
	"bothy.example/terminal/reference/internal/host/layout"
)

// seen is Seen of Survival.tla.
type seen struct {
	Has               bool
	Output, Got       []int
	Received, Written int64
}

// A world runs the steps of Survival.tla on a real journal. Its program is two pipes, which take effect at once.
type world struct {
	t       *testing.T
	files   map[string]*os.File // what the service manager holds
	journal *Journal            // of the running service

	stdin, stdout [2]*os.File
	has           bool
	printed       byte
	written       int64
	got           []int
}

func newWorld(t *testing.T) (w *world, end func()) {
	w = &world{t: t}
	var errs [2]error
	w.stdin[0], w.stdin[1], errs[0] = os.Pipe()
	w.stdout[0], w.stdout[1], errs[1] = os.Pipe()
	check(t, errs[0])
	check(t, errs[1])
	return w, func() {
		for _, f := range append(slices.Concat(w.stdin[:], w.stdout[:]), w.files[fileRole], w.files[stageInRole], w.files[stageOutRole]) {
			f.Close()
		}
	}
}

func (w *world) take(step string) {
	switch j := w.journal; step {
	case "Start":
		w.has = true
	case "Park":
		w.files = must.Get(newFiles())
		w.journal = newJournal(nil, "", w.files)
		w.journal.SetRecord([]byte("running"))
		check(w.t, w.journal.Commit(Marks{}))
	case "Output":
		w.printed++
		must.Get(w.stdout[1].Write([]byte{w.printed}))
	case "Read":
		must.Get(j.stage(w.stdout[0].Fd(), 100))
	case "Keep":
		check(w.t, j.unstage(w.staged()))
	case "Receive":
		j.AddInput([]byte{byte(j.InputEnd() + 1)})
	case "Store":
		check(w.t, j.Commit(Marks{}))
	case "Write":
		check(w.t, j.Write(w.stdin[1], w.written, 1))
		got := make([]byte, 100)
		w.got = append(w.got, numbers(got[:must.Get(w.stdin[0].Read(got))])...)
		w.written++
	case "Close":
		if j != nil {
			j.End([]byte("ended"))
		}
		fallthrough
	case "Kill":
		w.journal, w.has, w.written = nil, false, 0
	case "Upgrade":
		must.Get(w.files[fileRole].WriteAt(binary.LittleEndian.AppendUint64(nil, layout.ParkedFormat+1), 0))
	case "Adopt":
		if j = newJournal(nil, "", w.files); w.files == nil || j.load() != nil {
			return
		}
		if state := must.Get(j.State()); string(state.Record) == "running" {
			w.journal, w.has, w.written = j, true, j.InputEnd()-int64(len(state.Input))
		}
	case "Acknowledge", "Login", "Clear": // the session's and the helper's
	default:
		w.t.Fatalf("there is no step %s", step)
	}
}

func (w *world) staged() int {
	return must.Get(unix.IoctlGetInt(int(w.files[stageOutRole].Fd()), unix.TIOCINQ))
}

// seen moves what is staged, so no step may follow.
func (w *world) seen() seen {
	s := seen{Has: w.has, Got: w.got, Written: w.written}
	if j := w.journal; j != nil {
		check(w.t, j.unstage(w.staged()))
		s.Output, s.Received = numbers(must.Get(j.Output(0))), j.InputEnd()
	}
	return s
}

func numbers(p []byte) (all []int) {
	for _, b := range p {
		all = append(all, int(b))
	}
	return all
}

// SUR-5, SUR-9, SUR-10
func TestTheJournalFollowsEveryEdge(t *testing.T) {
	t.Parallel()
	g := must.Get(must.Get(tlc.Open(filepath.Join(testkit.Root(t), "tla"))).Result("edges-survival")).Graph
	steps := make([]struct {
		Do    string
		After seen
	}, len(g.Steps))
	for i, text := range g.Steps {
		check(t, json.Unmarshal(text, &steps[i]))
	}
	count := 0
	for from, way := range g.Paths() {
		for _, edge := range g.Edges[from] {
			w, end := newWorld(t)
			var taken []string
			for _, i := range append(slices.Clip(way), edge[0]) {
				taken = append(taken, steps[i].Do)
				w.take(steps[i].Do)
			}
			model := steps[edge[0]].After
			if !model.Has { // only a service can read the journal
				model.Output = nil
			}
			if code := w.seen(); fmt.Sprint(code) != fmt.Sprint(model) {
				t.Fatalf("after %v the code has %+v, and the model %+v", taken, code, model)
			}
			end()
			count++
		}
	}
	if t.Logf("%d edges", count); count == 0 {
		t.Error("the model has no edges")
	}
}
