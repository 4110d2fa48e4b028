package hostcases

import (
	"encoding/json"
	"time"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/lock"
	"bothy.example/terminal/reference/protocol/message"
)

// reportOf returns the member lock that is due for a host with this log.
func (l *lockRun) reportOf(log peer.Log) message.Lock {
	want := message.Lock{Code: string(l.settings.Lock.Code), Seq: log.Seq(), Console: l.settings.Lock.Console}
	if log.Seq() > 0 {
		want.Head = log.Head()
	}
	return want
}

// awaitReport takes reports until one has this log. The host has then applied it.
func (l *lockRun) awaitReport(log peer.Log) {
	want := l.reportOf(log)
	peer.Take(l.server.Control, "LCK-18", "a report whose lock is "+string(must.Get(json.Marshal(want))), func(m *message.Report) bool {
		return m.Lock != nil && *m.Lock == want
	})
}

// expectReported asks for a report, and waits for one with the log that the host is meant to have.
func (l *lockRun) expectReported() {
	l.server.Control.Send(message.Ready{HostID: l.server.HostID, State: "active", LLMCredentials: l.server.LLMCredentials})
	l.awaitReport(l.log)
}

func lockLogCases() []suite.Case {
	revoked := func(l *lockRun) (before peer.Log) {
		before = l.log
		l.sign(l.revokeDevice())
		l.expectReported()
		l.log = before // as the device has it
		return before
	}
	cases := []suite.Case{
		beforeLocking("lock/log/reported", "LCK-18", "the host reports its code, and again whenever its trust has changed", func(l *lockRun) {
			l.lock(l.log.Code(), false)
			if got := l.server.Control.Report.Lock; got == nil || *got != l.reportOf(peer.Log{}) {
				l.Fail(l.Rule, "a first report whose lock has the code, seq 0 and no head", "%+v", got)
			}
			l.deliver(l.log)
			l.awaitReport(l.log)
			l.sign(l.revokeDevice())
			l.awaitReport(l.log)
		}),
		beforeLocking("lock/log/in-pages", "LCK-6 LCK-18", "the statement of the code may come in a later message than the first", func(l *lockRun) {
			log := l.log.Padded(lock.MaxPage)
			l.lock(log.Code(), false)
			l.deliver(log)
			l.opens(l.newOpen())
		}),
		beforeLocking("lock/log/other-log", "LCK-6", "a log of the server's own admits nobody", func(l *lockRun) {
			l.lock(l.log.Code(), false)
			l.deliver(peer.NewLog().With(l.signDevice()))
			l.refuses(l.newOpen())
		}),
		beforeLocking("lock/log/cut-short", "LCK-6", "nor does the true log before the statement of the code", func(l *lockRun) {
			l.lock(l.log.With(l.revokeDevice()).Code(), false)
			l.deliver(l.log)
			l.refuses(l.newOpen())
		}),
		locked("lock/log/no-rollback", "LCK-3 LCK-7", "a revocation stays when the server sends the log before it, another branch, or another log", func(l *lockRun) {
			before := revoked(l)
			for _, l.log = range []peer.Log{before, before.Padded(2).With(l.signDevice()), peer.NewLog().Padded(3).With(l.signDevice())} {
				l.send(l.log.Statements...)
				l.refuses(l.newOpen())
			}
		}),
		locked("lock/log/over-restart", "LCK-7", "trust outlasts a restart, and so does a revocation", func(l *lockRun) {
			l.expectReported()
			l.restart()
			l.setClock(time.Now().Add(time.Minute))
			l.opens(l.newOpen())
			before := revoked(l)
			l.restart()
			l.setClock(time.Now().Add(2 * time.Minute))
			l.deliver(before)
			l.refuses(l.newOpen())
		}),
		locked("lock/log/older-code", "LCK-6", "a revocation stays when root gives an older code", func(l *lockRun) {
			before := revoked(l)
			l.lock(lock.LockCode.Of(before.Statements[0]), false)
			l.setClock(time.Now().Add(time.Minute))
			l.deliver(before)
			l.refuses(l.newOpen())
		}),
		locked("lock/log/new-log", "LCK-7 LCK-6", "root mends a lost lock key with the code of a new log, and the old one counts no more", func(l *lockRun) {
			l.expectReported()
			old, oldDevice := l.log, l.device
			l.device = peer.NewLockSigner()
			log := peer.NewLog().With(l.signDevice())
			l.lock(log.Code(), false)
			l.setClock(time.Now().Add(time.Minute))
			l.deliver(log)
			l.opens(l.newOpen())
			l.log, l.device = old, oldDevice
			l.refuses(l.newOpen())
		}),
		locked("lock/log/signer-removed", "LCK-5 LCK-4", "a further lock key signs a device, which goes when the key is removed", func(l *lockRun) {
			further := peer.NewLockSigner()
			l.device = peer.NewLockSigner()
			l.sign(peer.AddKey(further))
			l.sign(l.signDevice(), peer.SignedBy(further))
			l.opens(l.newOpen())
			l.sign(peer.RemoveKey(further))
			l.refuses(l.newOpen())
			l.send(l.log.With(l.signDevice(), peer.SignedBy(further)).Last())
			l.refuses(l.newOpen())
		}),
		locked("lock/log/last-key", "LCK-4 LCK-5", "the last lock key is not removed", func(l *lockRun) {
			l.send(l.log.With(peer.RemoveKey(l.log.Key)).Last())
			l.opens(l.newOpen())
		}),
	}
	for _, bad := range peer.BadStatements {
		cases = append(cases, locked("lock/log/"+bad.Name, bad.Requirement+" LCK-5 LCK-18", "a statement that "+bad.About+" enters no device, and the right one then does", func(l *lockRun) {
			l.device = peer.NewLockSigner()
			l.send(l.log.With(l.signDevice(), bad.Change).Last())
			l.refuses(l.newOpen())
			l.sign(l.signDevice())
			l.opens(l.newOpen())
		}))
	}
	return cases
}

func lockEndCases() []suite.Case {
	expectEnded := func(s *session) { s.expectEnded(protocol.ReasonHostPolicyViolation, protocol.DetailLockRefused) }
	return []suite.Case{
		locked("lock/end/revoked", "LCK-17", "a revocation ends the sessions of that device, attached or not, and no other", func(l *lockRun) {
			attached, detached, revocation := l.opens(l.newOpen()), l.opens(l.newOpen()), l.revokeDevice()
			detached.detach()
			l.device = peer.NewLockSigner()
			l.sign(l.signDevice())
			other := l.opens(l.newOpen())
			l.sign(revocation)
			expectEnded(attached)
			expectEnded(detached)
			other.exchange()
		}),
		locked("lock/end/latest-device", "LCK-17", "the device of the latest attachment decides", func(l *lockRun) {
			s, first := l.opens(l.newOpen()), l.revokeDevice()
			l.device = peer.NewLockSigner()
			l.sign(l.signDevice())
			l.attaches(s)
			l.sign(first)
			l.expectReported()
			s.exchange()
			l.sign(l.revokeDevice())
			expectEnded(s)
		}),
		locked("lock/end/other-account", "LCK-17", "a renewal ends nothing, and an entry for another account ends the session", func(l *lockRun) {
			s := l.opens(l.newOpen())
			l.sign(l.signDevice())
			l.expectReported()
			s.exchange()
			l.sign(l.signDevice(peer.Claims{"osu": "bob"}))
			expectEnded(s)
		}),
		locked("lock/end/expired", "LCK-17", "a session ends when its device's entry expires, with no word from the server", func(l *lockRun) {
			s, exp := l.opens(l.newOpen()), time.Now().Add(2*time.Second).Truncate(time.Second)
			l.sign(peer.SignDevice(l.device.Code(lock.DeviceCode), l.server.Person, exp, peer.Claims{"osu": "ada"}))
			expectEnded(s)
			peer.Equal(l.Script, l.Rule, "an end before exp", false, time.Now().Before(exp))
		}),
		locked("lock/end/by-server", "LCK-17 WSC-24", "the server still ends a session, with no signature", func(l *lockRun) {
			s := l.opens(l.newOpen())
			s.closeByServer()
			s.program.expectEnd("WSC-24")
		}),
	}
}
