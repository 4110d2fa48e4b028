// Package tree lists the repository's own files.
package tree

import (
	"io/fs"
	"slices"
	"strings"
)

// Folders that builds and package managers fill.
var generated = []string{"node_modules", "bin", "dist", "build"}

// Files returns the paths of the regular files in root, leaving out hidden and
// generated folders. It needs no git, so that it works in a source archive.
func Files(root fs.FS) ([]string, error) {
	var files []string
	err := fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Type().IsRegular():
			files = append(files, path)
		case entry.IsDir() && path != "." && skipped(entry.Name()):
			return fs.SkipDir
		}
		return nil
	})
	return files, err
}

func skipped(name string) bool {
	return strings.HasPrefix(name, ".") || slices.Contains(generated, name)
}
