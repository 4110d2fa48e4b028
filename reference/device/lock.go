package device

import (
	"cmp"
	"context"
	"crypto"
	"crypto/ed25519"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"time"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/lock"
)

// A LockState is what a device keeps of the lock that it has joined. With an empty Log it has joined none.
type LockState struct {
	DeviceKey protocol.Bytes32 `json:"device_key"` // the Ed25519 seed, which is a secret
	Log       []string         `json:"log"`
}

func (s LockState) signer() ed25519.PrivateKey { return ed25519.NewKeyFromSeed(s.DeviceKey[:]) }

// A LockStore keeps a [LockState] across restarts and logins (LCK-7). What it cannot read is an error, never an empty state.
type LockStore interface {
	LoadLock() (LockState, error)
	// UpdateLock stores what change makes of the state, unless change fails. No other update may come between.
	UpdateLock(change func(*LockState) error) error
}

// A Lock is a device's standing in the lock that it has joined.
type Lock struct {
	lock.Trust
	DeviceCode lock.Code

	key crypto.Signer
}

// The errors of the lock's methods.
var (
	ErrNotJoined   = errors.New("this device has joined no lock")
	ErrLockCode    = errors.New("the server has no log with this lock code")
	ErrOtherLog    = errors.New("that log lacks statements which this device holds")
	ErrDeviceTaken = errors.New("this device code is signed already, with another name, person or accounts")
	ErrLockMoved   = errors.New("the lock's log has changed since this was decided, and nothing was signed")

	errNoLockStore = errors.New("the client's Config has no Lock to keep a lock in")
)

// Lock returns the lock as this device has it, or nil if it has joined none. It asks the server nothing.
func (c *Client) Lock() (*Lock, error) {
	if c.config.Lock == nil {
		return nil, nil
	}
	state, err := c.config.Lock.LoadLock()
	if err != nil {
		return nil, fmt.Errorf("reading the lock: %w", err)
	}
	return c.lockOf(state)
}

func (c *Client) lockOf(state LockState) (*Lock, error) {
	if len(state.Log) == 0 {
		return nil, nil
	}
	trust, err := c.lockReader.Read(state.Log)
	if err != nil {
		return nil, fmt.Errorf("the stored lock is damaged: %w", err)
	}
	if state.DeviceKey == (protocol.Bytes32{}) { // anyone could sign with that seed
		return nil, errors.New("the stored lock is damaged: it has no device key")
	}
	code, err := lock.DeviceCode.OfKey(state.signer())
	return &Lock{trust, code, state.signer()}, err
}

// changeLock stores the trust that change makes of the stored one, which is empty if the device has not joined.
func (c *Client) changeLock(change func(lock.Trust) (lock.Trust, error)) (l *Lock, err error) {
	if c.config.Lock == nil {
		return nil, errNoLockStore
	}
	err = c.config.Lock.UpdateLock(func(state *LockState) error {
		trust, err := c.lockReader.Read(state.Log)
		if err == nil {
			trust, err = change(trust)
		}
		if err != nil {
			return err
		}
		if state.Log = trust.Log; state.DeviceKey == (protocol.Bytes32{}) {
			state.DeviceKey = protocol.Random32()
		}
		l, err = c.lockOf(*state)
		return err
	})
	return l, err
}

// JoinLock takes the lock with this code, as the person has typed it (LCK-6). From then on the
// device talks only to hosts that an owner has signed. An older code of the log that it holds changes
// nothing. It gives that log up for another only with replace, and otherwise fails with [ErrOtherLog].
func (c *Client) JoinLock(ctx context.Context, typed string, replace bool) (*Lock, error) {
	code, err := lock.LockCode.Parse(typed)
	if err != nil {
		return nil, fmt.Errorf("that is no lock code: %w", err)
	}
	if held, err := c.Lock(); err != nil || held != nil && held.Holds(code) {
		return held, err
	}
	fetched, err := c.fetchLog(ctx, lock.Trust{})
	if err != nil {
		return nil, err
	}
	return c.changeLock(func(held lock.Trust) (lock.Trust, error) {
		switch {
		case held.Holds(code): // another process has been quicker
			return held, nil
		case !fetched.Holds(code):
			return held, ErrLockCode
		case !replace && !held.LeadsTo(fetched.Log):
			return held, ErrOtherLog
		}
		return fetched, nil
	})
}

// fetchLog extends trust by the server's further statements, up to one that it refuses.
func (c *Client) fetchLog(ctx context.Context, trust lock.Trust) (lock.Trust, error) {
	for {
		page, err := c.logAfter(ctx, trust.Seq())
		if err != nil {
			return trust, err
		}
		var refusal error
		trust, refusal = trust.Extend(page.Statements[:min(len(page.Statements), lock.MaxPage)]...)
		if refusal != nil || len(page.Statements) == 0 || trust.Seq() >= page.Seq {
			return trust, nil //nolint:nilerr // the trust from before a refused statement stays in force (LCK-5)
		}
	}
}

func (c *Client) logAfter(ctx context.Context, seq int) (page api.LockLog, err error) {
	err = c.call(ctx, Request{Method: http.MethodGet, Path: api.LockPath, Query: url.Values{"after": {strconv.Itoa(seq)}}, page: true}, &page)
	return page, err
}

// UpdateLock applies and stores the statements that the server has and this device lacks. What came before an error stays.
func (c *Client) UpdateLock(ctx context.Context) (*Lock, error) {
	l, err := c.Lock()
	if l == nil {
		return nil, cmp.Or(err, ErrNotJoined)
	}
	fetched, fetchErr := c.fetchLog(ctx, l.Trust)
	if fetched.Seq() > l.Seq() {
		l, err = c.changeLock(func(held lock.Trust) (lock.Trust, error) {
			switch {
			case held.Seq() == 0:
				return held, ErrNotJoined
			case held.LeadsTo(fetched.Log):
				return fetched, nil
			}
			return held, nil // another process has come further
		})
	}
	return l, cmp.Or(err, fetchErr)
}

// StartLock begins a new log on this device, in place of any that it holds, with key as the one lock key.
// [Client.SendLock] gives it to the server.
func (c *Client) StartLock(key crypto.Signer, name string) (*Lock, error) {
	code, err := lock.KeyCode.OfKey(key)
	if err != nil {
		return nil, err
	}
	return c.changeLock(func(lock.Trust) (lock.Trust, error) {
		return lock.Trust{}.Sign(key, lock.Act{AddKey: &lock.Key{Code: code, Name: name}}, time.Now())
	})
}

// SignLock adds statements to this device's log, all or none, and for good (LCK-23). Call
// [Client.UpdateLock] before it, and [Client.SendLock] after it until that succeeds: hosts refuse a device
// that is ahead of them. The acts must hold the owner's word, never the server's (LCK-8).
//
// Unless replace is set, a device can only be renewed as it is. Another entry with its code gives [ErrDeviceTaken] (LCK-22).
//
// The acts were decided on seen. If the log has changed since, any but a removal gives [ErrLockMoved],
// because it could undo a revocation that the owner has not seen.
func (c *Client) SignLock(seen *Lock, key crypto.Signer, replace bool, acts ...lock.Act) (*Lock, error) {
	return c.changeLock(func(trust lock.Trust) (_ lock.Trust, err error) {
		if trust.Seq() == 0 {
			return trust, ErrNotJoined
		}
		if trust.Head() != seen.Head() && slices.ContainsFunc(acts, addsTrust) { // LCK-22
			return trust, ErrLockMoved
		}
		for _, act := range acts {
			if act.SignDevice != nil && !replace && replaces(trust, *act.SignDevice) {
				return trust, ErrDeviceTaken
			}
			if trust, err = trust.Sign(key, act, time.Now()); err != nil {
				return trust, err
			}
		}
		return trust, nil
	})
}

func addsTrust(a lock.Act) bool { return a.AddKey != nil || a.SignDevice != nil || a.SignHost != nil }

func replaces(trust lock.Trust, next lock.Device) bool {
	held, found := trust.Device(next.Code)
	next.Exp, next.Signer = held.Exp, held.Signer
	return found && !reflect.DeepEqual(held, next)
}

// Unsent returns how many of l's statements the server lacks. The error is [ErrOtherLog] if it has others in their place.
func (c *Client) Unsent(ctx context.Context, l *Lock) (int, error) {
	page, err := c.logAfter(ctx, l.Seq()-1)
	common := min(page.Seq, l.Seq())
	if err != nil || common <= 0 {
		return l.Seq(), err
	}
	if common < l.Seq() {
		page, err = c.logAfter(ctx, common-1)
	}
	if err == nil && (len(page.Statements) == 0 || page.Statements[0] != l.Log[common-1]) {
		err = ErrOtherLog
	}
	return l.Seq() - common, err
}

// SendLock gives the server the statements that it lacks, or with replace the whole log in place of its own. It is for owners.
func (c *Client) SendLock(ctx context.Context, reason string, replace bool) error {
	l, err := c.Lock()
	if l == nil {
		return cmp.Or(err, ErrNotJoined)
	}
	unsent := l.Seq()
	if !replace {
		if unsent, err = c.Unsent(ctx, l); err != nil {
			return err
		}
	}
	for page := range slices.Chunk(l.Log[l.Seq()-unsent:], lock.MaxPage) {
		body := api.LockAppendRequest{Statements: page, Reason: reason, Replace: replace}
		if err := c.Do(ctx, Request{Method: http.MethodPost, Path: api.LockPath, Body: body}, nil); err != nil {
			return err
		}
		replace = false
	}
	return nil
}
