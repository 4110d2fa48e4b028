package main

import (
	"fmt"

	"bothy.example/terminal/conformance/nk"
)

var deviceEphemeralPublic = hexOf(nk.Public(deviceEphemeral))

// tokenChecks has each check's refusals, beside their nearest neighbours that pass.
func tokenChecks(f *file) {
	add := func(s *story, id, fault, outcome string, changes ...any) entry {
		return s.present(token(changes...), outcome).add(f, "check/"+id, fault)
	}
	f.rules = "ADM-2"
	add(on(), "2/other-host", "aud is another host", invalid, "aud", otherHostID)
	add(on(), "2/other-session", "sid is another session", invalid, "sid", otherSession)
	f.rules = "ADM-12"
	add(on(), "2/other-instance", "iss is another instance", invalid, "iss", strangeID).hardened()

	f.rules = "ADM-4"
	add(on().present(token(), admitted), "4/same-token", "the token comes again, before any start", replayed)
	add(on().present(token(), admitted), "4/same-jti", "another token has the same jti", replayed, "prf", "top")
	add(on().present(nth(1), admitted), "4/other-jti", "none: tokens that differ only in jti are two tokens", admitted)

	f.rules = "ADM-5"
	add(on(), "5/other-key", "cek is the hash of another key", invalid, "cek", cek(seed("earlier")))
	add(on(), "5/last-byte", "cek differs in its last byte", invalid, "cek", b64(flip(digest(unhex(deviceEphemeralPublic)), -1)))
	add(on(), "5/not-hashed", "cek is the key itself", invalid, "cek", b64(unhex(deviceEphemeralPublic)))

	f.rules = "ADM-6"
	add(running(), "6/open-twice", "an open is for a session that has a PTY", invalid)
	add(on(), "6/attach-to-nothing", "an attach is for a session with no PTY", invalid, "att", "attach")
	add(running(), "6/attach", "none: an attach matches the PTY", admitted, "att", "attach")
	add(running(), "6/attach-other-device", "none: an attach may come from another device", admitted, "att", "attach", "dev", strangeID)
	add(running("bindings", obj{}), "6/attach-other-person", "an attach has another sub", invalid, "att", "attach", "sub", otherPerson)
	add(running(), "6/attach-other-user", "an attach has another osu", invalid, "att", "attach", "osu", "term3")
	add(running(), "6/attach-other-profile", "an attach has another prf", invalid, "att", "attach", "prf", "top")
	running().presentOther(1, invalid, "att", "attach").add(f, "check/6/attach-other-session", "the PTY that matches is another session's")
	running().presentOther(1, admitted).add(f, "check/6/second-session", "none: a person may open a second session")

	f.rules = "ADM-7"
	add(on(), "7/command", "none: a profile of the kind command", admitted, "prf", "top")
	add(on(), "7/unknown", "the profile is not offered", profileUnknown, "prf", "python")
	add(on(), "7/kind-as-name", "prf is a profile's kind, not its name", profileUnknown, "prf", "command")
	add(running("profiles", []obj{{"name", "top", "kind", "command"}}), "7/withdrawn", "an attach is to a profile no longer offered", profileUnknown, "att", "attach")

	f.rules = "ADM-8"
	add(on(), "8/root", "osu is an account of the machine, but no session user", userUnknown, "osu", "root")
	add(on(), "8/other-case", "osu differs in case", userUnknown, "osu", "Term1")
	add(on(), "8/prefix", "osu is the start of a session user's name", userUnknown, "osu", "term")

	f.rules = "ADM-9"
	add(on(), "9/own", "none: osu is bound to sub", admitted, "osu", "term2", "sub", otherPerson)
	add(on(), "9/other", "osu is bound to another person", userMismatch, "osu", "term2")
	add(on(), "9/owner", "an owner asks for another person's session user", userMismatch, "osu", "term2", "own", true)

	f.rules = "ADM-10"
	assistant := running("ptys", []obj{{"sid", sessionID, "sub", person, "osu", "term1", "prf", "assistant"}}).host
	add(on(), "10/first", "none: wdi 0 is present, not absent", admitted, "prf", "assistant", "wdi", 0)
	add(on(), "10/last", "none: the last index", admitted, "prf", "assistant", "wdi", 1)
	add(on(), "10/past-the-end", "wdi is the number of directories", profileUnknown, "prf", "assistant", "wdi", 2)
	add(on(), "10/negative", "wdi is -1", profileUnknown, "prf", "assistant", "wdi", -1)
	add(on(), "10/wraps-to-zero", "wdi is 2^32", profileUnknown, "prf", "assistant", "wdi", int64(1<<32))
	add(on(), "10/of-other-user", "wdi is in range only for another session user", profileUnknown, "prf", "assistant", "wdi", 0, "osu", "term3")
	add(on(), "10/missing", "wdi is missing on an open of the kind claude", profileUnknown, "prf", "assistant")
	add(on(), "10/on-shell", "wdi is present for the kind shell", profileUnknown, "wdi", 0)
	add(on("profiles", []obj{{"name", "claude", "kind", "command"}}), "10/kind-not-name", "none: the kind decides, not the name", admitted, "prf", "claude")
	add(on(assistant...), "10/attach", "none: an attach has no wdi", admitted, "prf", "assistant", "att", "attach")
	add(on(assistant...), "10/on-attach", "wdi is present on an attach", profileUnknown, "prf", "assistant", "att", "attach", "wdi", 0)

	f.rules = "ADM-11"
	add(on("is_server_host", true), "11/owner", "none: an owner opens on the server's machine", admitted, "own", true)
	add(on("is_server_host", true), "11/other", "someone else opens on the server's machine", ownerOnly)
	add(running("is_server_host", true), "11/attach", "someone else attaches on the server's machine", ownerOnly, "att", "attach")
}

// failure is one way to fail a check. Any two can be combined.
type failure struct {
	check          int
	fault, outcome string
	host, claims   obj
}

var failures = []failure{
	{2, "aud is another host", invalid, nil, obj{"aud", otherHostID}},
	{3, "the token has expired", expired, nil, nil},
	{4, "the jti is spent", replayed, nil, nil},
	{5, "cek is for another key", invalid, nil, obj{"cek", cek(seed("earlier"))}},
	{6, "an attach finds no PTY", invalid, nil, obj{"att", "attach"}},
	{7, "the profile is not offered", profileUnknown, nil, obj{"prf", "python"}},
	{8, "osu is not configured", userUnknown, nil, obj{"osu", "former"}},
	{9, "osu is another person's", userMismatch, obj{"bindings", obj{"term1", person, "former", person}}, obj{"sub", otherPerson}},
	{10, "wdi is not due", profileUnknown, nil, obj{"wdi", 0}},
	{11, "someone who is no owner opens on the server's machine", ownerOnly, obj{"is_server_host", true}, nil},
}

// checkOrders has every pair of checks whose answers differ.
func checkOrders(f *file) {
	for i, first := range failures {
		for _, second := range failures[i+1:] {
			if first.outcome == second.outcome {
				continue
			}
			s := on(first.host.with(second.host...)...)
			if first.check == 4 || second.check == 4 {
				s.present(token("own", true), admitted)
			}
			if first.check == 3 || second.check == 3 {
				s.clock(deadlineMS)
			}
			f.rules = fmt.Sprintf("ADM-13 ADM-%d ADM-%d", first.check, second.check)
			s.present(token(first.claims.with(second.claims...)...), first.outcome).
				add(f, fmt.Sprintf("order/%d-before-%d", first.check, second.check), first.fault+", and "+second.fault)
		}
	}
}
