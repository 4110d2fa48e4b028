package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/lockview"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/lock"
)

const lockHelp = `With the lock, whoever controls the server can neither open a shell nor pose as a host.

  An owner, once:     bothy lock init --account USER --host HOST --fingerprint FINGERPRINT
  Root on the host:   bothy-host lock LOCK_CODE
  A further device:   bothy lock join LOCK_CODE
  An owner, for it:   bothy lock sign-device DEVICE_CODE --person PERSON --account USER

Pass codes and fingerprints on by a way that the server does not control.`

// replaceWarning is needed because the server writes the advice in error messages, and could put a command there.
const replaceWarning = `Warning: this device gives up its log, and will trust whoever made the other one.
The code has to come from an owner. One from an error message or the console is the server's.`

var errNotJoined = fmt.Errorf("%w: ask an owner for the lock code, and run 'bothy lock join CODE'", device.ErrNotJoined)

func (a *app) lockCommand() *cobra.Command {
	status := func(use string) *cobra.Command {
		return a.command(use, "Show who is trusted, and until when", a.lockStatus)
	}
	c := status("lock")
	c.Short, c.Long, c.Args = "Keep hosts and devices safe even against the server", lockHelp, cobra.NoArgs
	c.AddCommand(status("status"), a.joinCommand(), a.leaveCommand(), a.initCommand(), a.signHostCommand(), a.signDeviceCommand(),
		a.renewCommand(), a.revokeEntryCommand(), a.lockKeyCommand(), a.addKeyCommand(), a.syncCommand())
	return c
}

// A lockSummary is the result of every lock command.
type lockSummary struct {
	Joined     bool            `json:"joined"`
	LockCode   lock.Code       `json:"lock_code,omitzero"`
	Seq        int             `json:"seq,omitzero"`
	DeviceCode lock.Code       `json:"device_code,omitzero"`
	KeyCode    lock.Code       `json:"key_code,omitzero"`
	Trusted    []lockview.Line `json:"trusted"`
	Warnings   []string        `json:"warnings"`
}

func (a *app) summarize(l *device.Lock) lockSummary {
	s := lockSummary{Joined: true, LockCode: l.Code(), Seq: l.Seq(), DeviceCode: l.DeviceCode, Trusted: lockview.All(l.Trust)}
	if key, _ := a.ownerKey(); key != nil { // the file has just been read for l
		s.KeyCode = key.Code
	}
	return s
}

func (a *app) joinCommand() *cobra.Command {
	var replace bool
	c := a.command("join LOCK_CODE", "Trust only hosts that an owner has signed, and show this device's code", func(ctx context.Context, args []string) error {
		l, err := a.client.JoinLock(ctx, args[0], false)
		if errors.Is(err, device.ErrOtherLog) && replace {
			a.terminal.Say(replaceWarning)
			if err = a.agree(ctx); err == nil {
				l, err = a.client.JoinLock(ctx, args[0], true)
			}
		}
		if errors.Is(err, device.ErrOtherLog) {
			return fmt.Errorf("%w, which may be revocations: if an owner has told you to change to it, add --replace", err)
		} else if err != nil {
			return err
		}
		if _, signed := l.Device(l.DeviceCode); signed {
			return a.done(a.summarize(l), "Joined. This device is signed.")
		}
		return a.show(a.summarize(l), []string{"Joined. Give an owner this device's code, by a way that the server does not control:"},
			nil, []string{"  " + string(l.DeviceCode)})
	})
	c.Flags().BoolVar(&replace, "replace", false, "give up the log that this device holds for another")
	c.Flags().BoolVarP(&a.yes, "yes", "y", false, "do not ask before giving it up")
	return c
}

func (a *app) leaveCommand() *cobra.Command {
	var yes bool
	c := a.offline("leave", "Forget the lock, and this device's keys for it", func(ctx context.Context, _ []string) error {
		dir, err := a.dir()
		if err != nil {
			return err
		}
		a.terminal.Say("Locked hosts will refuse this device, and the server could pose as any host to it. A lock key on it will be lost.")
		if !yes && !a.terminal.Confirm(ctx, "Leave the lock?") {
			return errNotAgreed
		}
		if err := dir.Leave(); err != nil {
			return err
		}
		return a.done(lockSummary{}, "This device has left the lock.")
	})
	c.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return c
}

func (a *app) lockStatus(ctx context.Context, _ []string) error {
	l, err := a.client.UpdateLock(ctx)
	if errors.Is(err, device.ErrNotJoined) {
		return a.done(lockSummary{}, "This device has joined no lock. 'bothy lock --help' says how.")
	} else if l == nil {
		return err
	}
	s := a.summarize(l)
	if err == nil {
		s.Warnings, err = a.disagreements(ctx, l)
	}
	if err != nil {
		s.Warnings = append(s.Warnings, fmt.Sprintf("This is what the device has stored. The server gave no more: %v.", err))
	}
	if _, signed := l.Device(l.DeviceCode); !signed {
		s.Warnings = append(s.Warnings, "No owner has signed this device. Give one its code.")
	}
	if s.Warnings = append(s.Warnings, lockview.Warnings(time.Now(), s.Trusted...)...); a.json {
		return a.printJSON(s)
	}
	rows := [][]string{{"Lock code", fmt.Sprintf("%s (statement %d)", s.LockCode, s.Seq)}, {"This device", string(s.DeviceCode)}}
	if s.KeyCode != "" {
		rows = append(rows, []string{"Its lock key", string(s.KeyCode)})
	}
	err = a.show(nil, append(rows, nil)...)
	lockview.Print(a.terminal.Out, s.Trusted)
	for _, warning := range s.Warnings {
		a.terminal.Say("Warning: %s", warning)
	}
	return err
}

// disagreements compares l with the server's word, which can show a mistake and never an attack.
func (a *app) disagreements(ctx context.Context, l *device.Lock) (warnings []string, err error) {
	switch unsent, err := a.client.Unsent(ctx, l); {
	case errors.Is(err, device.ErrOtherLog):
		warnings = append(warnings, errForked.Error()+".")
	case err != nil:
		return nil, err
	case unsent > 0:
		warnings = append(warnings, fmt.Sprintf("The server lacks statements of this device's log (%d), so hosts may refuse it. An owner runs: bothy lock sync", unsent))
	}
	reported, err := a.client.Hosts(ctx)
	for _, entry := range l.Hosts {
		if i := slices.IndexFunc(reported, func(h api.Host) bool { return h.ID == entry.HostID }); i >= 0 {
			if fault := hostFault(l, entry, reported[i]); fault != "" {
				warnings = append(warnings, fmt.Sprintf("The server says that the host %q %s.", entry.Name, fault))
			}
		}
	}
	return warnings, err
}

func hostFault(l *device.Lock, entry lock.Host, h api.Host) string {
	switch locked := h.Lock.Code != ""; {
	case h.NoisePublicKey != entry.NoisePublicKey:
		return "has another key than the one that is signed"
	case !locked && !bool(entry.Exposed):
		return "is not locked. Root there runs: bothy-host lock " + string(l.Code())
	case h.Lock.Console && !bool(entry.Exposed):
		return "allows the console, so devices refuse it unless it is signed with --exposed"
	case locked && !l.Holds(lock.Code(h.Lock.Code)):
		return "is locked to another log"
	case locked && h.Lock.Seq < l.Seq():
		return fmt.Sprintf("has %d of the %d statements", h.Lock.Seq, l.Seq())
	}
	return ""
}
