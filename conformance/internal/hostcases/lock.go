package hostcases

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"encoding/json"
	"slices"
	"time"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
	"bothy.example/terminal/reference/protocol/lock"
	"bothy.example/terminal/reference/protocol/message"
	"bothy.example/terminal/reference/protocol/token"
)

const (
	// firstLock is the least that a host must do for any other case of the lock to tell something.
	firstLock   = "lock/opening/first"
	lockRefused = "4104 lock_refused"
)

// lockSettings are what root has set.
type lockSettings struct {
	Code    lock.Code `json:"code"`
	Console bool      `json:"console"`
}

// A lockRun is a case of the lock. log is what the host is meant to have, and device the key that signs openings.
type lockRun struct {
	*run
	log    peer.Log
	device peer.LockSigner
}

// beforeLocking is a case that begins with a host that is paired and does not run, and a log in which the device is signed for ada.
func beforeLocking(name, requirements, about string, steps func(*lockRun)) suite.Case {
	c := bare(name, requirements, about, func(r *run) {
		l := &lockRun{run: r, device: peer.NewLockSigner()}
		l.log = peer.NewLog().With(l.signDevice())
		r.pair()
		steps(l)
	}).In(protocol.ExtLock)
	if name != firstLock {
		c.Twin = firstLock
	}
	return c
}

// locked is a case that begins with a locked host that has logged in, and has the log.
func locked(name, requirements, about string, steps func(*lockRun)) suite.Case {
	return beforeLocking(name, requirements, about, func(l *lockRun) {
		l.lock(l.log.Code(), false)
		l.deliver(l.log)
		steps(l)
	})
}

func (l *lockRun) lock(code lock.Code, console bool) {
	l.settings.Lock, l.server.Settings.Extensions = &lockSettings{code, console}, protocol.ExtLock
	l.Do("stop", nil)
	l.launch()
	l.awaitDial(l.server.Dialled)
	l.server.Login()
}

func (l *lockRun) tomorrow() time.Time { return l.server.Now().Add(24 * time.Hour) }

// signDevice is for ada, unless accounts are given.
func (l *lockRun) signDevice(accounts ...peer.Claims) peer.Act {
	if accounts == nil {
		accounts = []peer.Claims{{"osu": "ada"}}
	}
	return peer.SignDevice(l.device.Code(lock.DeviceCode), l.server.Person, l.tomorrow(), accounts...)
}

func (l *lockRun) revokeDevice() peer.Act {
	return peer.Act{"revoke_device": l.device.Code(lock.DeviceCode)}
}

func (l *lockRun) send(statements ...string) {
	for page := range slices.Chunk(statements, lock.MaxPage) {
		l.server.Control.Send(message.LockStatements{Statements: page})
	}
}

// deliver sends the whole of a log to a host that has no trust.
func (l *lockRun) deliver(log peer.Log) {
	l.log = log
	l.send(log.Statements...)
}

func (l *lockRun) sign(act peer.Act, changes ...func(*peer.Signing)) {
	l.log = l.log.With(act, changes...)
	l.send(l.log.Last())
}

// A lockFault changes one point of a right opening.
type lockFault func(*peer.Signing)

func says(name string, value any) lockFault { return func(o *peer.Signing) { o.Claims[name] = value } }

func omits(names ...string) lockFault {
	return func(o *peer.Signing) {
		for _, name := range names {
			delete(o.Claims, name)
		}
	}
}

// opening returns the lock frame for an admitted attempt.
func (l *lockRun) opening(a *peer.Attachment, faults ...lockFault) []byte {
	o := &peer.Signing{Type: lock.OpeningType, Claims: peer.Claims{"hsh": a.Hash(), "seq": l.log.Seq(), "head": l.log.Head()}}
	o.By(l.device)
	if a.Attempt.Claims["att"] == token.Open {
		o.Claims["nonce"], o.Claims["start"] = protocol.Random32(), peer.Claims{"prf": a.Attempt.Claims["prf"]}
	}
	for _, fault := range faults {
		fault(o)
	}
	return peer.Lock(o.Text())
}

// agreeLock presents a with lock in its token, and fails unless the answer has it, and console exactly where that is allowed.
func (l *lockRun) agreeLock(a *peer.Attempt) (*peer.Attachment, *peer.Flow) {
	t, flow := l.agree(a, protocol.ExtLock, protocol.ExtLock)
	var info struct{ Console bool }
	l.check(json.Unmarshal(t.HostInfo, &info))
	peer.Equal(l.Script, "LCK-15", "console in message 2", l.settings.Lock.Console, info.Console)
	return t, flow
}

// opens fails unless the attempt gets a PTY.
func (l *lockRun) opens(a *peer.Attempt, changes ...lockFault) *session {
	t, flow := l.agreeLock(a)
	flow.Send(l.opening(t, changes...), peer.Start(132, 50))
	l.Wait(l.Rule, "a PTY for a right opening", func() bool { return flow.Over || len(l.programs) > 0 })
	if peer.Read(l.Script, func() bool { return flow.Over }) {
		l.Fail(l.Rule, "a PTY for a right opening", "close %s", flow.AwaitClose(l.Rule, "a close"))
	}
	return &session{l.started(t), flow, a.Claims["dev"]}
}

// attaches fails unless an attach to s works.
func (l *lockRun) attaches(s *session, changes ...lockFault) *session {
	s.Attachment, s.flow = l.agreeLock(s.newAttach())
	s.flow.Send(l.opening(s.Attachment, changes...), peer.Start(100, 30))
	s.flow.Await(l.Rule, frame.ReplayEnd)
	return s
}

// refuses fails unless the opening is refused as LCK-16 says.
func (l *lockRun) refuses(a *peer.Attempt, faults ...lockFault) {
	t, flow := l.agreeLock(a)
	l.expectClosed(flow, lockRefused, l.opening(t, faults...), peer.Start(80, 24))
}

// expectClosed sends frames that must get this close, no frame and no PTY.
func (l *lockRun) expectClosed(flow *peer.Flow, outcome string, frames ...[]byte) {
	answered := func() bool { return len(flow.Seen)+len(flow.Live) > 0 }
	flow.Send(frames...)
	l.Wait(l.Rule, "close "+outcome, func() bool { return flow.Over || len(l.programs) > 0 || answered() })
	l.expectNoProgram(l.Rule)
	peer.Equal(l.Script, l.Rule, "a frame before the close", false, peer.Read(l.Script, answered))
	peer.Equal(l.Script, l.Rule, "the close", outcome, flow.AwaitClose(l.Rule, "close "+outcome).String())
}

func lockCases() []suite.Case {
	return slices.Concat(lockOpeningCases(), lockAttachCases(), lockTokenCases(), lockLogCases(), lockEndCases())
}

func lockOpeningCases() []suite.Case {
	const claudeCase, placeCase = "lock/opening/claude", "lock/opening/account-on-this-host"
	wants := func(members peer.Claims) lockFault { return says("start", members) }
	cases := []suite.Case{
		locked(firstLock, "LCK-16 LCK-9 LCK-14 LCK-18 LCK-5 LCK-1", "a host that has been sent the log answers with lock, and a right opening gets a PTY", func(l *lockRun) {
			l.opens(l.newOpen()).exchange()
		}),
		locked("lock/opening/p-256", "LCK-16 LCK-1", "a device key may be P-256", func(l *lockRun) {
			l.device = peer.LockSigner{Signer: must.Get(ecdsa.GenerateKey(elliptic.P256(), nil))}
			l.sign(l.signDevice())
			l.opens(l.newOpen())
		}),
		locked("lock/opening/older-log", "LCK-16", "a device may have less of the log than the host", func(l *lockRun) {
			l.send(l.log.Padded(1).Last())
			l.opens(l.newOpen())
		}),
		locked(claudeCase, "LCK-16", "start may give the kind and the working directory", func(l *lockRun) {
			l.opens(l.newClaudeOpen(1), wants(peer.Claims{"prf": "claude", "kind": "claude", "wdi": 1}))
		}),
		locked("lock/opening/other-workdir", "LCK-16", "a token with another wdi than start, or with one where start has none, is refused", func(l *lockRun) {
			l.refuses(l.newClaudeOpen(1), wants(peer.Claims{"prf": "claude", "wdi": 0}))
			l.refuses(l.newClaudeOpen(0))
		}).TwinOf(claudeCase),
		locked("lock/opening/repeated", "LCK-16", "an opening that has passed on one channel is refused on the next", func(l *lockRun) {
			t, flow := l.agreeLock(l.newOpen())
			opening := l.opening(t)
			l.begin(t, flow, opening)
			_, flow = l.agreeLock(l.newOpen())
			l.expectClosed(flow, lockRefused, opening, peer.Start(80, 24))
		}),
		locked("lock/opening/withheld", "LCK-16", "a device that has more of the log than the host is refused", func(l *lockRun) {
			l.log = l.log.Padded(1)
			l.refuses(l.newOpen())
		}),
		locked("lock/opening/expired", "LCK-16", "an entry counts until its exp by the host's clock, with no leeway", func(l *lockRun) {
			l.setClock(time.Now().Truncate(time.Second))
			exp := l.tomorrow()
			l.sign(l.signDevice())
			l.setClock(exp.Add(-time.Second))
			l.opens(l.newOpen())
			l.setClock(exp)
			l.refuses(l.newOpen())
		}),
		locked("lock/opening/other-account", "LCK-16", "a token for another session user is refused", func(l *lockRun) {
			l.refuses(with(l.newOpen(), claim("osu", "bob")))
		}),
		locked("lock/opening/other-person", "LCK-16", "a token for another person is refused", func(l *lockRun) {
			l.refuses(with(l.newOpen(), claim("sub", protocol.NewID())))
		}),
		locked(placeCase, "LCK-16", "the first account counts that applies here, by the entry that has this host's key", func(l *lockRun) {
			l.sign(peer.SignHost("here", l.server.HostID, l.server.Paired.NoisePublicKey, time.Unix(1, 0)))
			l.sign(l.signDevice(peer.Claims{"osu": "ada", "host": "elsewhere"}, peer.Claims{"osu": "bob", "host": "here"}, peer.Claims{"osu": "ada"}))
			l.refuses(l.newOpen())
			l.opens(with(l.newOpen(), claim("osu", "bob")))
		}),
		locked("lock/opening/account-on-another-host", "LCK-16 LCK-4", "an account applies by no entry that has only this host's ID, or that takes its key from another name", func(l *lockRun) {
			key := l.server.Paired.NoisePublicKey
			l.sign(peer.SignHost("elsewhere", l.server.HostID, protocol.Bytes32(peer.NewKey().Public), l.tomorrow()))
			l.sign(l.signDevice(peer.Claims{"osu": "ada", "host": "elsewhere"}))
			l.refuses(l.newOpen())
			l.sign(peer.SignHost("here", protocol.NewID(), key, l.tomorrow()))
			l.send(l.log.With(peer.SignHost("elsewhere", l.server.HostID, key, l.tomorrow())).Last())
			l.refuses(l.newOpen())
		}).TwinOf(placeCase),
		locked("lock/opening/revoked-before-start", "LCK-16", "the checks must pass when start comes", func(l *lockRun) {
			t, flow := l.agreeLock(l.newOpen())
			flow.Send(l.opening(t))
			l.sign(l.revokeDevice())
			l.server.Control.Ask()
			l.expectClosed(flow, lockRefused, peer.Start(80, 24))
		}),
		locked("lock/opening/out-of-place", "LCK-9", "start without an opening is refused, and so are two openings and an empty one", func(l *lockRun) {
			for _, frames := range []func(opening []byte) [][]byte{
				func([]byte) [][]byte { return nil },
				func(opening []byte) [][]byte { return [][]byte{opening, opening} },
				func([]byte) [][]byte { return [][]byte{peer.Lock("")} },
			} {
				t, flow := l.agreeLock(l.newOpen())
				l.expectClosed(flow, handshakeFailed, append(frames(l.opening(t)), peer.Start(80, 24))...)
			}
		}),
	}
	for _, bad := range []struct {
		name, about string
		fault       lockFault
	}{
		{"unknown-device", "is signed by a key that no owner has signed", func(o *peer.Signing) { o.By(peer.NewLockSigner()) }},
		{"bad-signature", "names a device key which has not signed it", func(o *peer.Signing) { o.Signer = peer.NewLockSigner() }},
		{"other-type", "has the typ of a statement", func(o *peer.Signing) { o.Type = lock.StatementType }},
		{"other-branch", "has another head", says("head", protocol.Random32())},
		{"other-profile", "asks for another profile", wants(peer.Claims{"prf": "other"})},
		{"other-kind", "asks for another kind", wants(peer.Claims{"prf": "shell", "kind": "claude"})},
		{"no-start", "is that of an attach by the device itself", omits("start")},
		{"no-wish", "is that of an attach", omits("start", "nonce")},
		{"no-nonce", "has start without a nonce", omits("nonce")},
	} {
		cases = append(cases, locked("lock/opening/"+bad.name, "LCK-16", "an opening that "+bad.about+" starts nothing", func(l *lockRun) {
			l.refuses(l.newOpen(), bad.fault)
		}))
	}
	return cases
}

func lockAttachCases() []suite.Case {
	const asked = "lock/attach/asked-for"
	nonce := says("nonce", protocol.Random32())
	stranger := func(o *peer.Signing) { o.By(peer.NewLockSigner()) }
	resuming := locked("lock/attach/resume-waits", "LCK-16 LCK-9", "a resume before a refused opening takes no turn", func(l *lockRun) {
		const both = "resume,lock"
		t, flow := l.agree(l.newOpen(), both, both)
		s := l.begin(t, flow, opened.Resume(ample), l.opening(t)).expectResumed("RES-9", opened).exchange()
		t, flow = l.agree(s.newAttach(), both, both)
		l.expectClosed(flow, lockRefused, peer.Position{Replay: true}.Resume(ample), l.opening(t, stranger), peer.Start(80, 24))
		s.cut()
		s.Attachment, s.flow = l.agree(with(s.newAttach(), claim("dev", s.device)), both, both)
		s.flow.Send(echoed.Resume(ample), l.opening(s.Attachment), peer.Start(80, 24))
		s.expectResumed(l.Rule, echoed)
	}).TwinOf(asked)
	resuming.After, resuming.Also = firstResume, protocol.ExtResume
	return []suite.Case{
		locked(asked, "LCK-16", "an attach passes without a nonce, and then with the one that started the program, with or without start", func(l *lockRun) {
			s := l.attaches(l.opens(l.newOpen(), nonce))
			l.attaches(s, nonce)
			l.attaches(s, nonce, says("start", peer.Claims{"prf": "shell"})).exchange()
		}),
		locked("lock/attach/other-wish", "LCK-16", "a wish to open is not turned into an attach to an older program", func(l *lockRun) {
			s := l.opens(l.newOpen())
			l.refuses(s.newAttach(), nonce, says("start", peer.Claims{"prf": "shell"}))
			s.exchange()
		}).TwinOf(asked),
		locked("lock/attach/unknown-device", "LCK-16", "an attach that is refused gets no replay, and displaces nobody", func(l *lockRun) {
			s := l.opens(l.newOpen())
			l.refuses(s.newAttach(), stranger)
			l.refuse(s.newAttach(), lockRefused)
			s.exchange()
			l.server.Control.ExpectNoNews(l.Rule, s.id)
		}).TwinOf(asked),
		resuming,
	}
}

func lockTokenCases() []suite.Case {
	const console = "lock/console/allowed"
	offers := func(l *lockRun) bool { return protocol.OfferIn(l.server.Control.Offer).Answer(protocol.ExtLock) != "" }
	allowing := func(l *lockRun) {
		l.lock(l.log.Code(), true)
		l.deliver(l.log)
	}
	return []suite.Case{
		beforeLocking("lock/token/not-locked", "LCK-14", "a host that is not locked neither offers lock nor answers with it", func(l *lockRun) {
			l.launch()
			l.login()
			peer.Equal(l.Script, l.Rule, "lock in the offer", false, offers(l))
			l.begin(l.agree(l.newOpen(), protocol.ExtLock, ""))
		}),
		locked("lock/token/without-lock", "LCK-14", "a locked host offers lock, and refuses a token whose ext lacks it", func(l *lockRun) {
			peer.Equal(l.Script, l.Rule, "lock in the offer", true, offers(l))
			l.refuse(l.newOpen(), lockRefused)
			l.refuse(with(l.newOpen(), claim("ext", "resume")), lockRefused)
		}),
		locked("lock/token/server-without", "LCK-14", "so it does when the server gives no answer to its offer", func(l *lockRun) {
			l.server.Control.Ask()
			l.server.Settings.Extensions = ""
			l.relogin()
			l.refuse(l.newOpen(), lockRefused)
			l.opens(l.newOpen())
		}),
		beforeLocking("lock/token/no-trust", "LCK-14 LCK-6", "and before it has any trust", func(l *lockRun) {
			l.lock(l.log.Code(), false)
			l.refuse(l.newOpen(), lockRefused)
			l.refuses(l.newOpen())
		}),
		beforeLocking(console, "LCK-15 LCK-18", "a host that allows the console says so, and takes a token without lock", func(l *lockRun) {
			allowing(l)
			s := l.begin(l.agree(l.newOpen(), nil, ""))
			l.sign(l.signDevice())
			l.expectReported()
			l.opens(l.newOpen())
			s.exchange()
		}),
		beforeLocking("lock/console/opening-checked", "LCK-15", "where lock is in force it checks the opening as ever", func(l *lockRun) {
			allowing(l)
			l.refuses(with(l.newOpen(), claim("osu", "bob")))
		}).TwinOf(console),
	}
}
