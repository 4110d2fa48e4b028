package main

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	serverTime = "2026-01-02T03:04:05Z"
	dataPath   = "/api/v1/hosts/sessions/" + sessionID + "/stream"
	maxText    = 1 << 20
)

// sample is a valid message with only its required members.
type sample struct {
	channel, from, op string
	d                 obj
}

func (s sample) with(members ...any) sample {
	s.d = s.d.with(members...)
	return s
}

func (s sample) envelope() obj { return obj{"op", s.op, "d", s.d} }

func (s sample) addText(f *file, id, fault string, text any) {
	f.roles, f.rules = "server", "WSC-3"
	if s.from == "server" {
		f.roles = pick(s.channel == "stream", "device", "host")
	}
	expected := obj{"ok", false}
	if faultless(fault) {
		f.rules, expected = "WSC-2", obj{"ok", true, "op", s.op}
	}
	strictDevice := f.roles == "device" && !faultless(fault)
	if strictDevice {
		f.rules = "DEV-32"
	}
	v := f.add(s.channel+"/"+s.from+"/"+slug(s.op)+"/"+id, fault, obj{"channel", s.channel, "from", s.from, "text", text}, expected)
	if strictDevice {
		v.hardened()
	}
}

func (s sample) add(f *file, id, fault string) { s.addText(f, id, fault, s.envelope().String()) }

var (
	streamHello    = sample{"stream", "server", "hello", obj{"protocol_versions", []int{1}, "dpop_nonce", "q1Yb3x", "server_time", serverTime}}
	streamIdentify = sample{"stream", "device", "identify", obj{"protocol_version", 1, "device_id", deviceID}}
	hello          = sample{"control", "server", "hello", obj{
		"protocol_versions", []int{1}, "challenge", b64(seed("challenge")), "server_time", serverTime,
		"heartbeat_interval_ms", 20_000, "heartbeat_miss_limit", 3, "clock_leeway_ms", leewayMS,
		"idle_timeout_ms", 1_800_000, "detach_grace_ms", 900_000, "jwks", jwks(tokenKey),
	}}
	login           = obj{"protocol_version", 1, "host_id", hostID, "proof", hostProof.String(), "host_version", "1.0.0"}
	controlIdentify = sample{"control", "host", "identify", login.with("live_sessions", []string{})}
	dataIdentify    = sample{"data", "host", "identify", login.with("session_id", sessionID)}
	report          = sample{"control", "host", "report", obj{
		"profiles", []obj{{"name", "shell", "display_name", "Shell", "kind", "shell"}},
		"session_users", []obj{{"os_user", "term1", "workdirs", []string{}}},
		"doctor", findings(), "is_server_host", false, "require_local_confirm", false,
	}}
	ready        = sample{"control", "server", "ready", obj{"host_id", hostID, "state", "active", "llm_credentials", "none"}}
	heartbeat    = sample{"control", "host", "heartbeat", obj{"active_sessions", 0}}
	heartbeatAck = sample{"control", "server", "heartbeat_ack", obj{"server_time", serverTime}}
	sessionOpen  = sample{"control", "server", "session.open", obj{"session_id", sessionID, "data_path", dataPath, "profile", "shell", "expires_at", serverTime}}
	sessionClose = sample{"control", "server", "session.close", obj{"session_id", sessionID, "close_reason", "access_revoked"}}
	started      = sample{"control", "host", "session.started", obj{"session_id", sessionID}}
	ended        = sample{"control", "host", "session.ended", obj{"session_id", sessionID, "close_reason", "client_closed"}}
	errorMessage = sample{"control", "server", "error", obj{"op", "session.ended", "code", "not_found"}}
)

func findings() (all []obj) {
	for name := range strings.FieldsSeq(`hd1_user hd2_groups hd3_sudo hd4_state_dir hd5_server_host hd6_llm_login
		hd7_profiles hd8_separation hd9_foreign_homes hd10_helper_integrity hd11_shared_locations`) {
		all = append(all, obj{"check", name, "ok", true})
	}
	return all
}

func messages(f *file) {
	for _, s := range []sample{
		streamHello, streamIdentify, hello, {"data", "server", "hello", hello.d}, controlIdentify, dataIdentify,
		ready, report, heartbeat, heartbeatAck, sessionOpen, sessionClose, started, ended, errorMessage,
	} {
		s.add(f, "plain", "none: the required members alone")
		s.with("extra", 1).add(f, "unknown-member", "d has an unknown member")
		last := s.d[len(s.d)-2].(string)
		sample{s.channel, s.from, s.op, s.d.without(last)}.add(f, "missing-"+slug(last), last+" is missing")
	}
	// Each receiving role has a parser of its own.
	for _, s := range []sample{streamHello, heartbeatAck, heartbeat} {
		envelopes(f, s)
	}
	optionalMembers(f)
	memberTypes(f)
	misplacedMessages(f)
	toleratedMessages(f)
}

// toleratedMessages come from the system in which the protocol arose.
func toleratedMessages(f *file) {
	accept := func(rule string, s sample, id, about string) {
		f.roles, f.rules = pick(s.from == "server", "host", "server"), rule
		f.add(s.channel+"/"+s.from+"/"+slug(s.op)+"/"+id, about,
			obj{"channel", s.channel, "from", s.from, "text", s.envelope().String()}, obj{"ok", true, "op", s.op}).hardened()
	}
	computer := obj{
		"helper", "absent", "enabled", false, "generation", 0, "os_account", "", "permissions", obj{"capture", "unknown", "input", "unknown"},
		"helper_version", "", "signature", "development", "locked", false,
	}
	accept("WSC-33", report.with("computer", computer), "reserved-member", "none: computer is reserved")
	report.with("computer", "absent").add(f, "reserved-member-no-object", "computer is no object")
	heartbeat.with("computer", computer).add(f, "reserved-member", "computer is reserved in a report alone")
	for _, op := range []string{"computer.started", "computer.state", "computer.ended"} {
		accept("WSC-33", sample{"control", "host", op, obj{"any", []any{1, nil}}}, "reserved", "none: the op is reserved, and d may hold anything")
	}
	sample{"control", "host", "computer.other", obj{}}.add(f, "not-reserved", "only three such ops are reserved")
	sample{"data", "host", "computer.state", obj{}}.add(f, "misplaced", "a reserved op comes on a data connection")
	for _, size := range []int{34, 64} {
		challenge := slices.Concat(seed("challenge"), seed("more"))[:size]
		accept("WSC-34", hello.with("challenge", b64(challenge)), fmt.Sprint("challenge-of-", size), fmt.Sprintf("none: the challenge has %d bytes", size))
	}
}

func envelopes(f *file, s sample) {
	e := s.envelope()
	for _, v := range looseJSON(e, "op") {
		// A changed op is refused anyway, and bad UTF-8 fails in the WebSocket layer.
		if utf8.ValidString(v.text) && v.id != "lone-surrogate" {
			s.addText(f, "json/"+v.id, v.fault, v.text)
		}
	}
	for _, c := range []struct {
		id, fault string
		envelope  obj
	}{
		{"d-first", "none: d may come before op", obj{"d", s.d, "op", s.op}},
		{"no-op", "op is missing", e.without("op")},
		{"no-d", "d is missing", e.without("d")},
		{"null-d", "d is null", e.with("d", nil)},
		{"unknown-op", "op is unknown", e.with("op", "ping")},
		{"upper-case-op", "op is in upper case", e.with("op", strings.ToUpper(s.op))},
		{"upper-case-name", "d is spelled D", e.without("d").with("D", s.d)},
		{"third-member", "there is a member beside op and d", e.with("id", 1)},
		{"duplicate-in-d", "a member of d comes twice", e.with("d", s.d.plus(s.d[:2]...))},
		{"null-in-d", "a member of d is null", e.with("d", s.d.with(s.d[0], nil))},
	} {
		s.addText(f, "envelope/"+c.id, c.fault, c.envelope.String())
	}
	padded := func(n int) obj { return obj{"$join", []any{e.String(), []any{" ", n - len(e.String())}}} }
	s.addText(f, "size/largest", "none: white space fills the message to 1 MiB", padded(maxText))
	s.addText(f, "size/too-long", "the message has 1 MiB and a byte", padded(maxText+1))
}

func optionalMembers(f *file) {
	streamHello.with("protocol_versions", []int{1, 2}).add(f, "more-versions", "none: a server may speak further versions")
	streamIdentify.with("access_token", "a.b.c", "dpop", "d.e.f").add(f, "native", "none: a native device sends both credentials")
	streamIdentify.with("access_token", nil, "dpop", nil).add(f, "null-credentials", "the optional members are null, not left out")
	controlIdentify.with("live_sessions", []string{sessionID, otherSession}).add(f, "live-sessions", "none: two sessions are listed")
	controlIdentify.with("live_sessions", nil).add(f, "null-list", "the empty list is written as null")
	heartbeatAck.with("jwks", jwks(tokenKey, secondTokenKey)).add(f, "new-keys", "none: the keys have changed")
	heartbeatAck.with("jwks", nil).add(f, "null-keys", "jwks is null, not left out")
	errorMessage.with("detail", "no such session").add(f, "detail", "none: an error may have a detail")
	ended.with("close_reason", "open_failed", "close_detail", "pty_failed").add(f, "detail", "none: open_failed has a detail")
	exited := ended.with("close_reason", "process_exited")
	exited.with("exit_code", 0).add(f, "exit-zero", "none: the exit code is 0")
	exited.with("exit_code", -2147483648).add(f, "exit-lowest", "none: the exit code is signed")
	exited.with("exit_code", int64(2147483648)).add(f, "exit-too-high", "the exit code does not fit 32 bits")
	report.with("os_version", "Debian 12",
		"session_users", []obj{{"os_user", "term1", "workdirs", []string{"home"}, "owner_account", true}},
		"doctor", append(findings(), obj{"check", "hd2_groups", "ok", false, "code", "a_new_code", "session_user", "term1"}),
	).add(f, "full", "none: every optional member, and a code that the server does not know")
}

func memberTypes(f *file) {
	streamHello.with("server_time", "2026-01-02T03:04:05.123456789Z").add(f, "time/fraction", "none: seconds may have a fraction")
	streamHello.with("server_time", issuedAt).add(f, "time/number", "server_time is a number")
	streamHello.with("server_time", "2026-01-02T03:04:05").add(f, "time/no-zone", "server_time has no zone")
	streamHello.with("protocol_versions", 1).add(f, "versions/no-list", "protocol_versions is a number")
	streamHello.with("protocol_versions", []any{1, nil}).add(f, "versions/null-entry", "protocol_versions holds null")
	streamHello.with("dpop_nonce", raw(`"q1\ud800"`)).add(f, "lone-surrogate", "dpop_nonce holds the escape of an unpaired surrogate")
	streamIdentify.with("protocol_version", "1").add(f, "version-as-string", "protocol_version is a string")
	streamIdentify.with("device_id", "laptop").add(f, "no-id", "device_id is not an ID")
	heartbeat.with("active_sessions", 1.5).add(f, "fraction", "active_sessions is 1.5")
	hello.with("challenge", b64(seed("challenge")[:31])).add(f, "short-challenge", "the challenge has 31 bytes")
	key := jwks(tokenKey).get("keys").([]obj)[0]
	hello.with("jwks", obj{"keys", []obj{key.with("key_ops", []string{"verify"})}}).add(f, "key/unknown-member", "a key has an unknown member")
	hello.with("jwks", obj{"keys", []obj{key.without("kid")}}).add(f, "key/missing-kid", "a key has no kid")
	report.with("is_server_host", 0).add(f, "boolean-as-number", "is_server_host is 0")
	report.with("session_users", []obj{{"os_user", "term1", "workdirs", []string{}, "uid", 1001}}).add(f, "user/unknown-member", "a session user has an unknown member")
	report.with("doctor", slices.Replace(findings(), 0, 1, obj{"check", "hd1_user"})).add(f, "check/missing-ok", "a check has no ok")
}

func misplacedMessages(f *file) {
	move := func(s sample, channel, from, fault string) {
		sample{channel, from, s.op, s.d}.add(f, "misplaced", fault)
	}
	move(hello, "stream", "server", "a host's hello comes on a stream")
	move(heartbeatAck, "stream", "server", "an op of the control channel comes on a stream")
	move(streamHello, "control", "server", "a stream's hello comes on the control channel")
	move(controlIdentify, "data", "host", "the control channel's identify comes on a data connection")
	move(dataIdentify, "control", "host", "a data connection's identify comes on the control channel")
	move(heartbeat, "data", "host", "an op of the control channel comes on a data connection")
	move(sessionOpen, "control", "host", "a host sends an op of the server")
	move(ended, "control", "server", "the server sends an op of the host")
}

func dataPaths(f *file) {
	f.roles, f.rules = "host", "WSC-20"
	add := func(id, fault, path string) { f.judge(id, fault, obj{"data_path", path}) }
	add("typical", "none: the path of a data connection", dataPath)
	add("empty", "the path is empty", "")
	add("relative", "the first slash is missing", dataPath[1:])
	add("other-route", "the path is that of a device's stream", "/api/v1/terminal/sessions/"+sessionID+"/stream")
	add("longer-segment", "the prefix lacks its last slash", "/api/v1/hosts/sessions-old/"+sessionID+"/stream")
	add("absolute-url", "the path is a URL", "wss://other.example"+dataPath)
	add("network-path", "the path names another server", "//other.example"+dataPath)
	add("user-info", "appended to an origin, the path would name another server", "@other.example"+dataPath)
	add("query", "the path has a query", dataPath+"?x=1")
	add("fragment", "the path has a fragment", dataPath+"#x")
	add("dot-dot", "the path climbs out of the prefix", "/api/v1/hosts/sessions/../connect")
}
