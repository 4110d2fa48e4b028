package servercases

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/message"
	"bothy.example/terminal/spec/schemas"
)

// maxWaiting bounds the messages that no step has taken. Past it a socket stops reading.
const maxWaiting = 256

// A socket is a host's or a device's WebSocket. Sending never fails, since the server may rightly be gone.
type socket struct {
	r       *run
	script  *peer.Script // that of r when it was dialled, for the goroutine that reads
	channel message.Channel
	ws      *websocket.Conn
	offer   protocol.Extensions
	writing sync.Mutex

	// These are under the script's lock.
	inbox          []received
	closing        *peer.Closing
	pings          int
	silent, paused bool
}

type received struct {
	message message.Message // nil if it is binary
	data    []byte
}

func (m received) String() string {
	if m.message == nil {
		return fmt.Sprintf("a binary message of %d bytes, %.24q", len(m.data), m.data)
	}
	return peer.Clip(string(m.data), 400)
}

// upgrade returns no socket if the server refuses.
func (r *run) upgrade(dialer websocket.Dialer, n node, channel message.Channel, path string, header http.Header) (*socket, *http.Response) {
	r.Note("%s → GET %s", channel, path)
	defer r.took(time.Now())
	dialer.NetDialContext, dialer.TLSClientConfig, dialer.HandshakeTimeout = r.server.dial(n), r.server.tls, r.Patience()
	ws, response, err := dialer.DialContext(r.Adapter.Context(), "ws"+strings.TrimPrefix(r.server.URL, "http")+path, header)
	if err != nil && response == nil {
		r.Fail(r.Rule, "an answer to the upgrade of "+path, "%v", err)
	} else if err != nil {
		return nil, response
	}
	ws.SetReadLimit(4 << 20)
	s := &socket{r: r, script: r.Script, channel: channel, ws: ws, offer: protocol.Extensions(protocol.OfferIn(header.Values(protocol.ExtensionsHeader)))}
	r.Defer(func() {
		ws.Close()
		s.script.Update(func() { s.paused, s.inbox = false, nil })
	})
	pong := ws.PingHandler()
	ws.SetPingHandler(func(text string) (err error) {
		if !peer.Read(s.script, func() bool { return s.silent }) {
			err = pong(text)
		}
		s.script.Update(func() { s.pings++ })
		return err
	})
	go s.script.Run(s.read) //nolint:errcheck // the script keeps a failure
	return s, response
}

func (r *run) dial(n node, channel message.Channel, path string, header http.Header) *socket {
	s, response := r.upgrade(websocket.Dialer{}, n, channel, path, header)
	if s == nil {
		r.Fail(r.Rule, "a WebSocket at "+path, "%s", response.Status)
	}
	return s
}

func (s *socket) read() {
	for held := false; ; {
		s.script.Watch(time.Hour, func() bool { return (!held || !s.paused) && len(s.inbox) < maxWaiting })
		kind, data, err := s.ws.ReadMessage()
		if err != nil {
			closing := peer.Closing{Code: websocket.CloseAbnormalClosure, Reason: "(no close frame)"}
			if frame, ok := errors.AsType[*websocket.CloseError](err); ok && frame.Code != websocket.CloseAbnormalClosure {
				closing = peer.Closing{Code: protocol.CloseCode(frame.Code), Reason: frame.Text}
			}
			s.script.Note("%s ← close %s", s.channel, closing)
			s.script.Update(func() { s.closing = &closing })
			s.ws.Close()
			return
		}
		m := received{data: data}
		if kind == websocket.TextMessage {
			m.message = s.decode(data)
		}
		s.script.Note("%s ← %s", s.channel, m)
		s.script.Update(func() { s.inbox, held = append(s.inbox, m), s.paused })
	}
}

func (s *socket) decode(text []byte) message.Message {
	m, err := message.DecodeWith(s.channel, protocol.Server, text, s.offer)
	if _, other := message.DecodeWith(s.channel, protocol.Server, text, protocol.ExtEndedAck+","+protocol.ExtLimits); err != nil && other == nil {
		s.script.Fail("EXT-7", "nothing of an extension that was not offered", "%s", peer.Clip(string(text), 400))
	}
	if err = errors.Join(err, schemas.Message(string(s.channel), "server", text)); err != nil {
		s.script.Fail("WSC-2", "a message of the right shape", "%v, in %s", err, peer.Clip(string(text), 400))
	}
	return m
}

func (s *socket) write(kind int, data []byte) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	_ = s.ws.SetWriteDeadline(time.Now().Add(s.script.Patience() + 2*s.r.span))
	return s.ws.WriteMessage(kind, data)
}

func (s *socket) send(m message.Message) { s.sendText(peer.Encode(m)) }

func (s *socket) sendText(text string) {
	s.script.Note("%s → %s", s.channel, text)
	_ = s.write(websocket.TextMessage, []byte(text))
}

func (s *socket) sendBytes(data string) {
	s.script.Note("%s → %s", s.channel, received{data: []byte(data)})
	_ = s.write(websocket.BinaryMessage, []byte(data))
}

func (s *socket) close(code protocol.CloseCode, reason string) {
	s.script.Note("%s → close %s", s.channel, peer.Closing{Code: code, Reason: reason})
	_ = s.write(websocket.CloseMessage, websocket.FormatCloseMessage(int(code), reason))
}

func (s *socket) drop() {
	s.script.Note("%s → cut with no close frame", s.channel)
	s.ws.Close()
}

// silence has s answer no more pings.
func (s *socket) silence() { s.script.Update(func() { s.silent = true }) }

// pause has s stop reading, after one more message, or go on.
func (s *socket) pause(paused bool) { s.script.Update(func() { s.paused = paused }) }

// take removes the first message for which match holds. It returns nil if the connection ends without one.
func (s *socket) take(expected string, match func(received) bool) (found *received) {
	s.r.Within(2*s.r.span, s.r.Rule, expected+" on the "+string(s.channel)+" channel", func() bool {
		at := slices.IndexFunc(s.inbox, match)
		if at >= 0 {
			found, s.inbox = new(s.inbox[at]), slices.Delete(s.inbox, at, at+1)
		}
		return at >= 0 || s.closing != nil
	})
	s.r.Update(func() {}) // the reader may have waited for room
	return found
}

func first(received) bool { return true }

// got fails with what has come in place of what was expected: m, or else the close.
func (s *socket) got(m *received, expected string) {
	if expected += " on the " + string(s.channel) + " channel"; m == nil {
		s.r.Fail(s.r.Rule, expected, "close %s", s.closing)
	}
	s.r.Fail(s.r.Rule, expected, "%s", m)
}

// next reads the next message, which has to be an M.
func next[M message.Message](s *socket) M {
	var want M
	m := s.take(want.Op(), first)
	if m != nil {
		if found, ok := any(m.message).(*M); ok {
			return *found
		}
	}
	s.got(m, want.Op())
	return want
}

// find reads the first M for which match holds, and leaves the other messages. Orders for two sessions may come either way round.
func find[M message.Message](s *socket, match func(M) bool) M {
	var want M
	m := s.take(want.Op(), matching(match))
	if m == nil {
		s.got(nil, want.Op())
	}
	return *any(m.message).(*M)
}

func matching[M message.Message](match func(M) bool) func(received) bool {
	return func(m received) bool {
		found, ok := any(m.message).(*M)
		return ok && (match == nil || match(*found))
	}
}

// none fails if an M for which match holds has come by the time of a heartbeat's answer.
func none[M message.Message](s *socket, expected string, match func(M) bool) {
	s.sync()
	inbox := peer.Read(s.script, func() []received { return slices.Clone(s.inbox) })
	if at := slices.IndexFunc(inbox, matching(match)); at >= 0 {
		s.got(&inbox[at], expected)
	}
}

// sync returns when the server has read all that a host has sent on its control connection.
func (s *socket) sync() message.HeartbeatAck {
	defer s.r.took(time.Now())
	s.send(message.Heartbeat{})
	return find[message.HeartbeatAck](s, nil)
}

func (s *socket) expectBytes(want string) {
	expected := received{data: []byte(want)}.String()
	if m := s.take(expected, first); m == nil || m.message != nil || string(m.data) != want {
		s.got(m, expected)
	}
}

// expectClose reads the close. No binary message may come before it. An empty reason stands for any.
func (s *socket) expectClose(code protocol.CloseCode, reason string) {
	expected := "close " + peer.Closing{Code: code, Reason: reason}.String()
	m := s.take(expected, func(m received) bool { return m.message == nil })
	if m != nil || s.closing.Code != code || reason != "" && s.closing.Reason != reason {
		s.got(m, expected)
	}
}

// expectRefusal is expectClose for a login: no message at all may come before it.
func (s *socket) expectRefusal(code protocol.CloseCode) {
	if m := s.take(fmt.Sprint("close ", int(code)), first); m != nil {
		s.got(m, fmt.Sprint("close ", int(code)))
	}
	s.expectClose(code, "")
}

// skip passes over everything before the close.
func (s *socket) skip() *socket {
	for began := time.Now(); ; {
		m := s.take("a close", first)
		if m == nil {
			return s
		}
		if time.Since(began) > s.r.Patience()+2*s.r.span {
			s.got(m, "a close")
		}
	}
}
