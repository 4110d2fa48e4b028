package api

import "bothy.example/terminal/reference/protocol"

// Fingerprint returns that of the host's keys (CHN-15). Unless it is computed, it is only the server's word.
func (h Host) Fingerprint() (text string, computed bool) {
	return fingerprint(h.NoisePublicKey, h.AuthPublicKey, h.KeyFingerprint)
}

// Fingerprint is as [Host.Fingerprint].
func (g SessionGrant) Fingerprint() (text string, computed bool) {
	return fingerprint(g.NoisePublicKey, g.AuthPublicKey, g.KeyFingerprint)
}

func fingerprint(noiseKey, authKey protocol.Bytes32, serversWord string) (string, bool) {
	if authKey == (protocol.Bytes32{}) {
		return serversWord, false
	}
	return protocol.Fingerprint(noiseKey, authKey), true
}
