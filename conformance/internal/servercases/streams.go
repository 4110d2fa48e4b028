package servercases

import (
	"net/http"
	"time"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/dpop"
	"bothy.example/terminal/reference/protocol/message"
)

type identify = message.StreamIdentify

func streamCases() []suite.Case {
	return []suite.Case{
		live("stream/foreign-origin", "WSC-5", "an upgrade with another Origin gets 403", func(r *run) {
			path := api.StreamPath(r.newHost().opened(r.owner))
			for _, origin := range []string{foreignOrigin, "null", r.origin() + "0", r.origin() + ".elsewhere.example"} {
				_, answer := r.upgrade(websocket.Dialer{}, near, message.Stream, path, http.Header{"Origin": {origin}})
				equal(r, "the status for the Origin "+origin, http.StatusForbidden, answer.StatusCode)
			}
			r.dial(near, message.Stream, path, http.Header{"Origin": {r.origin()}})
		}),
		live("stream/bad-credential", "WSC-6 WSC-7", "each fault in a native device's credential gets 4004, and leaves the session grant", func(r *run) {
			h, phone := r.newHost(), r.owner.newDevice()
			p, id := r.owner, h.opened(r.owner)
			nonce := func(m *identify) string { _, claims := r.parse(m.DPoP); return shown(claims["nonce"]) }
			for _, spoil := range []func(*identify){
				func(m *identify) { m.DPoP = "" },
				func(m *identify) { m.AccessToken = "" },
				func(m *identify) { m.AccessToken, m.DPoP = "", "" },
				func(m *identify) { m.DeviceID = phone.DeviceID },
				func(m *identify) { m.DPoP = p.streamProof(protocol.NewID(), nonce(m)) },
				func(m *identify) { m.DPoP = p.streamProof(id, "") },
				func(m *identify) { m.DPoP = p.streamProof(id, "made-up") },
				func(m *identify) {
					thief := *p
					thief.key = phone.key
					m.DPoP = thief.streamProof(id, nonce(m))
				},
				func(m *identify) {
					bound := dpop.Request{Method: "GET", URL: dpop.StreamURL(r.server.URL + api.StreamPath(id)), AccessToken: p.AccessToken}
					m.DPoP = must.Get(dpop.Sign(p.key, bound, nonce(m), time.Now().Add(-time.Hour)))
				},
			} {
				p.streamWith(near, id, spoil).expectRefusal(4004)
			}
			h.meet(p, id)
		}),
		live("stream/replayed-proof", "WSC-6 IDN-4", "the identify of an earlier stream gets 4004", func(r *run) {
			h := r.newHost()
			id, earlier := h.opened(r.owner), identify{}
			h.started(pair{id, r.owner.streamWith(near, id, func(m *identify) { earlier = *m }), h.data(id)}).exchange()
			h.granted(r.owner.stepUp().attach(id))
			r.owner.streamWith(near, id, func(m *identify) { *m = earlier }).expectRefusal(4004)
		}),
		live("stream/console", "WSC-6", "a console's stream needs its cookie, its Origin and its device", func(r *run) {
			h, c := r.newHost(), r.owner.newConsole()
			id := h.opened(c)
			for _, header := range []http.Header{{"Cookie": {c.cookieHeader()}}, {"Origin": {r.origin()}}, {"Origin": {r.origin()}, "Cookie": {c.cookieHeader() + "x"}}} {
				s := r.dial(near, message.Stream, api.StreamPath(id), header)
				next[message.StreamHello](s)
				s.send(identify{ProtocolVersion: 1, DeviceID: c.DeviceID})
				s.expectRefusal(4004)
			}
			c.streamWith(near, id, func(m *identify) { m.DeviceID = r.owner.DeviceID }).expectRefusal(4004)
			c.streamWith(near, id, func(m *identify) { m.DPoP = r.owner.streamProof(id, "") }).expectRefusal(4004)
			c.streamWith(near, id, func(m *identify) { m.AccessToken = r.owner.AccessToken }).expectRefusal(4004)
			h.meet(c, id)
		}).Needs(console),
		live("stream/refusals", "WSC-7", "the rows of the table, each while later ones apply too", func(r *run) {
			h, boss, phone, gone := r.newHost(), r.newPerson(true), r.owner.newDevice(), r.owner.newDevice()
			id := h.opened(r.owner)
			gone.end("revoke_login")
			for range 2 { // before and after the session's end
				gone.streamWith(near, id, func(m *identify) { m.ProtocolVersion = 2 }).expectRefusal(4002)
				gone.stream(id).expectRefusal(4012)
				boss.streamWith(near, id, func(m *identify) { m.DPoP = "" }).expectRefusal(4004)
				r.owner.stream(protocol.NewID()).expectRefusal(4100)
				boss.stream(id).expectRefusal(4100)
				phone.stream(id).expectRefusal(4103)
				if r.session(id).State != api.SessionClosed {
					h.meet(r.owner, id) // none of them has used up the session grant
					r.owner.close(id).ok()
				}
			}
			r.owner.stream(id).expectClose(4100, "client_closed")
		}),
		live("stream/no-grant-waiting", "WSC-7 WSC-9", "a stream or a data connection for a detached session gets 4102", func(r *run) {
			h := r.newHost()
			id := h.run(r.owner).detach()
			r.owner.stream(id).expectRefusal(4102)
			r.rule("WSC-9")
			h.data(id).expectRefusal(4102)
			r.expectState(id, api.SessionDetached)
		}),
		live("stream/wrong-data", "WSC-9", "a data connection for a session that is unknown, another host's, not the path's or closed gets 4100", func(r *run) {
			h, other := r.newHost(), r.newHost()
			own, second, foreign := h.opened(r.owner), h.opened(r.owner), other.opened(r.owner)
			stream := r.owner.stream(foreign)
			stream.sendBytes("for the other host")
			h.data(protocol.NewID()).expectRefusal(4100)
			h.data(foreign).expectRefusal(4100)
			r.owner.stream(own).sendBytes("for the first session")
			s := r.dial(near, message.Data, api.DataPath(own), nil)
			s.send(message.DataIdentify{Identify: h.identify(s), SessionID: second})
			s.expectRefusal(4100)
			r.owner.close(second).ok()
			h.data(second).expectRefusal(4100)
			other.data(foreign).expectBytes("for the other host")
		}),
		live("stream/one-for-a-grant", "RLY-16", "a second stream or data connection is refused, and changes nothing", func(r *run) {
			h := r.newHost()
			ends := h.run(r.owner)
			r.owner.stream(ends.id).expectRefusal(4102)
			r.owner.streamWith(far, ends.id, nil).expectRefusal(4102)
			h.data(ends.id).expectRefusal(4102)
			ends.exchange()
			r.expectState(ends.id, api.SessionActive)
		}),
		live("stream/at-once", "RLY-16", "a stream is admitted as soon as another node has answered", func(r *run) {
			h := r.newHost()
			for range perPerson {
				id := body[api.SessionGrant](r.owner.via(far).stepUp().open(h)).Session.ID
				h.meet(r.owner, id)
			}
		}),
	}
}
