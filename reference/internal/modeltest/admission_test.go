package modeltest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"testing"

	"bothy.example/terminal/reference/internal/host/lifecycle"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/admission"
	"bothy.example/terminal/reference/protocol/message"
	"bothy.example/terminal/reference/protocol/token"
)

// admissionNode is Node of AdmissionEdges.tla.
type admissionNode struct {
	ID                   string
	Clock, Leeway, Floor int
	ServerHost           bool
	Spent                []struct{ Jti, Exp int }
	Ended                []int
	Bound, PTYs          []modelToken // each with some of the claims
}

type admissionStep struct {
	Do               string
	Token            offer
	Check            int
	Answer           string
	Sid, Now, Leeway int
}

// An offer is a token, with the session and the ephemeral key that bring it.
type offer struct {
	modelToken
	On int
	E  string
}

func (o offer) request() admission.Request {
	return admission.Request{Session: id("session", o.On), Token: o.signed(), Ephemeral: noiseKey(o.E).Public()}
}

func (n admissionNode) host() *admission.Host {
	h := &admission.Host{
		ID: id(n.ID), Instance: id("instance"), Keys: serverKeys, Leeway: ticks(n.Leeway), IsServerHost: n.ServerHost,
		Profiles:     []message.Profile{{Name: "shell", Kind: protocol.KindShell}, {Name: "claude", Kind: protocol.KindClaude}},
		SessionUsers: []message.SessionUser{{OSUser: "u1", Workdirs: []string{"home"}}, {OSUser: "u2", Workdirs: []string{"home"}}},
		Bindings:     map[string]protocol.ID{},
		PTYs:         map[protocol.ID]admission.PTY{},
	}
	for _, b := range n.Bound {
		h.Bindings[b.Osu] = id(b.Sub)
	}
	for _, p := range n.PTYs {
		h.PTYs[id("session", p.Sid)] = admission.PTY{Sub: id(p.Sub), Osu: p.Osu, Prf: p.Prf}
	}
	return h
}

func (n admissionNode) ledger() *admission.Ledger {
	l := &admission.Ledger{Spent: map[protocol.ID]int64{}}
	if n.Floor > 0 {
		l.Floor = at(n.Floor).Unix()
	}
	for _, s := range n.Spent {
		l.Spent[id("token", s.Jti)] = at(s.Exp).Unix()
	}
	return l
}

// start decides as a host does when start arrives (ADM-20): the checks again, then the session's lifecycle.
func (n admissionNode) start(o offer) *admission.Refusal {
	host := n.host()
	if refusal := host.Fits(o.claims()); refusal != nil {
		return refusal
	}
	var state lifecycle.State
	if slices.Contains(n.Ended, o.Sid) {
		state.Phase = lifecycle.Ended
	} else if _, ok := host.PTYs[id("session", o.Sid)]; ok {
		state.Phase = lifecycle.Detached
	}
	kind := map[token.Att]lifecycle.Kind{token.Open: lifecycle.Open, token.Attach: lifecycle.Attach}[o.Att]
	if _, effects := lifecycle.Step(state, lifecycle.Event{Kind: kind, Conn: 1}); effects.Refuse {
		return &admission.Refusal{Check: 6, Detail: protocol.DetailTokenInvalid}
	}
	return nil
}

// ADM-2, ADM-3, ADM-4, ADM-5, ADM-6, ADM-7, ADM-8, ADM-9, ADM-10, ADM-11, ADM-12, ADM-13, ADM-15, ADM-17
func TestAdmissionFollowsEveryEdge(t *testing.T) {
	t.Parallel()
	for _, config := range []string{"edges-admission-order", "edges-admission-sessions", "edges-admission-time"} {
		t.Run(config, func(t *testing.T) {
			t.Parallel()
			requests := map[offer]admission.Request{} // signing costs more than deciding
			eachEdge(t, config, func(from admissionNode, step admissionStep, to admissionNode) error {
				host, ledger := from.host(), from.ledger()
				var err error
				switch step.Do {
				case "Present":
					if _, ok := requests[step.Token]; !ok {
						requests[step.Token] = step.Token.request()
					}
					decision := host.Admit(ledger, requests[step.Token], at(from.Clock))
					err = cmp.Or(sameAnswer(decision.Refusal, step),
						differs("the need to store the ledger", decision.Spent, step.Check == 0 || step.Check > 4))
				case "Start":
					err = sameAnswer(from.start(step.Token), step)
				case "Forget":
					ledger.Forget(at(from.Clock), host.Leeway)
				}
				// The other steps change what a decision is given, and leave the ledger alone.
				if want := to.ledger(); err == nil && (ledger.Floor != want.Floor || !maps.Equal(ledger.Spent, want.Spent)) {
					err = fmt.Errorf("the ledger is %v in the code, and %v in the model", ledger, want)
				}
				return err
			})
		})
	}
}

func sameAnswer(refusal *admission.Refusal, step admissionStep) error {
	check, answer := 0, admitted
	if refusal != nil {
		check, answer = refusal.Check, fmt.Sprintf("%d %s", refusal.Detail.Code(), refusal.Detail)
	}
	return cmp.Or(differs("the first failed check", check, step.Check), differs("the answer", answer, step.Answer))
}

const admitted = "admitted"
