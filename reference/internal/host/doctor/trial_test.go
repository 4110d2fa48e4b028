package doctor

import (
	"context"
	"net"
	"testing"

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
