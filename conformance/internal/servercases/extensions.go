package servercases

import (
	"net/http"
	"slices"
	"strings"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

func sortedNames(list string) string {
	return strings.Join(slices.Sorted(strings.SplitSeq(list, ",")), ",")
}

// expectExt opens and then attaches with these values of the header, and compares the claim ext.
func (h *host) expectExt(want string, offer ...string) {
	p := h.r.owner
	opened := h.claims(p.stepUp().do(to(openRoute, opening("shell"), h.id).with(protocol.ExtensionsHeader, offer...)))
	attached := h.claims(p.stepUp().do(to(attachRoute, attaching(), opened.Sid).with(protocol.ExtensionsHeader, offer...)))
	equal(h.r, "ext for the offer "+shown(offer), want, sortedNames(string(opened.Ext)))
	equal(h.r, "ext of an attach with the offer "+shown(offer), want, sortedNames(string(attached.Ext)))
	p.close(opened.Sid).ok()
}

// noLists are headers that would offer name, if they were lists of extensions.
func noLists(name string) [][]string {
	seventeen := name + ",a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p"
	return [][]string{{name + ", later"}, {name + ","}, {name + ",Later"}, {name + "," + name}, {seventeen}, {name, "later"}}
}

// acknowledging returns a host for which ended-ack is in force.
func (r *run) acknowledging() *host {
	h := r.createHost().activate()
	h.offer = []string{"resume,ended-ack,later"}
	h.connect()
	defer r.rule(r.Rule)
	r.rule("EXT-4")
	equal(r, "the extensions of hello", protocol.ExtEndedAck, h.hello.Extensions)
	return h
}

func extensionCases() (cases []suite.Case) {
	for _, name := range []protocol.Extensions{protocol.ExtResume, protocol.ExtTerminal, protocol.ExtScreen} {
		cases = append(cases,
			live(string(name)+"/offer", "EXT-2 EXT-1 EXT-5", "ext has what was offered, and nothing unknown or for the control channel", func(r *run) {
				h := r.newHost()
				h.expectExt(string(name), "later,"+string(name)+",ended-ack")
				h.expectExt("", "later")
				h.expectExt("")
			}).In(name),
			live(string(name)+"/no-list", "EXT-5 EXT-1", "a header that is no list of extensions is no offer", func(r *run) {
				h := r.newHost()
				for _, offer := range noLists(string(name)) {
					h.expectExt("", offer...)
				}
			}).In(name).TwinOf(string(name)+"/offer"))
	}
	const twin = "ended-ack/acknowledged"
	return append(cases,
		live("resume/agreed-anew", "EXT-7 EXT-2", "an attach does not inherit the offer of the open", func(r *run) {
			h := r.newHost()
			id := h.granted(r.owner.do(to(openRoute, opening("shell"), h.id).with(protocol.ExtensionsHeader, "resume")))
			equal(r, "ext", "", h.claims(r.owner.stepUp().attach(id)).Ext)
		}),
		live(twin, "END-1 EXT-4", "an end is acknowledged once it is stored, and again when it is repeated", func(r *run) {
			h := r.acknowledging()
			id := h.run(r.owner).detach()
			for range 2 {
				h.control.send(exited(id, 3))
				equal(r, "the session of the acknowledgement", id, find[message.SessionEndedAck](h.control, nil).SessionID)
				equal(r, "the stored exit_code", "3", shown(r.session(id).ExitCode))
			}
		}),
		live("ended-ack/after-error", "END-1", "an end that will never be accepted is acknowledged after its error", func(r *run) {
			h := r.acknowledging()
			for _, m := range []message.SessionEnded{exited(protocol.NewID(), 0), {SessionID: h.opened(r.owner), CloseReason: "bored"}} {
				h.control.send(m)
				next[message.Error](h.control)
				equal(r, "the session of the acknowledgement", m.SessionID, next[message.SessionEndedAck](h.control).SessionID)
			}
		}).TwinOf(twin),
		live("ended-ack/not-stored", "END-1", "no acknowledgement comes while the database is away", func(r *run) {
			h := r.acknowledging()
			id := h.run(r.owner).detach()
			r.cutDatabase()
			h.control.send(exited(id, 3))
			early := r.Watch(firstSpan/2, func() bool { return slices.ContainsFunc(h.control.inbox, matching[message.SessionEndedAck](nil)) })
			r.require(!early, "no session.ended_ack for an end that cannot be stored", "one")
		}).TwinOf(twin).Needs(outage),
		live("ended-ack/not-offered", "EXT-7 EXT-4 EXT-5", "no answer and no acknowledgement without an offer on this control connection", func(r *run) {
			h := r.acknowledging()
			id := h.run(r.owner).detach()
			data := r.dial(near, message.Data, api.DataPath(id), http.Header{protocol.ExtensionsHeader: h.offer})
			equal(r, "the extensions on a data connection", "", next[message.Hello](data).Extensions)
			h.disconnect()
			for _, h.offer = range append(noLists("ended-ack"), []string{"later"}, nil) {
				equal(r, "the answer to "+shown(h.offer), "", next[message.Hello](h.dialControl(far)).Extensions)
			}
			h.connect(id).control.send(exited(id, 0))
			r.await(id, api.SessionClosed)
			h.control.sync() // an acknowledgement fails the case as it comes
		}).In(protocol.ExtEndedAck).TwinOf(twin),
	)
}
