package token_test

import (
	"crypto/ed25519"
	"fmt"
	"time"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/token"
)

func ExampleVerifyHostProof() {
	public, private, _ := ed25519.GenerateKey(nil)
	paired, _ := protocol.NewJWK(public)
	host, challenge, now := protocol.NewID(), protocol.Random32(), time.Now()
	proof, _ := token.SignHostProof(private, host, challenge, now)

	fmt.Println(token.VerifyHostProof(proof, paired, host, challenge, now, 30*time.Second))
	fmt.Println(token.VerifyHostProof(proof, paired, host, protocol.Random32(), now, 30*time.Second))
	// Output:
	// <nil>
	// the proof answers another challenge
}
