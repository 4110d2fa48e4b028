package main

var hostLimitMutants = []mutant{
	{"lets a hello replace its own limits", "limits/kept", "LIM-5",
		"internal/host/sessions/table.go", "own := t.terms; own.OwnLimits", never},
	{"does not count output", "limits/output-counts", "LIM-6",
		"internal/host/lifecycle/lifecycle.go", "l.Printed.After(s.LastInput)", never},
}

var serverLimitMutants = []mutant{
	{"takes a limit above its ceiling", "limits/refused", "LIM-1",
		serverHosts + "limits.go", "*ms > ceiling", never},
	{"shows limits that the host ignores", "limits/host-without", "LIM-2",
		serverHosts + "limits.go", "if l.Ignored", never},
	{"leaves an attached session under its old limits", "limits/running", "LIM-3",
		serverSessions + "link.go", "r.Version <= l.limitsAsOf", always},
	{"gives a name unasked", "limits/names", "LIM-11",
		serverSessions + "limits.go", `req.URL.Query().Get("with") != "limits"`, never},
	{"previews only the sessions that end at once", "limits/preview", "LIM-13",
		serverSessions + "preview.go", "!next.At.Before(v.Deadline.At)", always},
}
