//go:build unix

package main

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"syscall"
)

// becomeOwner has root turn, for good, into the account that owns dir. Root
// would leave files there that the service cannot open.
func becomeOwner(dir string) error {
	var uid int
	if info, err := os.Stat(dir); err == nil {
		uid = int(info.Sys().(*syscall.Stat_t).Uid)
	}
	if os.Geteuid() != 0 || uid == 0 {
		return nil
	}
	owner, err := user.LookupId(strconv.Itoa(uid))
	if err != nil {
		return fmt.Errorf("the owner of %s: %w", dir, err)
	}
	names, err := owner.GroupIds()
	if err != nil {
		return fmt.Errorf("the groups of %s: %w", owner.Username, err)
	}
	var groups []int
	for _, name := range append([]string{owner.Gid}, names...) {
		gid, err := strconv.Atoi(name)
		if err != nil {
			return err
		}
		groups = append(groups, gid)
	}
	// The PostgreSQL client looks for passwords and roots in the home.
	return errors.Join(syscall.Setgroups(groups), syscall.Setgid(groups[0]), syscall.Setuid(uid), os.Setenv("HOME", owner.HomeDir))
}
