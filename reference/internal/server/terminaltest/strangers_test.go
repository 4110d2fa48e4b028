package terminaltest

import (
	"testing"

	"bothy.example/terminal/reference/internal/server/config"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/message"
)

// WSC-7, API-13
func TestFailedStreamLoginsAreChargedToTheirAddress(t *testing.T) {
	const limit = 3
	w := oneNode(t, func(c *config.Config) { c.Limits.PerAddress = limit })
	for range limit {
		w.owner.stream(protocol.NewID()).wantClose(4100, "not_found")
	}
	anonymous := func() error { return w.owner.do("POST /auth/console/challenge", nil) }
	check(t, anonymous()) // good credentials have cost nothing
	for range limit {
		w.owner.streamOn(w.near, protocol.NewID(), func(i *message.StreamIdentify) { i.AccessToken = "forged" }).wantClose(4004, "")
	}
	refused(t, anonymous(), "429 rate_limited")
	check(t, w.owner.Refresh(t.Context())) // or a neighbour could let every access token run out
	w.owner.stream(protocol.NewID()).wantClose(4100, "not_found")
}
