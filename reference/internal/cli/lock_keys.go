package cli

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/cli/home"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/lock"
)

var errForked = errors.New("the server has another log than this device. Compare the lock code with the other owners; " +
	"to keep this one, run 'bothy lock sync --replace'; to change to theirs, run 'bothy lock join CODE --replace' and sign again what it lacks")

// ownerKey returns this device's lock key, or nil.
func (a *app) ownerKey() (*home.OwnerKey, error) {
	dir, err := a.dir()
	if err != nil {
		return nil, err
	}
	joined, err := dir.Joined()
	return joined.OwnerKey, err
}

// stepUpAsOwner comes before a signature, which cannot be taken back if the server then refuses it (LCK-23).
func (a *app) stepUpAsOwner(ctx context.Context) (api.User, error) {
	me, err := a.me(ctx)
	if err != nil {
		return api.User{}, err
	}
	if !me.User.Owner {
		return api.User{}, errors.New("only an owner changes the lock")
	}
	a.typedPassphrase = new("")
	return *me.User, a.stepUp(ctx, a.client, api.StepUpApprovalRequest{Action: api.ActionManage})
}

// newOwnerKey makes a lock key. Its passphrase is that of the step-up key, if that has just been given.
func (a *app) newOwnerKey(ctx context.Context) (key ed25519.PrivateKey, sealed *home.OwnerKey, err error) {
	var passphrase string
	if a.typedPassphrase != nil {
		passphrase = *a.typedPassphrase
	}
	if passphrase == "" {
		if passphrase, err = a.newPassphrase(ctx, "lock key"); err != nil {
			return nil, nil, err
		}
	}
	seed := protocol.Random32()
	key = ed25519.NewKeyFromSeed(seed[:])
	code, err := lock.KeyCode.OfKey(key)
	return key, &home.OwnerKey{Code: code, Sealed: home.Lock(key, passphrase)}, err
}

func (a *app) openOwnerKey(ctx context.Context, sealed *home.OwnerKey) (ed25519.PrivateKey, error) {
	if *a.typedPassphrase != "" {
		if key, err := sealed.Sealed.Unlock(*a.typedPassphrase); err == nil {
			return key, nil
		}
	}
	return a.unlock(ctx, sealed.Sealed, "lock key")
}

func (a *app) keepOwnerKey(sealed *home.OwnerKey) error {
	dir, err := a.dir()
	if err != nil {
		return err
	}
	return dir.UpdateJoined(func(j *home.Joined) error {
		if j.OwnerKey = sealed; len(j.Log) == 0 {
			return errNotJoined
		}
		return nil
	})
}

// currentLock returns the lock after the server's latest statements.
func (a *app) currentLock(ctx context.Context) (*device.Lock, error) {
	l, err := a.client.UpdateLock(ctx)
	if errors.Is(err, device.ErrNotJoined) {
		err = errNotJoined
	}
	return l, err
}

// A decision turns the latest trust into what an owner signs, and the sentence that reports it.
type decision func(*device.Lock) (act lock.Act, done string, err error)

// sign adds one statement to the log.
func (a *app) sign(ctx context.Context, replace bool, decide decision) error {
	l, err := a.currentLock(ctx)
	if err != nil {
		return err
	}
	sealed, err := a.ownerKey()
	if err == nil && (sealed == nil || !l.HasKey(sealed.Code)) {
		err = errors.New("this device holds none of the lock's keys: run 'bothy lock key', and have an owner add it")
	}
	if err != nil {
		return err
	}
	act, done, err := decide(l)
	if err != nil {
		return err
	}
	if _, err = a.stepUpAsOwner(ctx); err != nil {
		return err
	}
	key, err := a.openOwnerKey(ctx, sealed)
	if err == nil { // the questions took time, in which another owner may have signed
		_, err = a.currentLock(ctx)
	}
	if err == nil {
		l, err = a.client.SignLock(l, key, replace, act)
	}
	if errors.Is(err, device.ErrDeviceTaken) {
		return fmt.Errorf("%w ('bothy lock status' shows them). Codes are public, so make sure whose device it is; then add --replace", err)
	} else if errors.Is(err, device.ErrLockMoved) {
		return fmt.Errorf("%w: look at 'bothy lock status', since another owner may have revoked something, and try again", err)
	} else if err != nil {
		return err
	}
	if err := a.sendLock(ctx, false); err != nil {
		return err
	}
	return a.done(a.summarize(l), "%s", done)
}

func (a *app) sendLock(ctx context.Context, replace bool) error {
	err := a.client.SendLock(ctx, a.reason, replace)
	if p, ok := errors.AsType[*api.Problem](err); ok && p.Reason == api.ReasonLockMoved || errors.Is(err, device.ErrOtherLog) {
		return errForked
	} else if err != nil {
		a.terminal.Say("bothy: What this device has signed stands, but hosts may not have it. Run 'bothy lock sync' until that succeeds.")
	}
	return err
}

func (a *app) syncCommand() *cobra.Command {
	var replace bool
	c := a.change("sync", "Give the server the statements that it lacks", func(ctx context.Context, _ []string) error {
		l, err := a.currentLock(ctx)
		if err == nil {
			err = a.sendLock(ctx, replace)
		}
		if err != nil {
			return err
		}
		return a.done(a.summarize(l), "The server has all %d statements.", l.Seq())
	})
	c.Flags().BoolVar(&replace, "replace", false, "put this device's log in place of another that the server has")
	return c
}

func (a *app) lockKeyCommand() *cobra.Command {
	return a.command("key", "Make a lock key on this device, and show its code for an owner to add", func(ctx context.Context, _ []string) error {
		l, err := a.currentLock(ctx)
		if err != nil {
			return err
		}
		sealed, err := a.ownerKey()
		if sealed == nil && err == nil {
			if _, sealed, err = a.newOwnerKey(ctx); err == nil {
				err = a.keepOwnerKey(sealed)
			}
		}
		if err != nil {
			return err
		}
		return a.done(a.summarize(l), "An owner adds this device's lock key with: bothy lock add-key %s --name NAME", sealed.Code)
	})
}

func (a *app) addKeyCommand() *cobra.Command {
	var name string
	c := a.change("add-key KEY_CODE", "Let another owner's lock key sign too", func(ctx context.Context, args []string) error {
		code, err := lock.KeyCode.Parse(args[0])
		if err != nil {
			return fmt.Errorf("that is no key code: %w", err)
		}
		if name, err = entryName(name); err != nil {
			return err
		}
		return a.sign(ctx, false, func(*device.Lock) (lock.Act, string, error) {
			return lock.Act{AddKey: &lock.Key{Code: code, Name: name}}, fmt.Sprintf("Added the lock key %q.", name), nil
		})
	})
	c.Flags().StringVar(&name, "name", "", "whose key it is")
	_ = c.MarkFlagRequired("name") // fails only without the flag
	return c
}
