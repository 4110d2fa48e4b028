package main

const (
	execDevice = "device/exec.go"
	ptyHelper  = "internal/host/asuser/ptyhelper/"
)

var deviceExecMutants = []mutant{
	{"starts a shell in place of the command", "exec/declined/resume", "EXE-4",
		execDevice, "answer.Exec() == kind", always},
	{"takes exec without resume", "exec/declined/exec", "EXE-4",
		execDevice, "answer.Has(protocol.ExtResume)", always},
	{"takes exit inside a record", "exec/refuse/exit-in-record", "EXE-10",
		execDevice, "!t.records.Whole()", never},
	{"takes a replay of a command's output", "exec/refuse/replay", "EXE-12",
		"protocol/frame/exec.go", "!f.Replay", always},
	{"holds a command's input", "exec/never-held", "EXE-12",
		stream + "input.go", "!in.isData", always},
	{"lets eof overtake input", "exec/overtaking", "EXE-13",
		stream + "exec.go", "d.input.ready() == 0", always},
	{"does not repeat eof", "exec/eof-again", "EXE-13",
		stream + "exec.go", "c.told.EOF = d.input.ready() == 0", "SAME\nif c.told.EOF {\ndefer func() { w.EOF, c.told.EOF = false, false }()\n}"},
	{"counts no signals", "exec/signals", "EXE-14",
		stream + "exec.go", "Count: count", "Count: min(count, 1)"},
	{"delivers a stream that is shut", "exec/shut", "EXE-15",
		execDevice, "!p.isShut(stream)", always},
}

var hostExecMutants = []mutant{
	{"runs commands under any profile", "exec/other-profiles", "EXT-3",
		sessions + "exec.go", "p.Kind == protocol.KindShell", always},
	{"has no switch for commands", "exec/turned-off", "EXT-3",
		sessions + "exec.go", "t.Config().AllowExec", always},
	{"answers exec without resume", "exec/answer", "EXT-3",
		sessions + "exec.go", "!inForce.Has(protocol.ExtResume)", never},
	{"mends a command that is not UTF-8", "exec/line", "EXE-8",
		ptyHelper + "account.go", `"-c"}, c.Line`, `"-c"}, []byte(string([]rune(string(c.Line))))`},
	{"drops a command's output after 30 s", "exec/keeps-output-for-long", "EXE-11",
		stream + "host.go", "case h.keepsAll", never},
	{"gives a command to another device", "exec/refuse/another-device", "EXE-11",
		stream + "host.go", "if h.keepsAll", never},
	{"gives a command's records to a terminal", "exec/refuse/terminal", "EXE-11",
		sessions + "resume.go", "c.inForce.Has(protocol.ExtExec) != s.exec.Piped", never},
	{"closes the input before all is written", "exec/input", "EXE-13",
		sessions + "exec.go", "!s.input.writing", always},
	{"takes data after eof", "exec/refuse/data-after-eof", "EXE-13",
		sessions + "resume.go", "s.exec.Granted.EOF", never},
	{"sends a repeated signal again", "exec/signal/once", "EXE-14",
		sessions + "exec.go", "isNew && f.Type == frame.Signal", "f.Type == frame.Signal"},
	{"signals the leader alone", "exec/signal/each", "EXE-14",
		ptyHelper + "command_linux.go", "unix.Kill(-group,", "unix.Kill(group,"},
	{"does not shut a pipe", "exec/shut", "EXE-15",
		sessions + "exec.go", "s.shut(f.Stream)", unless},
	{"waits for a process that is silent", "exec/left-behind", "EXE-16",
		"internal/host/helper/pipes.go", "p.emits.Load() == before", never},
	{"takes a download for idle", "exec/idle", "EXE-18",
		sessions + "resume.go", "if s.exec.Piped", never},
}

var serverExecMutants = []mutant{
	{"does not audit that a command ran", "exec/kind", "EXE-5",
		serverSessions + "open.go", `o.event.Set("exec", true)`, unless},
	{"lets a command run under any profile", "exec/rules", "EXE-5",
		serverAuthz + "authz.go", "h.kind(r.Profile) != protocol.KindShell", never},
	{"lets another device take a command", "exec/attach", "EXE-6",
		serverAuthz + "authz.go", "r.Attach.Origin.Device != r.Origin.Device", never},
	{"lets a shell start in place of a command", "exec-pty/attach", "EXE-6",
		serverAuthz + "authz.go", "r.Kind == protocol.ExtExecPTY && !r.Starts()", "r.Kind == protocol.ExtExecPTY"},
	{"takes a download for idle", "exec/ack-is-input", "EXE-18",
		serverRelay + "pipe.go", "p.limits.AcksAreInput", never},
}
