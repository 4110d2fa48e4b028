package terminaltest

import (
	"testing"

	"bothy.example/terminal/reference/internal/server/config"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/message"
)

// WSC-7, API-13
func TestFailedStreamLoginsAreChargedToTheirAddress(t *testing.T) {
	t.Parallel()
	const limit = 3
	w := newWorld(t, "", func(c *config.Config) { c.Limits.PerAddress = limit })
	for range limit {
		w.owner.stream(protocol.NewID()).wantClose(4100, "not_found")
	}
	check(t, w.owner.Refresh(t.Context())) // good credentials have cost nothing
	for range limit {
		w.owner.streamOn(w.near, protocol.NewID(), func(i *message.StreamIdentify) { i.AccessToken = "forged" }).wantClose(4004, "")
	}
	refused(t, w.owner.Refresh(t.Context()), "429 rate_limited")
	w.owner.stream(protocol.NewID()).wantClose(4100, "not_found")
}
