package servercases

import (
	"fmt"
	"slices"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/lock"
	"bothy.example/terminal/reference/protocol/message"
)

const (
	firstLock  = "lock/log/first"
	lockedHost = "lock/host/statements"
	appendLog  = "POST " + api.LockPath
	lockMoved  = "409 conflict " + api.ReasonLockMoved
	hostLocked = "403 terminal_denied " + api.ReasonHostLocked
)

// withLog is a case that begins with a new log, in place of any that an earlier case has left.
func withLog(name, requirements, about string, steps func(*run, peer.Log)) suite.Case {
	c := live(name, requirements, about, func(r *run) {
		log := peer.NewLog()
		r.owner.call(appendLog, api.LockAppendRequest{Statements: log.Statements, Reason: why, Replace: true}).ok()
		steps(r, log)
	}).In(protocol.ExtLock)
	if name != firstLock {
		c.Twin = firstLock
	}
	return c
}

func (p *person) append(statements ...string) *answer {
	return p.call(appendLog, api.LockAppendRequest{Statements: statements, Reason: why})
}

// pad adds n statements to the server's log.
func (r *run) pad(log peer.Log, n int) peer.Log {
	longer := log.Padded(n)
	for page := range slices.Chunk(longer.Statements[log.Seq():], lock.MaxPage) {
		r.owner.append(page...).ok()
	}
	return longer
}

func (p *person) expectPage(query string, seq int, statements []string) {
	got := body[api.LockLog](p.call("GET "+api.LockPath+query, nil))
	equal(p.r, "seq of the log", seq, got.Seq)
	p.r.require(slices.Equal(got.Statements, statements), fmt.Sprint("for ", api.LockPath, query, " the next ", len(statements), " statements"), len(got.Statements))
}

// lockedHost returns a connected host that has reported this log as its trust.
func (r *run) lockedHost(has peer.Log, allowsConsole bool) *host {
	h := r.createHost().activate()
	h.offer = []string{string(protocol.ExtLock)}
	h.report.Lock = &message.Lock{Code: string(peer.NewLog().Code()), Seq: has.Seq(), Console: allowsConsole}
	if has.Seq() > 0 {
		h.report.Lock.Head = has.Head()
	}
	h.connect()
	peer.Equal(r.Script, "EXT-4", "the extensions of hello", protocol.ExtLock, h.hello.Extensions)
	return h
}

// expectStatements reads the next messages, which must hold these statements and nothing else.
func (h *host) expectStatements(want ...string) {
	for len(want) > 0 {
		got := next[message.LockStatements](h.control).Statements
		h.r.require(len(got) <= len(want) && slices.Equal(got, want[:len(got)]), "the statements after those that the host has, in order", fmt.Sprint(len(got), " others"))
		want = want[len(got):]
	}
}

func offeringLock(route string, body any, id protocol.ID) request {
	return to(route, body, id).with(protocol.ExtensionsHeader, string(protocol.ExtLock))
}

func (p *person) openLocked(h *host) *answer {
	return p.do(offeringLock(openRoute, opening("shell"), h.id))
}

func lockCases() []suite.Case {
	return []suite.Case{
		withLog(firstLock, "LCK-20 LCK-5", "an owner extends the log, and every person reads it in pages", func(r *run, log peer.Log) {
			log = r.pad(log, lock.MaxPage)
			p := r.newPerson(false)
			p.expectPage("", log.Seq(), log.Statements[:lock.MaxPage])
			p.expectPage("?after=99", log.Seq(), log.Statements[99:])
			p.expectPage("?after=500", log.Seq(), nil)
			r.send(near, to("GET "+api.LockPath, nil)).is("401")
		}),
		withLog("lock/log/owner-only", "LCK-20", "nobody but an owner who has stepped up extends it", func(r *run, log peer.Log) {
			statement := log.Padded(1).Last()
			r.newPerson(false).stepUp().append(statement).is("403")
			r.owner.newDevice().append(statement).is("401 " + api.CodeStepUpRequired)
			r.owner.expectPage("", 1, log.Statements)
		}),
		withLog("lock/log/refused", "LCK-20 LCK-2 LCK-3 LCK-4", "a request with a bad statement is refused as a whole", func(r *run, log peer.Log) {
			good := log.Padded(1)
			for _, bad := range peer.BadStatements {
				r.Note("the second statement %s", bad.About)
				r.owner.append(good.Last(), good.With(peer.Act{"revoke_device": log.Key.Code(lock.DeviceCode)}, bad.Change).Last()).
					is(map[bool]string{true: lockMoved, false: "400 validation_failed"}[bad.Requirement == "LCK-3"])
			}
			r.owner.append(log.With(peer.RemoveKey(log.Key)).Last()).is("400 validation_failed")
			r.owner.append(peer.NewLog().Last()).is(lockMoved)
			r.owner.expectPage("", 1, log.Statements)
		}),
		withLog("lock/log/race", "LCK-20 LCK-3", "of statements that come at once for one place, one is taken", func(r *run, log peer.Log) {
			var taken []string
			r.together(4, func(i int) {
				statement := log.With(peer.AddKey(peer.NewLockSigner())).Last()
				if r.owner.via([]node{near, far}[i%2]).append(statement).is("success", lockMoved).matches("success") {
					r.Update(func() { taken = append(taken, statement) })
				}
			})
			r.owner.expectPage("?after=1", 2, taken)
		}),
		withLog(lockedHost, "LCK-19 EXT-4", "a host gets what follows its report, and each further statement before a later session.open", func(r *run, log peer.Log) {
			longer := r.pad(log, lock.MaxPage+1)
			h := r.lockedHost(log, false)
			h.expectStatements(longer.Statements[1:]...)
			equal(r, "the host's member lock", shown(h.report.Lock), shown(h.view().Lock))
			longer = r.pad(longer, 1)
			h.expectStatements(longer.Last())
			longer = r.pad(longer, 1)
			equal(r, "lock_seq", longer.Seq(), body[api.SessionGrant](r.owner.openLocked(h)).LockSeq)
			h.expectStatements(longer.Last())
			next[message.SessionOpen](h.control)
		}),
		withLog("lock/host/other-branch", "LCK-19", "a host without trust gets the whole log, and one on another branch nothing", func(r *run, log peer.Log) {
			longer := r.pad(log, 2)
			r.lockedHost(peer.Log{}, false).expectStatements(longer.Statements...)
			h := r.lockedHost(log.With(peer.AddKey(peer.NewLockSigner())), false)
			r.owner.openLocked(h).ok()
			next[message.SessionOpen](h.control)
		}).TwinOf(lockedHost),
		withLog("lock/host/not-offered", "LCK-21 EXT-2", "an open or attach without lock is refused before any step-up, and one with it has it in ext", func(r *run, log peer.Log) {
			h := r.lockedHost(log, false)
			r.owner.newDevice().open(h).is(hostLocked)
			claims := h.claims(r.owner.openLocked(h))
			equal(r, "ext", string(protocol.ExtLock), string(claims.Ext))
			r.owner.stepUp().attach(claims.Sid).is(hostLocked)
		}).TwinOf(lockedHost),
		withLog("lock/host/console", "LCK-21", "a console opens only where the host allows it, and a native device without lock nowhere", func(r *run, log peer.Log) {
			c, allowing := r.owner.newConsole().stepUp(), r.lockedHost(log, true)
			c.open(r.lockedHost(log, false)).is(hostLocked)
			c.open(allowing).ok()
			r.owner.open(allowing).is(hostLocked)
		}).TwinOf(lockedHost).Needs(console),
		withLog("lock/host/attach-refused", "LCK-21", "a session stays detached when the host refuses an attach with lock_refused", func(r *run, log peer.Log) {
			h := r.lockedHost(log, false)
			id := h.started(h.meet(r.owner, h.granted(r.owner.openLocked(h)))).detach()
			attach := func() *answer { return r.owner.stepUp().do(offeringLock(attachRoute, attaching(), id)) }
			ends := h.meet(r.owner, h.granted(attach()))
			ends.data.close(4104, string(protocol.DetailLockRefused))
			ends.stream.expectClose(4104, string(protocol.DetailLockRefused))
			r.expectState(id, api.SessionDetached)
			h.rejoin(r.owner, attach())
		}).TwinOf(lockedHost),
	}
}
