package soak

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"bothy.example/terminal/internal/stream"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// A fault is one spell of a bad network.
type fault struct {
	kind, link string
	harm       harm
	length     time.Duration
	idle       bool   // nobody types in the second terminal
	load       string // what is under way when it begins
}

func (f fault) String() string {
	return fmt.Sprintf("%s on %s for %v (idle %v, %s)", f.kind, f.link, f.length, f.idle, f.load)
}

const (
	deviceLink  = "device"
	hostLink    = "host"
	dataLink    = "host, data"
	controlLink = "host, control"
)

// deal returns n faults, in which every kind on every link has its turn.
func deal(random *rand.Rand, n int) (faults []fault) {
	for len(faults) < n {
		var deck []fault
		for _, link := range []string{deviceLink, deviceLink, hostLink, dataLink, controlLink} {
			dead, piece := hole(testkit.BothWays), random.IntN(map[bool]int{true: 8, false: 24}[link == controlLink])
			for _, f := range []fault{
				{kind: "cut", harm: cut},
				{kind: "stall", harm: stall},
				{kind: "black hole", harm: dead},
				{kind: "one-way hole", harm: hole([]testkit.Way{testkit.ToServer, testkit.FromServer}[random.IntN(2)])},
				{kind: "slow link", harm: crawl},
				{kind: "fault in a resume", harm: ambush([]harm{cut, stall, dead}[random.IntN(3)], piece)},
			} {
				longest := size([]int{1000}, []int{1, 1000, 3000, 3000, 8000, 16000})
				f.link, f.length = link, time.Duration(random.IntN(longest[random.IntN(len(longest))]))*time.Millisecond
				f.idle, f.load = *full && random.IntN(4) == 0, []string{"keys", "keys", "keys", "keys", "a paste", "a flood"}[random.IntN(6)]
				deck = append(deck, f)
			}
		}
		random.Shuffle(len(deck), func(a, b int) { deck[a], deck[b] = deck[b], deck[a] })
		faults = append(faults, deck...)
	}
	return faults[:n]
}

// RES-9, RES-10, RES-12, RES-16, RES-20, RES-24
func TestResume(t *testing.T) {
	begin(t)
	sites := size(3, 40)
	faults := deal(rand.New(rand.NewPCG(*seed, 1)), size(4, 1000))
	// The first site waits long enough for the question about held input.
	shares := [][]fault{{{kind: "cut", link: deviceLink, harm: cut, length: stream.MaxWait + time.Second, load: "keys"}}}
	shares = append(shares, slices.Collect(slices.Chunk(faults, (len(faults)+sites-2)/(sites-1)))...)
	var all tally
	var running sync.WaitGroup
	building := make(chan struct{}, size(sites, 2)) // stretching passphrases takes a core
	for n, share := range shares {
		running.Go(func() {
			t.Run(strconv.Itoa(n), func(t *testing.T) {
				s := func() *site {
					building <- struct{}{}
					defer func() { <-building }()
					return newSite(t)
				}()
				for _, f := range share {
					t.Log(time.Now().Format(time.TimeOnly), f)
					s.suffer(f, &all)
				}
				s.quit()
				all.count(s)
			})
		})
	}
	running.Wait()
	all.print(len(faults) + 1)
}

func (s *site) strike(f fault) (end func()) {
	switch f.link {
	case deviceLink:
		return f.harm(&s.deviceWire, nil)
	case hostLink:
		return f.harm(&s.hostWire, nil)
	case dataLink:
		return f.harm(&s.hostWire, []string{dataLine})
	}
	defer s.deviceWire.Cut() // only an attach needs the control connection
	return f.harm(&s.hostWire, []string{controlLine})
}

// silent reports whether only the lack of an answer shows the fault to the device.
func (f fault) silent() bool { return strings.HasSuffix(f.kind, "hole") && f.link != controlLink }

// suffer returns when both terminals work again.
func (s *site) suffer(f fault, all *tally) {
	busy, other := s.seats[0], s.seats[1]
	typists := s.seats[:]
	if f.idle {
		typists = typists[:1]
	}
	// Such a hole begins when all is acknowledged, and lasts until the idle terminal shows it.
	timesIdle := f.idle && f.kind == "black hole" && f.silent()
	if timesIdle {
		time.Sleep(2 * time.Second)
	}
	switch f.load {
	case "a paste":
		busy.enter(50_000, "")
	case "a flood":
		busy.enter(1, "!")
	}
	busy.takeNews()
	other.takeNews()
	before := s.resumptions.Load()

	end := s.strike(f)
	began := time.Now()
	for lasts := true; lasts; time.Sleep(min(150*time.Millisecond, (f.length - time.Since(began)).Abs())) {
		for _, seat := range typists {
			seat.enter(1, "")
		}
		lasts = time.Since(began) < f.length || timesIdle && !other.showsDown() && time.Since(began) < testkit.Patience
	}
	end()
	mended := time.Now()
	s.awaitEcho(busy, f)
	back := time.Since(mended)
	s.awaitEcho(other, f)

	keyDown, asked := busy.takeNews()
	idleDown, _ := other.takeNews()
	if n := s.resumptions.Load() - before; n < int64(len(s.seats)) && f.kind != "stall" {
		s.t.Errorf("%v led to %d resumptions", f, n)
	}
	if timesIdle && idleDown.IsZero() {
		s.t.Errorf("an idle terminal never showed %v", f)
	}
	if !asked && f.kind == "cut" && f.link == deviceLink && f.length > stream.MaxWait+time.Second/2 {
		s.t.Errorf("input was sent without a question after %v", f)
	}
	s.t.Logf("back after %v, with a question: %v", back.Round(time.Millisecond), asked)
	all.add(f, "back", back)
	if mended.Sub(began) >= longOutage {
		all.add(f, "back after long", back)
	}
	if f.silent() && !keyDown.IsZero() { // a link that is back at once is not shown
		all.add(f, "key", keyDown.Sub(began))
	}
	if timesIdle {
		all.add(f, "idle", idleDown.Sub(began))
	}
	if asked {
		s.questions++
	}
}

// longOutage is time enough for all parties to notice, so that what follows is the way back alone.
const longOutage = 10 * time.Second

// awaitEcho returns when a key has gone to the program and back, behind all input and output.
func (s *site) awaitEcho(at *seat, after fault) {
	before := at.echoed()
	at.enter(1, "=")
	// An uplink that is lost under output can take until RES-21 to show.
	for deadline := time.Now().Add(stream.OutputHold + testkit.Patience); at.echoed() == before; time.Sleep(10 * time.Millisecond) {
		if at.terminal.Exited() || s.t.Failed() || time.Now().After(deadline) {
			s.t.Fatalf("the session is not back after %v", after)
		}
	}
}

// quit has the programs end while the device is away.
func (s *site) quit() {
	for _, seat := range s.seats {
		seat.enter(1, "q")
	}
	for _, seat := range s.seats {
		testkit.Eventually(s.t, "the last key", seat.delivered)
	}
	end := cut(&s.deviceWire, nil)
	time.Sleep(time.Second)
	end()
	for _, seat := range s.seats {
		seat.checkEnd()
	}
	s.Owner().Close() // its connection was cut too
	reported := func() bool {
		sessions, err := device.List[api.Session](s.t.Context(), s.Owner().Client, "/terminal/sessions", nil)
		check(s.t, err)
		return len(sessions) == len(s.seats) && !slices.ContainsFunc(sessions, func(session api.Session) bool {
			return session.CloseReason != protocol.ReasonProcessExited || session.ExitCode == nil || *session.ExitCode != countingExit
		})
	}
	// The last fault may have left the control connection dead in one direction, which only missed heartbeats show (WSC-17).
	for missed := time.Now().Add(time.Minute); !reported() && time.Now().Before(missed); {
		time.Sleep(time.Second)
	}
	testkit.Eventually(s.t, "the server to have both exit codes", reported)
}

// A tally gathers the figures of all sites.
type tally struct {
	mu                                    sync.Mutex
	times                                 map[string]map[string]samples // by fault and link, and by what was timed
	resumptions, questions, input, output int
}

func (a *tally) add(f fault, what string, took time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.times == nil {
		a.times = map[string]map[string]samples{}
	}
	row := f.link + " | " + f.kind
	if a.times[row] == nil {
		a.times[row] = map[string]samples{}
	}
	a.times[row][what] = append(a.times[row][what], took)
}

func (a *tally) count(s *site) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.resumptions, a.questions = a.resumptions+int(s.resumptions.Load()), a.questions+s.questions
	for _, seat := range s.seats {
		seat.mu.Lock()
		a.input, a.output = a.input+seat.typed.Len(), a.output+seat.output.bytes
		seat.mu.Unlock()
	}
}

func (a *tally) print(faults int) {
	figure("%d faults of seed %d: %d resumptions, %d questions, %d MB of input and %d MB of output",
		faults, *seed, a.resumptions, a.questions, a.input/1e6, a.output/1e6)
	figure("| Link | Fault | Shown after a key (5 s) | Shown when idle (15 s) | Back (5 s) | Back after %v or more |", longOutage)
	for _, row := range slices.Sorted(maps.Keys(a.times)) {
		line := "| " + row + " |"
		for _, what := range []string{"key", "idle", "back", "back after long"} {
			if s := a.times[row][what]; len(s) > 0 {
				line += fmt.Sprintf(" %.1f (%.1f)", s.ms(50)/1000, s.ms(100)/1000)
			}
			line += " |"
		}
		figure("%s", line)
	}
}
