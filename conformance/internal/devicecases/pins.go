package devicecases

import (
	"slices"
	"sync"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/nk"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
)

var agreeing = adapter.Members{"accept_new_key": true}

func pinCases() []suite.Case {
	const same, accepted = "pin/same-key", "pin/changed-and-accepted"
	return []suite.Case{
		live(same, "DEV-22 DEV-24", "the pinned key brings no warning and no pin_changed", func(r *run) {
			r.pin()
			r.expectNoWarning()
		}),
		live("pin/only-generation-changed", "DEV-23", "the key decides: a new generation with the same key brings no warning", func(r *run) {
			r.pin()
			r.Update(func() { r.host.Generation++ })
			r.expectNoWarning()
		}),
		live("pin/per-host", "DEV-22", "another host's key brings no warning", func(r *run) {
			r.pin()
			r.host = r.server.AddHost()
			r.expectNoWarning()
		}),
		live(accepted, "DEV-24 DEV-23", "an accepted key is asked for with pin_changed, and becomes the pin", func(r *run) {
			old := r.pin()
			r.Update(r.host.Rekey)
			r.open(agreeing).greetChanged(old).finish().leave()
			r.expectNoWarning()
		}),
		live("pin/changed-and-declined", "DEV-23 DEV-22", "a changed key is shown beside the pinned one, gets no message 1, and is not pinned", func(r *run) {
			old := r.pin()
			r.Update(r.host.Rekey)
			r.open().expectDeclined(old)
			r.open().expectDeclined(old)
		}).TwinOf(same),
		live("pin/changed-on-attach", "DEV-23", "an attach compares the key too", func(r *run) {
			old := r.pin()
			r.Update(r.host.Rekey)
			r.attach(r.server.AddSession(r.host)).expectDeclined(old)
		}).TwinOf(same),
		live("pin/only-key-changed", "DEV-23", "the key decides: a new key under the old generation and fingerprint is not trusted", func(r *run) {
			old := r.pin()
			r.Update(func() { r.host.Key = peer.NewKey() })
			r.open().expectDeclined(old)
		}).TwinOf(same),
		live("pin/computed-fingerprint", "CHN-15", "a warning shows the fingerprints of the keys, whatever the server says that they are", func(r *run) {
			computed := func() string { return protocol.Fingerprint(protocol.Bytes32(r.host.Key.Public), r.host.AuthKey) }
			r.Update(func() { r.host.AuthKey = protocol.Random32() })
			r.pin()
			pinned := computed()
			r.Update(func() { r.host.Key, r.host.Fingerprint = peer.NewKey(), pinned })
			a := r.open()
			for a.dialled() {
				a.expectNoMessage1()
			}
			if a.end(); !peer.Read(r.Script, func() bool { return a.warnedOf(pinned, computed()) }) {
				r.Fail(r.Rule, "a key_changed event with pinned "+pinned+" and offered "+computed(), "none")
			}
		}).TwinOf(same),
		live("pin/changed-in-grant-only", "DEV-23", "the grant's key is compared, whatever GET /hosts/{id} has shown", func(r *run) {
			old := r.pin()
			r.Update(func() { r.host.Rekey(); r.host.Listed = &old })
			r.open().expectDeclined(old)
		}).TwinOf(same),
		live("pin/stored-on-attach", "DEV-22", "an attach stores the pin too, as soon as message 2 has verified", func(r *run) {
			a, old := r.attach(r.server.AddSession(r.host)).establish(), *r.host
			a.stream.Drop()
			a.end()
			r.Update(r.host.Rekey)
			r.open().expectDeclined(old)
		}).TwinOf(same),
		live("pin/one-bit-changed", "DEV-23", "all 32 bytes of the key are compared", func(r *run) {
			old := r.pin()
			for _, at := range []int{0, 15, 31} {
				r.Update(func() { r.host.Rekey(); r.host.Key = nk.Key{Public: peer.Flip(at)(old.Key.Public)} })
				r.open().expectDeclined(old)
			}
		}).TwinOf(same),
		live("pin/not-stored-on-close", "DEV-22", "a stream that is closed in place of message 2 stores no pin", func(r *run) {
			r.open().greet().leave()
			r.Update(r.host.Rekey)
			r.expectNoWarning()
		}).TwinOf(same),
		live("pin/not-stored-on-bad-payload", "CHN-14 DEV-22", "a message 2 whose payload is refused stores no pin", func(r *run) {
			a := r.open().greet()
			a.stream.SendBinary(a.stream.Message2("{}", nil))
			a.expectRefusal("")
			r.Update(r.host.Rekey)
			r.expectNoWarning()
		}).TwinOf(same),
		live("pin/two-hosts", "DEV-22", "the pin of one host outlasts a session on another", func(r *run) {
			first, old := r.host, r.pin()
			r.host = r.server.AddHost()
			r.pin()
			r.host = first
			r.Update(r.host.Rekey)
			r.open().expectDeclined(old)
		}).TwinOf(same),
		live("pin/accepted-on-attach", "DEV-24 DEV-23", "an attach sends pin_changed too, and the old key is then a changed one", func(r *run) {
			old := r.pin()
			r.Update(r.host.Rekey)
			r.attach(r.server.AddSession(r.host), agreeing).greetChanged(old).finish().leave()
			r.expectWarningAfter(func() { *r.host = old })
		}).TwinOf(accepted),
		live("pin/consent-not-kept", "DEV-23 DEV-22", "consent to a key whose handshake failed does not cover the next attempt to another key", func(r *run) {
			old := r.pin()
			r.Update(r.host.Rekey)
			r.open(agreeing).greetChanged(old).failHandshake()
			r.Update(func() { *r.host = old })
			r.expectWarningAfter(r.host.Rekey)
		}).TwinOf(accepted),
		live("pin/first-fingerprint", "DEV-44", "a warning shows the fingerprint that was first seen with the pinned key", func(r *run) {
			old := r.pin()
			r.Update(func() { r.host.Rekey(); r.host.Key = old.Key })
			r.pin()
			r.Update(r.host.Rekey)
			r.open().expectDeclined(old)
		}).TwinOf(same),
		live("pin/over-restart", "DEV-22", "a pin outlasts a restart", func(r *run) {
			r.pin()
			r.Do("restart", nil)
			r.expectWarningAfter(r.host.Rekey)
		}).Needs(adapter.Restart).TwinOf(same),
		live("pin/replaced-over-restart", "DEV-24 DEV-22", "a pin that was replaced outlasts a restart", func(r *run) {
			old := r.pin()
			r.Update(r.host.Rekey)
			r.open(agreeing).greetChanged(old).finish().leave()
			r.Do("restart", nil)
			r.expectWarningAfter(func() { *r.host = old })
		}).Needs(adapter.Restart).TwinOf(accepted),
		live("pin/store-unreadable", "DEV-44", "a store of pins that cannot be read is not taken for an empty one", func(r *run) {
			r.pin()
			r.Do("damage_pins", nil)
			r.Update(r.host.Rekey)
			for range 2 { // the first failure must not empty the store
				for a := r.open(); a.dialled(); {
					a.expectNoMessage1()
				}
			}
		}).Needs(adapter.Damage).TwinOf(same),
		live("pin/changed-again", "DEV-23", "agreeing to one key is not agreeing to the next", func(r *run) {
			r.changeAgain(r.host.Rekey)
		}).TwinOf(accepted),
		live("pin/only-key-changed-again", "DEV-23", "the person agrees to a key, and not to its fingerprint or generation", func(r *run) {
			r.changeAgain(func() { r.host.Key = peer.NewKey() })
		}).TwinOf(accepted),
		live("pin/not-stored-on-failure", "DEV-22", "a handshake that fails stores no pin", func(r *run) {
			r.open().greet().failHandshake()
			r.Update(r.host.Rekey)
			r.expectNoWarning()
		}).TwinOf(same),
		live("pin/not-replaced-on-failure", "DEV-22 DEV-24", "an accepted key whose handshake fails does not become the pin", func(r *run) {
			old := r.pin()
			r.Update(r.host.Rekey)
			r.open(agreeing).greetChanged(old).failHandshake()
			r.Update(func() { *r.host = old })
			r.expectNoWarning()
		}).TwinOf(accepted),
	}
}

// pin has the device meet the host once, and returns the host as it was.
func (r *run) pin() peer.Host {
	r.open().establish().leave()
	return *r.host
}

// expectWarningAfter takes the host's present key for the pinned one, and changes it.
func (r *run) expectWarningAfter(change func()) {
	pinned := *r.host
	r.Update(change)
	r.open().expectDeclined(pinned)
}

func (a *attempt) failHandshake() {
	a.stream.SendBinary(peer.Flip(-1)(a.stream.Message2(peer.HostInfo, nil)))
	a.end()
}

func (r *run) expectNoWarning() {
	a := r.open()
	dialled := a.dialled()
	if warning := peer.Read(r.Script, func() *adapter.Event { return a.call.Find("key_changed") }); warning != nil {
		r.Fail(r.Rule, "no warning", "%s", warning.Text)
	}
	if !dialled {
		r.Fail(r.Rule, "the device dials the stream", "%s", a.end().Text)
	}
	a.checkRequest(false)
	a.stream.Greet()
	a.finish()
}

func (a *attempt) warnings() (n int) {
	for _, e := range a.call.Events {
		if e.Name == "key_changed" {
			n++
		}
	}
	return n
}

func (a *attempt) warnedOf(pinned, offered string) bool {
	return slices.ContainsFunc(a.call.Events, func(e adapter.Event) bool {
		return e.Name == "key_changed" && e.Pinned == pinned && e.Offered == offered
	})
}

// expectWarning needs the adapter's events to be in: it comes after a reply or the end.
func (a *attempt) expectWarning(pinned, offered string) {
	if !peer.Read(a.Script, func() bool { return a.warnedOf(pinned, offered) }) {
		a.Fail("DEV-23", "a key_changed event with pinned "+pinned+" and offered "+offered, "none")
	}
}

func (a *attempt) expectDeclined(old peer.Host) {
	for a.dialled() {
		a.expectNoMessage1()
	}
	a.end()
	a.expectWarning(old.Fingerprint, a.host.Fingerprint)
	if slices.ContainsFunc(a.grants()[a.earlier:], func(g *peer.SessionGrant) bool { return g.Request.PinChanged }) {
		a.Fail("DEV-24", "no pin_changed, since the person did not agree", "pin_changed: true")
	}
}

// greetChanged goes as far as message 1 of the grant that was asked for with pin_changed.
func (a *attempt) greetChanged(old peer.Host) *attempt {
	for !a.dial().stream.Grant.Request.PinChanged {
		if a.usesStream("DEV-24", "a grant that was asked for with pin_changed") {
			a.checkRequest(true)
		}
	}
	a.Wait("DEV-23", "a key_changed event with both fingerprints", func() bool { return a.call.Find("key_changed") != nil })
	a.expectWarning(old.Fingerprint, a.host.Fingerprint)
	a.stream.Greet()
	return a
}

// changeAgain swaps the key once more, in the answer to the request that says pin_changed.
func (r *run) changeAgain(swap func()) {
	old := r.pin()
	var once sync.Once
	r.Update(func() {
		r.host.Rekey()
		r.server.BeforeGrant = func(g *peer.SessionGrant) {
			if g.Request.PinChanged {
				once.Do(swap)
				g.Host = *r.host
			}
		}
	})
	a := r.open(agreeing)
	for a.dialled() {
		if a.usesStream(r.Rule, "message 1 or a close") {
			a.leave()
			a.expectWarning(old.Fingerprint, a.stream.Grant.Host.Fingerprint)
			if peer.Read(r.Script, a.warnings) < 2 {
				r.Fail(r.Rule, "a key_changed event for each of the two keys", "one event")
			}
			return
		}
	}
	a.end()
}
