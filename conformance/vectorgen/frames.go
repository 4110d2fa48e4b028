package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const maxData = 65518

var peer = map[string]string{"device": "host", "host": "device"}

// goodFrame is a valid frame, with its bytes spelled out from the table of frames.
type goodFrame struct {
	id, about, from string
	bytes           []byte
	fields          obj
}

func goodFrames() []goodFrame {
	size := func(name string, cols, rows int) obj { return obj{"type", name, "cols", cols, "rows", rows} }
	exit := func(code int) obj { return obj{"type", "exit", "exit_code", code} }
	all := []goodFrame{
		{"start/typical", "80 columns and 24 rows", "device", unhex("0100500018"), size("start", 80, 24)},
		{"start/smallest", "one column and one row", "device", unhex("0100010001"), size("start", 1, 1)},
		{"start/largest", "sizes are unsigned", "device", unhex("01ffffffff"), size("start", 65535, 65535)},
		{"resize/byte-order", "sizes are big-endian, columns first", "device", unhex("0301020304"), size("resize", 258, 772)},
		{"resize/zero-low-bytes", "256 is not zero", "device", unhex("0301000100"), size("resize", 256, 256)},
		{"close", "close has no body", "device", unhex("04"), obj{"type", "close"}},
		{"exit/zero", "a clean exit", "host", unhex("0500000000"), exit(0)},
		{"exit/byte-order", "the code is big-endian", "host", unhex("0501020304"), exit(16909060)},
		{"exit/signal", "a code above 127 stays positive", "host", unhex("0500000089"), exit(137)},
		{"exit/minus-one", "the code is signed", "host", unhex("05ffffffff"), exit(-1)},
		{"exit/lowest", "the lowest code", "host", unhex("0580000000"), exit(-2147483648)},
		{"exit/highest", "the highest code", "host", unhex("057fffffff"), exit(2147483647)},
		{"replay-begin", "replay_begin has no body", "host", unhex("06"), obj{"type", "replay_begin"}},
		{"replay-end", "replay_end has no body", "host", unhex("07"), obj{"type", "replay_end"}},
	}
	for _, from := range []string{"device", "host"} {
		data := func(id, about string, body []byte) {
			all = append(all, goodFrame{"data/" + from + "/" + id, about, from, append([]byte{2}, body...), obj{"type", "data"}})
		}
		data("one-byte", "the shortest body, a zero byte", []byte{0})
		data("not-text", "bytes pass unchanged: line ends, invalid UTF-8, half a character", []byte("a\r\n\xff\x1b[\xe2\x82"))
		data("largest", "the longest body", fill('a', maxData))
	}
	return all
}

func (g goodFrame) withData(write func([]byte) any) obj {
	if g.fields.get("type") != "data" {
		return g.fields
	}
	return g.fields.with("data", write(g.bytes[1:]))
}

func frameEncodings(f *file) {
	for _, g := range goodFrames() {
		f.roles, f.rules = g.from, "FRM-1"
		if strings.HasPrefix(g.id, "data/host/") {
			continue
		}
		if rest, ok := strings.CutPrefix(g.id, "data/device/"); ok {
			f.roles, g.id = "device host", "data/"+rest
		}
		f.add(g.id, "none: "+g.about, g.withData(in), obj{"frame", out(g.bytes)})
	}
}

func frameDecodings(f *file) {
	for _, g := range goodFrames() {
		f.roles, f.rules = peer[g.from], "FRM-1"
		f.add(g.id, "none: "+g.about, obj{"from", g.from, "frame", in(g.bytes)}, obj{"ok", true}.with(g.withData(out)...))
	}
	bad := func(rule, from, id, fault string, frame []byte) {
		f.roles, f.rules = peer[from], rule
		f.judge(id, fault, obj{"from", from, "frame", in(frame)})
	}
	for _, from := range []string{"device", "host"} {
		bad("FRM-2", from, "empty/"+from, "the frame has no bytes", nil)
		for _, frame := range []string{"00", "08", "8261", "ff"} {
			bad("FRM-2", from, "unknown-type/"+from+"/"+frame[:2], "the type is 0x"+frame[:2], unhex(frame))
		}
		bad("FRM-4", from, "data/"+from+"/no-body", "the body is empty", []byte{2})
		bad("FRM-4", from, "data/"+from+"/too-long", "the body has 65,519 bytes", append([]byte{2}, fill('a', maxData+1)...))
	}
	senders := map[string]string{"start": "device", "resize": "device", "close": "device", "exit": "host", "replay_begin": "host", "replay_end": "host"}
	for _, name := range slices.Sorted(maps.Keys(senders)) {
		from, frame, id := senders[name], unhex(sampleFrames[name]), slug(name)
		bad("FRM-3", peer[from], id+"/misdirected", fmt.Sprintf("a %s sends %s", peer[from], name), frame)
		bad("FRM-4", from, id+"/too-long", "a byte follows the frame", append(slices.Clone(frame), 0))
		if len(frame) > 1 {
			bad("FRM-4", from, id+"/too-short", "the body has 3 bytes", frame[:4])
			bad("FRM-4", from, id+"/no-body", "the body is empty", frame[:1])
		}
		if name == "start" || name == "resize" {
			bad("FRM-4", from, id+"/zero-columns", "the number of columns is 0", []byte{frame[0], 0, 0, 0, 24})
			bad("FRM-4", from, id+"/zero-rows", "the number of rows is 0", []byte{frame[0], 0, 80, 0, 0})
		}
	}
}

var sampleFrames = map[string]string{
	"start": "0100500018", "data": "026869", "resize": "0300840032", "close": "04",
	"exit": "0500000007", "replay_begin": "06", "replay_end": "07", "unknown": "08",
}

// sampleOrder returns the named frames. In names, "!" marks the first that is refused.
func sampleOrder(names string) (frames []string, accepted int) {
	accepted = len(strings.Fields(names))
	for i, name := range strings.Fields(names) {
		if name[0] == '!' {
			accepted, name = i, name[1:]
		}
		frames = append(frames, cmp.Or(sampleFrames[name], extensionSamples[name], execSamples[name]))
	}
	return frames, accepted
}

func frameOrders(f *file) {
	var from string
	add := func(id, fault, att, names string) entry {
		frames, accepted := sampleOrder(names)
		return f.add(from+"/"+id, fault, obj{"from", from, "att", att, "frames", frames}, obj{"accepted", accepted})
	}
	from, f.roles, f.rules = "device", "host", "FRM-5"
	add("whole", "none: a whole session", "open", "start data resize data close")
	add("attach", "none: an attach begins with start too", "attach", "start resize data")
	add("data-first", "data comes before start", "open", "!data start")
	add("resize-first", "resize stands in for start", "attach", "!resize data")
	add("close-first", "close comes before start", "open", "!close")
	add("start-twice", "start comes twice in a row", "open", "start !start")
	add("start-again", "a second start follows data", "attach", "start data !start data")
	f.rules = "FRM-11"
	add("data-after-close", "data follows close", "open", "start close !data").hardened()
	add("resize-after-close", "resize follows close", "open", "start close !resize").hardened()

	from, f.roles, f.rules = "host", "device", "FRM-9"
	add("whole", "none: output, then the exit code", "open", "data data exit")
	add("exit-alone", "none: a program may end without output", "open", "exit")
	f.rules = "FRM-10"
	add("replay", "none: the scrollback, then live output", "attach", "replay_begin data data replay_end data exit")
	add("empty-replay", "none: an empty scrollback has no data frame", "attach", "replay_begin replay_end data")
	f.rules = "FRM-2"
	add("unknown-type", "a frame of unknown type lies between good ones", "open", "data !unknown data")
	f.rules = "FRM-11"
	add("data-after-exit", "data follows exit", "open", "data exit !data").hardened()
	add("exit-twice", "exit comes twice", "open", "exit !exit").hardened()
	add("late-replay", "replay_begin follows data", "open", "data !replay_begin").hardened()
	add("nested-replay", "replay_begin comes inside a replay", "attach", "replay_begin !replay_begin").hardened()
	add("second-replay", "a second replay begins", "attach", "replay_begin replay_end !replay_begin").hardened()
	add("end-without-begin", "replay_end comes with no replay open", "attach", "!replay_end").hardened()
	add("end-twice", "replay_end comes twice", "attach", "replay_begin replay_end !replay_end").hardened()
	add("exit-in-replay", "exit comes before replay_end", "attach", "replay_begin data !exit").hardened()
}
