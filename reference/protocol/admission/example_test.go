package admission_test

import (
	"crypto/ed25519"
	"fmt"
	"time"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/admission"
	"bothy.example/terminal/reference/protocol/channel"
	"bothy.example/terminal/reference/protocol/message"
	"bothy.example/terminal/reference/protocol/token"
)

func Example() {
	public, private, _ := ed25519.GenerateKey(nil)
	host := admission.Host{
		ID: protocol.NewID(), Instance: protocol.NewID(), Leeway: 30 * time.Second,
		Keys:         protocol.JWKS{Keys: []protocol.TokenKey{protocol.NewTokenKey("first", public)}},
		Profiles:     []message.Profile{{Name: "shell", Kind: protocol.KindShell}},
		SessionUsers: []message.SessionUser{{OSUser: "ann"}},
	}
	// The server issues a token for the device's ephemeral key.
	session, ephemeral, now := protocol.NewID(), channel.GenerateKey(), time.Now()
	text, _ := token.Issue(private, "first", token.Claims{
		Iss: host.Instance, Aud: host.ID, Sub: protocol.NewID(), Dev: protocol.NewID(), Sid: session, Jti: protocol.NewID(),
		Iat: now.Unix(), Exp: now.Unix() + 30, Cek: ephemeral.Hash(), Prf: "shell", Osu: "ann", Att: token.Open,
	})

	var ledger admission.Ledger
	request := admission.Request{Session: session, Token: text, Ephemeral: ephemeral.Public()}
	if decision := host.Admit(&ledger, request, now); decision.Refusal == nil {
		fmt.Println("admitted as", decision.Claims.Osu) // once the ledger is stored
	}
	again := host.Admit(&ledger, request, now).Refusal
	fmt.Println(again.Detail.Code(), again.Detail)
	// Output:
	// admitted as ann
	// 4101 token_replayed
}
