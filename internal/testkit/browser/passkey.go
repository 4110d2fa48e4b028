// Package browser stands in for the console in tests that need no page: a
// cookie jar, the headers that a browser sends, and a passkey in software.
package browser

import (
	"crypto/ecdh"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"net/url"

	"github.com/descope/virtualwebauthn"
)

// A Passkey is one credential on its authenticator. Tests change the fields to misbehave.
type Passkey struct {
	Party         virtualwebauthn.RelyingParty
	Authenticator virtualwebauthn.Authenticator
	Credential    virtualwebauthn.Credential
}

// NewPasskey returns a passkey for the server at a URL, not yet registered.
func NewPasskey(server *url.URL) *Passkey {
	return &Passkey{
		Party:         virtualwebauthn.RelyingParty{ID: server.Hostname(), Origin: server.Scheme + "://" + server.Host},
		Authenticator: virtualwebauthn.NewAuthenticator(),
		Credential:    virtualwebauthn.NewCredentialWithImportedKey(virtualwebauthn.KeyTypeEC2, newKey()),
	}
}

// newKey avoids a coordinate that begins with a zero byte. The library would
// leave that byte out, and a server rightly refuses the short key.
func newKey() []byte {
	for {
		key, _ := ecdh.P256().GenerateKey(rand.Reader) // neither this nor the encoding can fail
		if point := key.PublicKey().Bytes(); point[1] != 0 && point[33] != 0 {
			der, _ := x509.MarshalPKCS8PrivateKey(key)
			return der
		}
	}
}

// Create answers the options of a registration.
func (p *Passkey) Create(options json.RawMessage) (json.RawMessage, error) {
	parsed, err := virtualwebauthn.ParseAttestationOptions(string(options))
	if err != nil {
		return nil, err
	}
	p.Authenticator.Options.UserHandle = []byte(parsed.UserID)
	return json.RawMessage(virtualwebauthn.CreateAttestationResponse(p.Party, p.Authenticator, p.Credential, *parsed)), nil
}

// Get answers the options of an assertion.
func (p *Passkey) Get(options json.RawMessage) (json.RawMessage, error) {
	parsed, err := virtualwebauthn.ParseAssertionOptions(string(options))
	if err != nil {
		return nil, err
	}
	p.Credential.Counter++
	return json.RawMessage(virtualwebauthn.CreateAssertionResponse(p.Party, p.Authenticator, p.Credential, *parsed)), nil
}
