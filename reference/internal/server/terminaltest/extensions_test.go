package terminaltest

import (
	"bytes"
	"io"
	"net/http"
	"testing"
	"time"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/dpop"
	"bothy.example/terminal/reference/protocol/message"
	"bothy.example/terminal/reference/protocol/token"
	"bothy.example/terminal/spec/schemas"
)

// offering opens a session with these values of the header, and returns its token.
func (p *person) offering(host protocol.ID, offer []string) string {
	w, url, accessToken := p.w, publicURL+api.Prefix+"/hosts/"+host.String()+"/terminal/sessions", p.Tokens().AccessToken
	nonce := next[message.StreamHello](w.dial(w.near, message.Stream, api.StreamPath(host))).DPoPNonce
	r := must.Get(http.NewRequestWithContext(w.Context(), "POST", url, bytes.NewReader(must.Get(protocol.EncodeJSON(shell())))))
	r.Header = http.Header{"Authorization": {"DPoP " + accessToken}, "Content-Type": {"application/json"}, protocol.ExtensionsHeader: offer}
	r.Header.Set(dpop.Header, must.Get(dpop.Sign(p.key, dpop.Request{Method: "POST", URL: url, AccessToken: accessToken}, nonce, time.Now())))
	answer := must.Get((&http.Transport{DialContext: w.near.dial, DisableKeepAlives: true}).RoundTrip(r))
	defer answer.Body.Close()
	var grant api.SessionGrant
	check(w, protocol.DecodeJSON(must.Get(io.ReadAll(answer.Body)), &grant))
	return grant.SessionToken
}

// EXT-1, EXT-2, EXT-5
func TestTheTokenCarriesWhatTheServerSpeaksOfTheOffer(t *testing.T) {
	each(t, func(w *world) {
		h := w.newHost()
		for _, c := range []struct {
			offer []string
			want  protocol.Offer
		}{
			{nil, ""},
			{[]string{"terminal,later,ended-ack,resume"}, "terminal,resume"},
			{[]string{"later"}, ""},
			{[]string{"resume, terminal"}, ""},
			{[]string{"resume", "terminal"}, ""},
		} {
			text := w.owner.stepUp().offering(h.id, c.offer)
			check(w, schemas.Claims("session-token-claims", text))
			equal(w, "ext", must.Get(token.Verify(text, h.hello.JWKS)).Ext, c.want)
		}
	})
}

// EXT-4, EXT-7, END-1
func TestAnEndIsAcknowledgedToAHostThatAsks(t *testing.T) {
	each(t, func(w *world) {
		h := w.newHost()
		unasked, asked := h.runDetached(w.owner), h.runDetached(w.owner)
		h.control.send(message.SessionEnded{SessionID: unasked, CloseReason: "idle_timeout"})
		h.control.settled()
		h.control.drop()

		offer := http.Header{protocol.ExtensionsHeader: {"resume,ended-ack"}}
		equal(w, "the answer on a data connection", next[message.Hello](w.dialWith(w.near, message.Data, api.DataPath(asked), offer)).Extensions, "")
		h.control = w.dialWith(w.far, message.Control, api.ControlPath, offer)
		h.control.send(message.ControlIdentify{Identify: h.identify(h.control), LiveSessions: []protocol.ID{asked}})
		equal(w, "the answer", h.hello.Extensions, protocol.ExtEndedAck)
		next[message.Ready](h.control)
		for range 2 { // the second finds the session closed
			h.control.send(message.SessionEnded{SessionID: asked, CloseReason: "process_exited", ExitCode: new(int32(3))})
			equal(w, "the acknowledgement", next[message.SessionEndedAck](h.control).SessionID, asked)
			equal(w, "the stored exit code", *w.session(asked).ExitCode, 3)
		}
		unknown := protocol.NewID()
		h.control.send(message.SessionEnded{SessionID: unknown, CloseReason: "idle_timeout"})
		next[message.Error](h.control)
		equal(w, "the acknowledgement", next[message.SessionEndedAck](h.control).SessionID, unknown)
	})
}
