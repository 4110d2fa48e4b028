package modeltest

import (
	"crypto/ed25519"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/channel"
	"bothy.example/terminal/reference/protocol/token"
)

// noIndex is NoIndex of Admission.tla.
const noIndex = -1

const kid = "model"

// modelToken is a token of Admission.tla.
type modelToken struct {
	Signer, Iss, Aud, Sub, Cek, Osu, Prf string
	Sid, Jti, Exp, Wdi                   int
	Own                                  bool
	Att                                  token.Att
}

func (m modelToken) claims() token.Claims {
	c := token.Claims{
		Iss: id(m.Iss), Aud: id(m.Aud), Sub: id(m.Sub), Dev: id("device", m.Sub),
		Sid: id("session", m.Sid), Jti: id("token", m.Jti), Iat: at(m.Exp - 1).Unix(), Exp: at(m.Exp).Unix(),
		Cek: noiseKey(m.Cek).Hash(), Prf: m.Prf, Osu: m.Osu, Own: m.Own, Att: m.Att,
	}
	if m.Wdi != noIndex {
		c.Wdi = &m.Wdi
	}
	return c
}

func (m modelToken) signed() string {
	return must.Get(token.Issue(signingKey(m.Signer), kid, m.claims()))
}

func noiseKey(name string) channel.Key { return channel.NewKey(secret("noise", name)) }

func signingKey(name string) ed25519.PrivateKey {
	seed := secret("signer", name)
	return ed25519.NewKeyFromSeed(seed[:])
}

var serverKeys = protocol.JWKS{Keys: []protocol.TokenKey{
	protocol.NewTokenKey(kid, signingKey("server").Public().(ed25519.PublicKey)),
}}
