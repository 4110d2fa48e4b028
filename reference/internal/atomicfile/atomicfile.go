// Package atomicfile writes a file whole or not at all, whenever the process or the machine stops.
// It does not use renameio, which syncs no folder and does not build for Windows.
package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// Draft follows a file's name in that of its draft, which a kill can leave in the same folder.
const Draft = ".new"

// Write leaves at path either the old file, or one with text and the mode 0600.
func Write(path string, text []byte) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() { // renaming would replace /dev/stdout itself
		return fmt.Errorf("%s is not a regular file", path)
	}
	return Publish(path, Text(text), os.Rename)
}

// Text fills a draft with text.
func Text(text []byte) func(*os.File) error {
	return func(f *os.File) error { _, err := f.Write(text); return err }
}

// Publish has fill write a draft with the mode 0600, and gives that its name once it is on
// the disk. [os.Rename] replaces what has the name, and [os.Link] fails with [fs.ErrExist].
func Publish(path string, fill func(*os.File) error, name func(draft, path string) error) error {
	f, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+Draft)
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	defer os.Remove(f.Name())
	if err := errors.Join(fill(f), f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := name(f.Name(), path); err != nil || runtime.GOOS == "windows" {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err == nil {
		err = errors.Join(dir.Sync(), dir.Close())
	}
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EINVAL) {
		return nil // a backup may go to a folder that cannot be read, or to a share that cannot sync one
	}
	return err
}
