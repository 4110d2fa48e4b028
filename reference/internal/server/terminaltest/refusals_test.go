package terminaltest

import (
	"net/http"
	"testing"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// LIF-3
func TestARefusedPairingLeavesItsCode(t *testing.T) {
	w := oneNode(t)
	h := w.createHost()
	wrong := h.Pairing
	wrong.NoisePublicKey = protocol.Bytes32{1}
	refused(w, errOf(w.owner.pair(wrong)), "400 validation_failed /noise_public_key invalid")
	h.pair()
	equal(w, "audit rows", len(w.audited("host.pair", "allowed", h.id)), 1)
}

// LIF-19, AUD-1: a host that has refused an open need not be told of its end, but this server makes sure.
func TestARefusedOpenEndsOnce(t *testing.T) {
	w := oneNode(t)
	h := w.newHost()
	for _, code := range []protocol.CloseCode{4101, 4104, 4000} {
		id := h.wantOpen(w.owner.stepUp().open(h.id))
		h.meet(w.owner, id).data.close(code, "token_expired")
		h.wantSessionClose(id, "open_failed")
		must.Get(w.owner.CloseSession(w.Context(), id, "again"))
		equal(w, "audit rows", len(w.audited("terminal.terminate", "allowed", id)), 1)
	}
}

// WSC-7, WSC-9, AUD-2
func TestAnothersSessionIsRefusedLikeNone(t *testing.T) {
	w := oneNode(t)
	h, other, ann := w.newHost(), w.newHost(), w.newPerson(true)
	id := h.wantOpen(w.owner.open(h.id))
	for _, session := range []protocol.ID{id, protocol.NewID()} {
		ann.stream(session).wantClose(4100, "not_found")
		other.data(session).wantClose(4100, "not_found")
	}
	equal(w, "denials", len(w.audited("terminal.stream", "denied", id)), 1)
}

// AUZ-2, AUD-2: these rows name no host, so the suite cannot ask for them.
func TestAnAgentsAttachAndCloseAreAudited(t *testing.T) {
	w := oneNode(t)
	h := w.newHost()
	id := h.wantOpen(w.owner.open(h.id))
	token := must.Get(call[api.APIToken](w.owner, "POST /tokens", api.APITokenRequest{Kind: "agent", Name: "agent"})).Token
	client := http.Client{Transport: &http.Transport{DialContext: w.near.dial, DisableKeepAlives: true}}
	for _, action := range []string{"attach", "close"} {
		r := must.Get(http.NewRequest("POST", publicURL+api.Prefix+"/terminal/sessions/"+id.String()+"/"+action, nil))
		r.Header.Set("Authorization", "Bearer "+token)
		must.Get(client.Do(r)).Body.Close()
		rows := w.audited("terminal."+action, "denied", id)
		equal(w, action+" has its one denial", len(rows) == 1 && rows[0].detail["reason"] == "subject_kind_not_allowed", true)
	}
}
