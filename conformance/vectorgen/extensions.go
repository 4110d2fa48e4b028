package main

import (
	"maps"
	"slices"
	"strings"
)

const bothExtensions = "resume,terminal"

// faultyLists are no lists of extensions, though each holds a known name.
var faultyLists = [][3]string{
	{"space", "a space follows the comma", "resume, terminal"},
	{"capital", "a name has a capital letter", "resume,Terminal"},
	{"twice", "a name comes twice", "resume,resume"},
	{"empty-name", "a comma ends the list", "resume,"},
	{"long-name", "a name has 33 characters", "resume," + strings.Repeat("a", 33)},
	{"many-names", "there are 17 names", "resume,a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p"},
}

func offers(f *file) {
	f.roles, f.rules, f.extension = "host server", "EXT-1 EXT-5", "resume"
	add := func(id, fault, offer, spoken string, answer ...string) {
		f.add(id, fault, obj{"offer", offer, "spoken", spoken}, obj{"answer", append([]string{}, answer...)})
	}
	add("all", "none: every name is spoken", "terminal,resume", bothExtensions, "resume", "terminal")
	add("unknown", "none: an unknown name is struck out", "later,resume", bothExtensions, "resume")
	add("prefix", "none: a name is compared whole", "resume-2,term", bothExtensions)
	add("largest", "none: 16 names, one of 32 characters", "resume,b,c,d,e,f,g,h,i,j,k,l,m,n,o,"+strings.Repeat("a", 32), bothExtensions, "resume")
	for _, list := range faultyLists {
		add(list[0], list[1], list[2], bothExtensions)
	}
}

func answers(f *file) {
	f.roles, f.rules, f.extension = "device", "EXT-1 EXT-6", "resume"
	add := func(id, fault, offered string, members obj, inForce ...string) {
		payload := obj{"v", 1, "host_version", "1.4.0", "profile", "shell"}.plus(members...)
		expected := obj{"ok", faultless(fault)}
		if faultless(fault) {
			expected = expected.with("in_force", append([]string{}, inForce...))
		}
		f.add(id, fault, obj{"offered", offered, "payload", hexOf(marshal(payload))}, expected)
	}
	add("none", "none: a host that speaks no extension", bothExtensions, nil)
	add("some", "none: a host that speaks one", bothExtensions, obj{"extensions", "resume"}, "resume")
	add("all", "none: the order carries no meaning", bothExtensions, obj{"extensions", "terminal,resume"}, "resume", "terminal")
	add("not-offered", "the answer holds a name that was not offered", "resume", obj{"extensions", bothExtensions})
	add("empty", "the list is empty", bothExtensions, obj{"extensions", ""})
	add("array", "the list is a JSON array", bothExtensions, obj{"extensions", []string{"resume"}})
	add("null", "the list is null", bothExtensions, obj{"extensions", nil})
	for _, list := range faultyLists {
		add(list[0], list[1], bothExtensions, obj{"extensions", list[2]})
	}
}

// extensionSamples are spelled out from the tables of frames.
var extensionSamples = map[string]string{
	"resume":   "08" + "01020304" + "0005060708090a0b" + "8c0d0e0f" + "00",
	"resumed":  "09" + "00000001" + "00000000000002bc" + "00040000" + "00" + "000000000000000e",
	"resumed+": "09" + "80000002" + "001fffffffffffff" + "00000000" + "01" + "0000000100000000",
	"ack":      "0a" + "0000000100000002" + "ffffffff",
	"detach":   "0b",
	"lock":     "1161",
	"terminal": "0c" + hexOf([]byte("TERM=vt100\n")),
}

func extensionFrames(f *file) {
	good := func(id, about, from, frame string, fields obj) {
		f.roles = "device host"
		f.add(id, "none: "+about, obj{"from", from, "in_force", bothExtensions, "frame", frame}, obj{"ok", true}.with(fields...))
	}
	bad := func(id, fault, from, inForce string, frame []byte) {
		f.roles = peer[from]
		f.judge(id, fault, obj{"from", from, "in_force", inForce, "frame", in(frame)})
	}
	s := extensionSamples
	f.rules, f.extension = "RES-1", "resume"
	good("resume/byte-order", "numbers are big-endian and unsigned", "device", s["resume"],
		obj{"type", "resume", "turn", 0x01020304, "output", 0x05060708090a0b, "room", 0x8c0d0e0f, "replay", false})
	good("resume/first-attach", "no turn and no position", "device", "08000000000000000000000000"+"0004000001",
		obj{"type", "resume", "turn", 0, "output", 0, "room", 262144, "replay", true})
	good("resumed/typical", "both streams go on", "host", s["resumed"],
		obj{"type", "resumed", "turn", 1, "output", 700, "room", 262144, "replay", false, "input", 14})
	good("resumed/largest", "a position of 2^53-1, and one past 32 bits", "host", s["resumed+"],
		obj{"type", "resumed", "turn", 0x80000002, "output", 1<<53 - 1, "room", 0, "replay", true, "input", 1 << 32})
	good("detach", "detach has no body", "device", s["detach"], obj{"type", "detach"})
	for _, from := range []string{"device", "host"} {
		good("ack/"+from, "a count past 32 bits", from, s["ack"], obj{"type", "ack", "received", 1<<32 + 2, "room", 0xffffffff})
		bad("ack/"+from+"/inexact", "received is 2^53", from, "resume", unhex("0a002000000000000000000000"))
	}
	bad("resume/replay-2", "replay is 2", "device", "resume", unhex("08000000010000000000000000"+"0004000002"))
	bad("resume/replay-with-position", "replay is 1 and output is not 0", "device", "resume", unhex("08000000010000000000000001"+"0004000001"))
	bad("resume/inexact", "output is 2^53", "device", "resume", unhex("08000000010020000000000000"+"0004000000"))
	bad("resumed/turn-0", "turn is 0", "host", "resume", unhex("0900000000"+s["resumed"][10:]))
	bad("resumed/replay-2", "replay is 2", "host", "resume", unhex(s["resumed"][:34]+"02"+s["resumed"][36:]))
	bad("resumed/inexact", "input is 2^53", "host", "resume", unhex(s["resumed"][:36]+"0020000000000000"))
	senders := map[string]string{"resume": "device", "resumed": "host", "ack": "host", "detach": "device"}
	for _, name := range slices.Sorted(maps.Keys(senders)) {
		from, frame := senders[name], unhex(s[name])
		f.rules = "RES-1"
		bad(name+"/too-long", "a byte follows the frame", from, "resume", append(slices.Clone(frame), 0))
		if len(frame) > 1 {
			bad(name+"/too-short", "the last byte is missing", from, "resume", frame[:len(frame)-1])
		}
		if name != "ack" {
			bad(name+"/misdirected", "a "+peer[from]+" sends it", peer[from], "resume", frame)
		}
		f.rules = "EXT-7"
		bad(name+"/not-in-force", "resume is not in force", from, "terminal", frame)
	}

	f.rules, f.extension = "TRM-1", "terminal"
	good("terminal/typical", "the body is kept as it is", "device", s["terminal"], obj{"type", "terminal", "data", s["terminal"][2:]})
	bad("terminal/no-body", "the body is empty", "device", "terminal", []byte{0x0c})
	bad("terminal/too-long", "the body has 1,025 bytes", "device", "terminal", append([]byte{0x0c}, fill('a', 1025)...))
	bad("terminal/misdirected", "a host sends it", "host", "terminal", unhex(s["terminal"]))
	f.rules = "EXT-7"
	bad("terminal/not-in-force", "terminal is not in force", "device", "resume", unhex(s["terminal"]))
	bad("unknown-type", "the type is 0x0d", "host", bothExtensions, []byte{0x0d})
}

func extensionOrders(f *file) {
	var from, inForce string
	add := func(id, fault, names string) {
		frames, accepted := sampleOrder(names)
		f.add(from+"/"+id, fault, obj{"from", from, "in_force", inForce, "frames", frames}, obj{"accepted", accepted})
	}
	from, inForce, f.roles, f.rules, f.extension = "device", "resume", "host", "RES-2", "resume"
	add("whole", "none: a whole attachment", "resume start data ack resize detach")
	add("no-resume", "start comes without resume", "!start")
	add("resume-twice", "resume comes twice", "resume !resume")
	add("late-resume", "a second resume follows start", "resume start !resume")
	add("ack-first", "ack comes before start", "resume !ack start")
	add("after-detach", "data follows detach", "resume start detach !data")
	add("after-close", "ack follows close", "resume start close !ack")
	inForce, f.rules, f.extension = bothExtensions, "TRM-1", "terminal"
	add("terminal", "none: terminal lies between resume and start", "resume terminal start data")
	add("terminal-first", "terminal comes before resume", "!terminal resume start")
	inForce = "terminal"
	add("terminal-alone", "none: terminal needs no other extension", "terminal start data")
	add("terminal-left-out", "none: terminal is optional", "start data")
	add("terminal-twice", "terminal comes twice", "terminal !terminal start")
	add("late-terminal", "terminal follows start", "start !terminal")

	from, inForce, f.roles, f.rules, f.extension = "host", "resume", "device", "RES-2", "resume"
	add("whole", "none: signs of life, then output and the exit code", "ack ack resumed data ack exit")
	add("replay", "none: a replay that resumed has announced", "resumed+ replay_begin data ack data replay_end data exit")
	add("data-first", "data comes before resumed", "ack !data")
	add("exit-first", "exit comes before resumed", "!exit")
	add("resumed-twice", "resumed comes twice", "resumed !resumed")
	add("replay-unannounced", "a replay comes although resumed has replay = 0", "resumed !replay_begin")
	add("replay-missing", "data comes where resumed has announced a replay", "resumed+ !data")
	add("exit-in-replay", "exit comes before replay_end", "resumed+ replay_begin !exit")
	add("after-exit", "ack follows exit", "resumed exit !ack")
}

func terminalFacts(f *file) {
	f.roles, f.rules, f.extension = "host", "TRM-2", "terminal"
	add := func(id, fault, body string, facts ...string) {
		f.add(id, fault, obj{"body", hexOf([]byte(body))}, obj{"facts", append([]string{}, facts...)})
	}
	add("typical", "none: three facts", "TERM=xterm-ghostty\nCOLORTERM=truecolor\nLANG=sr_RS.UTF-8@latin\n",
		"TERM=xterm-ghostty", "COLORTERM=truecolor", "LANG=sr_RS.UTF-8@latin")
	add("longest", "none: a value of 64 characters", "LC_TIME="+strings.Repeat("a", 64)+"\n", "LC_TIME="+strings.Repeat("a", 64))
	add("twice", "a name comes twice", "TERM=vt100\nTERM=vt220\n", "TERM=vt100")
	for _, line := range [][3]string{
		{"other-name", "a name is not in the table", "LD_PRELOAD=x.so\n"},
		{"small-name", "a name is in lower case", "term=vt100\n"},
		{"slash", "a value holds a slash", "LANG=a/../../x\n"},
		{"dot", "a value begins with a dot", "TERM=..\n"},
		{"empty", "a value is empty", "TERM=\n"},
		{"too-long", "a value has 65 characters", "TERM=" + strings.Repeat("a", 65) + "\n"},
		{"return", "a line ends with a carriage return", "TERM=vt100\r\n"},
		{"unended", "the last line has no end", "TERM=vt100"},
	} {
		add(line[0], line[1], "COLORTERM=24bit\n"+line[2], "COLORTERM=24bit")
	}
}
