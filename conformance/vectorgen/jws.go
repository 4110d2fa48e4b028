package main

import (
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"math/big"
	"slices"
	"strings"
)

// signed is a valid JWS, from which faulty ones are made. Wherever the fault
// allows it, they carry a good signature over their own text.
type signed struct {
	key            ed25519.PrivateKey
	header, claims obj
}

func (s signed) String() string { return sign(s.key, s.header, s.claims) }

func (s signed) parts() (header, claims string, signature []byte) {
	header, claims = b64(s.header.String()), b64(s.claims.String())
	return header, claims, ed25519.Sign(s.key, []byte(header+"."+claims))
}

// spaced returns JSON text whose base64 has one unused pair of bits or, padded, one "=".
func spaced(o obj) string {
	text := o.String()
	return text + strings.Repeat(" ", (5-len(text)%3)%3)
}

func (s signed) badForms() []variant {
	h, c, sig := s.parts()
	// "?" and ">" at every offset bring out the two characters in which the alphabets differ.
	plain := base64.RawStdEncoding.EncodeToString([]byte(s.header.with("note", "???>>>").String()))
	padded := func(o obj) string { return base64.URLEncoding.EncodeToString([]byte(spaced(o))) }
	return []variant{
		{"empty", "the text is empty", ""},
		{"two-parts", "the signature and its dot are missing", h + "." + c},
		{"four-parts", "a fourth part follows", s.String() + ".e30"},
		{"trailing-dot", "a dot follows the signature", s.String() + "."},
		{"detached-claims", "the claims are signed but left out", h + ".." + b64(sig)},
		{"json-serialization", "the JWS is in its JSON form", obj{"protected", h, "payload", c, "signature", b64(sig)}.String()},
		{"padded-header", "the header is padded", signParts(s.key, padded(s.header), c)},
		{"padded-claims", "the claims are padded", signParts(s.key, h, padded(s.claims))},
		{"padded-signature", "the signature is padded", s.String() + "=="},
		{"plain-base64", `the header is in the alphabet with "+" and "/"`, signParts(s.key, plain, c)},
		{"leading-space", "a space comes first", " " + s.String()},
		{"trailing-newline", "a line feed follows", s.String() + "\n"},
		{"trailing-nul", "a zero byte follows", s.String() + "\x00"},
		{"line-break-in-claims", "the claims are wrapped with CR LF", signParts(s.key, h, c[:64]+"\r\n"+c[64:])},
		{"line-break-in-signature", "the signature is wrapped with LF", h + "." + c + "." + b64(sig)[:64] + "\n" + b64(sig)[64:]},
	}
}

func (s signed) badHeaders() []variant {
	with := func(changes ...any) string { return sign(s.key, s.header.with(changes...), s.claims) }
	unsigned := func(alg string) string { return b64(s.header.with("alg", alg).String()) + "." + b64(s.claims.String()) }
	mac := hmac.New(sha256.New, public(s.key))
	mac.Write([]byte(unsigned("HS256")))
	typ := s.header.get("typ").(string)
	all := []variant{
		{"alg-none", "alg is none, with no signature", unsigned("none") + "."},
		{"alg-none-signed", "alg is none, over a good signature", with("alg", "none")},
		{"alg-hs256", "alg is HS256, keyed with the public key", unsigned("HS256") + "." + b64(mac.Sum(nil))},
		{"alg-ed25519", "alg is Ed25519, the algorithm's other name", with("alg", "Ed25519")},
		{"alg-lower-case", "alg is eddsa", with("alg", "eddsa")},
		{"alg-missing", "alg is missing", sign(s.key, s.header.without("alg"), s.claims)},
		{"alg-name-upper-case", "alg is spelled ALG", sign(s.key, s.header.without("alg").with("ALG", "EdDSA"), s.claims)},
		{"typ-missing", "typ is missing", sign(s.key, s.header.without("typ"), s.claims)},
		{"typ-jwt", "typ is JWT", with("typ", "JWT")},
		{"typ-access-token", "typ is that of an access token", with("typ", "at+jwt")},
		{"typ-upper-case", "typ is in upper case", with("typ", strings.ToUpper(typ))},
		{"typ-media-type", "typ begins with application/", with("typ", "application/"+typ)},
		{"crit-empty", "the header has crit, an empty list", with("crit", []string{})},
		{"jku-null", "the header has jku, which is null", with("jku", nil)},
	}
	forbidden := obj{
		"crit", []string{"b64"}, "jwk", jwk(s.key), "jku", "https://keys.example/jwks",
		"x5u", "https://keys.example/chain", "x5c", []string{}, "zip", "DEF",
	}
	for pair := range slices.Chunk(forbidden, 2) {
		all = append(all, variant{pair[0].(string), "the header has " + pair[0].(string), with(pair...)})
	}
	return all
}

func (s signed) badSignatures() []variant {
	h, c, sig := s.parts()
	with := func(signature []byte) string { return h + "." + c + "." + b64(signature) }
	return []variant{
		{"empty", "the signature is empty", with(nil)},
		{"changed-r", "one bit of the signature's first half is changed", with(flip(sig, 0))},
		{"changed-s", "one bit of the signature's second half is changed", with(flip(sig, 32))},
		{"truncated", "the signature has 63 bytes", with(sig[:63])},
		{"extended", "the signature has 65 bytes", with(slices.Concat(sig, []byte{0}))},
		{"zeros", "the signature is all zeros", with(fill(0, 64))},
		{"s-plus-order", "the group's order was added to S, which RFC 8032 section 5.1.7 refuses", with(plusOrder(sig))},
		{"other-key", "an unknown key signed", sign(strangeKey, s.header, s.claims)},
		{"changed-claims", "iat was changed after signing", h + "." + b64(s.claims.with("iat", issuedAt+1).String()) + "." + b64(sig)},
		{"respaced-header", "a space was added to the header after signing", b64(s.header.String()+" ") + "." + c + "." + b64(sig)},
	}
}

func plusOrder(signature []byte) []byte {
	order, _ := new(big.Int).SetString("7237005577332262213973186563042994240857116359379907606001950938285454250989", 10)
	s := slices.Clone(signature[32:])
	slices.Reverse(s)
	order.Add(order, new(big.Int).SetBytes(s)).FillBytes(s)
	slices.Reverse(s)
	return slices.Concat(signature[:32], s)
}

// spareBit sets an unused bit in the last character of base64url text.
func spareBit(text string) string { return text[:len(text)-1] + string(text[len(text)-1]+1) }

func jwsVectors(f *file) {
	f.roles, f.rules = "host server", "TOK-8 TOK-12"
	key := obj{"kty", "OKP", "crv", "Ed25519", "x", rfc8037Key}
	const header, payload = "eyJhbGciOiJFZERTQSJ9", "RXhhbXBsZSBvZiBFZDI1NTE5IHNpZ25pbmc"
	const signature = "hgyY0il_MGCjP0JzlnLWG1PPOt7-09PGcvMg3AIbQR6dWbhijcNR4ki4iylGjg5BhVsPt9g7sVvpAr_MuM0KAg"
	whole := header + "." + payload + "." + signature
	f.add("rfc-8037-a4", "none: the example of RFC 8037 appendix A.4", obj{"jws", whole, "jwk", key},
		obj{"ok", true, "payload", hexOf([]byte("Example of Ed25519 signing"))})
	f.judge("rfc-8037-a4/other-payload", "the payload is changed", obj{"jws", header + "." + b64("Example of Ed25519 Signing") + "." + signature, "jwk", key})
	f.judge("rfc-8037-a4/other-key", "the key is another", obj{"jws", whole, "jwk", jwk(strangeKey)})
	f.roles, f.rules = "host", "TOK-10"
	f.judge("rfc-8037-a4/spare-bits", "an unused bit of the signature's last character is set", obj{"jws", spareBit(whole), "jwk", key}).hardened()
}

const rfc8037Key = "11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo"

func thumbprints(f *file) {
	f.roles, f.rules = "host server", "TOK-11"
	f.add("rfc-8037-a3", "none: the example of RFC 8037 appendix A.3", obj{"jwk", obj{"kty", "OKP", "crv", "Ed25519", "x", rfc8037Key}},
		obj{"thumbprint", "kPrK_qmxVWaYVA9wwBF6Iuo3vVzz7TxHCTwXBygrS4k"})
	f.add("host-key", "none: the kid of the host proofs", obj{"jwk", jwk(hostAuthKey)}, obj{"thumbprint", thumbprint(hostAuthKey)})
	f.add("further-members", "none: kid, alg and use do not enter the hash",
		obj{"jwk", jwk(tokenKey).with("kid", "key-1", "alg", "EdDSA", "use", "sig")}, obj{"thumbprint", thumbprint(tokenKey)})
}

var hostProof = signed{
	hostAuthKey,
	obj{"alg", "EdDSA", "typ", "host-auth+jwt", "kid", thumbprint(hostAuthKey)},
	obj{"challenge", b64(seed("challenge")), "host_id", hostID, "iat", issuedAt},
}

func hostProofs(f *file) {
	s, challenge := hostProof, b64(seed("challenge"))
	f.roles, f.rules = "server", "TOK-11 TOK-12"
	f.shared = obj{"jwk", jwk(hostAuthKey), "challenge", challenge, "host_id", hostID, "now_ms", issuedMS, "leeway_ms", leewayMS}
	add := func(id, fault, proof string, changes ...any) {
		f.judge(id, fault, obj{"proof", proof}.with(changes...))
	}
	with := func(changes ...any) string { return sign(s.key, s.header, s.claims.with(changes...)) }
	add("typical", "none: a fresh proof", s.String())
	f.rules = "TOK-12"
	add("time/oldest", "none: iat is exactly the leeway behind", s.String(), "now_ms", issuedMS+leewayMS)
	add("time/newest", "none: iat is exactly the leeway ahead", s.String(), "now_ms", issuedMS-leewayMS)
	add("time/too-old", "iat is 1 s more than the leeway behind", s.String(), "now_ms", issuedMS+leewayMS+1000)
	add("time/too-new", "iat is 1 s more than the leeway ahead", s.String(), "now_ms", issuedMS-leewayMS-1000)
	add("time/milliseconds", "iat counts milliseconds", with("iat", issuedMS))
	add("time/as-string", "iat is a string", with("iat", "1767323045"))
	add("other-challenge", "the challenge is of another connection", with("challenge", b64(seed("earlier"))))
	add("padded-challenge", "the challenge was encoded anew, with padding", with("challenge", challenge+"="))
	add("other-host", "host_id is another host's", with("host_id", otherHostID))
	add("further-claim", "there is a fourth claim", with("exp", expires))
	add("header/typ-session-token", "typ is that of a session token", sign(s.key, s.header.with("typ", tokenHeader.get("typ")), s.claims))
	for _, name := range []string{"challenge", "host_id", "iat"} {
		add("missing-"+slug(name), name+" is missing", sign(s.key, s.header, s.claims.without(name)))
		add("null-"+slug(name), name+" is null", with(name, nil))
	}
	add("duplicate-claim", "host_id comes twice", sign(s.key, s.header, s.claims.plus("host_id", hostID)))
	// tokens.json has the full set of faults that all JWS share.
	some := []string{"two-parts", "padded-signature", "trailing-newline", "alg-none", "alg-hs256", "typ-missing", "jwk", "crit", "other-key", "changed-claims"}
	for _, v := range slices.Concat(s.badForms(), s.badHeaders(), s.badSignatures()) {
		if slices.Contains(some, v.id) {
			add("jws/"+v.id, v.fault, v.text)
		}
	}
}
