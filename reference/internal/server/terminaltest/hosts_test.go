package terminaltest

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

// LIF-3, LIF-6
func TestPairingCodes(t *testing.T) {
	each(t, func(w *world) {
		h := w.createHost()
		first := h.Pairing
		h.newKeys(h.rekey())
		stored := must.Get(store.Exists(w.Context(), w.database(), `SELECT 1 FROM hosts WHERE code_mac LIKE $1`, "%"+h.Pairing.PairingCode[10:53]+"%"))
		equal(w, "the code is stored", stored, false)

		for pointer, spoil := range map[string]func(*api.PairRequest){
			"/noise_public_key": func(r *api.PairRequest) { r.NoisePublicKey = protocol.Bytes32{1} },
			"/auth_public_jwk":  func(r *api.PairRequest) { r.AuthPublicJWK.Crv = "X25519" },
			"/platform":         func(r *api.PairRequest) { r.Platform = "plan9" },
			"/host_version":     func(r *api.PairRequest) { r.HostVersion = "v1" },
			"/profiles/0":       func(r *api.PairRequest) { r.Profiles = []message.Profile{{Name: "Shell", Kind: "shell"}} },
		} {
			r := h.Pairing
			spoil(&r)
			refused(w, errOf(w.owner.pair(r)), "400 validation_failed "+pointer+" invalid")
		}
		paired := must.Get(w.owner.pair(h.Pairing))
		equal(w, "fingerprint", paired.KeyFingerprint, protocol.Fingerprint(h.Pairing.NoisePublicKey, h.Pairing.AuthPublicJWK.X))
		equal(w, "key_generation", h.fetch().KeyGeneration, 2)
		equal(w, "audit rows", len(w.audited("host.pair", "allowed", h.id)), 1)

		answers := map[string]bool{}
		for _, code := range []string{first.PairingCode, h.Pairing.PairingCode, protocol.PairingCode.New(), protocol.AgentToken.New(), first.PairingCode + "0", ""} {
			first.PairingCode = code
			err := errOf(w.owner.pair(first))
			refused(w, err, "401 unauthenticated")
			answers[err.Error()] = true
		}
		equal(w, "different answers", len(answers), 1)
		equal(w, "keys", h.fetch().KeyFingerprint, paired.KeyFingerprint)
	})
}

// LIF-3
func TestAnExpiredPairingCode(t *testing.T) {
	each(t, func(w *world) {
		h := w.createHost()
		time.Sleep(w.cfg.Terminal.PairingCodeTTL)
		refused(w, errOf(w.owner.pair(h.Pairing)), "401 unauthenticated")
	}, terminal(func(l *limits) { l.PairingCodeTTL = 100 * time.Millisecond }))
}

// LIF-3
func TestABadChecksumNeedsNoDatabase(t *testing.T) {
	w := twoNodes(t)
	h := w.createHost()
	defer testkit.PostgresOutage(t, w.cfg.Database.URL)()
	refused(w, errOf(w.owner.pair(h.Pairing)), "503 unavailable")
	h.Pairing.PairingCode = h.Pairing.PairingCode[:54] + "zzzzzz"
	refused(w, errOf(w.owner.pair(h.Pairing)), "401 unauthenticated")
}

// LIF-5
func TestConfirmation(t *testing.T) {
	each(t, func(w *world) {
		h := w.createHost()
		refused(w, errOf(h.confirm(h.confirmation())), "409 invalid_state_transition")
		control := h.pair().connect().control
		wrong := h.confirmation()
		wrong.FingerprintPrefix = wrong.FingerprintPrefix[:8]
		refused(w, errOf(h.confirm(wrong)), "400 validation_failed /fingerprint_prefix too_short")
		wrong.FingerprintPrefix += "U" // not in the alphabet
		for left := 2; left >= 0; left-- {
			equal(w, "state", h.fetch().State, api.HostConfirming)
			err := errOf(h.confirm(wrong))
			refused(w, err, "409 fingerprint_mismatch")
			p, _ := errors.AsType[*api.Problem](err)
			equal(w, "attempts_remaining", *p.AttemptsRemaining, left)
		}
		equal(w, "state", h.fetch().State, api.HostPairing)
		equal(w, "fingerprint", h.fetch().KeyFingerprint, "")
		control.wantClose(4110, "")
		refused(w, errOf(h.confirm(h.confirmation())), "409 invalid_state_transition")

		h.newKeys(h.rekey())
		right := h.pair().connect().confirmation()
		right.FingerprintPrefix, right.LLMCredentials = " "+strings.ToLower(right.FingerprintPrefix)+"\r\n", "organization"
		equal(w, "state", must.Get(h.confirm(right)).State, api.HostActive)
		equal(w, "ready", next[message.Ready](h.control), message.Ready{HostID: h.id, State: "active", LLMCredentials: "organization"})

		h.newKeys(h.rekey()) // the assignment stands, and may be named again
		equal(w, "assignments", len(must.Get(h.pair().confirm(h.confirmation())).SessionUsers), 1)
	})
}

// LIF-1, AUZ-23
func TestChangingAHost(t *testing.T) {
	each(t, func(w *world) {
		h, ann := w.newHost(), w.newPerson(false)
		h.admit(ann)
		rename := request("PATCH /hosts/{}", api.UpdateHostRequest{Name: new(" o'clock; -- <b> "), Reason: "a test"}, h.id)
		refused(w, w.owner.Do(w.Context(), rename, nil), "428 precondition_required")
		rename.Version = h.fetch().Version
		refused(w, ann.Do(w.Context(), rename, nil), "403 forbidden owner_required")
		check(w, w.owner.Do(w.Context(), rename, nil))
		refused(w, w.owner.Do(w.Context(), rename, nil), "412 version_conflict")
		equal(w, "name", h.fetch().Name, "o'clock; -- <b>")

		refused(w, h.update(api.UpdateHostRequest{Name: new("a\x00b")}), "400 validation_failed /name invalid")
		refused(w, h.update(api.UpdateHostRequest{AssignedUserID: protocol.NewID()}), "400 validation_failed /assigned_user_id not_found")
		refused(w, h.declare("personal", protocol.ID{}), "400 validation_failed /credential_holder_id required")
		refused(w, h.declare("none", ann.id), "400 validation_failed /credential_holder_id invalid")
		refused(w, h.setState("asleep"), "400 validation_failed /state invalid")
		for _, move := range [][2]string{
			{"active", "409 invalid_state_transition"}, {"pairing", "409 invalid_state_transition"},
			{"disabled", "ok"}, {"active", "ok"}, {"retired", "ok"}, {"active", "409 invalid_state_transition"},
		} {
			refused(w, h.setState(api.HostState(move[0])), move[1])
		}
		refused(w, w.owner.do("POST /hosts/{}/pairing-code", because, h.id), "409 invalid_state_transition")
	})
}

// AUZ-17
func TestSessionUsers(t *testing.T) {
	each(t, func(w *world) {
		h, ann, bob := w.newHost(), w.newPerson(false), w.newPerson(false)
		add := func(p *person, name string, revoke ...protocol.ID) error {
			return h.update(api.UpdateHostRequest{AddSessionUsers: []api.AssignmentRequest{{UserID: p.id, OSUser: name}}, RevokeSessionUsers: revoke})
		}
		const taken, unreported = "409 conflict session_user_taken", "400 validation_failed /add_session_users/0/os_user session_user_not_on_host"
		refused(w, add(ann, "nobody"), unreported)
		refused(w, add(ann, "boss"), unreported)
		refused(w, add(ann, "one"), taken)
		check(w, add(ann, "two"))
		refused(w, add(ann, "two"), taken)
		refused(w, add(ann, "three"), taken)
		refused(w, add(bob, "two", ann.id), taken)
		equal(w, "assignments after a refusal", len(h.fetch().SessionUsers), 2)
		check(w, add(ann, "three", ann.id))
		refused(w, add(ann, "two", ann.id), taken)
		refused(w, add(bob, "two", bob.id), "400 validation_failed /revoke_session_users/0 not_found")
	})
}

// AUZ-22
func TestWhatPeopleSee(t *testing.T) {
	each(t, func(w *world) {
		theirs, other, ann := w.newHost(), w.newHost(), w.newPerson(false)
		theirs.Report.Doctor = append(theirs.Report.Doctor, message.Finding{Check: "hd6_llm_login", Code: "found", SessionUser: "one"})
		theirs.control.send(theirs.Report)
		theirs.admit(ann)
		must.Get(w.owner.grant(grantTo("user", w.owner.id, other.id)))
		own, foreign := theirs.run(ann).id, other.run(w.owner).id

		hosts := must.Get(ann.Hosts(w.Context()))
		equal(w, "Ann's hosts", len(hosts), 1)
		text := string(must.Get(protocol.EncodeJSON(hosts[0])))
		equal(w, "her account and the finding are shown", strings.Contains(text, `"two"`) && strings.Contains(text, `"found"`), true)
		equal(w, "another account is shown", strings.Contains(text, `"one"`), false)
		refused(w, errOf(ann.Host(w.Context(), other.id)), "404 not_found")
		refused(w, errOf(ann.Session(w.Context(), foreign)), "404 not_found")
		refused(w, errOf(ann.CloseSession(w.Context(), foreign, "mine now")), "404 not_found")

		count := func(p *person, path, query string) int {
			return len(must.Get(device.List[struct{}](w.Context(), p.Client, path, must.Get(url.ParseQuery(query)))))
		}
		must.Get(ann.CloseSession(w.Context(), own, "done"))
		for _, path := range []string{"/hosts", "/grants", "/terminal/sessions"} {
			equal(w, "Ann's "+path, count(ann, path, ""), 1)
			equal(w, "the owner's "+path, count(w.owner, path, "limit=1"), 2)
		}
		newest := must.Get(w.owner.Sessions(w.Context(), url.Values{"order": {"desc"}, "limit": {"1"}}))
		equal(w, "the newest session comes first", len(newest) == 2 && newest[0].ID.String() > newest[1].ID.String(), true)
		refused(w, errOf(ann.Sessions(w.Context(), url.Values{"order": {"id; --"}})), "400 validation_failed /order invalid")
		equal(w, "closed sessions", count(w.owner, "/terminal/sessions", "state=closed"), 1)
		equal(w, "sessions of a host", count(w.owner, "/terminal/sessions", "host_id="+other.id.String()), 1)
		equal(w, "Ann's sessions there", count(ann, "/terminal/sessions", "host_id="+other.id.String()), 0)
		refused(w, errOf(ann.Sessions(w.Context(), url.Values{"state": {"' OR 1"}})), "400 validation_failed /state invalid")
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
