package main

// deadlines gives its times in minutes, or in milliseconds where one of them decides.
func deadlines(f *file) {
	const m, day = 60_000, 86_400_000
	f.roles, f.extension = "device", "limits"
	latest, latestReason, idle, outputCounts := 720*m, "max_duration", 30*m, false
	add := func(id, about string, sinceAnswer, sinceInput, sinceOutput, left int, reason string, warn bool) {
		f.add(id, "none: "+about, obj{"latest_in_ms", latest, "latest_reason", latestReason, "idle_timeout_ms", idle, "output_counts", outputCounts,
			"since_answer_ms", sinceAnswer, "since_input_ms", sinceInput, "since_output_ms", sinceOutput}, obj{"in_ms", left, "reason", reason, "warn", warn})
	}
	f.rules = "LIM-9 LIM-10"
	add("typing", "input has just been sent", m, 0, 0, 30*m, "idle_timeout", false)
	add("before-warning", "the end is 5 minutes and 1 ms away", m, 25*m-1, 0, 5*m+1, "idle_timeout", false)
	add("output-ignored", "the end is 5 minutes away, and output does not count", m, 25*m, 0, 5*m, "idle_timeout", true)
	add("overdue", "the deadline has passed", m, 31*m, 0, 0, "idle_timeout", true)
	add("old-answer", "the latest end is counted from the answer", 716*m, 0, 0, 4*m, "max_duration", true)
	add("equal", "both times are equal", 700*m, 10*m, 0, 20*m, "max_duration", false)
	outputCounts = true
	add("output-counts", "output is later than input", m, 600*m, 2*m, 28*m, "idle_timeout", false)
	add("input-still-counts", "input is later than output", m, 2*m, 600*m, 28*m, "idle_timeout", false)
	idle, outputCounts = 4*m, false
	add("short-limit", "a limit of 4 minutes is not half over", 0, 2*m-1, 0, 2*m+1, "idle_timeout", false)
	add("short-limit-half", "a limit of 4 minutes is half over", 0, 2*m, 0, 2*m, "idle_timeout", true)
	latest, latestReason = 3*m, "session_revoked"
	add("login", "the login expires first, and its warning is not halved", 0, 0, 0, 3*m, "session_revoked", true)
	latest, latestReason, idle = 90*day, "max_duration", 30*day
	add("long", "the times do not fit 31 bits", day, day, day, 29*day, "idle_timeout", false)
}
