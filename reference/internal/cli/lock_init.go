package cli

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/spf13/cobra"

	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/lock"
)

func (a *app) initCommand() *cobra.Command {
	var f signFlags
	var host string
	c := a.change("init", "Begin a lock: make a lock key, and sign this device and a first host", func(ctx context.Context, _ []string) error {
		return a.initLock(ctx, host, &f)
	})
	f.addTerm(c)
	f.addDevice(c)
	f.addHost(c)
	a.nameFlag(c, &host, "host", "sign this `host` too", hosts.complete)
	c.MarkFlagsRequiredTogether("host", "fingerprint")
	c.Flags().BoolVar(&f.replace, "replace", false, "begin anew though there is a lock; root on each host and each device then need the new code")
	return c
}

// initLock tries all that can be refused before it changes anything.
func (a *app) initLock(ctx context.Context, host string, f *signFlags) error {
	held, heldErr := a.client.Lock()
	log, err := call[api.LockLog](ctx, a, http.MethodGet, api.LockPath, nil)
	if p, ok := errors.AsType[*api.Problem](err); ok && p.Status == http.StatusNotFound {
		err = errors.New("the server is too old for the lock")
	}
	if err := cmp.Or(heldErr, err); err != nil {
		return err
	}
	if (held != nil || log.Seq > 0) && !f.replace {
		return errors.New("there is a lock already: join it with 'bothy lock join CODE', or if its keys are lost add --replace")
	}
	var acts []lock.Act
	var planned lock.Trust
	if host != "" {
		entry, err := a.hostEntry(ctx, planned, host, f)
		if err != nil {
			return err
		}
		acts, planned.Hosts = append(acts, lock.Act{SignHost: entry}), []lock.Host{*entry}
	}
	if _, err := f.deviceEntry(planned, "none", api.User{}); err != nil {
		return err
	}
	me, err := a.stepUpAsOwner(ctx)
	if err != nil {
		return err
	}
	key, sealed, err := a.newOwnerKey(ctx)
	if err != nil {
		return err
	}
	l, err := a.client.StartLock(key, me.Name)
	if err != nil {
		return err
	}
	own, err := f.deviceEntry(planned, l.DeviceCode, me)
	if err = cmp.Or(err, a.keepOwnerKey(sealed)); err == nil {
		l, err = a.client.SignLock(l, key, false, append(acts, lock.Act{SignDevice: own})...)
	}
	if err == nil {
		err = a.sendLock(ctx, f.replace)
	}
	if err != nil {
		return err
	}
	return a.show(a.summarize(l),
		[]string{"The lock has begun, and this device now goes only to hosts that are signed and locked."},
		[]string{"Pass the code on by a way that the server does not control."}, nil,
		[]string{"  Root on a host:", "bothy-host lock " + string(l.Code())},
		[]string{"  Another device:", "bothy lock join " + string(l.Code())})
}
