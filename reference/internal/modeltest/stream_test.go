package modeltest

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/stream"
	"bothy.example/terminal/reference/protocol/frame"
)

// streamStep is a step of Stream.tla.
type streamStep struct {
	Do    string
	Who   int // a device, or a channel
	Late  bool
	Frame streamFrame
	Item  int
	Seen  *streamSeen
}

type streamFrame struct {
	Type                    string
	Turn, Room              uint32
	Output, Input, Received uint64
	Replay                  bool
	Data                    []int
}

type streamSeen struct {
	Room      int
	HostSends string
	Devices   [2]deviceSeen
}

type deviceSeen struct {
	Hold    string
	Waiting int
	Sends   string
}

// A streamWorld is the world of Stream.tla around the shipping host and devices.
type streamWorld struct {
	capacity int

	host       stream.Host
	hostNow    time.Time
	attachment int
	queued     []byte
	printed    []byte

	devices [2]*stream.Device
	now     [2]time.Time // a device's clock moves only when the model lets it wait
	using   [2]int
	keys    [2]byte

	owners           []int // of each channel
	toHost, toDevice [][]frame.Frame
	acks             int
}

func newStreamWorld(window, capacity int) *streamWorld {
	w := &streamWorld{capacity: capacity, host: stream.NewHost(window, capacity), hostNow: epoch, now: [2]time.Time{epoch, epoch},
		devices: [2]*stream.Device{stream.NewDevice(true, window, 9), stream.NewDevice(false, window, 9)}}
	w.connect(0)
	must.Do(w.hostReceives(0))
	return w
}

// at returns now, or else a time at which any ack is due.
func (w *streamWorld) at(now time.Time, late bool) time.Time {
	if !late {
		return now
	}
	w.acks++
	return epoch.Add(time.Duration(w.acks) * time.Hour)
}

// take performs a step, and says how the code has differed from the model.
func (w *streamWorld) take(s streamStep) error {
	d := s.Who - 1
	switch s.Do {
	case "Type":
		w.keys[d]++
		w.devices[d].Write([]byte{byte(10*s.Who) + w.keys[d]}, w.now[d])
	case "Wait":
		w.now[d] = w.now[d].Add(stream.MaxWait + 1)
	case "Release":
		w.devices[d].Release(w.now[d])
	case "Discard":
		w.devices[d].Discard()
	case "Take":
		f, _ := w.devices[d].Take(1)
		item := map[frame.Type]int{frame.ReplayBegin: -1, frame.ReplayEnd: -2, frame.Exit: -3}[f.Type]
		if f.Type == frame.Data {
			item = int(f.Data[0])
		}
		return differs("what the reader takes", item, s.Item)
	case "Connect":
		return sameFrame(w.connect(d), s.Frame)
	case "DeviceSends":
		f, _ := w.devices[d].Next(w.at(w.now[d], s.Late))
		f.Data = slices.Clone(f.Data)
		w.toHost[w.using[d]-1] = append(w.toHost[w.using[d]-1], f)
		return sameFrame(f, s.Frame)
	case "DeviceReceives":
		return w.devices[d].Receive(shift(&w.toDevice[w.using[d]-1]), w.now[d])
	case "DeviceLoses":
		w.devices[d].Lost(w.now[d])
	case "HostReceives":
		return w.hostReceives(s.Who - 1)
	case "HostSends":
		f := w.hostSends(&w.host, w.at(w.hostNow, s.Late))
		w.toDevice[w.attachment-1] = append(w.toDevice[w.attachment-1], f)
		return sameFrame(f, s.Frame)
	case "HostLoses":
		w.host.Lost(w.hostNow)
		w.attachment = 0
	case "Expire":
		w.hostNow = w.hostNow.Add(stream.OutputHold)
	case "Reads":
		if len(w.queued) == 0 {
			return differs("what the program reads", 0, s.Item)
		}
		return differs("what the program reads", int(shift(&w.queued)), s.Item)
	case "Prints":
		if w.host.Room(w.hostNow) == 0 {
			return errors.New("the program has no room to print")
		}
		w.printed = append(w.printed, byte(len(w.printed)+1))
		w.host.Print(1)
	case "Exits":
		w.host.Exit(0)
	default:
		panic("no such step: " + s.Do)
	}
	return nil
}

func shift[T any](queue *[]T) T {
	first := (*queue)[0]
	*queue = (*queue)[1:]
	return first
}

func (w *streamWorld) connect(d int) frame.Frame {
	f := w.devices[d].Connect(w.now[d])
	w.owners, w.toHost, w.toDevice = append(w.owners, d), append(w.toHost, []frame.Frame{f}), append(w.toDevice, nil)
	w.using[d] = len(w.owners)
	return f
}

func (w *streamWorld) hostReceives(channel int) error {
	f := shift(&w.toHost[channel])
	if f.Type != frame.Resume {
		if channel+1 != w.attachment { // RES-9 is the caller's duty
			return nil
		}
		w.queued = append(w.queued, f.Data...)
		return w.host.Receive(f, w.hostNow)
	}
	continues, err := w.host.Attach(id("device", w.owners[channel]), f, min(len(w.printed), w.capacity), w.hostNow)
	if w.attachment = channel + 1; !continues {
		w.queued = nil
	}
	return err
}

func (w *streamWorld) hostSends(host *stream.Host, now time.Time) frame.Frame {
	s, _ := host.Next(len(w.queued), now)
	scrollback := w.printed[max(0, len(w.printed)-w.capacity):]
	s.Data = scrollback[len(scrollback)-s.Behind:][:s.Length]
	return s.Frame
}

func typeOf(f frame.Frame) string {
	if f.Type == 0 {
		return "none"
	}
	return f.Type.String()
}

func sameFrame(f frame.Frame, model streamFrame) error {
	code := streamFrame{typeOf(f), f.Turn, f.Room, f.Output, f.Input, f.Received, f.Replay, nil}
	for _, b := range f.Data {
		code.Data = append(code.Data, int(b))
	}
	return differs("the frame", fmt.Sprintf("%+v", code), fmt.Sprintf("%+v", model))
}

// seen asks copies of both sides what they would do next.
func (w *streamWorld) seen() streamSeen {
	host := w.host
	seen := streamSeen{Room: min(host.Room(w.hostNow), 99), HostSends: typeOf(w.hostSends(&host, w.hostNow))}
	for i, device := range w.devices {
		d := *device
		f, _ := d.Next(w.at(w.now[i], true))
		seen.Devices[i] = deviceSeen{[]string{"none", "waited", "in_doubt"}[d.Hold()], d.Waiting(), typeOf(f)}
	}
	return seen
}

// The state is private, so each edge is reached by its shortest path. Random walks
// then show that it does not matter by which path a state was reached.
//
// RES-3, RES-5, RES-7, RES-8, RES-9, RES-10, RES-11, RES-12, RES-14, RES-16, RES-17, RES-26
func TestStreamsFollowEveryEdge(t *testing.T) {
	t.Parallel()
	for _, config := range []string{"edges-stream-input", "edges-stream-output", "edges-stream-second"} {
		g, window, capacity := result(t, config).Graph, constant(t, config, "Window"), constant(t, config, "Capacity")
		steps, count := decode[streamStep](t, g.Steps), 0
		follow := func(path []int) {
			w := newStreamWorld(window, capacity)
			for n, i := range path {
				if err := cmp.Or(w.take(steps[i]), differs("what can be seen", w.seen(), *steps[i].Seen)); err != nil {
					for _, i := range path[:n+1] {
						t.Logf("%s", g.Steps[i])
					}
					t.Fatalf("%s: the code differs from the model: %v", config, err)
				}
			}
		}
		for from, path := range g.Paths() {
			for _, edge := range g.Edges[from] {
				follow(append(slices.Clip(path), edge[0]))
				count++
			}
		}
		random := rand.New(rand.NewPCG(1, 1))
		for range 2000 {
			var path []int
			for edges := g.Edges[0]; len(edges) > 0 && len(path) < 60; {
				edge := edges[random.IntN(len(edges))]
				path, edges = append(path, edge[0]), g.Edges[edge[1]]
			}
			follow(path)
		}
		t.Logf("%s: %d edges", config, count)
	}
}

// Each case names the step at which the code leaves the counterexample.
func TestStreamCounterexamplesOnTheCode(t *testing.T) {
	eachCounterexample(t, "Stream", map[string]string{
		"stream-resumes":                "",            // the code does just as the model does
		"stream-without-resend":         "DeviceSends", // RES-12
		"stream-without-input-position": "DeviceSends", // RES-12
		"stream-without-displace":       "Reads",       // RES-9
		"stream-without-limit":          "DeviceSends", // RES-3
		"stream-without-room":           "the end",     // RES-5
		"stream-without-keep":           "Prints",      // RES-11
		"stream-without-output-kept":    "HostSends",   // RES-10
		"stream-without-replay-again":   "Connect",     // RES-7
		"stream-without-turn":           "HostSends",   // RES-8
		"stream-without-discard":        "Reads",       // RES-8
		"stream-without-doubt":          "DeviceSends", // RES-17
		"stream-without-ask":            "DeviceSends", // RES-16
		"stream-without-exit-waits":     "the end",     // RES-24
	}, func(t *testing.T, steps []streamStep, want string) {
		config := t.Name()[len("TestStreamCounterexamplesOnTheCode/"):]
		w, left := newStreamWorld(constant(t, config, "Window"), constant(t, config, "Capacity")), ""
		for _, step := range steps {
			if w.take(step) != nil {
				left = step.Do
				break
			}
		}
		// These two end in something that is left undone.
		ack := w.hostSends(new(w.host), w.at(w.hostNow, true))
		if left == "" && (config == "stream-without-room" && ack.Room > 0 || config == "stream-without-exit-waits" && w.host.Awaited()) {
			left = "the end"
		}
		if left != want {
			t.Errorf("the code leaves it at %q, want %q", left, want)
		}
	})
}
