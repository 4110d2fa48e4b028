package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/lockview"
	"bothy.example/terminal/reference/internal/names"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/lock"
)

const (
	// defaultTerm bounds how long a server can withhold a revocation.
	defaultTerm = 90 * 24 * time.Hour
	// minFingerprint is how many characters of a fingerprint an owner has to type (LCK-8).
	minFingerprint = 24
)

// signFlags hold an owner's word on a device or a host.
type signFlags struct {
	term              timeFlag
	accounts          []string
	name, fingerprint string
	exposed, replace  bool
}

func (f *signFlags) addTerm(c *cobra.Command) {
	c.Flags().Var(&f.term, "for", "how long the signature lasts, such as 30d, or its last day (default 90d)")
}

func (f *signFlags) addDevice(c *cobra.Command) {
	c.Flags().StringArrayVar(&f.accounts, "account", nil, "the session `user` that the device opens as, or USER@HOST for one host; may be repeated")
	c.Flags().StringVar(&f.name, "name", "", "what to call the device (default: after its person)")
	_ = c.MarkFlagRequired("account") // fails only without the flag
}

func (f *signFlags) addHost(c *cobra.Command) {
	c.Flags().StringVar(&f.fingerprint, "fingerprint", "", "what bothy-host fingerprint shows on the host itself, or its first 6 groups")
	c.Flags().BoolVar(&f.exposed, "exposed", false, "let devices go there though the host is not locked or allows the console, so that the server can open there")
}

func (f *signFlags) expiry() (time.Time, error) {
	now := time.Now()
	if at := cmp.Or(f.term.after(now), now.Add(defaultTerm)); at.Unix() > now.Unix() {
		return at, nil
	}
	return now, errors.New("--for lies in the past")
}

func entryName(typed string) (string, error) {
	name, err := names.Normalize(typed)
	if err != nil || name == "" || len(name) > lock.MaxName {
		return "", fmt.Errorf("%q is no name for the lock: use 1 to %d bytes of plain text", typed, lock.MaxName)
	}
	return name, nil
}

// hostEntry takes the key from the server only if it has the fingerprint that the owner has typed (LCK-8).
func (a *app) hostEntry(ctx context.Context, trust lock.Trust, typed string, f *signFlags) (*lock.Host, error) {
	host, err := hosts.find(ctx, a, typed)
	if err != nil {
		return nil, err
	}
	fingerprint, computed := host.Fingerprint()
	switch start := protocol.NormalizeFingerprint(f.fingerprint); {
	case len(start) < minFingerprint:
		return nil, errors.New("--fingerprint needs at least the first 6 groups of what bothy-host fingerprint shows on the host")
	case !computed:
		return nil, errors.New("the server does not give both of the host's keys: the host is not paired, or the server is too old")
	case !strings.HasPrefix(protocol.NormalizeFingerprint(fingerprint), start):
		return nil, errors.New("the keys that the server gives for this host have another fingerprint: check what you typed, or else someone poses as the host")
	}
	if known, found := signedHost(trust, typed); found {
		typed = known.Name
	}
	name, nameErr := entryName(typed)
	until, err := f.expiry()
	return &lock.Host{Name: name, HostID: host.ID, NoisePublicKey: host.NoisePublicKey, Exp: until.Unix(), Exposed: protocol.Flag(f.exposed)}, cmp.Or(nameErr, err)
}

func (f *signFlags) deviceEntry(trust lock.Trust, code lock.Code, person api.User) (*lock.Device, error) {
	if len(f.accounts) > lock.MaxAccounts {
		return nil, fmt.Errorf("a device has at most %d accounts", lock.MaxAccounts)
	}
	var here, anywhere []lock.Account // the first that applies counts
	for _, typed := range f.accounts {
		osu, on, limited := strings.Cut(strings.TrimSpace(typed), "@")
		switch host, signed := signedHost(trust, on); {
		case !protocol.ValidSessionUser(osu):
			return nil, fmt.Errorf("%q is not the name of a session user", osu)
		case limited && !signed:
			return nil, fmt.Errorf("no host is signed as %q: sign it first, with 'bothy lock sign-host'", on)
		case limited:
			here = append(here, lock.Account{Osu: osu, Host: &host.Name})
		case len(anywhere) > 0:
			return nil, errors.New("a device has one session user on each host: write all but one --account as USER@HOST")
		default:
			anywhere = append(anywhere, lock.Account{Osu: osu})
		}
	}
	held, _ := trust.Device(code)
	name, nameErr := entryName(cmp.Or(f.name, held.Name, person.Name+"-"+string(code[:4])))
	until, err := f.expiry()
	return &lock.Device{Code: code, Name: name, Sub: person.ID, Accounts: append(here, anywhere...), Exp: until.Unix()}, cmp.Or(nameErr, err)
}

func signedUntil(l lockview.Line) string {
	return fmt.Sprintf("Signed the %s %q until %s.", l.Kind, l.Name, when(l.Expires))
}

func (a *app) signHostCommand() *cobra.Command {
	var f signFlags
	c := a.change("sign-host HOST", "Vouch for a host's key, under this name", func(ctx context.Context, args []string) error {
		return a.sign(ctx, false, func(l *device.Lock) (lock.Act, string, error) {
			entry, err := a.hostEntry(ctx, l.Trust, args[0], &f)
			if err != nil {
				return lock.Act{}, "", err
			}
			return lock.Act{SignHost: entry}, signedUntil(lockview.OfHost(*entry)), nil
		})
	}, hosts.complete)
	f.addTerm(c)
	f.addHost(c)
	return c
}

func (a *app) signDeviceCommand() *cobra.Command {
	var f signFlags
	var typedPerson string
	c := a.change("sign-device DEVICE_CODE", "Let a device open on locked hosts, as a person's session user", func(ctx context.Context, args []string) error {
		code, err := lock.DeviceCode.Parse(args[0])
		if err != nil {
			return fmt.Errorf("that is no device code: %w", err)
		}
		return a.sign(ctx, f.replace, func(l *device.Lock) (lock.Act, string, error) {
			person, err := people.find(ctx, a, typedPerson)
			if err != nil {
				return lock.Act{}, "", err
			}
			entry, err := f.deviceEntry(l.Trust, code, person)
			if err != nil {
				return lock.Act{}, "", err
			}
			if held, found := l.Device(code); found && f.replace && (held.Sub != entry.Sub || !reflect.DeepEqual(held.Accounts, entry.Accounts)) {
				err = a.agreeToEndOn(ctx, held)
			}
			return lock.Act{SignDevice: entry}, signedUntil(lockview.OfDevice(*entry)), err
		})
	})
	c.Flags().BoolVarP(&a.yes, "yes", "y", false, "do not ask before ending sessions")
	f.addTerm(c)
	f.addDevice(c)
	a.nameFlag(c, &typedPerson, "person", "whose device it is", people.complete)
	_ = c.MarkFlagRequired("person") // fails only without the flag
	c.Flags().BoolVar(&f.replace, "replace", false, "change the name, person or accounts of a device that is signed")
	return c
}

// findEntry looks in the trust alone, since the server has no say in what is renewed or revoked.
func findEntry(trust lock.Trust, typed string) (lockview.Line, error) {
	kind, name, _ := strings.Cut(typed, ":")
	all := lockview.All(trust)
	if i := slices.IndexFunc(all, func(l lockview.Line) bool {
		return l.Code != "" && protocol.NormalizeFingerprint(string(l.Code)) == protocol.NormalizeFingerprint(typed)
	}); i >= 0 {
		return all[i], nil
	}
	matches := slices.DeleteFunc(all, func(l lockview.Line) bool {
		return !names.Same(l.Name, typed) && (l.Kind != kind || l.Name != name)
	})
	switch len(matches) {
	case 0:
		return lockview.Line{}, fmt.Errorf("the lock has no device, host or key %q: 'bothy lock status' lists them", typed)
	case 1:
		return matches[0], nil
	}
	return lockview.Line{}, fmt.Errorf("%q names more than one entry: give its code, or write host:NAME", typed)
}

func (a *app) renewCommand() *cobra.Command {
	var f signFlags
	c := a.change("renew NAME|CODE", "Sign a device or a host again as it is, with a new expiry", func(ctx context.Context, args []string) error {
		return a.sign(ctx, false, func(l *device.Lock) (act lock.Act, _ string, _ error) {
			line, findErr := findEntry(l.Trust, args[0])
			until, err := f.expiry()
			switch line.Expires = until; line.Kind {
			case "device":
				entry, _ := l.Device(line.Code)
				entry.Exp, act.SignDevice = until.Unix(), &entry
			case "host":
				entry, _ := l.Host(line.Name)
				entry.Exp, act.SignHost = until.Unix(), &entry
			case "key":
				err = errors.New("a lock key does not expire")
			}
			return act, signedUntil(line), cmp.Or(findErr, err)
		})
	})
	f.addTerm(c)
	return c
}
