package main

import (
	"hash/crc32"
	"math/big"
	"strings"

	"bothy.example/terminal/conformance/nk"
)

func base62(n *big.Int, width int) string {
	const alphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	digits := make([]byte, width)
	for i, digit := width-1, new(big.Int); i >= 0; i-- {
		n.DivMod(n, big.NewInt(62), digit)
		digits[i] = alphabet[digit.Int64()]
	}
	return string(digits)
}

func checksum(text string) string {
	return base62(big.NewInt(int64(crc32.ChecksumIEEE([]byte(text)))), 6)
}

func pairingCodes(f *file) {
	f.roles, f.rules = "host server", "LIF-2"
	const prefix, example = "bothy_hpc_", "EXAMPLEhostpairingcode000000000000000000000"
	add := func(id, fault, code string) { f.judge(id, fault, obj{"code", code}) }
	body := func(b []byte) string { return base62(new(big.Int).SetBytes(b), 43) }
	code := func(body string) string { return prefix + body + "_" + checksum(body) }
	short := body(search(func(b []byte) bool { return checksum(body(b))[0] == '0' }))
	add("example", "none: the example of the specification", prefix+example+"_4SigQv")
	add("lowest", "none: 32 zero bytes, padded on the left", code(body(fill(0, 32))))
	add("highest", "none: 32 bytes of 0xff", code(body(fill(0xff, 32))))
	add("padded-checksum", "none: the checksum is padded on the left", code(short))
	add("unpadded-checksum", "the checksum lacks its leading zero", prefix+short+"_"+checksum(short)[1:])
	add("mistyped", "one character of the secret is changed", prefix+example[:42]+"1_4SigQv")
	add("transposed", "two characters of the secret are swapped", prefix+"XE"+example[2:]+"_4SigQv")
	add("checksum-case", "the checksum is in another case", prefix+example+"_4sIGqV")
	add("checksum-over-prefix", "the checksum covers the prefix too", prefix+example+"_"+checksum(prefix+example))
	add("no-checksum", "the checksum is missing", prefix+example)
	add("short-secret", "the secret has 42 characters, and its checksum", code(example[:42]))
	add("long-secret", "the secret has 44 characters, and its checksum", code(example+"0"))
	add("outside-alphabet", `the secret holds "-", and its checksum`, code(example[:42]+"-"))
	add("agent-token", "the kind is agt", strings.Replace(code(example), "hpc", "agt", 1))
	add("upper-case-prefix", "the prefix is in upper case", strings.ToUpper(prefix)+example+"_4SigQv")
	add("further-part", "another part follows", code(example)+"_0")
	add("empty", "the code is empty", "")
}

func noiseKeys(f *file) {
	f.roles, f.rules = "server", "CHN-6"
	add := func(id, fault, key string) { f.judge(id, fault, obj{"noise_public_key", key}) }
	key := nk.Public(hostStatic)
	add("typical", "none: the key of the worked handshake", b64(key))
	add("short", "the key has 31 bytes", b64(key[:31]))
	add("long", "the key has 33 bytes", b64(string(key)+"\x00"))
	add("padded", "the key is padded", b64(key)+"=")
	for _, point := range lowOrder {
		add("low-order/"+point.name, "the key has low order", b64(unhex(point.hex)))
	}
}
