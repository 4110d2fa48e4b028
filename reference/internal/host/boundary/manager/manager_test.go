package manager

import (
	"errors"
	"testing"

	"bothy.example/terminal/reference/internal/host/machine"
)

// HST-4
func TestOnlyTheNamedProcessIsTheHelper(t *testing.T) {
	helper := machine.Peer{UID: 1000, PID: 7}
	if err := judge(helper, helper); err != nil {
		t.Error(err)
	}
	for _, pair := range [][2]machine.Peer{{{UID: 1000, PID: 8}, helper}, {{UID: 1001, PID: 7}, helper}, {{UID: 1000}, {UID: 1000}}} {
		if err := judge(pair[0], pair[1]); !errors.Is(err, machine.ErrPeerMismatch) {
			t.Errorf("%v for the helper %v: %v", pair[0], pair[1], err)
		}
	}
}
