package dpop_test

import (
	"crypto/ed25519"
	"fmt"
	"time"

	"bothy.example/terminal/reference/protocol/dpop"
)

func Example() {
	_, key, _ := ed25519.GenerateKey(nil)
	request := dpop.Request{Method: "GET", URL: "https://terminal.example/api/v1/hosts", AccessToken: "the access token"}
	text, _ := dpop.Sign(key, request, "the server's nonce", time.Now())

	proof, _ := dpop.Verify(text, request) // key, nonce, time and jti are left to the server
	fmt.Println(proof.Nonce)
	request.Method = "POST"
	_, err := dpop.Verify(text, request)
	fmt.Println(err)
	// Output:
	// the server's nonce
	// htm is not the request's method
}
