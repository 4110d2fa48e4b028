package doctor

import (
	"context"
	"net"
	"testing"

	"bothy.example/terminal/reference/internal/host/boundary/probe"
	"bothy.example/terminal/reference/internal/host/machine"
)

type absentHelpers struct{}

func (absentHelpers) Call(context.Context, string, string, any, any) error { return net.ErrClosed }

// HST-27, HST-49
func TestATrialDoesNotHideAWrongPeer(t *testing.T) {
	newAlice := func() []*person {
		p := &person{}
		p.Name = "alice"
		return []*person{p}
	}
	inForce := &Doctor{Helpers: absentHelpers{}}
	trial := inForce.twin()
	trial.people = newAlice()
	trial.people[0].impostor = impostor("alice", machine.ErrPeerMismatch)
	trial.run(t.Context(), machine.Situation{})
	inForce.people = newAlice() // as a full run begins
	if v := inForce.run(t.Context(), machine.Situation{}); inForce.people[0].impostor == nil {
		t.Errorf("the run after the trial found only %+v", v.Findings)
	}
}

// HST-44, SUR-1
func TestAReloadKeepsTheAgentsLastAnswer(t *testing.T) {
	inForce, next := new(Doctor), &Doctor{Helpers: absentHelpers{}}
	inForce.inquirerOf("alice").status = authStatus{login: probe.Subscription}
	next.Succeed(inForce)
	alice := &person{}
	alice.Name = "alice"
	findings := next.inquire(t.Context(), alice, machine.Situation{}, &programs{claudeBin: "/opt/claude"}, true)
	if v := judge(findings); v.Halt == "" {
		t.Errorf("a silent agent lifts the halt: %+v", findings)
	}
}
