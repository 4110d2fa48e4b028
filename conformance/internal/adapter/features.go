package adapter

import "slices"

// The features. An adapter names those that it has in its answer to hello, and only then gets the cases that need them.
const (
	// TLS says that the adapter trusts the authority in the member ca.
	TLS = "tls"
	// Timers says that further copies of the adapter may run, for the cases that wait for real timers.
	Timers = "timers"
	// Pause says that a device takes the op pause without the extension resume too.
	Pause = "pause"
	// Restart says that a device has the op restart.
	Restart = "restart"
	// Damage says that a device has the op damage_pins.
	Damage = "damage"
	// Confirm says that a host has the answers once and silent to a local confirmation, and takes its time-out.
	Confirm = "confirm"
	// Backoff says that a host takes its first and its longest delay from the settings.
	Backoff = "backoff"
	// Stderr is not named. An adapter has it when the runner started it, and so reads its standard error.
	Stderr = "stderr"
)

// Has reports whether the adapter has a feature. Every adapter has the empty one.
func (i Info) Has(feature string) bool { return feature == "" || slices.Contains(i.Features, feature) }

// Set gives the adapter a feature, or takes it away.
func (i *Info) Set(feature string, has bool) {
	i.Features = slices.DeleteFunc(i.Features, func(name string) bool { return name == feature })
	if has {
		i.Features = append(i.Features, feature)
	}
}
