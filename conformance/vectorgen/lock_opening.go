package main

var openingHeader = obj{"alg", "EdDSA", "typ", "lock-opening+jwt"}

func lockOpenings(f *file) {
	f.roles, f.rules, f.extension = "host", "LCK-16", "lock"
	hash, nonce, other := digest([]byte("handshake")), b64(seed("nonce")), b64(seed("other"))
	claims := obj{"key", jwk(deviceKey), "hsh", b64(hash), "seq", len(settled), "head", settled.head(), "nonce", nonce, "start", obj{"prf", "shell"}}
	opening := func(c obj) string { return sign(deviceKey, openingHeader, c) }
	f.shared = obj{
		"statements", settled, "opening", opening(claims), "handshake_hash", hexOf(hash), "noise_public_key", workshop.get("noise_public_key"),
		"sub", person, "osu", "term1", "prf", "shell", "att", "open", "profile_kind", "shell", "now_ms", expires*1000 - 1,
	}
	add := func(id, fault, outcome string, input ...any) { f.add(id, fault, input, obj{"outcome", outcome}) }
	changed := func(changes ...any) string { return opening(claims.with(changes...)) }
	withAccounts := func(accounts ...obj) lockLog {
		return settled.then(lockKey, "sign_host", shed).then(lockKey, "sign_device", laptop.with("accounts", accounts))
	}
	again, byHand := opening(claims.without("start")), opening(claims.without("start").without("nonce"))

	add("open", "none: the last moment before the expiry", admitted)
	add("older-head", "none: the device is behind the host", admitted, "opening", changed("seq", 1, "head", founded.head()))
	add("kind-and-workdir", "none: kind and wdi are as asked", admitted,
		"opening", changed("start", obj{"prf", "claude", "kind", "claude", "wdi", 0}), "prf", "claude", "profile_kind", "claude", "wdi", 0)
	add("attach-by-hand", "none: an attach by hand has no nonce", admitted, "opening", byHand, "att", "attach", "started_by", nonce)
	add("attach-again", "none: the device attaches to what it started", admitted, "opening", again, "att", "attach", "started_by", nonce)
	add("attach-unanswered", "none: the device never learned that its program started", admitted, "att", "attach", "started_by", nonce)
	add("account-here", "none: the first account that applies counts", admitted,
		"statements", withAccounts(obj{"osu", "term2", "host", "shed"}, obj{"osu", "term1", "host", "workshop"}, obj{"osu", "term3"}))

	add("forged", "another key than the one in the claims has signed", "signature", "opening", sign(strangeKey, openingHeader, claims))
	add("other-typ", "typ is that of a statement", "signature", "opening", sign(deviceKey, statementHeader, claims))
	add("other-channel", "hsh is that of another channel", "signature", "opening", changed("hsh", other))
	add("unknown-claim", "there is an unknown claim", "signature", "opening", changed("osu", "term1"))
	add("start-without-nonce", "start comes without nonce", "signature", "opening", opening(claims.without("nonce")))
	add("withheld", "the device has a statement that the host lacks", "log", "statements", settled[:2])
	add("other-branch", "head is not the host's statement at seq", "log", "opening", changed("head", other))
	add("seq-0", "seq is 0", "log", "opening", changed("seq", 0))
	add("stranger", "the key is not in the log", "device", "opening", sign(strangeKey, openingHeader, claims.with("key", jwk(strangeKey))))
	add("revoked", "the device is revoked", "device", "statements", settled.then(lockKey, "revoke_device", deviceCode(deviceKey)))
	add("expired", "the clock is at exp", "expired", "now_ms", expires*1000)
	add("other-person", "sub is another person", "account", "sub", otherPerson)
	add("other-account", "osu is another session user", "account", "osu", "term2")
	add("account-elsewhere", "the account is for another host", "account", "statements", withAccounts(obj{"osu", "term1", "host", "shed"}))
	add("second-account", "an earlier account applies", "account", "statements", withAccounts(obj{"osu", "term2"}, obj{"osu", "term1"}))
	add("attach-made-open", "the token opens, and the device asked to attach", "intent", "opening", byHand)
	add("resumption-made-open", "the token opens, and the device's program had started", "intent", "opening", again)
	add("open-made-attach", "the token attaches to an older session", "intent", "att", "attach", "started_by", other)
	add("attach-to-unsigned", "the token attaches to a session that no opening started", "intent", "att", "attach")
	add("other-profile", "prf is another profile", "intent", "prf", "admin")
	add("other-kind", "the profile is of another kind", "intent", "opening", changed("start", obj{"prf", "shell", "kind", "claude"}))
	add("other-workdir", "wdi is another directory", "intent", "opening", changed("start", obj{"prf", "shell", "wdi", 0}), "wdi", 1)
	add("added-workdir", "only the token has wdi", "intent", "wdi", 0)
}

func lockHosts(f *file) {
	f.roles, f.extension = "device", "lock"
	payload := func(members ...any) string { return hexOf(marshal(greeting.with(members...))) }
	f.shared = obj{
		"statements", settled, "host_id", hostID, "noise_public_key", workshop.get("noise_public_key"),
		"now_ms", expires*1000 - 1, "payload", payload("extensions", "lock"),
	}
	add := func(id, fault, outcome string, input ...any) { f.add(id, fault, input, obj{"outcome", outcome}) }
	both, exposed := settled.then(lockKey, "sign_host", shed), settled.then(lockKey, "sign_host", workshop.with("exposed", true))
	console := payload("extensions", "lock", "console", true)

	f.rules = "LCK-12"
	add("named", "none: the last moment before the expiry", "accepted", "name", "workshop")
	add("unnamed", "none: the person has named no host", "accepted")
	add("unknown", "the host has no entry", "no_message1", "host_id", strangeID)
	add("other-key", "the key is that of another signed host", "no_message1", "statements", both, "noise_public_key", shed.get("noise_public_key"))
	add("other-name", "the person has named another signed host", "no_message1", "statements", both, "name", "shed")
	add("expired", "the clock is at exp", "no_message1", "now_ms", expires*1000)
	add("revoked", "the host is revoked", "no_message1", "statements", settled.then(lockKey, "revoke_host", "workshop"))
	f.rules = "LCK-13"
	add("exposed-unlocked", "none: an exposed host need not be locked", "accepted", "statements", exposed, "payload", payload())
	add("exposed-console", "none: an exposed host may allow the console", "accepted", "statements", exposed, "payload", console)
	add("unlocked", "message 2 lacks lock", "no_frame", "payload", payload())
	add("console", "message 2 has console", "no_frame", "payload", console)
	add("console-false", "console is false", "no_frame", "statements", exposed, "payload", payload("extensions", "lock", "console", false))
	add("console-without-lock", "console comes without lock", "no_frame", "statements", exposed, "payload", payload("console", true))
}

func lockFrames(f *file) {
	f.rules, f.extension = "LCK-9", "lock"
	frame := func(size int) []byte { return append([]byte{0x11}, fill('a', size)...) }
	f.roles = "device host"
	f.add("largest", "none: a body of 2,048 bytes", obj{"from", "device", "in_force", "lock", "frame", in(frame(2048))},
		obj{"ok", true, "type", "lock", "data", out(frame(2048)[1:])})
	bad := func(id, fault, from, inForce string, size int) {
		f.roles = peer[from]
		f.judge(id, fault, obj{"from", from, "in_force", inForce, "frame", in(frame(size))})
	}
	bad("no-body", "the body is empty", "device", "lock", 0)
	bad("too-long", "the body has 2,049 bytes", "device", "lock", 2049)
	bad("misdirected", "a host sends it", "host", "lock", 1)
	bad("not-in-force", "lock is not in force", "device", "resume", 1)
}

func lockOrders(f *file) {
	f.roles, f.rules, f.extension = "host", "LCK-9", "lock"
	order := func(id, fault, inForce, names string) {
		frames, accepted := sampleOrder(names)
		f.add(id, fault, obj{"from", "device", "in_force", inForce, "frames", frames}, obj{"accepted", accepted})
	}
	order("whole", "none: lock lies between resume and terminal", "resume,terminal,lock", "resume lock terminal start data")
	order("alone", "none: lock needs no other extension", "lock", "lock start data")
	order("missing", "start comes without lock", "resume,lock", "resume !start")
	order("first", "lock comes before resume", "resume,lock", "!lock resume start")
	order("late", "terminal comes before lock", "terminal,lock", "!terminal lock start")
	order("twice", "lock comes twice", "lock", "lock !lock start")
}

// lockShapes gives the input and the expected result of the lock's kinds.
func lockShapes() obj {
	texts, kind := listOf(aString), enum("log", "key", "device")
	return obj{
		"lock_frame", []obj{shape("from", aSide, "in_force", aString, "frame", ref("bytes_in")), shape("ok", aBoolean, "type?", enum("lock"), "data?", ref("bytes_out"))},
		"lock_order", []obj{shape("from", aSide, "in_force", aString, "frames", listOf(someHex)), shape("accepted", anInteger)},
		"lock_code", []obj{shape("kind", kind, "subject", aString), shape("code", aString)},
		"lock_typed_code", []obj{shape("kind", kind, "typed", aString), shape("ok", aBoolean, "code?", aString)},
		"lock_log", []obj{shape("statements", texts), shape("seq", anInteger, "head?", aString, "keys", texts, "devices", texts, "hosts", texts)},
		"lock_opening", []obj{
			shape("statements?", texts, "opening?", aString, "handshake_hash?", aKey, "noise_public_key?", aString, "sub?", anID, "osu?", aString, "prf?", aString,
				"att?", enum("open", "attach"), "wdi?", anInteger, "profile_kind?", aString, "started_by?", aString, "now_ms?", anInteger),
			shape("outcome", enum(admitted, "signature", "log", "device", "expired", "account", "intent")),
		},
		"lock_host", []obj{
			shape("statements?", texts, "host_id?", anID, "noise_public_key?", aString, "name?", aString, "now_ms?", anInteger, "payload?", someHex),
			shape("outcome", enum("accepted", "no_message1", "no_frame")),
		},
	}
}
