// Package account looks up the machine's accounts.
package account

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path"
	"slices"
	"strconv"
	"strings"

	"bothy.example/terminal/reference/internal/host/location"
)

// An Account is an entry of the user database.
type Account struct {
	location.User
	GID   uint32
	Home  string
	Shell string // only from [All]
}

// Lookup finds an account, with all of its groups.
func Lookup(name string) (Account, error) { return convert(user.Lookup(name)) }

// LookupID is Lookup by number.
func LookupID(uid int) (Account, error) { return convert(user.LookupId(strconv.Itoa(uid))) }

func convert(u *user.User, err error) (Account, error) {
	if err != nil {
		return Account{}, err
	}
	groups, err := u.GroupIds()
	if err != nil {
		return Account{}, err
	}
	ids, err := numbers(append([]string{u.Uid, u.Gid}, groups...))
	if err != nil {
		return Account{}, err
	}
	a := Account{User: location.User{Name: u.Username, UID: ids[0]}, GID: ids[1], Home: u.HomeDir}
	a.Groups = slices.Compact(slices.Sorted(slices.Values(ids[1:])))
	return a, nil
}

func numbers(texts []string) (ids []uint32, err error) {
	for _, text := range texts {
		id, bad := strconv.ParseUint(text, 10, 32)
		ids, err = append(ids, uint32(id)), errors.Join(err, bad)
	}
	return ids, err
}

// All lists the accounts, without their groups. It asks getent, as os/user cannot list.
func All(ctx context.Context) ([]Account, error) {
	cmd := exec.CommandContext(ctx, "/usr/bin/getent", "passwd")
	cmd.Env = []string{}
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("listing the accounts with getent: %w", err)
	}
	var all []Account
	for line := range strings.Lines(string(out)) {
		f := strings.Split(strings.TrimRight(line, "\r\n"), ":")
		if len(f) != 7 {
			return nil, fmt.Errorf("the passwd entry of %q has %d fields, not 7", f[0], len(f))
		}
		ids, err := numbers(f[2:4])
		if err != nil {
			return nil, fmt.Errorf("the passwd entry of %q: %w", f[0], err)
		}
		all = append(all, Account{User: location.User{Name: f[0], UID: ids[0]}, GID: ids[1], Home: f[5], Shell: f[6]})
	}
	return all, nil
}

// Lingers reports whether systemd runs the account's user services while nobody is logged in.
func (a Account) Lingers() bool {
	_, err := os.Lstat("/var/lib/systemd/linger/" + a.Name)
	return err == nil
}

const (
	firstPersonalUID = 1000
	nobodyUID        = 65534
)

var (
	systemFolders = []string{"/", "/bin", "/sbin", "/dev", "/usr/bin", "/usr/sbin", "/usr/games", "/var/empty", "/nonexistent"}
	noShells      = []string{"nologin", "false", "true", "sync", "shutdown", "halt"}
)

// HasOwnHome reports whether the home of an account from [All] is somebody's,
// and not a system folder that stands in for one (HST-26).
func (a Account) HasOwnHome() bool {
	home := path.Clean(a.Home)
	if !path.IsAbs(home) || slices.Contains(systemFolders, home) {
		return false
	}
	system := a.UID != 0 && (a.UID < firstPersonalUID || a.UID == nobodyUID)
	return !system || !slices.Contains(noShells, path.Base(a.Shell)) || strings.HasPrefix(home, "/home/")
}
