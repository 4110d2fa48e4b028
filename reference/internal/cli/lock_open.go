package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/lockview"
	"bothy.example/terminal/reference/internal/names"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/lock"
	"bothy.example/terminal/reference/protocol/message"
)

// signedHost finds the entry that a typed name means, without the server. A name as it is spelled comes first.
func signedHost(trust lock.Trust, typed string) (lock.Host, bool) {
	if entry, found := trust.Host(typed); found {
		return entry, true
	}
	for _, entry := range trust.Hosts {
		if names.Same(entry.Name, typed) {
			return entry, true
		}
	}
	return lock.Host{}, false
}

// openUnderLock is underLock for an open. Only a shell starts without being named, since the list of profiles is the server's word.
func (a *app) openUnderLock(ctx context.Context, o *device.Options, typedHost string, profile message.Profile, typedProfile string) error {
	joined, err := a.underLock(ctx, o, typedHost, false)
	if o.Kind = profile.Kind; err == nil && joined && typedProfile == "" && profile.Kind != protocol.KindShell {
		return fmt.Errorf("the lock lets no server choose the program: name it with --profile %s", profile.Name)
	}
	return err
}

// underLock prepares an open or an attach on a device that has joined, and reports whether it has. It binds o to
// the host that the person has typed, and says before the step-up what would be refused after it.
// With maySession, text that names no signed host is taken for a session's.
func (a *app) underLock(ctx context.Context, o *device.Options, typed string, maySession bool) (joined bool, err error) {
	l, err := a.client.Lock()
	if l == nil {
		return false, err
	}
	warnings, err := checkSigned(l, o, typed, maySession)
	if err != nil || len(warnings) > 0 || o.Host.Lock.Seq > l.Seq() { // a newer statement may change the answer
		if l, err = a.client.UpdateLock(ctx); err != nil {
			return true, err
		}
		warnings, err = checkSigned(l, o, typed, maySession)
	}
	if _, named := signedHost(l.Trust, typed); err == nil && !named { // the server has chosen among the signed hosts
		a.terminal.Say("bothy: This is the host that is signed as %q.", o.HostName)
	}
	for _, warning := range warnings {
		a.terminal.Say("Warning: %s", warning)
	}
	return true, err
}

func checkSigned(l *device.Lock, o *device.Options, typed string, maySession bool) (warnings []string, err error) {
	host, now, name := o.Host, time.Now(), typed
	if entry, found := signedHost(l.Trust, typed); found {
		name = entry.Name
	} else if maySession || names.EndsIn(host.ID, typed) || typed == host.ID.String() {
		name = ""
	}
	entry, err := l.Vouch(host.ID, host.NoisePublicKey, name, now)
	if err != nil {
		return nil, err
	}
	o.HostName = entry.Name
	lines := []lockview.Line{lockview.OfHost(entry)}
	own, signed := l.Device(l.DeviceCode)
	osu, _ := l.AccountOn(own, entry.NoisePublicKey)
	switch {
	case host.Lock.Code == "": // whether it is locked, only the host's own answer shows
	case !signed:
		return nil, fmt.Errorf("no owner has signed this device: give one its code, %s", l.DeviceCode)
	case now.Unix() >= own.Exp:
		return nil, errors.New("this device's signature has expired: an owner extends it with 'bothy lock renew'")
	case assignedElsewhere(host, own, osu):
		return nil, fmt.Errorf("this device is signed for %s, which is not your session user on %q: an owner has to sign it again", lockview.OfDevice(own).Scope, entry.Name)
	default:
		lines = append(lines, lockview.OfDevice(own))
	}
	return lockview.Warnings(now, lines...), nil
}

func assignedElsewhere(host *api.Host, own lock.Device, osu string) bool {
	for _, assigned := range host.SessionUsers {
		if assigned.UserID == own.Sub {
			return assigned.OSUser != osu
		}
	}
	return osu == ""
}
