package main

import "fmt"

func admissions(f *file) {
	admissionFile(f)
	spending(f)
	forgetting(f)
	sessions(f)
}

func spending(f *file) {
	f.rules = "ADM-4"
	for _, c := range failures[3:] {
		on(c.host...).present(token(c.claims...), c.outcome).present(token("own", true), replayed).
			add(f, fmt.Sprintf("spent/after-check-%d", c.check), c.fault+"; the jti is spent all the same")
	}
	on().presentAs(sessionID, seed("relay"), token(), invalid).present(token(), replayed).
		add(f, "spent/stolen", "a stolen token comes first under another ephemeral key, and is then lost to its holder too").cite("ADM-5")
	on().present(sign(strangeKey, tokenHeader, tokenClaims), invalid).present(token(), admitted).
		add(f, "unspent/after-forgery", "a forgery has the jti of a real token, which it must not spend")
	on().presentAs(otherSession, deviceEphemeral, token(), invalid).present(token(), admitted).
		add(f, "unspent/after-other-session", "the token first comes in another session, which does not spend it")
	on().present(token("iat", issuedAt-100, "exp", expires-100), expired).present(token(), admitted).
		add(f, "unspent/after-expiry", "an expired token has the jti of a live one, which it must not spend")
	on().present(token(), admitted).presentAs(otherSession, deviceEphemeral, token("sid", otherSession), replayed).
		add(f, "spent/in-other-session", "a token for another session has the same jti")
	on().present(token(), admitted).start().end().present(token(), replayed).
		add(f, "spent/after-the-session", "the token comes again after its session has ended")
	on().present(token(), admitted).presentOther(1, admitted).presentOther(2, admitted).present(token(), replayed).
		add(f, "spent/not-only-the-last", "the token comes again after two others")
	on().present(token(), admitted).clock(expiresMS-1).presentOther(1, admitted).present(token(), replayed).
		add(f, "spent/until-exp", "the token comes again 1 ms before exp")
	on().present(token(), admitted).do("keys", "jwks", jwks(tokenKey)).present(token(), replayed).
		add(f, "spent/after-new-keys", "the token comes again after a new jwks")
}

func forgetting(f *file) {
	// later moves the clock and has a fresh token admitted, which is when a host tidies up.
	later := func(ms int64) *story {
		return on().present(token(), admitted).clock(ms).presentOther(1, admitted, "iat", ms/1000, "exp", ms/1000+30)
	}
	add := func(rules string, s *story, id, fault string) {
		f.rules = rules
		s.add(f, id, fault).hardened()
	}
	add("ADM-15", later(expiresMS).present(token(), replayed), "leeway/at-exp", "the token comes again at exp")
	add("ADM-15", later(deadlineMS-1).present(token(), replayed).clock(deadlineMS).present(token(), expired),
		"leeway/last-millisecond", "the token comes again in the last millisecond of the leeway, and then after it")
	add("ADM-16", on().present(token(), admitted).do("restart").present(token(), stale), "restart/admitted", "the token comes again after a restart")
	add("ADM-16", on().present(token(), admitted).do("restart").do("restart").present(token(), stale), "restart/twice", "the token comes again after two restarts")
	add("ADM-16 ADM-4", on().presentAs(sessionID, seed("relay"), token(), invalid).do("restart").present(token(), stale),
		"restart/refused", "a token that failed check 5 comes again after a restart")
	add("ADM-16", on().present(token(), admitted).do("restart").clock(issuedMS+5000).present(nth(1, "iat", issuedAt+5, "exp", expires+5), admitted),
		"restart/new-token", "none: a token issued after the restart is admitted")
	const hourLater = issuedMS + 3_600_000
	add("ADM-17", later(hourLater).clock(issuedMS).present(token(), stale), "floor/clock-steps-back", "the token comes again after the clock ran an hour on and stepped back")
	add("ADM-17", later(hourLater).do("restart").clock(issuedMS).do("restart").present(token(), stale),
		"floor/across-restart", "the token comes again after a restart with a clock that stepped back")
	add("ADM-17", later(deadlineMS+1000).do("leeway", "leeway_ms", 300_000).present(token(), stale),
		"floor/leeway-grows", "the token has expired, and comes again after the leeway grew")

	f.rules = "ADM-3"
	on("now_ms", expiresMS+5000).present(token(), admitted).do("leeway", "leeway_ms", 5000).presentOther(1, expired).
		add(f, "leeway/shrinks", "the second token is past the leeway of the latest hello")
}

func sessions(f *file) {
	attach := func(n int) string { return nth(n, "att", "attach") }
	opened := func() *story { return on().present(token(), admitted).start() }
	f.rules = "ADM-6"
	opened().present(attach(1), admitted).start().present(attach(2), admitted).add(f, "session/attach-twice", "none: an open, then two attaches")
	opened().present(nth(1), invalid).add(f, "session/open-again", "a second open follows start").cite("ADM-20")
	opened().end().present(attach(1), invalid).add(f, "session/attach-after-end", "an attach follows the PTY's end")
	opened().do("restart").clock(issuedMS+5000).present(nth(1, "att", "attach", "iat", issuedAt+5, "exp", expires+5), invalid).
		add(f, "session/attach-after-restart", "an attach follows a restart, which no PTY survives")
	f.rules = "ADM-18"
	on().present(token(), admitted).present(attach(1), invalid).add(f, "session/no-pty-before-start", "an attach follows an open that had no start")
	f.rules = "ADM-14"
	opened().present(nth(1, "att", "attach", "prf", "top"), invalid).present(attach(2), admitted).
		add(f, "session/refusal-leaves-pty", "the first attach has another prf; the PTY is still there for the second")

	f.rules = "ADM-21 ADM-9"
	opened().presentOther(1, userMismatch, "sub", otherPerson).add(f, "binding/at-start", "another person asks for the session user")
	opened().end().presentOther(1, userMismatch, "sub", otherPerson).presentOther(2, admitted).
		add(f, "binding/outlives-session", "another person asks for the session user after the session's end")
	opened().do("restart").clock(issuedMS+5000).presentOther(1, userMismatch, "sub", otherPerson, "iat", issuedAt+5, "exp", expires+5).
		add(f, "binding/outlives-restart", "another person asks for the session user after a restart")
	on().present(token("wdi", 0), profileUnknown).presentOther(1, admitted, "sub", otherPerson).
		add(f, "binding/not-by-refusal", "the first token fails check 10, and so binds nothing")

	f.rules = "TOK-8"
	second := sign(secondTokenKey, tokenHeader.with("kid", thumbprint(secondTokenKey)), tokenClaims)
	on("jwks", jwks(tokenKey)).present(second, invalid).do("keys", "jwks", jwks(tokenKey, secondTokenKey)).present(second, admitted).
		add(f, "keys/added", "the token first comes before its key")
	on().do("keys", "jwks", jwks(secondTokenKey)).present(token(), invalid).present(second, admitted).
		add(f, "keys/withdrawn", "the first token's key is not in the latest jwks")
}
