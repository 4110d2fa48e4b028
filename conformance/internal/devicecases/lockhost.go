package devicecases

import (
	"time"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

// expectHostRefused fails unless the attempt ends for good, without message 1 and without a question.
func (l *lockRun) expectHostRefused(a *attempt) {
	for a.dialled() {
		a.expectNoMessage1()
	}
	a.expectReaction(l.Rule, "report", "warn")
	peer.Equal(l.Script, l.Rule, "questions about a changed key", 0, peer.Read(l.Script, a.warnings))
}

// refuses opens as a person who would agree to any key.
func (l *lockRun) refuses(changes ...adapter.Members) {
	l.expectHostRefused(l.open(append(changes, agreeing)...))
}

func (l *lockRun) signHostWith(member string, value any) {
	act := l.signHost(hostName)
	act["sign_host"].(peer.Claims)[member] = value
	l.sign(act)
}

func signedHostCases() []suite.Case {
	return []suite.Case{
		joined("lock/host/named", "LCK-12", "a host is reached by its signed name, and by no other", func(l *lockRun) {
			l.connects(l.open(adapter.Members{"host_name": hostName}))
			l.refuses(adapter.Members{"host_name": "beta"})
			l.expectHostRefused(l.attach(l.server.AddSession(l.host), adapter.Members{"host_name": "Alpha"}))
		}),
		joined("lock/host/not-signed", "LCK-12", "a host that no owner has signed gets no message 1, even with the key of a signed one", func(l *lockRun) {
			key := l.host.Key
			l.host = l.server.AddHost()
			l.refuses()
			l.Update(func() { l.host.Key = key })
			l.refuses()
		}),
		joined("lock/host/other-key", "LCK-12", "nor does another key for a signed host, on first contact, on an attach, or later", func(l *lockRun) {
			signed := *l.host
			l.Update(l.host.Rekey)
			l.refuses()
			l.expectHostRefused(l.attach(l.server.AddSession(l.host), agreeing))
			l.Update(func() { *l.host = signed })
			l.connects(l.open())
			l.Update(l.host.Rekey)
			l.refuses()
		}),
		joined("lock/host/new-key", "LCK-12 LCK-5", "a new key that an owner has signed needs no warning, and the old one is then refused", func(l *lockRun) {
			old := *l.host
			l.connects(l.open())
			l.Update(l.host.Rekey)
			l.sign(l.signHost(hostName))
			l.connects(l.open())
			l.Update(func() { *l.host = old })
			l.refuses()
		}),
		joined("lock/host/expired", "LCK-12", "an entry that has expired is refused, whatever time the server tells", func(l *lockRun) {
			l.Update(func() { l.server.Skew = -time.Hour })
			l.connects(l.open())
			l.signHostWith("exp", time.Now().Add(-10*time.Minute).Unix())
			l.refuses()
		}),
		joined("lock/host/revoked", "LCK-11 LCK-12", "a revocation is fetched before the device dials", func(l *lockRun) {
			l.connects(l.open())
			l.sign(peer.Act{"revoke_host": hostName})
			l.refuses()
		}),
		joined("lock/host/signer-removed", "LCK-5 LCK-4", "a further lock key signs a host, which goes when the key is removed", func(l *lockRun) {
			further := peer.NewLockSigner()
			l.host = l.server.AddHost()
			l.sign(peer.AddKey(further))
			l.sign(l.signHost("beta"), peer.SignedBy(further))
			l.connects(l.open())
			l.sign(peer.RemoveKey(further))
			l.refuses()
			l.sign(l.signHost("beta"), peer.SignedBy(further))
			l.refuses()
		}),
	}
}

func lockLogCases() []suite.Case {
	// revoked has the device see the host's revocation, and the server then go back to the log before it.
	revoked := func(l *lockRun) {
		before := l.log
		l.sign(peer.Act{"revoke_host": hostName})
		l.refuses()
		l.show(before)
	}
	cases := []suite.Case{
		joined("lock/log/no-rollback", "LCK-7 LCK-3", "a revocation stays when the server shows a shorter log, another branch, another log, or none", func(l *lockRun) {
			revoked(l)
			signed := peer.SignDevice(l.device, l.server.UserID, tomorrow(), peer.Claims{"osu": "ada"})
			for _, log := range []peer.Log{l.log, l.log.Padded(2).With(l.signHost(hostName)), peer.NewLog().Padded(4).With(signed).With(l.signHost(hostName)), {}} {
				l.show(log)
				l.refuses()
			}
		}),
		joined("lock/log/older-code", "LCK-6", "it stays when the person gives an older code again", func(l *lockRun) {
			revoked(l)
			l.try("lock_join", adapter.Members{"code": l.log.Code()})
			l.refuses()
		}),
		joined("lock/log/over-restart", "LCK-7", "the lock, the device key and a revocation outlast a restart", func(l *lockRun) {
			l.Do("restart", nil)
			l.connects(l.open())
			revoked(l)
			l.Do("restart", nil)
			l.refuses()
		}).Needs(adapter.Restart),
		joined("lock/log/store-unreadable", "LCK-7", "a lock that cannot be read is not taken for none", func(l *lockRun) {
			l.Do("damage_pins", nil)
			l.Update(l.host.Rekey)
			for range 2 { // the first failure must not empty the store
				for a := l.open(agreeing); a.dialled(); {
					a.expectNoMessage1()
				}
			}
		}).Needs(adapter.Damage),
		joined("lock/log/key-of-another-name", "LCK-4", "a host is not entered with the key of one that has another name", func(l *lockRun) {
			key := l.host.Key
			l.host = l.server.AddHost()
			l.Update(func() { l.host.Key = key })
			l.sign(l.signHost("beta"))
			l.refuses()
		}),
		joined("lock/log/unknown-act", "LCK-2 LCK-5", "nothing counts after an act that the device does not know", func(l *lockRun) {
			l.host = l.server.AddHost()
			l.show(l.log.With(peer.Act{"later": true}).With(l.signHost("beta")))
			l.refuses()
		}),
	}
	for _, bad := range peer.BadStatements {
		cases = append(cases, joined("lock/log/"+bad.Name, bad.Requirement+" LCK-5", "a statement that "+bad.About+" enters no host, and the right one then does", func(l *lockRun) {
			before := l.log
			l.host = l.server.AddHost()
			l.sign(l.signHost("beta"), bad.Change)
			l.refuses()
			l.show(before.With(l.signHost("beta")))
			l.connects(l.open())
		}))
	}
	return cases
}

func lockAnswerCases() []suite.Case {
	const console = `,"console":true`
	expectLeft := func(s *session) {
		s.Wait(s.Rule, "close 1000", func() bool { return s.flow.Over || len(s.flow.Seen) > 0 })
		if seen := peer.Read(s.Script, func() []frame.Frame { return s.flow.Seen }); len(seen) > 0 {
			s.Fail(s.Rule, "close 1000, and no frame", "%s", peer.Describe(seen[0]))
		}
		s.expectClose(protocol.CloseNormal)
		s.expectReaction(s.Rule, "report", "warn")
		s.expectNoRetry(s.Rule)
	}
	return []suite.Case{
		joined("lock/answer/not-locked", "LCK-13", "a host that does not answer with lock gets no frame", func(l *lockRun) {
			expectLeft(l.answered(l.open(), "", ""))
		}),
		joined("lock/answer/console", "LCK-13", "nor does one that allows the console", func(l *lockRun) {
			expectLeft(l.answered(l.open(), protocol.ExtLock, console))
		}),
		joined("lock/answer/exposed", "LCK-13 LCK-9", "both do where the entry is exposed, and the opening goes only where lock is in force", func(l *lockRun) {
			l.signHostWith("exposed", true)
			s := l.answered(l.open(), "", "")
			s.flow.Await(l.Rule, frame.Start)
			s.leave()
			l.expectWish(l.wish(l.answered(l.open(), protocol.ExtLock, console)), shell, true)
		}),
		joined("lock/answer/bad-console", "LCK-13 CHN-14", "console without lock, or with another value, fails the handshake", func(l *lockRun) {
			l.signHostWith("exposed", true)
			l.answered(l.open(), "", console).expectRefused("")
			l.answered(l.open(), protocol.ExtLock, `,"console":false`).expectRefused("")
		}),
	}
}
