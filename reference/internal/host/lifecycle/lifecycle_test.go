package lifecycle

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"bothy.example/terminal/reference/protocol"
)

var limits = Limits{Idle: 10 * time.Second, DetachGrace: 4 * time.Second}

func at(seconds int) time.Time { return time.Unix(int64(1000+seconds), 0) }

func tick(seconds int) Event { return Event{Kind: Tick, Now: at(seconds), Limits: limits} }

// LIF-13, LIF-14
func TestLimits(t *testing.T) {
	lost, attach := Event{Kind: Lost, Conn: 1, Now: at(2)}, Event{Kind: Attach, Conn: 2, Now: at(5)}
	for name, c := range map[string]struct {
		events []Event
		end    int
		reason protocol.CloseReason
	}{
		"idle":                    {nil, 10, protocol.ReasonIdleTimeout},
		"input":                   {[]Event{{Kind: Input, Now: at(7)}, {Kind: Input, Now: at(3)}}, 17, protocol.ReasonIdleTimeout},
		"detached":                {[]Event{lost}, 6, protocol.ReasonDetachExpired},
		"idle while detached":     {[]Event{{Kind: Lost, Conn: 1, Now: at(8)}}, 10, protocol.ReasonIdleTimeout},
		"attached again":          {[]Event{lost, attach}, 15, protocol.ReasonIdleTimeout},
		"a failed attach":         {[]Event{lost, {Kind: OpenFailed}, {Kind: Lost, Conn: 2, Now: at(5)}}, 6, protocol.ReasonDetachExpired},
		"the displaced goes late": {[]Event{attach, {Kind: Lost, Conn: 1, Now: at(6)}}, 15, protocol.ReasonIdleTimeout},
	} {
		s := State{Phase: Active, Conn: 1, Started: true, LastInput: at(0)}
		for _, e := range append(c.events, tick(c.end-1)) {
			s, _ = Step(s, e)
		}
		if !s.Running() {
			t.Errorf("%s: ended early: %+v", name, s)
		}
		if s, effects := Step(s, tick(c.end)); s.End.Reason != c.reason || !effects.EndPTY || !effects.ReportEnded {
			t.Errorf("%s: at %d s: %+v, %+v; want %s", name, c.end, s, effects, c.reason)
		}
	}
}

// ADM-20, LIF-20, WSC-21, WSC-25
func TestAnyHistoryHasAtMostOnePTYAndEndsIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var s State
		var requested, started, killed, announced, reported int
		for now := range 30 {
			e := Event{
				Kind: Kind(rapid.IntRange(int(Open), int(Reported)).Draw(t, "kind")), Conn: Conn(rapid.IntRange(1, 3).Draw(t, "conn")),
				Now: at(now), Limits: limits, End: End{Reason: protocol.ReasonClientClosed},
			}
			if e.Kind == PTYStarted {
				if started == requested {
					continue
				}
				started++
			}
			before := s
			var effects Effects
			s, effects = Step(s, e)
			for counter, happened := range map[*int]bool{&requested: effects.StartPTY, &killed: effects.EndPTY, &announced: effects.ReportStarted, &reported: effects.ReportEnded} {
				if happened {
					*counter++
				}
			}
			switch {
			case requested > 1 || announced > started || reported > 1:
				t.Fatalf("%d PTYs, %d session.started, %d session.ended", requested, announced, reported)
			case s.Running() != (started > killed) || killed > started:
				t.Fatalf("%+v with %d PTYs started and %d ended", s, started, killed)
			case before.Phase == Ended && (s.Phase != Ended || s.End != before.End):
				t.Fatalf("an ended session became %+v", s)
			case s.Listed() != (announced == 1 && (s.Running() || s.Unreported)):
				t.Fatalf("%+v is listed: %v", s, s.Listed())
			case s.Phase == Active && s.Conn == 0, s.Phase == Detached && s.Conn != 0:
				t.Fatalf("the phase and the attachment disagree: %+v", s)
			}
		}
	})
}
