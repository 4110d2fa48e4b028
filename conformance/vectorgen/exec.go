package main

import (
	"maps"
	"slices"
)

const execInForce = "resume,terminal,exec"

// execSamples are spelled out from the table of frames.
var execSamples = map[string]string{
	"command":  "0d" + hexOf([]byte("wc -c")),
	"eof":      "0e",
	"signal":   "0f" + "0f" + "80010203",
	"shut":     "10" + "01",
	"resumed1": "09" + "00000001" + "00000000000002bc" + "00040000" + "01" + "0000000000000000",
	"resumed2": "09" + "00000002" + "0000000000000000" + "00040000" + "00" + "0000000000000000",
}

func execFrames(f *file) {
	inForce := execInForce
	good := func(id, about string, frame []byte, fields ...any) {
		f.roles = "device host"
		f.add(id, "none: "+about, obj{"from", "device", "in_force", inForce, "frame", in(frame)}, obj{"ok", true}.with(fields...))
	}
	bad := func(id, fault, from string, frame []byte) {
		f.roles = peer[from]
		f.judge(id, fault, obj{"from", from, "in_force", inForce, "frame", in(frame)})
	}
	command := func(id, about string, text []byte) {
		good("command/"+id, about, append([]byte{0x0d}, text...), "type", "command", "data", out(text))
	}
	f.rules, f.extension = "EXE-1", "exec"
	command("typical", "the body is kept as it is", []byte("wc -c"))
	command("bytes", "a command need not be UTF-8, and may hold a new line", []byte("cat caf\xe9\nls"))
	command("largest", "65,518 bytes", fill('a', 65518))
	good("eof", "eof has no body", unhex(execSamples["eof"]), "type", "eof")
	good("signal/byte-order", "the count is big-endian and unsigned", unhex(execSamples["signal"]), "type", "signal", "signal", 15, "count", 0x80010203)
	for _, n := range []byte{1, 2, 3, 9, 10, 12} {
		good("signal/"+hexOf([]byte{n}), "a signal of the table", []byte{0x0f, n, 0, 0, 0, 1}, "type", "signal", "signal", int(n), "count", 1)
	}
	good("shut/output", "stream 1", unhex("1001"), "type", "shut", "stream", 1)
	good("shut/error-output", "stream 2", unhex("1002"), "type", "shut", "stream", 2)
	for _, c := range [][3]string{
		{"command/empty", "the body is empty", "0d"},
		{"command/zero", "the body holds a 0", "0d6c73002d6c"},
		{"eof/too-long", "a byte follows the frame", "0e00"},
		{"signal/too-short", "the last byte is missing", "0f02000001"},
		{"signal/too-long", "a byte follows the frame", "0f020000000100"},
		{"signal/zero", "the signal is 0", "0f0000000001"},
		{"signal/unknown", "signal 19 is not in the table", "0f1300000001"},
		{"signal/count-0", "the count is 0", "0f0200000000"},
		{"shut/too-short", "the body is empty", "10"},
		{"shut/too-long", "a byte follows the frame", "100100"},
		{"shut/input", "the stream is 0", "1000"},
		{"shut/unknown", "the stream is 3", "1003"},
	} {
		bad(c[0], c[1], "device", unhex(c[2]))
	}
	for _, name := range []string{"command", "eof", "signal", "shut"} {
		inForce, f.rules = execInForce, "EXE-1"
		bad(name+"/misdirected", "a host sends it", "host", unhex(execSamples[name]))
		inForce, f.rules = bothExtensions, "EXT-7"
		bad(name+"/not-in-force", "exec is not in force", "device", unhex(execSamples[name]))
	}
	inForce, f.rules, f.extension = "exec-pty", "EXE-1", "exec-pty"
	command("on-pty", "exec-pty needs no other extension", []byte("top"))
	for _, name := range []string{"eof", "signal", "shut"} {
		bad(name+"/on-pty", "only exec-pty is in force", "device", unhex(execSamples[name]))
	}
}

func execOrders(f *file) {
	var from, inForce string
	add := func(id, fault, names string) {
		frames, accepted := sampleOrder(names)
		f.add(from+"/"+id, fault, obj{"from", from, "in_force", inForce, "frames", frames}, obj{"accepted", accepted})
	}
	from, inForce, f.roles, f.rules, f.extension = "device", execInForce, "host", "EXE-2", "exec"
	add("whole", "none: a whole attachment", "resume terminal command start data signal eof ack shut shut signal resize close")
	add("no-command", "start comes without command", "resume !start")
	add("no-resume", "command comes without resume", "!command start")
	add("command-twice", "command comes twice", "resume command !command")
	add("late-command", "a second command follows start", "resume command start !command")
	add("late-terminal", "terminal follows command", "resume command !terminal")
	add("early-eof", "eof comes before start", "resume command !eof")
	add("after-eof", "data follows eof", "resume command start eof ack !data")
	add("eof-twice", "eof comes twice", "resume command start eof !eof")
	add("detach", "a device detaches", "resume command start !detach")
	from, f.roles, f.rules = "host", "device", "EXE-2 EXE-12"
	add("whole", "none: signs of life, then output and the exit code", "ack resumed data ack exit")
	add("replay", "resumed has replay = 1", "!resumed1")
	add("other-turn", "resumed has turn 2", "!resumed2")

	from, inForce, f.roles, f.rules, f.extension = "device", "resume,exec-pty", "host", "EXE-2", "exec-pty"
	add("on-pty", "none: on a PTY a device may detach", "resume command start data resize detach")
	inForce = "exec-pty"
	add("on-pty-alone", "none: exec-pty needs no other extension", "command start data close")
	add("on-pty-no-command", "start comes without command", "!start")
}

func execOutputs(f *file) {
	f.roles, f.rules, f.extension = "device", "EXE-10", "exec"
	good := func(id, about string, stdout, stderr []byte, bodies ...any) {
		f.add(id, "none: "+about, obj{"bodies", append([]any{}, bodies...)}, obj{"ok", true, "stdout", out(stdout), "stderr", out(stderr)})
	}
	good("nothing", "a program prints nothing", nil, nil)
	good("both", "one frame holds three records", []byte("abde"), []byte("c"), "0100026162"+"02000163"+"0100026465")
	good("bytewise", "every frame holds one byte", []byte("ab"), []byte("c"), "01", "00", "02", "61", "62", "02", "00", "01", "63")
	good("cut-header", "frames end inside a length", []byte("ab"), []byte("c"), "0100", "0261620200", "0163")
	good("binary", "the bytes look like a record, and like escape sequences", []byte("\x02\x00\x01\xff\x1b]52\r\n"), nil, "01000a020001ff1b5d35320d0a")
	good("byte-order", "the length is big-endian", nil, fill('e', 258), "020102", in(fill('e', 258)))
	good("largest", "a record is longer than a frame", fill('a', 65535), nil, "01ffff", in(fill('a', 65518)), in(fill('a', 17)))
	faults := map[string][2]string{
		"stream-0":       {"the stream is 0", "00000161"},
		"stream-3":       {"the second record's stream is 3", "01000161" + "03000162"},
		"empty":          {"the length is 0", "010000"},
		"exit-in-header": {"exit comes inside the first three bytes", "01000161" + "0200"},
		"exit-in-record": {"exit comes before a record's last byte", "0100036162"},
	}
	for _, id := range slices.Sorted(maps.Keys(faults)) {
		f.judge(id, faults[id][0], obj{"bodies", []string{faults[id][1]}})
	}
}
