package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/lockview"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/lock"
)

func (a *app) revokeEntryCommand() *cobra.Command {
	c := a.change("revoke NAME|CODE", "Remove a device, a host or a lock key from the lock", func(ctx context.Context, args []string) error {
		return a.sign(ctx, false, func(l *device.Lock) (act lock.Act, _ string, _ error) {
			line, err := findEntry(l.Trust, args[0])
			switch line.Kind {
			case "device":
				entry, _ := l.Device(line.Code)
				act.RevokeDevice, err = &line.Code, a.agreeToEndOn(ctx, entry)
			case "host":
				act.RevokeHost = &line.Name
			case "key":
				act.RemoveKey, err = &line.Code, a.agreeToLose(ctx, l.Trust, line.Code)
			}
			return act, fmt.Sprintf("Revoked the %s %q.", line.Kind, line.Name), err
		})
	})
	c.Flags().BoolVarP(&a.yes, "yes", "y", false, "do not ask before ending sessions, or before a lock key takes what it has signed with it")
	return c
}

// agreeToEndOn comes before a device loses its entry (LCK-17).
func (a *app) agreeToEndOn(ctx context.Context, entry lock.Device) error {
	if !a.sayEndsOn(ctx, entry) {
		return nil
	}
	return a.agree(ctx)
}

// sayEndsOn lists the sessions that may rest on these entries, and reports whether there are any. The server
// does not see which key signs an opening, so they are all that those people have on locked hosts. No failure holds up a revocation.
func (a *app) sayEndsOn(ctx context.Context, entries ...lock.Device) bool {
	live, _ := a.sessions(ctx, protocol.ID{}, false)
	hosts, _ := a.client.Hosts(ctx)
	live = slices.DeleteFunc(live, func(s api.Session) bool {
		return !slices.ContainsFunc(entries, func(d lock.Device) bool { return d.Sub == s.UserID }) ||
			!slices.ContainsFunc(hosts, func(h api.Host) bool { return h.ID == s.HostID && h.Lock.Code != "" })
	})
	if len(live) == 0 {
		return false
	}
	for i := range live {
		live[i].Deadline = nil // they end at once
	}
	a.terminal.Say("This ends those of these sessions that %s was the last to open or attach, with all their processes:",
		either(len(entries) == 1, "the device", "one of the devices"))
	a.listEnds(ctx, api.Preview{Sessions: live})
	return true
}

func (a *app) agreeToLose(ctx context.Context, trust lock.Trust, key lock.Code) error {
	if len(trust.Keys) == 1 {
		return lock.ErrKeys
	}
	staying := slices.DeleteFunc(slices.Clone(trust.Keys), func(k lock.Key) bool { return k.Code == key })
	a.terminal.Say("These lock keys stay, even if that one has added them, so make sure whose they are: %s.",
		join(staying, func(k lock.Key) string { return fmt.Sprintf("%q (%s)", k.Name, k.Code) }))
	lost := lock.Trust{
		Devices: slices.DeleteFunc(slices.Clone(trust.Devices), func(d lock.Device) bool { return d.Signer != key }),
		Hosts:   slices.DeleteFunc(slices.Clone(trust.Hosts), func(h lock.Host) bool { return h.Signer != key }),
	}
	lines := lockview.All(lost)
	if len(lines) == 0 {
		return nil
	}
	a.terminal.Say("These go with the key that signed them, unless another key renews them first: %s.",
		join(lines, func(l lockview.Line) string { return fmt.Sprintf("%s %q", l.Kind, l.Name) }))
	if a.sayEndsOn(ctx, lost.Devices...); !a.yes && !a.terminal.Confirm(ctx, "Remove the key?") {
		return errNotAgreed
	}
	return nil
}
