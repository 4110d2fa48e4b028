package hostcases

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/internal/screen"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
	"bothy.example/terminal/vectors"
)

const screenCase = "screen/lines"

// A watched session has a terminal that never left. A replay is judged by what it draws, and never by its bytes.
type watched struct {
	*session
	stayed     *screen.Screen
	cols, rows int
	inForce    protocol.Extensions
	printed    string // on the latest channel
}

func (r *run) watched(inForce protocol.Extensions, cols, rows int, first ...[]byte) *watched {
	a, flow := r.agree(r.newOpen(), inForce, inForce)
	flow.Send(append(first, peer.Start(uint16(cols), uint16(rows)))...)
	return &watched{session: &session{r.started(a), flow, a.Attempt.Claims["dev"]}, stayed: screen.New(cols, rows, 1<<20), cols: cols, rows: rows, inForce: inForce}
}

// shows has the program print, and fails unless those very bytes arrive.
func (w *watched) shows(output string) *watched {
	w.print(output)
	w.stayed.Write([]byte(output))
	w.printed += output
	w.flow.Expect("SCR-3", w.printed)
	return w
}

func (w *watched) resize(cols, rows int) {
	w.cols, w.rows = cols, rows
	w.stayed.Resize(cols, rows)
}

func (w *watched) comeBack(cols, rows int, first ...[]byte) *watched {
	w.cut()
	w.Attachment, w.flow = w.r.agree(with(w.newAttach(), claim("dev", w.device)), w.inForce, w.inForce)
	w.flow.Send(append(first, peer.Start(uint16(cols), uint16(rows)))...)
	w.resize(cols, rows)
	w.printed = ""
	return w
}

func (w *watched) replayed() string {
	w.flow.Await("FRM-10", frame.ReplayEnd)
	return peer.Read(w.r.Script, func() string { return string(w.flow.Replayed) })
}

// expectSameScreen has the program go on after the replay, and compares the two terminals.
func (w *watched) expectSameScreen(then string) {
	attached := screen.New(w.cols, w.rows, 0)
	attached.Write([]byte(w.replayed() + then))
	w.shows(then)
	describe := func(v screen.View) string {
		modes := strings.Split(v.Modes, "\x1b")
		slices.Sort(modes)
		return fmt.Sprintf("the rows %q, the cursor at %d,%d and the modes %q", v.Rows, v.X, v.Y, modes[1:])
	}
	peer.Equal(w.r.Script, w.r.Rule, "after the replay", describe(w.stayed.View()), describe(attached.View()))
}

func screenCases() (cases []suite.Case, _ error) {
	text, err := vectors.Files.ReadFile("extensions/screen.json")
	if err != nil {
		return nil, err
	}
	all, err := vectors.Parse(text)
	for _, v := range all {
		c := live(v.ID, strings.Join(v.Requirements, " "), "the vector of this name, on real connections", func(r *run) {
			var in struct {
				Cols, Rows   int
				AttachCols   int `json:"attach_cols"`
				AttachRows   int `json:"attach_rows"`
				Output, Then adapter.Hex
			}
			r.check(json.Unmarshal(v.Input, &in))
			r.watched(protocol.ExtScreen, in.Cols, in.Rows).shows(string(in.Output)).comeBack(in.AttachCols, in.AttachRows).expectSameScreen(string(in.Then))
		})
		if v.ID != screenCase {
			c = c.TwinOf(screenCase)
		}
		cases = append(cases, c)
	}
	withResume := live("screen/with-resume", "SCR-6", "a device that resumes gets no replay, and one without a position gets the screen", func(r *run) {
		const drawn, redrawn = "0123456789abc\r\n", "\x1b[Aagain\r\n"
		w := r.watched("screen,resume", 20, 5, opened.Resume(ample)).shows(drawn)
		at := peer.Position{Turn: 1, Output: uint64(len(drawn))}
		w.comeBack(20, 5, at.Resume(ample)).expectResumed(r.Rule, at)
		w.shows(redrawn).comeBack(10, 5, peer.Position{Replay: true}.Resume(ample))
		w.expectResumed(r.Rule, peer.Position{Turn: 2, Output: uint64(len(drawn + redrawn)), Replay: true})
		w.expectSameScreen("$")
	})
	withResume.Also = protocol.ExtResume
	for _, c := range []suite.Case{
		withResume,
		live("screen/long-ago", "SCR-2", "a frame is still there after 2 MB of changes to one field", func(r *run) {
			output := "\x1b[?1049h\x1b[Hthe frame" + strings.Repeat("\x1b[2H"+strings.Repeat("0", 60), 32_000)
			r.watched(protocol.ExtScreen, 80, 5).shows(output).comeBack(80, 5).expectSameScreen("\r1")
		}),
		live("screen/resized", "SCR-4", "output is read at the size of the latest resize", func(r *run) {
			w := r.watched(protocol.ExtScreen, 20, 5)
			w.flow.Send(peer.Resize(10, 5), peer.Data("sized"))
			w.program.expectInput(r.Rule, "sized")
			w.resize(10, 5)
			w.shows("\x1b[99Gx\r\n").comeBack(20, 5).expectSameScreen("$")
		}),
		live("screen/only-once", "SCR-5", "bells, queries, notifications and the clipboard are not replayed, and the host answers nothing", func(r *run) {
			once := []string{"\a", "\x1b[6n", "\x1b[c", "\x1b]11;?", "\x1b]9;call", "\x1b]52;c;aGk="}
			w := r.watched(protocol.ExtScreen, 20, 5).shows(strings.Join(once, "\x1b\\")+"\x1b\\text").comeBack(20, 5)
			for _, sequence := range once {
				if replay := w.replayed(); strings.Contains(replay, sequence) {
					r.Fail(r.Rule, fmt.Sprintf("a replay without %q", sequence), "%s", peer.Quote(replay))
				}
			}
			w.exchange()
		}),
		live("screen/largest", "SCR-7", "the largest window and the largest counts leave the session working", func(r *run) {
			w := r.watched(protocol.ExtScreen, 65535, 65535).shows(strings.Repeat("x\x1b[2147483647b\x1b[65535;65535H\x1b[65535L\x1b[65535S\x1b#8", 50))
			w.comeBack(65535, 65535).replayed()
			w.exchange()
		}),
		live("screen/not-in-force", "EXT-7 FRM-10", "an attach without the offer gets the program's bytes", func(r *run) {
			const output = "one\a\rtwo"
			r.watched(protocol.ExtScreen, 20, 5).shows(output).cut().rejoinPlain().expectReplay(output)
		}).In(protocol.ExtScreen),
	} {
		cases = append(cases, c.TwinOf(screenCase))
	}
	return cases, err
}
