package main

// hostStateMutants go wrong on the second occasion: an attach, a later timer, a crash.
var hostStateMutants = []mutant{
	{"does not compare the cek of an attach", "attach/every-check", "ADM-13",
		admission, "if claims.Cek != sha256", "if claims.Att == token.Open && claims.Cek != sha256"},
	{"lets a displaced attachment end the new one", "limit/displaced", "LIF-14",
		lifecycle, "if s.Conn == e.Conn {", "if true {"},
	{"keeps the opening deadline after start", "limit/deadline-after-start", "ADM-19",
		sessions + "serve.go", "c.socket.SetReadDeadline(time.Time{})", ""},
	{"counts sessions that have no PTY", "limit/heartbeat-count", "WSC-16",
		sessions + "reports.go", "if s.state.Running() {", "if true {"},
	{"admits a token that it could not store", "crash/spent-not-stored", "ADM-16",
		sessions + "admit.go", "if err != nil { // ADM-16", "if err != nil && false {"},
	{"starts a PTY although the binding was not stored", "crash/bound-not-stored", "ADM-21",
		sessions + "start.go", "err != nil { // ADM-21", "errors.Is(err, state.ErrBound) {"},
	{"believes the profile in session.open", "control/profile-of-the-token", "ADM-20",
		sessions + "serve.go", "for err = s.handshake(c); err == nil; {", "for err = s.handshake(c); err == nil; {\nc.claims.Prf = m.Profile"},
	{"asks for no confirmation of an attach", "confirm/attach", "HST-16",
		sessions + "serve.go", "if s.table.Config().RequireLocalConfirm {", `if s.table.Config().RequireLocalConfirm && c.claims.Att == "open" {`},
	{"is silent while it waits for a confirmation", "resume/flow/signs-while-confirming", "RES-18",
		sessions + "resume.go", "r.signAt = now.Add(stream.NextSign)", "r.signAt = now.Add(time.Hour)"},
	{"gives up a silent device with 1000, after which it does not return", "resume/timer/silent-device", "RES-21",
		sessions + "resume.go", "c.close(protocol.CloseGoingAway, \"\")", "c.close(protocol.CloseNormal, \"\")"},
	{"holds a program up for ever for a lost device", "resume/timer/lost-device", "RES-11",
		sessions + "resume.go", "stop = time.AfterFunc(due.Sub(now), s.wake).Stop", ""},
}
