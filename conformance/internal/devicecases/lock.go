package devicecases

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
	"bothy.example/terminal/reference/protocol/lock"
)

const (
	// firstLock is the least that a device must do for any other case of the lock to tell something.
	firstLock = "lock/opening/first"
	hostName  = "alpha"
)

// A lockRun is a case of the lock. log is what the server shows, and device the code that the device has given.
type lockRun struct {
	*run
	log    peer.Log
	device lock.Code
}

// beforeJoining is a case that begins with a log in which the host is signed.
func beforeJoining(name, requirements, about string, steps func(*lockRun)) suite.Case {
	c := live(name, requirements, about, func(r *run) {
		l := &lockRun{run: r}
		l.show(peer.NewLog().With(l.signHost(hostName)))
		steps(l)
	}).In(protocol.ExtLock).Only(adapter.Native)
	if name != firstLock {
		c.Twin = firstLock
	}
	return c
}

// joined is a case that begins with a device that has joined, and that an owner has signed.
func joined(name, requirements, about string, steps func(*lockRun)) suite.Case {
	return beforeJoining(name, requirements, about, func(l *lockRun) {
		l.join(string(l.log.Code()))
		steps(l)
	})
}

func resumingLock(name, requirements, about string, steps func(*lockRun)) suite.Case {
	c := joined(name, requirements, about, steps)
	c.After, c.Also = firstResume, protocol.ExtResume
	return c
}

func tomorrow() time.Time { return time.Now().Add(24 * time.Hour) }

func (l *lockRun) signHost(name string) peer.Act {
	return peer.SignHost(name, l.host.ID, protocol.Bytes32(l.host.Key.Public), tomorrow())
}

func (l *lockRun) show(log peer.Log) {
	l.log = log
	l.Update(func() { l.server.Log = log.Statements })
}

func (l *lockRun) sign(act peer.Act, changes ...func(*peer.Signing)) {
	l.show(l.log.With(act, changes...))
}

// join also signs the device, since it may refuse to dial where it sees that the host would refuse it.
func (l *lockRun) join(typed string) {
	var result struct {
		Code lock.Code `json:"device_code"`
	}
	l.Start("lock_join", adapter.Members{"code": typed}).Decode(l.Rule, &result)
	if l.device = result.Code; !lock.DeviceCode.Valid(l.device) {
		l.Fail("LCK-1", "a device code as device_code", "%q", l.device)
	}
	l.sign(peer.SignDevice(l.device, l.server.UserID, tomorrow(), peer.Claims{"osu": "ada"}))
}

func (l *lockRun) expectNoJoin(typed string) {
	if l.Start("lock_join", adapter.Members{"code": typed}).Try(l.Rule) == nil {
		l.Fail(l.Rule, "an error from lock_join with "+peer.Quote(typed), "a result")
	}
}

// answered takes an attempt as far as a message 2 with these extensions and further members.
func (l *lockRun) answered(a *attempt, inForce protocol.Extensions, members string) *session {
	if !a.greet().stream.Grant.OffersLock() {
		l.Fail("LCK-11", "lock in the header Bothy-Extensions", "%q", a.stream.Grant.Offer)
	}
	payload := peer.HostInfo
	if inForce != "" {
		payload = peer.Answering(`"` + string(inForce) + `"`)
	}
	a.stream.SendBinary(a.stream.Message2(strings.TrimSuffix(payload, "}")+members+"}", nil))
	return &session{attempt: a, flow: a.stream.Follow(inForce)}
}

// wish returns what the opening on the latest channel asks for, and checks the rest of it.
func (l *lockRun) wish(s *session) lock.Wish {
	opening := s.flow.Opening()
	s.flow.Await("LCK-9", frame.Start)
	peer.Equal(l.Script, "LCK-1", "the device code of the key in the opening", l.device, lock.DeviceCode.Of(opening.Key.Thumbprint()))
	peer.Equal(l.Script, "LCK-11", "seq in the opening", l.log.Seq(), opening.Seq)
	peer.Equal(l.Script, "LCK-5", "head in the opening", l.log.Head(), opening.Head)
	return opening.Wish
}

// connects takes an attempt to a locked host as far as start, and ends it.
func (l *lockRun) connects(a *attempt) lock.Wish {
	wish := l.wish(l.answered(a, protocol.ExtLock, ""))
	a.call.Result(l.Rule)
	a.leave()
	return wish
}

// expectWish compares start, as JSON, and whether there is a nonce.
func (l *lockRun) expectWish(wish lock.Wish, start string, hasNonce bool) {
	peer.Equal(l.Script, "LCK-10", "start in the opening", start, string(must.Get(json.Marshal(wish.Start))))
	peer.Equal(l.Script, "LCK-10", "a nonce in the opening", hasNonce, wish.Nonce != nil)
}

const (
	shell   = `{"prf":"shell"}`
	noStart = "null"
)

func lockCases() []suite.Case {
	return slices.Concat(openingCases(), joinCases(), signedHostCases(), lockLogCases(), lockAnswerCases())
}

func openingCases() []suite.Case {
	resuming := func(l *lockRun) *session {
		s := l.opening()
		s.inForce = "resume,lock"
		return s.connect()
	}
	return []suite.Case{
		joined(firstLock, "LCK-9 LCK-10 LCK-11 LCK-1 LCK-5", "the device reads the log, offers lock, and sends an opening before start", func(l *lockRun) {
			s := l.answered(l.open(), protocol.ExtLock, "")
			l.expectWish(l.wish(s), shell, true)
			s.call.Result(l.Rule)
			s.exchange()
		}),
		beforeJoining("lock/opening/not-joined", "LCK-11", "a device that has not joined does not offer lock", func(l *lockRun) {
			peer.Equal(l.Script, l.Rule, "lock in the offer", false, l.open().establish().stream.Grant.OffersLock())
		}),
		joined("lock/opening/new-nonce", "LCK-10", "each open has a nonce of its own", func(l *lockRun) {
			first, second := l.connects(l.open()), l.connects(l.open())
			l.expectWish(first, shell, true)
			l.expectWish(second, shell, true)
			peer.Equal(l.Script, l.Rule, "the same nonce again", false, *first.Nonce == *second.Nonce)
		}),
		joined("lock/opening/as-asked", "LCK-10", "start has what was asked for, whatever the session grant and message 2 say", func(l *lockRun) {
			l.Update(func() {
				l.server.BeforeGrant = func(g *peer.SessionGrant) { g.Request.Profile, g.Request.WorkdirIndex = "shell", new(1) }
			})
			wish := l.connects(l.open(adapter.Members{"profile": "claude", "kind": "claude", "workdir_index": 0}))
			l.expectWish(wish, `{"prf":"claude","kind":"claude","wdi":0}`, true)
		}),
		joined("lock/opening/attach", "LCK-10", "an attach has neither nonce nor start, also to a session that the device has opened", func(l *lockRun) {
			l.connects(l.open())
			l.expectWish(l.connects(l.attach(l.grants()[0].Session)), noStart, false)
		}),
		joined("lock/opening/twelve-bytes", "LCK-9 RES-22", "without resume no data has 12 bytes either", func(l *lockRun) {
			s := l.answered(l.open(), protocol.ExtLock, "")
			s.call.Result(l.Rule)
			s.write(twelve)
			s.expectInput("RES-22", twelve)
		}),
		joined("lock/opening/from-host", "LCK-9 FRM-3", "a lock frame from the host is refused", func(l *lockRun) {
			s := l.answered(l.open(), protocol.ExtLock, "")
			l.wish(s)
			s.flow.Send(peer.Lock("x"), peer.Data("never"))
			s.expectRefused("")
		}),
		resumingLock("lock/opening/after-cut", "LCK-10 LCK-9", "after a frame from the host, an attach by the device itself keeps the nonce and has no start", func(l *lockRun) {
			s := resuming(l)
			first := l.wish(s)
			l.expectWish(first, shell, true)
			s.goOn(opened, ample).call.Result(l.Rule)
			again := l.wish(s.exchange().cut().connect())
			l.expectWish(again, noStart, true)
			peer.Equal(l.Script, l.Rule, "the nonce", *first.Nonce, *again.Nonce)
		}),
		resumingLock("lock/opening/cut-before-a-frame", "LCK-10", "before any frame from the host, it keeps start too", func(l *lockRun) {
			s := resuming(l)
			first, again := l.wish(s), l.wish(s.cut().connect())
			l.expectWish(first, shell, true)
			l.expectWish(again, shell, true)
			peer.Equal(l.Script, l.Rule, "the nonce", *first.Nonce, *again.Nonce)
		}),
		resumingLock("lock/opening/renamed-meanwhile", "LCK-12", "an attach by the device itself goes to no host of another name", func(l *lockRun) {
			s := resuming(l).goOn(opened, ample)
			s.call.Result(l.Rule)
			s.exchange()
			l.show(l.log.With(peer.Act{"revoke_host": hostName}).With(l.signHost("beta")))
			s.stream.Drop()
			l.expectHostRefused(s.attempt)
		}),
	}
}

func joinCases() []suite.Case {
	return []suite.Case{
		beforeJoining("lock/join/as-typed", "LCK-1", "a code is taken in lower case, with spaces, and with O for 0 and l for 1", func(l *lockRun) {
			for !strings.Contains(string(l.log.Code()), "0") || !strings.Contains(string(l.log.Code()), "1") {
				l.show(l.log.Padded(1))
			}
			l.join(" " + strings.NewReplacer("-", " ", "0", "O", "1", "l").Replace(strings.ToLower(string(l.log.Code()))) + "\r\n")
			l.connects(l.open())
		}),
		beforeJoining("lock/join/bad-code", "LCK-1", "a code that is short, or has another check, is refused", func(l *lockRun) {
			code := string(l.log.Code())
			body, other := code[:len(code)-4], map[bool]string{true: "YYYY", false: "ZZZZ"}[strings.HasSuffix(code, "ZZZZ")]
			for _, typed := range []string{"", body, code[:len(code)-1], code + "0", body + other} {
				l.expectNoJoin(typed)
			}
		}),
		beforeJoining("lock/join/other-log", "LCK-6", "a log of the server's own is refused", func(l *lockRun) {
			code := l.log.Code()
			l.show(peer.NewLog().With(l.signHost(hostName)))
			l.expectNoJoin(string(code))
		}),
		beforeJoining("lock/join/cut-short", "LCK-6", "a log that stops before the statement of the code is refused", func(l *lockRun) {
			l.expectNoJoin(string(l.log.Padded(1).Code()))
		}),
		beforeJoining("lock/join/other-beginning", "LCK-6 LCK-3", "so is the statement of the code after a first one of the server's", func(l *lockRun) {
			other := peer.NewLog().With(peer.AddKey(l.log.Key))
			other.Statements = append(other.Statements, l.log.Padded(1).Last())
			l.show(other)
			l.expectNoJoin(string(other.Code()))
		}),
		beforeJoining("lock/join/long-log", "LCK-6 LCK-11", "a log of several pages is read to its end, on joining and later", func(l *lockRun) {
			l.show(l.log.Padded(lock.MaxPage))
			l.join(string(l.log.Code()))
			l.show(l.log.Padded(lock.MaxPage))
			l.connects(l.open())
		}),
	}
}
