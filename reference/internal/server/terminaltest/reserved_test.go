package terminaltest

import (
	"strings"
	"testing"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

// WSC-33
func TestReservedNamesPassWithoutEffect(t *testing.T) {
	const canary = "canary-of-another-service"
	w := oneNode(t)
	h := w.createHost().pair()
	must.Get(h.confirm(h.confirmation()))
	h.control = h.login(w.far)
	next[message.Ready](h.control)
	object := `{"helper":"` + canary + `","permissions":{"capture":null}}`
	h.control.sendText(strings.Replace(string(must.Get(message.Encode(h.Report))), `"doctor"`, `"computer":`+object+`,"doctor"`, 1))
	h.control.settled()
	running := h.run(w.owner)
	for _, op := range []string{"computer.started", "computer.state", "computer.ended"} {
		h.control.sendText(`{"op":"` + op + `","d":{"session_id":"` + running.id.String() + `","more":` + object + `}}`)
		h.control.settled()
	}
	running.exchange()
	equal(w, "the session's state", w.session(running.id).State, api.SessionActive)
	if shown := string(must.Get(protocol.EncodeJSON(h.fetch()))); strings.Contains(shown+w.log.String(), canary) {
		t.Error("the log or the host's record holds what was reserved")
	}

	h.control.sendText(`{"op":"computer.state","d":{"more":"` + strings.Repeat("x", protocol.MaxJSON) + `"}}`)
	h.control.wantClose(4002, "")
	early := w.dial(w.far, message.Control, api.ControlPath)
	early.take()
	early.send(message.Reserved{Name: "computer.state"})
	early.wantClose(4002, "")
}
