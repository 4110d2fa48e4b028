package hostcases

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

// bootBeating allows so many missed heartbeats that a slow machine loses no connection.
func (r *run) bootBeating() *peer.Control {
	r.server.Settings.HeartbeatIntervalMS, r.server.Settings.HeartbeatMissLimit = 50, 1000
	r.boot()
	return r.server.Control
}

// goOffline returns once the host has lost its control connection. Its next one is left waiting.
func (r *run) goOffline() {
	r.server.Control.Drop()
	r.Wait("WSC-25", "a new control connection", r.server.Dialled)
}

func (r *run) expectListed(c *peer.Control, sessions ...protocol.ID) {
	listed := slices.SortedFunc(slices.Values(c.Identify.LiveSessions), func(a, b protocol.ID) int { return slices.Compare(a[:], b[:]) })
	peer.Equal(r.Script, "WSC-25", "live_sessions", fmt.Sprint(sessions), fmt.Sprint(listed))
}

const anError = `{"op":"error","d":{"op":"report","code":"not_found"}}`

var badTexts = []struct{ name, about, text string }{
	{"not-json", "is no JSON", "hello"},
	{"unknown-op", "has an unknown op", `{"op":"upgrade","d":{}}`},
	{"op-of-the-host", "has an op that only a host sends", `{"op":"heartbeat","d":{"active_sessions":0}}`},
	{"unknown-member", "has an unknown member", strings.Replace(anError, `"code"`, `"extra":1,"code"`, 1)},
	{"null-member", "has a null", strings.Replace(anError, `"code"`, `"detail":null,"code"`, 1)},
	{"too-long", "is one byte longer than 1 MiB", ""},
}

func controlCases() []suite.Case {
	const twin = "control/error"
	cases := []suite.Case{
		live(twin, "WSC-15 WSC-2", "an error, even of exactly 1 MiB, leaves the connection open", func(r *run) {
			r.server.Control.SendText(strings.Repeat(" ", message.MaxSize-len(anError)) + anError)
			r.server.Control.Ask()
		}),
		bare("control/heartbeat", "WSC-16", "heartbeats come at the interval that hello names, and count the PTYs", func(r *run) {
			c := r.bootBeating()
			r.Wait(r.Rule, "three heartbeats, 50 ms apart", func() bool { return c.Acks >= 3 })
			r.open().detach()
			before := peer.Read(r.Script, func() int { return c.Acks })
			r.Wait(r.Rule, "a heartbeat with active_sessions 1", func() bool { return c.Acks > before+2 && c.Active == 1 })
		}),
		live("control/keys-in-hello", "WSC-18 TOK-8", "the keys of a new hello replace the old", func(r *run) {
			old := r.newOpen()
			r.server.Key = peer.NewTokenKey()
			r.server.Settings.JWKS = peer.KeySet(peer.NewTokenKey(), r.server.Key)
			r.relogin()
			r.refuse(old, tokenInvalid)
			r.admit(r.newOpen())
		}),
		bare("control/keys-in-ack", "WSC-18 TOK-8", "the keys of a heartbeat_ack replace the old, also for a connection that is open", keysInAck),
		bare("control/no-keys-in-ack", "WSC-18 TOK-8", "so does an empty key set in a heartbeat_ack", func(r *run) {
			c, a := r.bootBeating(), r.newOpen().Ask()
			a.Greet()
			a.Ping(r.Rule)
			r.acknowledgeWith(c, peer.KeySet())
			peer.Equal(r.Script, r.Rule, "the answer to a token by the old key", tokenInvalid, a.Present())
		}).TwinOf("control/keys-in-ack"),
		live("control/data-path", "WSC-20", "a data_path elsewhere, or with ?, # or .., is not dialled", badDataPaths).TwinOf(openCase),
		live("control/binary", "WSC-4", "a binary message on the control channel gets 4002", func(r *run) {
			r.server.Control.SendBinary([]byte(anError))
			r.server.Control.ExpectClose(r.Rule, protocol.CloseDecodeError)
		}).TwinOf(twin),
		live("control/text-on-data", "WSC-4", "a text message on a running data connection gets 4002", func(r *run) {
			t := r.open()
			t.Send(r.server.Hello())
			t.ExpectClose(r.Rule, protocol.CloseDecodeError)
		}).TwinOf(openCase),
		live("control/lost", "WSC-25 WSC-30", "after a broken connection the host dials again, and lists its PTYs", func(r *run) {
			attached, detached := r.open(), r.open().detach()
			r.goOffline()
			r.expectListed(r.login(), attached.id, detached.id)
			detached.expectAlive()
		}),
		live("control/end-while-offline", "WSC-25 WSC-23", "a session that ended meanwhile is listed and reported, and then listed no more", func(r *run) {
			t := r.open()
			r.goOffline()
			t.program.tell(order{Exit: new(5)})
			t.AwaitClose("FRM-9", "the data connection is closed") // so the host knows of the end
			t.program.expectEnd(r.Rule)
			r.expectListed(r.login(), t.id)
			t.expectExitReported(5)
			r.server.Control.Ask()
			r.expectListed(r.relogin())
		}),
	}
	for _, bad := range badTexts {
		cases = append(cases, live("control/"+bad.name, "WSC-3", "a message that "+bad.about+" gets 4002", func(r *run) {
			text := bad.text
			if text == "" {
				text = anError + strings.Repeat(" ", message.MaxSize+1-len(anError))
			}
			r.server.Control.SendText(text)
			r.server.Control.ExpectClose(r.Rule, protocol.CloseDecodeError)
		}).TwinOf(twin))
	}
	return cases
}

// keysInAck greets both data connections first, so that only the ack can bring the new key.
func keysInAck(r *run) {
	c := r.bootBeating()
	old := r.newOpen().Ask()
	r.server.Key = peer.NewTokenKey()
	renewed := r.newOpen().Ask()
	for _, a := range []*peer.Attachment{old, renewed} {
		a.Greet()
		a.Ping(r.Rule)
	}
	r.acknowledgeWith(c, peer.KeySet(r.server.Key))
	peer.Equal(r.Script, r.Rule, "the answer to a token by the new key", peer.Admitted, renewed.Present())
	peer.Equal(r.Script, r.Rule, "the answer to a token by the old key", tokenInvalid, old.Present())
}

// acknowledgeWith returns once the host has read a heartbeat_ack with these keys.
func (r *run) acknowledgeWith(c *peer.Control, keys protocol.JWKS) {
	r.Update(func() { c.NextKeys = &keys })
	r.Wait("WSC-16", "a heartbeat", func() bool { return c.NextKeys == nil })
	c.Ask()
}

func badDataPaths(r *run) {
	id := protocol.NewID()
	path := api.DataPath(id)
	for _, bad := range []string{api.Prefix + "/elsewhere", path + "?x=1", path + "#x", path + "/../stream", r.origin() + path} {
		r.server.Control.Send(message.SessionOpen{SessionID: id, DataPath: bad, Profile: "shell", ExpiresAt: time.Now().Add(time.Minute)})
	}
	t := r.open().echo("FRM-6")
	dials := peer.Read(r.Script, func() []string { return slices.Clone(r.server.Dials) })
	peer.Equal(r.Script, r.Rule, "what is dialled", fmt.Sprint([]string{api.ControlPath, api.DataPath(t.id)}), fmt.Sprint(dials))
}
