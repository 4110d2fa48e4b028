//go:build unix

package plan

import (
	"io/fs"
	"syscall"
)

func isRoots(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Uid == 0 }
