package servercases

import (
	"strings"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

// withCode returns a pairing request with new keys and another code.
func (h *host) withCode(code string) api.PairRequest {
	return (&host{report: h.report}).newKeys(api.PairingCode{PairingCode: code}).pairing
}

// otherThan returns a character that is in both the alphabet of fingerprints and that of codes.
func otherThan(c byte) string { return map[bool]string{true: "8", false: "7"}[c == '7'] }

// mistyped returns a confirmation that is wrong in one character.
func (h *host) mistyped(at int) api.ConfirmHostRequest {
	q := h.confirmation()
	q.FingerprintPrefix = q.FingerprintPrefix[:at] + otherThan(q.FingerprintPrefix[at]) + q.FingerprintPrefix[at+1:]
	return q
}

func wrongChecksum(code string) string {
	return code[:len(code)-1] + otherThan(code[len(code)-1])
}

func pairCases() []suite.Case {
	return []suite.Case{
		live("pair/code-form", "LIF-2", "codes have their prefix, length and checksum, and differ", func(r *run) {
			h := r.createHost()
			codes := []string{h.pairing.PairingCode}
			codes = append(codes, h.rekey().pairing.PairingCode, r.createHost().pairing.PairingCode)
			for i, code := range codes {
				r.require(protocol.PairingCode.Check(code) == nil, "a pairing code with the right checksum", code)
				r.require(code[10:24] != codes[(i+1)%3][10:24], "codes that are random from their first digit on", codes)
			}
		}),
		live("pair/unusable-code", "LIF-3", "a used, unknown, malformed or foreign code gets one and the same 401", func(r *run) {
			h := r.createHost()
			code := h.pairing.PairingCode
			unknown := r.redeem(h.withCode(protocol.PairingCode.New())).is("401")
			for _, text := range []string{wrongChecksum(code), code + "0", strings.Replace(code, "hpc", "agt", 1), ""} {
				r.redeem(h.withCode(text)).is("401").sameProblem(unknown)
			}
			r.redeem(h.pair().withCode(code)).is("401").sameProblem(unknown)
			equal(r, "the fingerprint of the first keys", h.fingerprint(), h.view().KeyFingerprint)
		}),
		live("pair/wrong-value", "API-5", "a key of low order, or another value that is not allowed", func(r *run) {
			for pointer, spoil := range map[string]func(*api.PairRequest){
				"/noise_public_key": func(q *api.PairRequest) { q.NoisePublicKey = protocol.Bytes32{1} },
				"/auth_public_jwk":  func(q *api.PairRequest) { q.AuthPublicJWK.Crv = "X25519" },
				"/platform":         func(q *api.PairRequest) { q.Platform = "plan9" },
				"/host_version":     func(q *api.PairRequest) { q.HostVersion = "v1" },
				"/profiles":         func(q *api.PairRequest) { q.Profiles = []message.Profile{{Name: "Shell", Kind: "shell"}} },
			} {
				h := r.createHost()
				spoil(&h.pairing)
				r.redeem(h.pairing).is("400 validation_failed " + pointer)
			}
		}),
		live("pair/new-code", "LIF-6", "a new code voids the earlier one, discards the keys and raises key_generation", func(r *run) {
			h := r.createHost()
			earlier := h.pairing
			h.rekey()
			r.redeem(earlier).is("401")
			old, before := *h.activate(), h.view()
			view := h.rekey().view()
			equal(r, "the state", api.HostPairing, view.State)
			equal(r, "key_fingerprint", "", view.KeyFingerprint)
			r.require(view.KeyGeneration > before.KeyGeneration, "a key_generation above "+shown(before.KeyGeneration), view.KeyGeneration)
			old.login(far).expectRefusal(4110)
			grant, _ := h.activate().connect().ordered(r.owner.open(h))
			equal(r, "the session grant's key", h.pairing.NoisePublicKey, grant.NoisePublicKey)
			equal(r, "the session grant's key_generation", h.view().KeyGeneration, grant.KeyGeneration)
			old.login(far).expectRefusal(4110)
		}),
		live("pair/wrong-fingerprint", "LIF-5", "a wrong first or eighth character confirms nothing, and the right ones still do", func(r *run) {
			h := r.createHost().pair()
			for _, at := range []int{0, 8} {
				h.confirm(h.mistyped(at)).is("409 fingerprint_mismatch")
				equal(r, "the state", api.HostConfirming, h.view().State)
			}
			q := h.confirmation()
			q.FingerprintPrefix = " " + strings.ToLower(strings.ReplaceAll(q.FingerprintPrefix, "-", ""))
			h.confirm(q).ok()
		}),
		live("pair/short-fingerprint", "LIF-5", "seven right characters, or none, confirm nothing", func(r *run) {
			h := r.createHost().pair()
			for _, length := range []int{8, 0} {
				q := h.confirmation()
				q.FingerprintPrefix = q.FingerprintPrefix[:length]
				h.confirm(q).is("400 validation_failed", "409 fingerprint_mismatch")
			}
			equal(r, "the state", api.HostConfirming, h.view().State)
		}),
		live("pair/too-many-tries", "LIF-5", "the third wrong try discards the keys", func(r *run) {
			h := r.createHost().pair()
			for left := 2; left >= 0; left-- {
				equal(r, "the state", api.HostConfirming, h.view().State)
				equal(r, "attempts_remaining", shown(left), shown(h.confirm(h.mistyped(8)).is("409 fingerprint_mismatch").problem.AttemptsRemaining))
			}
			view := h.view()
			equal(r, "the state", api.HostPairing, view.State)
			equal(r, "key_fingerprint", "", view.KeyFingerprint)
			h.confirm(h.confirmation()).is("409")
			h.login(far).expectRefusal(4110)
			r.redeem(h.pairing).is("401")
			h.rekey().activate()
		}),
	}
}

// hostIn returns a new host in a state.
func (r *run) hostIn(state api.HostState) *host {
	h := r.createHost()
	switch state {
	case api.HostPairing:
	case api.HostConfirming:
		h.pair()
	case api.HostActive:
		h.activate()
	default:
		h.activate().setState(state).ok()
	}
	return h
}

func hostCases() (cases []suite.Case) {
	const refused = "409 invalid_state_transition"
	for _, c := range []struct {
		from api.HostState
		may  string
	}{
		{api.HostPairing, "retired code"}, {api.HostConfirming, "retired code confirm"}, {api.HostActive, "disabled retired code"},
		{api.HostDisabled, "active retired code"}, {api.HostRetired, ""},
	} {
		cases = append(cases, live("host/from-"+string(c.from), "LIF-1", "every move from "+string(c.from)+" that an owner can ask for", func(r *run) {
			h := r.hostIn(c.from)
			for _, move := range []string{"pairing", "confirming", "active", "disabled", "retired", "confirm", "code"} {
				a, then := (*answer)(nil), api.HostState(move)
				switch move {
				case "confirm":
					a, then = h.confirm(h.confirmation()), api.HostActive
				case "code":
					a, then = r.owner.call("POST /hosts/{}/pairing-code", because, h.id), api.HostPairing
				default:
					a = h.setState(then)
				}
				if !strings.Contains(" "+c.may+" ", " "+move+" ") {
					a.is(refused)
					equal(r, "the state after a refusal", c.from, h.view().State)
					continue
				}
				a.ok()
				equal(r, "the state", then, h.view().State)
				h = r.hostIn(c.from)
			}
		}))
	}
	return append(cases,
		live("host/retired-before-pairing", "LIF-1", "the code of a retired host pairs nothing", func(r *run) {
			h := r.createHost()
			h.setState(api.HostRetired).ok()
			r.redeem(h.pairing).is("401")
		}),
		live("session-user/taken", "AUZ-17", "one name a person, and one assignment a name, ever", func(r *run) {
			const taken = "409 conflict session_user_taken"
			h, ann, bob := r.newHost(), r.newPerson(false), r.newPerson(false)
			h.addSessionUser(ann, "one").is(taken)
			h.addSessionUser(ann, "two").ok()
			h.addSessionUser(ann, "three").is(taken)
			h.addSessionUser(bob, "two", ann.id).is(taken)
			equal(r, "the assignments after a refusal", 2, len(h.view().SessionUsers))
			h.addSessionUser(ann, "three", ann.id).ok()
			h.addSessionUser(bob, "two").is(taken)
			h.addSessionUser(ann, "two", ann.id).is(taken)
			q := h.rekey().pair().confirmation()
			q.SessionUsers = []api.AssignmentRequest{{UserID: bob.id, OSUser: "two"}}
			h.confirm(q).is(taken)
		}),
		live("session-user/not-on-host", "AUZ-17 WSC-13", "a name that the host does not report, or marks as owner_account", func(r *run) {
			const unreported = "400 session_user_not_on_host"
			h, ann := r.createHost().pair(), r.newPerson(false)
			q := h.confirmation()
			q.SessionUsers[0].OSUser = "boss"
			h.confirm(q).is(unreported)
			h.confirm(h.confirmation()).ok()
			h.connect().addSessionUser(ann, "four").is(unreported)
			h.addSessionUser(ann, "boss").is(unreported)
			h.report.SessionUsers = append(h.report.SessionUsers, message.SessionUser{OSUser: "four"})
			h.sendReport()
			h.addSessionUser(ann, "four").ok()
		}),
	)
}
