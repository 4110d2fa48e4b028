package jws_test

import (
	"crypto/ed25519"
	"fmt"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/jws"
)

func Example() {
	public, private, _ := ed25519.GenerateKey(nil)
	text, _ := jws.Sign(private, jws.Header{Kid: "first"}, map[string]int{"n": 1})

	object, _ := jws.Parse(text)
	key, _ := protocol.NewJWK(public) // the receiver's own choice, by object.Header.Kid
	if object.Verify(key) == nil {
		fmt.Printf("%s %s\n", object.RawHeader, object.Payload)
	}
	// Output: {"alg":"EdDSA","kid":"first"} {"n":1}
}
