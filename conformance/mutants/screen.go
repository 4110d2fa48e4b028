package main

const screenModel = "../internal/screen/"

var deviceScreenMutants = []mutant{
	{"does not offer the screen that it names", "screen/replay", "EXT-1",
		terminal + ".go", "!t.options.RawReplay", "false"},
}

var hostScreenMutants = []mutant{
	{"replays bytes in place of the screen", "screen/long-ago", "SCR-2",
		sessions + "output.go", "dump != nil", "false"},
	{"forgets the saved cursor", "screen/saved-cursor", "SCR-2",
		screenModel + "dump.go", "} else if c.set {", "} else if false {"},
	{"forgets a pending wrap", "screen/pending-wrap", "SCR-2",
		screenModel + "dump.go", "d.printed || d.wrapDue", "d.printed"},
	{"drops a sequence that is cut", "screen/cut-sequence", "SCR-3",
		screenModel + "dump.go", "return append(d.out, s.pending...)", "return d.out"},
	{"replays for the old size", "screen/cropped", "SCR-4",
		sessions + "resume.go", "s.fitScreen(c)", ""},
	{"does not follow a resize", "screen/resized", "SCR-4",
		sessions + "input.go", "s.fitScreen(c)", ""},
	{"rings old bells", "screen/only-once", "SCR-5",
		sessions + "output.go", "return dump", "return append(s.scrollback.Replay()[1], dump...)"},
	{"replays bytes to a device that resumes", "screen/with-resume", "SCR-6",
		sessions + "resume.go", "r.replay = s.replayFor(c)", "r.replay = s.scrollback.Replay()[1]"},
	{"replays the screen unasked", "screen/not-in-force", "FRM-10",
		sessions + "output.go", "c.inForce.Has(protocol.ExtScreen)", "true"},
}
