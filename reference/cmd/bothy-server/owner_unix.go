//go:build unix

package main

import (
	"fmt"
	"os"
	"os/user"
	"strconv"
	"syscall"
)

// checkStateOwner keeps root from leaving files there that the service cannot open.
func checkStateOwner(dir string) error {
	if info, err := os.Stat(dir); err == nil {
		if uid := int(info.Sys().(*syscall.Stat_t).Uid); os.Geteuid() == 0 && uid != 0 {
			name := strconv.Itoa(uid)
			if owner, err := user.LookupId(name); err == nil {
				name = owner.Username
			}
			return fmt.Errorf("%s belongs to the user %s: run this as that user, by putting \"runuser -u %[2]s --\" before it", dir, name)
		}
	}
	return nil
}
