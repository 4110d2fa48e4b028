package main

import (
	"crypto/ed25519"
	"encoding/base32"
	"fmt"
	"slices"
	"strings"

	"bothy.example/terminal/conformance/nk"
)

var (
	lockKey       = ed25519.NewKeyFromSeed(seed("lock"))
	secondLockKey = ed25519.NewKeyFromSeed(seed("second lock"))
	deviceKey     = ed25519.NewKeyFromSeed(seed("lock device"))

	statementHeader = obj{"alg", "EdDSA", "typ", "lock-statement+jwt"}
	laptop          = obj{"code", deviceCode(deviceKey), "name", "laptop", "sub", person, "accounts", []obj{{"osu", "term1"}}, "exp", expires}
	workshop        = obj{"name", "workshop", "host_id", hostID, "noise_public_key", b64(nk.Public(hostStatic)), "exp", expires}
	shed            = obj{"name", "shed", "host_id", otherHostID, "noise_public_key", b64(nk.Public(seed("other host"))), "exp", expires}

	founded = lockLog{}.then(lockKey, "add_key", keyEntry(lockKey))
	settled = founded.then(lockKey, "sign_device", laptop).then(lockKey, "sign_host", workshop)
)

func lockCode(kind, subject string) string {
	hash := func(text string) string {
		return base32.NewEncoding("0123456789ABCDEFGHJKMNPQRSTVWXYZ").EncodeToString(digest([]byte("bothy-lock/1 " + kind + text)))
	}
	body := hash("\x00" + subject)[:24]
	var groups []string
	for group := range slices.Chunk([]byte(body+hash("\x01" + body)[:4]), 4) {
		groups = append(groups, string(group))
	}
	return strings.Join(groups, "-")
}

func keyCode(key ed25519.PrivateKey) string    { return lockCode("key", thumbprint(key)) }
func deviceCode(key ed25519.PrivateKey) string { return lockCode("device", thumbprint(key)) }
func keyEntry(key ed25519.PrivateKey) obj      { return obj{"code", keyCode(key), "name", "owner"} }

type lockLog []string

func (l lockLog) head() string { return b64(digest([]byte(l[len(l)-1]))) }

// next returns the statement that would follow l, with these further or changed claims.
func (l lockLog) next(key ed25519.PrivateKey, claims ...any) signed {
	base := obj{"key", jwk(key), "seq", len(l) + 1}
	if len(l) > 0 {
		base = base.with("prev", l.head())
	}
	return signed{key, statementHeader, base.with("iat", issuedAt).with(claims...)}
}

func (l lockLog) then(key ed25519.PrivateKey, claims ...any) lockLog {
	return l.and(l.next(key, claims...).String())
}

func (l lockLog) and(statements ...string) lockLog { return slices.Concat(l, statements) }

func lockCodes(f *file) {
	f.roles, f.rules, f.extension = "device host", "LCK-1", "lock"
	for _, c := range [][2]string{{"log", founded[0]}, {"key", thumbprint(lockKey)}, {"device", thumbprint(deviceKey)}} {
		f.add(c[0], "none: a code of the kind "+c[0], obj{"kind", c[0], "subject", c[1]}, obj{"code", lockCode(c[0], c[1])})
	}
}

func typedLockCodes(f *file) {
	f.roles, f.rules, f.extension = "device host", "LCK-1", "lock"
	of := func(subject []byte) string { return lockCode("log", b64(subject)) }
	code := of(search(func(k []byte) bool { return strings.Count(of(k), "0") > 0 && strings.Count(of(k), "1") > 1 }))
	good := func(id, about, typed string) {
		f.add(id, "none: "+about, obj{"kind", "log", "typed", typed}, obj{"ok", true, "code", code})
	}
	good("exact", "the form that travels", code)
	good("lower-case", "lower case, and no hyphens", strings.ToLower(strings.ReplaceAll(code, "-", "")))
	good("spaces", "white space anywhere", " \t"+strings.ReplaceAll(code, "-", " ")+"\r\n")
	good("look-alikes", "O for 0, and I and l for 1", strings.NewReplacer("0", "O", "1", "l").Replace(strings.Replace(code, "1", "I", 1)))
	other := func(c byte) string { return map[bool]string{true: "3", false: "2"}[c == '2'] }
	for _, c := range [][3]string{
		{"empty", "nothing is typed", ""},
		{"short", "the check is missing", code[:29]},
		{"long", "a character follows", code + "0"},
		{"letter-u", "U is not of the alphabet", "U" + code[1:]},
		{"slip-in-body", "the first character is wrong", other(code[0]) + code[1:]},
		{"slip-in-check", "the last character is wrong", code[:33] + other(code[33])},
		{"other-kind", "it is a device code", deviceCode(deviceKey)},
	} {
		f.judge(c[0], c[1], obj{"kind", "log", "typed", c[2]})
	}
}

func lockLogs(f *file) {
	f.roles, f.extension = "device host server", "lock"
	one, two := []string{keyCode(lockKey)}, []string{keyCode(lockKey), keyCode(secondLockKey)}
	theLaptop, theHost := []string{deviceCode(deviceKey)}, []string{"workshop"}
	add := func(id, fault string, given, applied lockLog, keys, devices, hosts []string) {
		sorted := func(list []string) []string { return append([]string{}, slices.Sorted(slices.Values(list))...) }
		want := obj{"seq", len(applied), "keys", sorted(keys), "devices", sorted(devices), "hosts", sorted(hosts)}
		if len(applied) > 0 {
			want = want.with("head", applied.head())
		}
		f.add(id, fault, obj{"statements", given}, want)
	}
	good := func(id, about string, log lockLog, keys, devices, hosts []string) {
		add(id, "none: "+about, log, log, keys, devices, hosts)
	}
	bad := func(id, fault string, statement any) {
		add(id, fault, founded.and(fmt.Sprint(statement)), founded, one, nil, nil)
	}

	f.rules = "LCK-5"
	shared := settled.then(lockKey, "add_key", keyEntry(secondLockKey))
	revoked := settled.then(lockKey, "revoke_device", deviceCode(deviceKey))
	good("first", "the first statement makes its own key a lock key", founded, one, nil, nil)
	good("typical", "a device and a host", settled, one, theLaptop, theHost)
	good("revoke-device", "the device is removed", revoked, one, nil, theHost)
	good("revoke-host", "the host is removed", settled.then(lockKey, "revoke_host", "workshop"), one, theLaptop, nil)
	good("revoke-nothing", "only seq and head change", founded.then(lockKey, "revoke_host", "shed").then(lockKey, "remove_key", two[1]), one, nil, nil)
	good("renew", "an entry replaces the older one", settled.then(lockKey, "sign_device", laptop.with("exp", 1)).
		then(lockKey, "sign_host", shed.with("name", "workshop", "exposed", true)).then(lockKey, "add_key", keyEntry(lockKey)), one, theLaptop, theHost)
	good("second-key", "a key that was added signs", shared.then(secondLockKey, "sign_host", shed), two, theLaptop, []string{"shed", "workshop"})
	alone := shared.then(secondLockKey, "sign_host", workshop).then(secondLockKey, "remove_key", one[0])
	good("remove-key", "what the removed key signed goes, unless another has signed it again", alone, two[1:], nil, theHost)
	good("remove-key-with-host", "a host goes with its signer", shared.then(lockKey, "remove_key", one[0]), two[1:], nil, nil)
	add("refused-between", "one statement is not signed by a lock key, and the right one follows",
		founded.then(strangeKey, "revoke_host", "shed").and(settled[1:]...), settled, one, theLaptop, theHost)

	f.rules = "LCK-3"
	add("replay", "the device's statement comes again after its revocation", revoked.and(revoked[1]), revoked, one, nil, theHost)
	add("gap", "a statement is left out", founded.and(settled[2]), founded, one, nil, nil)
	add("branch", "a statement follows another one at the last place", revoked.and(shared.next(lockKey, "sign_device", laptop).String()), revoked, one, nil, theHost)
	add("new-log", "the first statement of another log follows", settled.and(lockLog{}.then(strangeKey, "add_key", keyEntry(strangeKey))...), settled, one, theLaptop, theHost)
	bad("seq-ahead", "seq skips one, with the right prev", founded.next(lockKey, "sign_device", laptop, "seq", 3))

	f.rules = "LCK-4"
	bad("stranger", "the key is no lock key", founded.next(strangeKey, "sign_device", laptop))
	bad("stranger-adds-itself", "a key adds itself after the first statement", founded.next(strangeKey, "add_key", keyEntry(strangeKey)))
	bad("last-key", "no lock key would be left", founded.next(lockKey, "remove_key", one[0]))
	add("first-of-another", "the first statement adds another key", lockLog{}.then(lockKey, "add_key", keyEntry(secondLockKey)), nil, nil, nil, nil)
	add("first-signs-device", "the first statement adds no key", lockLog{}.then(lockKey, "sign_device", laptop), nil, nil, nil, nil)
	add("removed-key", "a removed key signs", alone.then(lockKey, "sign_device", laptop), alone, two[1:], nil, theHost)
	for _, member := range []string{"host_id", "noise_public_key"} {
		add("taken-"+slug(member), "another host has this "+member, settled.then(lockKey, "sign_host", shed.with(member, workshop.get(member))), settled, one, theLaptop, theHost)
	}
	full, keys := founded, slices.Clone(one)
	for i := range 15 {
		keys = append(keys, lockCode("key", fmt.Sprint(i)))
		full = full.then(lockKey, "add_key", obj{"code", keys[i+1], "name", "owner"})
	}
	full = full.then(lockKey, "add_key", keyEntry(lockKey))
	add("seventeenth-key", "there would be 17 lock keys", full.then(lockKey, "add_key", keyEntry(secondLockKey)), full, keys, nil, nil)

	f.rules = "LCK-2"
	s := founded.next(lockKey, "sign_device", laptop)
	device := func(changes ...any) signed { return founded.next(lockKey, "sign_device", laptop.with(changes...)) }
	bad("forged", "another key than the one in the claims has signed", signed{strangeKey, s.header, s.claims})
	bad("other-typ", "typ is that of an opening", signed{lockKey, openingHeader, s.claims})
	bad("alg-none", "alg is none", signed{lockKey, s.header.with("alg", "none"), s.claims})
	bad("crit", "the header has crit", signed{lockKey, s.header.with("crit", []string{"b64"}), s.claims})
	bad("trailing-newline", "a line feed follows", s.String()+"\n")
	bad("too-long", "it has more than 4,096 bytes", signParts(lockKey, b64(s.header.String()), b64(s.claims.String()+strings.Repeat(" ", 2800))))
	bad("no-prev", "prev is missing", signed{lockKey, s.header, s.claims.without("prev")})
	bad("duplicate-claim", "seq comes twice", signed{lockKey, s.header, s.claims.plus("seq", 2)})
	bad("no-act", "there is no act", founded.next(lockKey))
	bad("two-acts", "there are two acts", founded.next(lockKey, "sign_device", laptop, "revoke_host", "shed"))
	bad("unknown-claim", "there is an unknown claim", founded.next(lockKey, "sign_device", laptop, "revoke_all", true))
	bad("code-of-a-key", "a key code stands for the device's", device("code", one[0]))
	bad("code-in-lower-case", "the code is not in the form that travels", device("code", strings.ToLower(theLaptop[0])))
	bad("empty-name", "the name is empty", device("name", ""))
	bad("long-name", "the name has 129 characters, and 258 bytes", device("name", strings.Repeat("é", 129)))
	bad("no-account", "accounts is empty", device("accounts", []obj{}))
	bad("many-accounts", "there are 17 accounts", device("accounts", slices.Repeat([]obj{{"osu", "term1"}}, 17)))
	bad("bad-account", "osu is no session user's name", device("accounts", []obj{{"osu", "a b"}}))
	bad("empty-host", "an account's host is empty", device("accounts", []obj{{"osu", "term1", "host", ""}}))
	bad("exp-0", "exp is 0", device("exp", 0))
	bad("exp-inexact", "exp is 2^53", device("exp", 1<<53))
	bad("exposed-false", "exposed is false", founded.next(lockKey, "sign_host", workshop.with("exposed", false)))
	add("first-with-prev", "the first statement has prev", lockLog{}.then(lockKey, "add_key", keyEntry(lockKey), "prev", b64(fill(0, 32))), nil, nil, nil, nil)
}
