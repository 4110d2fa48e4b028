//go:build !unix

package plan

import "io/fs"

func isRoots(fs.FileInfo) bool { return false }
