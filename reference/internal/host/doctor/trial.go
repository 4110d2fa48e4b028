package doctor

import (
	"bothy.example/terminal/reference/internal/host/machine"
)

// Trial implements [machine.Adviser] (HST-49).
func (d *Doctor) Trial() machine.Trial { return d.twin() }

func (d *Doctor) twin() *Doctor {
	twin := &Doctor{Config: d.Config, ConfigPath: d.ConfigPath, Program: d.Program, Helpers: d.Helpers, Expired: d.Expired}
	twin.follow(d)
	return twin
}

// Succeed implements [machine.Adviser]. Until the reload is through, d is a trial of the earlier Doctor.
func (d *Doctor) Succeed(earlier machine.Checks) {
	if inForce, ok := earlier.(*Doctor); ok {
		inForce.tries = nil // or each Doctor would keep all before it
		d.follow(inForce)
	}
}

// follow starts from the agents' last answers, which silence does not take back (HST-44), and from the wrong peers that trials have met.
func (d *Doctor) follow(inForce *Doctor) {
	d.tries = inForce
	for user, q := range inForce.inquirers.Range {
		d.inquirers.Store(user, &inquirer{status: authStatus{login: q.(*inquirer).known().login, awaited: true}})
	}
	for user, met := range inForce.metInTrial.Range {
		d.metInTrial.Store(user, met)
	}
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
