package peer

import (
	"cmp"
	"net/http"
	"strconv"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/frame"
	"bothy.example/terminal/reference/protocol/jws"
	"bothy.example/terminal/reference/protocol/lock"
)

// RouteLog is where a device reads the log of the lock.
const RouteLog Route = "GET " + api.Prefix + api.LockPath

func (d *DeviceServer) showLog(r *http.Request, _ []byte) *Answer {
	after, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("after"), "0"))
	if err != nil || after < 0 {
		d.s.Fail("LCK-11", "a number as after", "%q", r.URL.RawQuery)
	}
	log := Read(d.s, func() []string { return d.Log })
	page := log[min(after, len(log)):min(after+lock.MaxPage, len(log))]
	return &Answer{Status: http.StatusOK, Body: api.LockLog{Statements: append([]string{}, page...), Seq: len(log)}}
}

// OffersLock reports whether the request for g offered the extension lock.
func (g *SessionGrant) OffersLock() bool {
	return protocol.OfferIn(g.Offer).Answer(protocol.ExtLock) != ""
}

// Opening waits for the device's lock frame, and checks that the key in it has signed it for this channel.
func (f *Flow) Opening() (opening lock.Opening) {
	text := string(f.Await("LCK-9", frame.Lock).Data)
	object, err := jws.Parse(text)
	if err == nil {
		Equal(f.s, "LCK-9", "the typ of the opening", lock.OpeningType, object.Header.Typ)
		err = protocol.DecodeJSON(object.Payload, &opening)
	}
	if err == nil {
		f.s.Note("stream   opening %s", object.Payload)
		err = object.Verify(opening.Key)
	}
	if err != nil {
		badJWS(f.s, "LCK-9", "an opening that verifies under its key", text, err)
	}
	Equal(f.s, "LCK-9", "the handshake hash as hsh", f.c.Hash(), opening.Hsh)
	return opening
}
