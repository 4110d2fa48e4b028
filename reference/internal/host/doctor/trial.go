package doctor

import (
	"bothy.example/terminal/reference/internal/host/machine"
)

// Trial implements [machine.Adviser] (HST-49).
func (d *Doctor) Trial() machine.Trial { return d.twin() }

func (d *Doctor) twin() *Doctor {
	return &Doctor{Config: d.Config, ConfigPath: d.ConfigPath, Program: d.Program, Helpers: d.Helpers, Expired: d.Expired, tries: d}
}

// passOnImpostors keeps a trial from hiding a wrong peer, which may answer only once (HST-27).
// The next run of the Doctor in force takes it over, also if that is a full one.
func (d *Doctor) passOnImpostors() {
	for _, p := range d.people {
		if met, ok := d.metInTrial.LoadAndDelete(p.Name); ok {
			p.impostor = met.(*Finding)
		}
		if d.tries != nil && p.impostor != nil {
			d.tries.metInTrial.Store(p.Name, p.impostor)
		}
	}
}
