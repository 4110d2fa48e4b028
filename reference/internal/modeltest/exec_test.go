package modeltest

import (
	"cmp"
	"encoding/json"
	"slices"
	"testing"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/stream"
	"bothy.example/terminal/reference/protocol/frame"
)

// execStep is a step of Exec.tla.
type execStep struct {
	streamStep
	After execSeen
	count uint32 // of a signal frame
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
		for i := range steps {
			var step struct{ Frame struct{ Count uint32 } }
			must.Do(json.Unmarshal(g.Steps[i], &step))
			steps[i].count = step.Frame.Count
		}
		for from, path := range g.Paths() {
			for _, edge := range g.Edges[from] {
				w := &execWorld{streamWorld: newStreamWorld(window, window)}
				w.host.KeepAll()
				w.devices[0].ForCommand()
				for _, i := range append(slices.Clip(path), edge[0]) {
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
