package modeltest

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"testing"

	"bothy.example/terminal/internal/stream"
	"bothy.example/terminal/reference/protocol/frame"
)

// execStep is a step of Exec.tla.
type execStep struct {
	streamStep
	After execSeen
	count uint32 // of a signal frame
}

func (s *execStep) UnmarshalJSON(text []byte) error {
	var own struct {
		After execSeen
		Frame struct{ Count uint32 }
	}
	err := cmp.Or(json.Unmarshal(text, &s.streamStep), json.Unmarshal(text, &own))
	s.After, s.count = own.After, own.Frame.Count
	return err
}

type execSeen struct {
	Room, Signalled int
	EOF, Shut       bool
}

// An execWorld is a streamWorld whose session is a command's.
type execWorld struct {
	*streamWorld
	granted   stream.Granted
	signalled int
}

func newExecWorld(window int) *execWorld {
	w := &execWorld{streamWorld: newStreamWorld(window, window)}
	w.host.KeepAll()
	w.devices[0].ForCommand(window)
	return w
}

func (w *execWorld) take(s execStep) error {
	device := w.devices[0]
	switch s.Do {
	case "EndInput":
		device.EndInput()
	case "Signal":
		device.Signal(frame.SIGINT)
	case "Shut":
		device.Shut(frame.Stdout)
	case "ReadsEnd": // the session's own duty
	case "DeviceSends":
		err, sent := w.streamWorld.take(s.streamStep), w.toHost[w.using[0]-1]
		return cmp.Or(err, differs("the count", sent[len(sent)-1].Count, s.count))
	case "HostReceives":
		if f := w.toHost[s.Who-1][0]; w.granted.Take(f) && f.Type == frame.Signal {
			w.signalled++
		}
		fallthrough
	default:
		return w.streamWorld.take(s.streamStep)
	}
	return nil
}

func (w *execWorld) seen() execSeen {
	return execSeen{w.host.Room(w.hostNow), w.signalled, w.granted.EOF, w.granted.Shut[frame.Stdout]}
}

// EXE-11, EXE-13, EXE-14, EXE-15
func TestCommandsFollowEveryEdge(t *testing.T) {
	t.Parallel()
	for _, config := range []string{"edges-exec-input", "edges-exec-signals", "edges-exec-output"} {
		g, window, count := result(t, config).Graph, constant(t, config, "Window"), 0
		steps := decode[execStep](t, g.Steps)
		for from, way := range g.Paths() {
			for _, edge := range g.Edges[from] {
				w := newExecWorld(window)
				for _, i := range append(slices.Clip(way), edge[0]) {
					if err := cmp.Or(w.take(steps[i]), differs("what can be seen", w.seen(), steps[i].After)); err != nil {
						t.Fatalf("%s: the code differs from the model at %s: %v", config, g.Steps[i], err)
					}
				}
				count++
			}
		}
		t.Logf("%s: %d edges", config, count)
	}
}

func TestCommandCounterexamplesOnTheCode(t *testing.T) {
	eachCounterexample(t, "Exec", map[string]string{
		"exec-without-eof-behind": "DeviceSends",  // EXE-13
		"exec-without-eof-waits":  "",             // the session's own duty, which the case exec/input tests
		"exec-without-repeat":     "the end",      // EXE-13
		"exec-without-count":      "HostReceives", // EXE-14
		"exec-without-keep-all":   "Prints",       // EXE-11
	}, func(t *testing.T, steps []execStep, want string) {
		w, left := newExecWorld(constant(t, path.Base(t.Name()), "Window")), ""
		for _, step := range steps {
			before, signals := w.signalled, step.Do == "HostReceives" && w.toHost[step.Who-1][0].Type == frame.Signal
			if w.take(step) != nil || signals && w.signalled == before {
				left = step.Do
				break
			}
		}
		if f, _ := w.devices[0].Next(w.now[0]); left == "" && f.Type == frame.EOF {
			left = "the end"
		}
		if left != want {
			t.Errorf("the code leaves it at %q, want %q", left, want)
		}
	})
}
