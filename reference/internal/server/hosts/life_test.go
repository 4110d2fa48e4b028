package hosts

import (
	"testing"

	"bothy.example/terminal/reference/protocol/api"
)

// LIF-1, LIF-5, LIF-6
func TestEveryEventInEveryState(t *testing.T) {
	var (
		pairing    = Life{State: api.HostPairing, KeyGeneration: 1}
		confirming = Life{State: api.HostConfirming, KeyGeneration: 1}
		lastTry    = Life{State: api.HostConfirming, KeyGeneration: 1, WrongTries: 1}
		active     = Life{State: api.HostActive, KeyGeneration: 1}
		disabled   = Life{State: api.HostDisabled, KeyGeneration: 1, DisabledReason: DisabledByOwner}
		copied     = Life{State: api.HostDisabled, KeyGeneration: 1, DisabledReason: DisabledDuplicate}
		retired    = Life{State: api.HostRetired, KeyGeneration: 1}
		rekeyed    = Life{State: api.HostPairing, KeyGeneration: 2}
	)
	for from, moves := range map[Life]map[Event]Life{
		Created():  {Paired: confirming, Retired: retired, Rekeyed: rekeyed},
		confirming: {Confirmed: active, Mistyped: lastTry, Duplicated: copied, Retired: retired, Rekeyed: rekeyed},
		lastTry:    {Confirmed: active, Mistyped: pairing, Duplicated: copied, Retired: retired, Rekeyed: rekeyed},
		active:     {Disabled: disabled, Duplicated: copied, Retired: retired, Rekeyed: rekeyed},
		disabled:   {Enabled: active, Duplicated: copied, Retired: retired, Rekeyed: rekeyed},
		copied:     {Duplicated: copied, Retired: retired, Rekeyed: rekeyed},
		retired:    {},
	} {
		for e := Paired; e <= Duplicated; e++ {
			want, possible := moves[e]
			if !possible {
				want = from
			}
			if got, ok := from.Step(e, 2); got != want || ok != possible {
				t.Errorf("%+v after event %d: %+v, %v; want %+v, %v", from, e, got, ok, want, possible)
			}
		}
	}
}
