package main

import (
	"fmt"
	"slices"
	"strings"
)

func tokens(f *file) {
	admissionFile(f)
	goodTokens(f)
	tokenForms(f)
	tokenClaimTypes(f)
	secondEncodings(f)
	tokenTimes(f)
	tokenChecks(f)
	checkOrders(f)
}

func nested(depth int) raw { return raw(strings.Repeat("[", depth) + strings.Repeat("]", depth)) }

func goodTokens(f *file) {
	add := func(rules, id, about, token string) {
		f.rules = rules
		on().present(token, admitted).add(f, "valid/"+id, "none: "+about)
	}
	header := func(changes ...any) string { return sign(tokenKey, tokenHeader.with(changes...), tokenClaims) }
	add("ADM-2 ADM-14", "typical", "the token of the worked handshake", token())
	add("TOK-8", "second-key", "the second key of the jwks signed", sign(secondTokenKey, tokenHeader.with("kid", thumbprint(secondTokenKey)), tokenClaims))
	add("TOK-7", "unknown-header", "other header members are ignored", header("cty", "text", "note", obj{"a", nil}))
	add("TOK-9", "unknown-claims", "unknown claims are ignored, whatever they hold", token("note", "é€😀", "extra", nil, "list", []any{1.5, obj{}}))
	add("TOK-9", "nbf-ignored", "nbf is an unknown claim, even in the future", token("nbf", expires+3600))
	add("TOK-9", "names-keep-case", "OSU is an unknown claim and does not replace osu", token("OSU", "term2"))
	add("TOK-6", "deepest", "the claims are nested 32 deep", token("extra", nested(31)))
	add("TOK-6", "other-order", "members may come in any order",
		sign(tokenKey, tokenHeader.without("alg").with("alg", "EdDSA"), tokenClaims.without("iss").with("iss", instanceID)))
	add("TOK-6", "white-space", "white space between JSON tokens means nothing",
		signParts(tokenKey, b64(" "+tokenHeader.String()+"\n"), b64(strings.ReplaceAll(tokenClaims.String(), ",", ",\r\n\t"))))
	add("TOK-6", "escapes", "strings are compared after unescaping",
		sign(tokenKey, tokenHeader.with("typ", raw(`"terminal-session\u002bjwt"`)), tokenClaims.with("osu", raw(`"\u0074erm1"`))))
	add("TOK-9", "version-4-id", "a receiver does not look at an ID's version", token("jti", "3f2504e0-4f89-41d3-9a0c-0305e82c3301"))
}

func refuseAll(f *file, rule, group string, variants []variant) (added []entry) {
	f.rules = rule + " ADM-2"
	for _, v := range variants {
		added = append(added, on().present(v.text, invalid).add(f, group+"/"+v.id, v.fault))
	}
	return added
}

func tokenForms(f *file) {
	s := signed{tokenKey, tokenHeader, tokenClaims}
	h, c, _ := s.parts()
	refuseAll(f, "TOK-5", "form", s.badForms())

	inHeader := looseJSON(tokenHeader.with("note", "text"), "note")
	for i, v := range inHeader {
		inHeader[i] = variant{v.id, "in the header, " + v.fault, signParts(tokenKey, b64(v.text), c)}
	}
	refuseAll(f, "TOK-6", "header-json", append(inHeader,
		variant{"alg-twice", "alg comes twice: none, then EdDSA", sign(tokenKey, obj{"alg", "none"}.plus(tokenHeader...), tokenClaims)}))
	inClaims := looseJSON(tokenClaims.with("note", "text"), "note")
	for i, v := range inClaims {
		inClaims[i] = variant{v.id, "in the claims, " + v.fault, signParts(tokenKey, h, b64(v.text))}
	}
	refuseAll(f, "TOK-6", "claims-json", append(inClaims,
		variant{"first-osu-wins", "osu comes twice, the right one first", sign(tokenKey, tokenHeader, tokenClaims.plus("osu", "term2"))},
		variant{"last-osu-wins", "osu comes twice, the right one last", sign(tokenKey, tokenHeader, obj{"osu", "term2"}.plus(tokenClaims...))},
		variant{"duplicate-inside-unknown", "an object inside an unknown claim has a member twice", token("extra", obj{"a", 1, "a", 1})},
		variant{"too-deep", "the claims are nested 33 deep", token("extra", nested(32))}))

	refuseAll(f, "TOK-7", "header", append(s.badHeaders(),
		variant{"typ-host-proof", "typ is that of a host proof", sign(tokenKey, tokenHeader.with("typ", "host-auth+jwt"), tokenClaims)},
		variant{"own-jwk", "the token brings the key that signed it", sign(strangeKey, tokenHeader.with("jwk", jwk(strangeKey)), tokenClaims)}))
	kid := func(value any) string { return sign(tokenKey, tokenHeader.with("kid", value), tokenClaims) }
	refuseAll(f, "TOK-8", "kid", []variant{
		{"missing", "kid is missing", sign(tokenKey, tokenHeader.without("kid"), tokenClaims)},
		{"empty", "kid is empty", kid("")},
		{"number", "kid is the number 0", kid(0)},
		{"unknown", "kid names no key, though a known key signed", kid(thumbprint(strangeKey))},
		{"of-other-key", "kid names one known key and the other signed", kid(thumbprint(secondTokenKey))},
	})
	refuseAll(f, "TOK-8", "signature", s.badSignatures())
}

func tokenClaimTypes(f *file) {
	var all []variant
	for pair := range slices.Chunk(tokenClaims, 2) {
		name := pair[0].(string)
		other, what := any(fmt.Sprint(pair[1])), "a string"
		if _, isString := pair[1].(string); isString {
			other, what = []any{pair[1]}, "a list of the right value"
		}
		all = append(all,
			variant{name + "/missing", name + " is missing", sign(tokenKey, tokenHeader, tokenClaims.without(name))},
			variant{name + "/null", name + " is null", token(name, nil)},
			variant{name + "/other-type", name + " is " + what, token(name, other)})
	}
	refuseAll(f, "TOK-9", "claim", append(all,
		variant{"wdi/null", "wdi is null", token("wdi", nil)},
		variant{"wdi/other-type", "wdi is a string", token("prf", "assistant", "wdi", "0")},
		variant{"own/number", "own is 1", token("own", 1)},
		variant{"att/unknown", "att is resume", token("att", "resume")},
		variant{"att/upper-case", "att is OPEN", token("att", "OPEN")},
		variant{"jti/empty", "jti is empty", token("jti", "")},
		variant{"sub/no-id", "sub is a name, not an ID", token("sub", "someone")},
		variant{"exp/upper-case-name", "exp is spelled EXP", sign(tokenKey, tokenHeader, tokenClaims.without("exp").with("EXP", expires))},
		variant{"cek/hex", "cek is in hex", token("cek", hexOf(digest(unhex(deviceEphemeralPublic))))},
		variant{"cek/short", "cek has only the first 30 bytes of the hash", token("cek", cek(deviceEphemeral)[:40])}))
}

func secondEncodings(f *file) {
	h, c := b64(spaced(tokenHeader)), b64(spaced(tokenClaims))
	jti := tokenClaims.get("jti").(string)
	for _, e := range refuseAll(f, "TOK-10", "encoding", []variant{
		{"spare-bits/header", "an unused bit of the header's last character is set", signParts(tokenKey, spareBit(h), c)},
		{"spare-bits/claims", "an unused bit of the claims' last character is set", signParts(tokenKey, h, spareBit(c))},
		{"spare-bits/signature", "an unused bit of the signature's last character is set", spareBit(token())},
		{"spare-bits/cek", "an unused bit of cek's last character is set", token("cek", spareBit(cek(deviceEphemeral)))},
		{"padded-cek", "cek is padded", token("cek", cek(deviceEphemeral)+"=")},
		{"upper-case-jti", "jti is in upper case", token("jti", strings.ToUpper(jti))},
		{"upper-case-aud", "aud is in upper case", token("aud", strings.ToUpper(hostID))},
		{"sid-without-hyphens", "sid has no hyphens", token("sid", strings.ReplaceAll(sessionID, "-", ""))},
		{"sub-as-urn", "sub begins with urn:uuid:", token("sub", "urn:uuid:"+person)},
		{"dev-in-braces", "dev is in braces", token("dev", "{"+deviceID+"}")},
		{"exp-with-fraction", "exp ends in .0", token("exp", raw(fmt.Sprint(expires, ".0")))},
		{"iat-with-exponent", "iat ends in e0", token("iat", raw(fmt.Sprint(issuedAt, "e0")))},
		{"wdi-with-fraction", "wdi is 1.0", token("prf", "assistant", "wdi", raw("1.0"))},
	}) {
		e.hardened()
	}
}

func tokenTimes(f *file) {
	f.rules = "ADM-3"
	add := func(id, fault string, now, leeway int64, outcome string, changes ...any) {
		on("now_ms", now, "leeway_ms", leeway).present(token(changes...), outcome).add(f, "time/"+id, fault)
	}
	add("before-iat", "none: iat is not compared with the clock", issuedMS-600_000, leewayMS, admitted)
	add("at-exp", "none: the leeway begins", expiresMS, leewayMS, admitted)
	add("last-millisecond", "none: 1 ms is left of the leeway", deadlineMS-1, leewayMS, admitted)
	add("at-deadline", "the clock is exactly at exp plus the leeway", deadlineMS, leewayMS, expired)
	add("past-deadline", "the clock is 1 ms past exp plus the leeway", deadlineMS+1, leewayMS, expired)
	add("no-leeway/last-millisecond", "none: with no leeway, 1 ms before exp", expiresMS-1, 0, admitted)
	add("no-leeway/at-exp", "with no leeway the clock is at exp; a library's default leeway must not apply", expiresMS, 0, expired)
	add("odd-leeway/last-millisecond", "none: a leeway of 1,500 ms is not rounded down", expiresMS+1499, 1500, admitted)
	add("odd-leeway/at-deadline", "a leeway of 1,500 ms has just run out", expiresMS+1500, 1500, expired)
	add("long-leeway", "none: the announced leeway of 5 minutes applies", expiresMS+299_999, 300_000, admitted)
	add("exp-zero", "exp is 0, which does not mean never", issuedMS, leewayMS, expired, "iat", 0, "exp", 0)
	add("past-2038", "none: exp is beyond 2^31", (1<<31-10)*1000, leewayMS, admitted, "iat", 1<<31-10, "exp", int64(1<<31+20))
	add("past-2106", "none: exp is beyond 2^32", (1<<32-10)*1000, leewayMS, admitted, "iat", int64(1<<32-10), "exp", int64(1<<32+20))
}
