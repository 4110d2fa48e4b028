package protocol

import (
	"crypto/sha256"
	"encoding/base32"
	"slices"
	"strings"
	"unicode"
)

var crockford = base32.NewEncoding("0123456789ABCDEFGHJKMNPQRSTVWXYZ").WithPadding(base32.NoPadding)

// Fingerprint returns the text by which people compare a host's X25519 and Ed25519 keys (CHN-13).
func Fingerprint(noiseKey, authKey Bytes32) string {
	sum := sha256.Sum256(slices.Concat([]byte("bothy-host-fp/1"), noiseKey[:], authKey[:]))
	var groups []string
	for group := range slices.Chunk(crockford.AppendEncode(nil, sum[:]), 4) {
		groups = append(groups, string(group))
	}
	return strings.Join(groups, "-")
}

// NormalizeFingerprint brings a fingerprint, or its beginning, into a form for
// comparing. It forgives what people do when they type or paste one: spaces,
// hyphens, lower case, and the letters O, I and L for 0 and 1.
func NormalizeFingerprint(typed string) string {
	return strings.Map(func(r rune) rune {
		switch r = unicode.ToUpper(r); {
		case unicode.In(r, unicode.White_Space, unicode.Dash, unicode.Cf):
			return -1
		case r == 'O':
			return '0'
		case r == 'I' || r == 'L':
			return '1'
		}
		return r
	}, typed)
}
