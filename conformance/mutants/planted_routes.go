package main

// deviceRouteMutants were written by a model that had read neither the cases nor the other mutants. Most break a rule on one route only.
var deviceRouteMutants = []mutant{
	{"erases its login when a renewal meets a rate limit", "login/renewal-429", "DEV-40",
		"device/login.go", `return c.fetchTokens(ctx, "/auth/refresh", api.RefreshRequest{RefreshToken: stale.RefreshToken})`, "err := c.fetchTokens(ctx, \"/auth/refresh\", api.RefreshRequest{RefreshToken: stale.RefreshToken})\nif refused, ok := errors.AsType[*HTTPError](err); ok && refused.Status/100 == 4 {\n_ = c.SetTokens(api.Tokens{})\n}\nreturn err"},
	{"begins its pauses anew after each handshake, though the link never came up", "resume/pace/closed-after-start", "DEV-36",
		"device/reattach.go", "if t.wasUp {", "if t.wasUp || t.links > 0 {"},
	{"ignores Retry-After in the answer to a look at the host", "resume/pace/any-request-limited", "DEV-4",
		"device/reattach.go", "wait > 0 {\n\t\t\t\tnext.Reset", "wait < 0 {\n\t\t\t\tnext.Reset"},
	{"cuts retry_after down to its longest pause", "resume/pace/long-retry-after", "DEV-20",
		"device/reattach.go", "min(wait, reattachFor) + pause", "min(wait, longestPause) + pause"},
	{"takes a 404 of the close route for a confirmation", "resume/timer/close-answered-404", "RES-27",
		"device/terminal_end.go", "if reaction == Closed {\n\t\t\terr = nil", "if reaction == Closed || IsProblem(err, \"not_found\") {\n\t\t\terr = nil"},
	{"sends terminal on a later channel because an earlier one had it", "terminal/declined-later", "FRM-1",
		"device/terminal_link.go", "// join makes a channel whose handshake is done the link.\nfunc (t *Terminal) join(a *Attachment) {\n", "var described = map[*Terminal]bool{}\n\nfunc (t *Terminal) join(a *Attachment) {\nif a.Host.Extensions.Has(protocol.ExtTerminal) {\ndescribed[t] = true\n} else if described[t] {\na.Host.Extensions = protocol.ExtTerminal + \",\" + a.Host.Extensions\na.channel.Agree(a.Host.Extensions)\n}\n"},
	{"reports an upgrade that is answered with a 5xx other than 502, 503 and 504", "network/dial-500", "DEV-34",
		"device/socket.go", "var body bytes.Buffer\n", "if code := response.StatusCode; code >= 500 && (code < 502 || code > 504) {\nreturn nil, err\n}\n\t\tvar body bytes.Buffer\n"},
	{"steps up without end for streams that are closed with 4101 while it attaches by itself", "resume/outage/endless-4101", "DEV-37",
		"device/reattach.go", "time.Now(), stale(cause), p.tries-1", "time.Now(), reaction == Refresh, p.tries-1"},
}

// hostRouteMutants were written by a model that had read neither the cases nor the other mutants. Most break a rule on one route only.
var hostRouteMutants = []mutant{
	{"asks nobody about an attach that resumes", "resume/refuse/attach-not-confirmed", "HST-16",
		"internal/host/sessions/serve.go", "if s.table.Config().RequireLocalConfirm {", `if s.table.Config().RequireLocalConfirm && (c.resume == nil || c.claims.Att != "attach") {`},
	{"lists an unreported end only if the program exited", "end/detach-expired-offline", "WSC-25",
		"internal/host/lifecycle/lifecycle.go", "s.Started && s.Unreported }", "s.Started && s.Unreported && s.End.Reason == protocol.ReasonProcessExited }"},
	{"keeps its PTYs after a 4111 that comes in place of hello", "revoked/before-hello-4111", "WSC-30",
		"internal/host/reconnect.go", "s.sessions.CloseAll()", "if terms.Heartbeat > 0 {\ns.sessions.CloseAll()\n}"},
	{"ends a session whose data dial is answered with 404", "dial/data-404", "WSC-35",
		"internal/host/link/login.go", "if errors.Is(err, websocket.ErrBadHandshake) && response != nil {", "if response != nil && response.StatusCode == http.StatusNotFound {\nreturn nil, &websocket.CloseError{Code: int(protocol.CloseSessionClosed)}\n} else if errors.Is(err, websocket.ErrBadHandshake) && response != nil {"},
	{"discards waiting input when an attachment that continues the turn gets a replay", "resume/cut/stuck-input-and-replay", "RES-9",
		"internal/host/sessions/resume.go", "return !continues, nil", "return !continues || s.stream.Replays(), nil"},
	{"counts a device's silence from the latest output", "resume/timer/silent-device", "RES-21",
		"../internal/stream/host.go", "if c.out.sent == c.out.acked {\n\t\t\tc.quietAt = now\n\t\t}", "c.quietAt = now"},
}
