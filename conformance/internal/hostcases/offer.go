package hostcases

import (
	"time"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

const notOffered = "resume/offer/none"

func offerCases() []suite.Case {
	cases := []suite.Case{
		extended(firstResume, "EXT-3 RES-2 RES-9 RES-18", "the offer is answered, resume and start get resumed in turn 1, and the PTY echoes", func(r *run) {
			r.running(ample).exchange()
		}),
		extended("resume/offer/unknown-name", "EXT-5 EXT-3", "a name that the host does not know is left out of the answer", func(r *run) {
			r.agree(r.newOpen(), "never-specified,resume", protocol.ExtResume)
			r.agree(r.newOpen(), "never-specified", "")
		}),
		extended(notOffered, "EXT-7 EXT-3", "without an offer there is no answer, and no frame of an extension", func(r *run) {
			s := r.begin(r.agree(r.newOpen(), nil, "")).exchange()
			r.Watch(time.Second+settle, s.Closed) // an ack would be due by then
		}),
		extended("resume/offer/no-list", "EXT-5 EXT-1", "a claim that is no list of extensions is no offer", func(r *run) {
			for _, offer := range []any{"", "resume, terminal", "resume,resume", "resume,", "resume,Terminal", []string{"resume"}, 1} {
				r.agree(r.newOpen(), offer, "")
			}
		}),
		extended("resume/offer/null", "EXT-5 TOK-9", "a token whose ext is null is refused", func(r *run) {
			r.refuse(with(r.newOpen(), claim("ext", nil)), "4104 token_invalid")
		}),
	}
	for _, bad := range [][]byte{peer.Ack(0, 0), peer.Bare(frame.Detach)} {
		kind := frame.Type(bad[0]).String()
		cases = append(cases, extended("resume/offer/"+kind+"-not-in-force", "EXT-7 ADM-22", kind+" is refused where resume was not offered", func(r *run) {
			s := r.begin(r.agree(r.newOpen(), nil, ""))
			s.flow.Send(bad, peer.Data("never"))
			s.expectRefused()
		}).TwinOf(notOffered))
	}
	return append(cases, extended("resume/offer/resume-not-in-force", "EXT-7 ADM-22", "resume is refused where it was not offered", func(r *run) {
		a, flow := r.agree(r.newOpen(), nil, "")
		flow.Send(opened.Resume(ample), peer.Start(80, 24))
		r.expectRefused(a, flow, nil)
	}).TwinOf(notOffered))
}
