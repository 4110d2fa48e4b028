package main

import (
	"encoding/base32"
	"slices"
	"strings"

	"bothy.example/terminal/conformance/nk"
)

func prologues(f *file) {
	f.roles, f.rules = "device host", "CHN-2"
	add := func(id, about, session, host string) {
		ids := strings.ReplaceAll(session+host, "-", "")
		f.add(id, "none: "+about, obj{"session_id", session, "host_id", host}, obj{"prologue", hexOf([]byte("bothy-terminal/1")) + ids})
	}
	add("typical", "the IDs of the worked handshake", sessionID, hostID)
	add("byte-order", "every byte differs, so any reordering shows", "00010203-0405-7607-8809-0a0b0c0d0e0f", "10111213-1415-7617-9819-1a1b1c1d1e1f")
	add("leading-zeros", "zero bytes are kept", "00000000-0000-7000-8000-000000000001", "00000000-0001-7000-8000-000000000000")
	add("high-bytes", "bytes above 0x7f are neither signed nor UTF-8", "ffffffff-ffff-7fff-bfff-ffffffffffff", "80818283-8485-7687-8889-8a8b8c8d8e8f")
	add("version-4", "a receiver does not look at the UUID's version", "3f2504e0-4f89-41d3-9a0c-0305e82c3301", hostID)
}

func ceks(f *file) {
	f.roles, f.rules = "device", "DEV-7"
	add := func(id, about string, private []byte) {
		f.add(id, "none: "+about, obj{"ephemeral_private", hexOf(private)},
			obj{"ephemeral_public", hexOf(nk.Public(private)), "cek", cek(private)})
	}
	add("typical", "the key of the worked handshake", deviceEphemeral)
	add("rfc-7748", "the first key of RFC 7748 section 6.1", unhex("77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a"))
	add("clamp-clears", "clamping clears the three lowest bits and the highest", fill(0xff, 32))
	add("clamp-sets", "clamping sets bit 254", append([]byte{8}, fill(0, 31)...))
	add("url-alphabet", `the hash has "-" and "_", which plain base64 writes otherwise`, search(func(k []byte) bool {
		return strings.Contains(cek(k), "-") && strings.Contains(cek(k), "_")
	}))
	add("zero-last-byte", "the public key ends in a zero byte, which a big integer would drop",
		search(func(k []byte) bool { return nk.Public(k)[31] == 0 }))
}

// search returns the first value of a fixed sequence that fits.
func search(fits func([]byte) bool) []byte {
	value := seed("search")
	for !fits(value) {
		value = digest(value)
	}
	return value
}

func fingerprint(noise, auth []byte) string {
	crockford := base32.NewEncoding("0123456789ABCDEFGHJKMNPQRSTVWXYZ").WithPadding(base32.NoPadding)
	text := crockford.EncodeToString(digest(slices.Concat([]byte("bothy-host-fp/1"), noise, auth)))
	var groups []string
	for group := range slices.Chunk([]byte(text), 4) {
		groups = append(groups, string(group))
	}
	return strings.Join(groups, "-")
}

func fingerprints(f *file) {
	f.roles, f.rules = "host server", "CHN-13"
	add := func(id, about string, noise, auth []byte, want string) {
		f.add(id, "none: "+about, obj{"noise_public_key", hexOf(noise), "auth_public_key", hexOf(auth)}, obj{"fingerprint", want})
	}
	var counting []byte
	for i := range byte(64) {
		counting = append(counting, i)
	}
	add("example", "the example of the specification", counting[:32], counting[32:], "F0CC-6QS6-RF5D-3BSH-CAZQ-PXMR-J8RA-AHK5-1HF0-9S02-1GW6-BW3J-HK90")
	add("swapped", "the order of the keys matters", counting[32:], counting[:32], fingerprint(counting[32:], counting[:32]))
	auth := public(hostAuthKey)
	found := func(id, about string, fits func(string) bool) {
		noise := nk.Public(search(func(k []byte) bool { return fits(fingerprint(nk.Public(k), auth)) }))
		add(id, about, noise, auth, fingerprint(noise, auth))
	}
	found("leading-zeros", "zeros at the start are kept", func(s string) bool { return strings.HasPrefix(s, "00") })
	found("last-bit-set", "the hash's last bit is the highest of the last character", func(s string) bool { return strings.HasSuffix(s, "G") })
}

func message2Payloads(f *file) {
	f.roles, f.rules = "device", "CHN-14 CHN-4"
	good := func(id, about, text, version, profile string) {
		f.add(id, "none: "+about, obj{"payload", hexOf([]byte(text))}, obj{"ok", true, "host_version", version, "profile", profile}).hardened()
	}
	good("typical", "the payload of the worked handshake", greeting.String(), "1.0.0", "shell")
	good("other-order", "members may come in any order", `{"profile":"claude","v":1,"host_version":"2.1.0-rc.1+b5"}`, "2.1.0-rc.1+b5", "claude")
	good("white-space", "white space between tokens means nothing", " {\"v\" : 1,\r\n\t\"host_version\":\"1.0.0\", \"profile\":\"shell\"}\n", "1.0.0", "shell")
	good("escapes", "names and values are unescaped", `{"\u0076":1,"host_version":"1.0.0","profile":"sh\u0065ll"}`, "1.0.0", "shell")

	f.rules = "CHN-14"
	bad := func(id, fault, text string) { f.judge(id, fault, obj{"payload", hexOf([]byte(text))}).hardened() }
	for _, c := range looseJSON(greeting, "profile") {
		bad(c.id, c.fault, c.text)
	}
	for _, name := range []string{"v", "host_version", "profile"} {
		bad("missing-"+slug(name), name+" is missing", greeting.without(name).String())
		bad("null-"+slug(name), name+" is null", greeting.with(name, nil).String())
	}
	bad("version-0", "v is 0", greeting.with("v", 0).String())
	bad("version-2", "v is 2", greeting.with("v", 2).String())
	bad("version-as-string", "v is a string", greeting.with("v", "1").String())
	bad("version-with-fraction", "v is written 1.0", greeting.with("v", raw("1.0")).String())
	bad("profile-as-number", "profile is a number", greeting.with("profile", 7).String())
	bad("unknown-member", "there is a fourth member", greeting.with("motd", "hello").String())
	bad("upper-case-name", "v is spelled V", greeting.without("v").with("V", 1).String())
}

// variant is a text with one fault.
type variant struct{ id, fault, text string }

// looseJSON returns the ways in which o, which has the string member name, can fail to be strict JSON.
func looseJSON(o obj, name string) []variant {
	text := o.String()
	rest := strings.TrimSuffix(text, "}")
	ending := func(s string) string {
		return strings.Replace(o.with(name, o.get(name).(string)+"@@").String(), "@@", s, 1)
	}
	return []variant{
		{"empty", "there is no JSON text", ""},
		{"array", "the object is inside an array", "[" + text + "]"},
		{"null", "the text is null", "null"},
		{"cut-short", "the closing brace is missing", rest},
		{"trailing-comma", "a comma follows the last member", rest + ",}"},
		{"trailing-data", "a second object follows", text + "{}"},
		{"byte-order-mark", "a byte order mark comes first", "\ufeff" + text},
		{"duplicate", name + " comes twice, with the same value", o.plus(name, o.get(name)).String()},
		{"duplicate-escaped", name + " comes twice, once with an escape in its name",
			rest + `,"\u00` + hexOf([]byte(name[:1])) + name[1:] + `":` + string(marshal(o.get(name))) + "}"},
		{"bad-utf-8", name + " holds the byte 0xff", ending("\xff")},
		{"lone-surrogate", name + " holds the escape of an unpaired surrogate", ending(`\ud800`)},
	}
}
