package terminaltest

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

// LIF-3
func TestAPairingCodeIsNotStored(t *testing.T) {
	w := oneNode(t)
	code := w.createHost().Pairing.PairingCode
	equal(w, "the code is stored", must.Get(store.Exists(w.Context(), w.database(), `SELECT 1 FROM hosts WHERE code_mac LIKE $1`, "%"+code[10:53]+"%")), false)
}

// LIF-5, WSC-11
func TestAHostMayConnectBeforeItIsConfirmed(t *testing.T) {
	each(t, func(w *world) {
		h := w.createHost().pair().connect()
		wrong := h.confirmation()
		wrong.FingerprintPrefix = wrong.FingerprintPrefix[:8]
		refused(w, errOf(h.confirm(wrong)), "400 validation_failed /fingerprint_prefix too_short")
		wrong.FingerprintPrefix += "U" // not in the alphabet
		for range 3 {
			refused(w, errOf(h.confirm(wrong)), "409 fingerprint_mismatch")
		}
		h.control.wantClose(4110, "")

		h.newKeys(h.rekey())
		right := h.pair().connect().confirmation()
		right.FingerprintPrefix, right.LLMCredentials = right.FingerprintPrefix+"\r\n", "organization"
		must.Get(h.confirm(right))
		equal(w, "ready", next[message.Ready](h.control), message.Ready{HostID: h.id, State: "active", LLMCredentials: "organization"})
	})
}

// API-5: the specification leaves these answers open, or says less about them.
func TestRefusalsSayWhatIsWrong(t *testing.T) {
	w := oneNode(t)
	h, ann := w.newHost(), w.newPerson(false)
	past, toGroup := grantTo("user", ann.id, h.id), grantTo("group", ann.id, h.id)
	past.ExpiresAt = time.Now()
	refused(w, errOf(w.owner.grant(past)), "400 validation_failed /expires_at invalid")
	refused(w, errOf(w.owner.grant(toGroup)), "400 validation_failed /subject_id not_found")
	refused(w, errOf(ann.grant(grantTo("user", ann.id, h.id))), "403 forbidden owner_required")
	refused(w, w.owner.do("POST /grants/{}/revoke", because, h.id), "404 not_found")
	refused(w, h.update(api.UpdateHostRequest{RevokeSessionUsers: []protocol.ID{ann.id}}), "400 validation_failed /revoke_session_users/0 not_found")
	refused(w, errOf(ann.Sessions(w.Context(), url.Values{"order": {"id; --"}})), "400 validation_failed /order invalid")
	refused(w, errOf(ann.Sessions(w.Context(), url.Values{"state": {"' OR 1"}})), "400 validation_failed /state invalid")
	refused(w, w.owner.do("GET /hosts/connect", nil), "400 malformed_request")
}

// AUZ-22
func TestOthersAccountsAreNotShown(t *testing.T) {
	w := oneNode(t)
	h, ann := w.newHost(), w.newPerson(false)
	h.Report.Doctor = append(h.Report.Doctor, message.Finding{Check: "hd6_llm_login", Code: "found", SessionUser: "one"})
	h.report()
	h.admit(ann)
	text := string(must.Get(protocol.EncodeJSON(must.Get(ann.Hosts(w.Context()))[0])))
	equal(w, "her account and the finding are shown", strings.Contains(text, `"two"`) && strings.Contains(text, `"found"`), true)
	equal(w, "another account is shown", strings.Contains(text, `"one"`), false)
}

func TestSessionsCanBeListedNewestFirst(t *testing.T) {
	each(t, func(w *world) {
		h := w.newHost()
		older, newer := h.wantOpen(w.owner.open(h.id)), h.wantOpen(w.owner.stepUp().open(h.id))
		listed := must.Get(w.owner.Sessions(w.Context(), url.Values{"order": {"desc"}, "limit": {"1"}}))
		equal(w, "the newest comes first", len(listed) == 2 && listed[0].ID == newer && listed[1].ID == older, true)
	})
}

// API-10, WSC-13: whatever hosts report, an owner can still list them, and so disable one.
func TestLongReportsLeaveTheHostsReadable(t *testing.T) {
	w := oneNode(t)
	sendLong := func(h *host, users int) {
		for range users {
			h.Report.SessionUsers = append(h.Report.SessionUsers, message.SessionUser{OSUser: fmt.Sprint("u", len(h.Report.SessionUsers)),
				Workdirs: slices.Repeat([]string{strings.Repeat("x", message.MaxLabel)}, 64)})
		}
		h.control.send(h.Report)
	}
	hosts := []*host{w.newHost(), w.newHost(), w.newHost()}
	for _, h := range hosts {
		sendLong(h, 25)
		h.control.settled()
	}
	listed := must.Get(w.owner.Hosts(w.Context()))
	equal(w, "the hosts", len(listed), len(hosts))
	for i, h := range hosts {
		equal(w, "a host", listed[i].ID, h.id)
	}
	sendLong(hosts[0], 38) // it fits a message, but with the rest of its host might fit no answer
	equal(w, "the error", next[message.Error](hosts[0].control).Code, "validation_failed")
}
